"""Commands that make a ledger, seed it, and list its bookings."""

from datetime import datetime
from typing import Annotated

import typer

from bot.cli.shared import (
    DAY,
    AsJson,
    Refused,
    day_argument,
    open_ledger,
    print_json,
    settings_and_logs,
    write_lab_file,
)
from config.errors import one_line


def init() -> None:
    """Make the ledger, its signing key and a starter lab file. It keeps those that exist, so it is safe to repeat."""
    from bot.operating.commands import describe, record_lab
    from config.lab_file import read_lab, starter_text
    from ledger.audit.chain import head_of
    from ledger.audit.signing import SigningKey

    settings = settings_and_logs()
    if not settings.lab_file.exists():
        write_lab_file(settings, starter_text().encode())
        print(f"Wrote a starter lab file, {settings.lab_file}. Edit it to describe your lab, then run `lq setup`.")
    lab = read_lab(settings.lab_file)
    with open_ledger(settings, create=True) as ledger:
        recorded = record_lab(ledger, lab)
        news = "Recorded" if recorded.changed else "Nothing has changed for"
        print(f"{news} {one_line(lab.name)} ({len(lab.instruments)} instruments) in the ledger at {ledger.location}.")
        if recorded.affected:
            print("The change affects these. None is cancelled; `lq run` tells their holders and approvers.")
            print(*(f"  {describe(lab, each)}" for each in recorded.affected), sep="\n")
        with ledger.read() as tx:
            is_new = recorded.changed and head_of(tx).seq == 1
    if settings.key_file.exists():
        SigningKey.load(settings.key_file)
        if is_new:
            print(
                "This ledger is new, but the key is not. If the lab had a ledger that was lost, remove this one and "
                "run `lq restore FILE`: otherwise its bookings are gone, and its request ids will be given out again."
            )
    else:
        SigningKey.generate().save(settings.key_file)
        print(f"Made the signing key, {settings.key_file}. Keep a copy apart from the ledger's backups.")


def seed(
    demo: Annotated[bool, typer.Option("--demo", help="Synthetic records: the only kind there is.")] = False,
    anchor_date: Annotated[
        datetime | None, typer.Option(formats=DAY, help="The day to seed around. [default: the next open day]")
    ] = None,
) -> None:
    """Enter a few synthetic bookings. It refuses a ledger that has real ones."""
    from bot.operating.commands import operate
    from ledger.booking.seed import SeedDemo, Seeded

    if not demo:
        raise typer.BadParameter("say `lq seed --demo`, to confirm that you want synthetic records")
    anchor = day_argument("--anchor-date", anchor_date)
    with open_ledger(settings_and_logs()) as ledger:
        result = operate(ledger, SeedDemo(anchor=anchor))
        if not isinstance(result, Seeded):
            raise Refused(f"{ledger.location} has real requests or bookings. Seed a new folder, or try `lq demo`.")
    print(f"Entered {len(result.bookings)} synthetic bookings around {result.anchor}. `lq bookings` lists them.")


def bookings(as_json: AsJson = False) -> None:
    """List the confirmed bookings, past ones too."""
    from bot.operating.commands import booking_records, times_of
    from ledger.booking.calendar import all_bookings
    from ledger.people.roster.names import name_of

    with open_ledger(settings_and_logs()) as ledger, ledger.read() as tx:
        if as_json:
            for record in booking_records(tx):
                print_json(record)
            return
        for each in all_bookings(tx.db):
            name = one_line(name_of(tx, each.holder))
            print(f"{each.request:<6} {each.instrument:<8} {times_of(tx.lab, each.slot)}  {name}")
