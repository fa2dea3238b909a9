"""`lq import trainings` and `lq export usage`."""

import sys
from collections import Counter
from datetime import datetime, timedelta
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.shared import (
    DAY,
    AsJson,
    Refused,
    day_argument,
    lab_and_today,
    open_ledger,
    print_json,
    progress_bar,
    settings_and_logs,
)
from config.decoding import decode_by_guess
from config.errors import one_line


class Per(StrEnum):
    DAY = "day"
    WEEK = "week"
    MONTH = "month"
    YEAR = "year"
    ALL = "all"
    BOOKING = "booking"
    ACCOUNT = "account"
    INSTRUMENT = "instrument"


class Format(StrEnum):
    CSV = "csv"
    XLSX = "xlsx"


def trainings(
    file: Annotated[
        Path, typer.Argument(help="CSV or xlsx, with username, instrument and expires, or with instruments across.")
    ],
    ignore_column: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Pass over the column with this heading or number.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would happen, and change nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Record who is trained on what. Safe to repeat. Exits 1 if a row could not be taken."""
    import asyncio

    from adapters.spreadsheets.reading import Unreadable, content_of
    from adapters.spreadsheets.trainings import A_USERNAME, read_trainings, without_captions
    from bot.cli.importing.trainings import take
    from bot.mattermost.lookups import match_usernames
    from bot.operating.people import match_on_roster, uses_mattermost

    settings = settings_and_logs()
    with open_ledger(settings) as ledger:
        lab, today = lab_and_today(ledger)
        try:
            rows = read_trainings(content_of(file), decode_by_guess, lab.instruments, today, ignore_column or ())
            asked = (row for row in rows if row.denied or row.may_be_caption or not row.problem)
            usernames = sorted({row.username for row in asked if A_USERNAME.fullmatch(row.username)})
            if uses_mattermost(settings, ledger):
                with progress_bar("Looking up members") as progress:
                    matches = asyncio.run(match_usernames(settings, ledger, usernames, progress))
            else:
                matches = match_on_roster(settings, ledger, usernames)
            rows = without_captions(rows, matches.members)
        except Unreadable as error:
            raise Refused(one_line(f"{file}: {error}")) from None
        fates = take(ledger, rows, matches, dry_run=dry_run)
    for fate in fates:
        if as_json:
            print_json(fate.as_record())
        elif fate.effect != "unchanged":
            print(one_line(fate.as_line()))
    counts = Counter(fate.effect for fate in fates)
    summary = ", ".join(f"{counts[effect]} {effect or 'skipped'}" for effect in ("new", "changed", "unchanged", None))
    ending = " This was a dry run: nothing was recorded." if dry_run else ""
    print(f"Trainings: {summary}.{ending}", file=sys.stderr if as_json else sys.stdout)
    if counts[None]:
        raise typer.Exit(1)


def usage(
    file: Annotated[Path | None, typer.Argument(help="A .csv or .xlsx file. [default: standard output]")] = None,
    first: Annotated[datetime | None, typer.Option("--from", formats=DAY, help="The first day.")] = None,
    stop: Annotated[datetime | None, typer.Option("--to", formats=DAY, help="The day after the last.")] = None,
    per: Annotated[
        Per, typer.Option(help="What a row is: a period, or with charges a booking, account or instrument.")
    ] = Per.MONTH,
    instrument: Annotated[str | None, typer.Option(metavar="ID", help="Only this instrument.")] = None,
    person: Annotated[str | None, typer.Option(metavar="NAME", help="Only this username or outsider.")] = None,
    kind: Annotated[Format | None, typer.Option("--format", help="[default: as FILE ends, else csv]")] = None,
    future: Annotated[bool, typer.Option("--future", help="Also count time that is still to come.")] = False,
) -> None:
    """Write the hours that were used, and what they cost. Days are in the lab's zone."""
    from bot.chat.features.recharge import sheets
    from bot.chat.features.usage.replies import spreadsheet
    from ledger.booking.use.hours import ExportUsage, Usage
    from ledger.booking.use.recharge import Charges, ExportCharges
    from ledger.core.callers import OPERATOR
    from ledger.gate import perform

    kind = _format_of(file, kind)
    if first and stop and stop <= first:
        raise typer.BadParameter("--to is the day after the last, so it must be later than --from")
    if person and len(person) > 200:
        raise typer.BadParameter("--person is too long to be a name")
    start, end = day_argument("--from", first), day_argument("--to", stop)
    days = {"first": start, "last": end and end - timedelta(days=1)}
    whose = {"instrument": instrument, "person": person and person.removeprefix("@")}
    export = ExportCharges if per in (Per.BOOKING, Per.ACCOUNT, Per.INSTRUMENT) else ExportUsage
    action = export.model_validate({**days, **whose, "per": per.value, "format": kind.value, "future": future or None})
    with open_ledger(settings_and_logs()) as ledger, ledger.read() as tx:
        result = perform(tx, OPERATOR, action)
        if not isinstance(result, Usage | Charges):
            known = ", ".join(each.id for each in tx.lab.instruments)
            raise Refused(f"The lab has no instrument `{instrument}`. Give one of: {known}.")
        if isinstance(result, Usage):
            content, rows, *_ = spreadsheet(result)
        else:
            content, rows = sheets.spreadsheet(result), sheets.count_rows(result)
    if file:
        file.write_bytes(content)
        print(f"Wrote {file}. Rows: {rows}.")
    elif sys.stdout.isatty():
        print(*map(one_line, content.decode("utf-8-sig").splitlines()), sep="\n")
    else:
        sys.stdout.buffer.write(content)


def _format_of(file: Path | None, asked: Format | None) -> Format:
    if file is None:
        if asked is Format.XLSX and sys.stdout.isatty():
            raise typer.BadParameter("a workbook needs a file, as in `lq export usage usage.xlsx`")
        return asked or Format.CSV
    # Insisting on the ending also keeps a slip from overwriting the ledger or the lab file.
    ending = file.suffix.lower().removeprefix(".")
    if ending not in ((asked,) if asked else tuple(Format)):
        raise typer.BadParameter(f"FILE must end in {f'.{asked}' if asked else '.csv or .xlsx'}")
    return Format(ending)
