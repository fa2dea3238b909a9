"""`lq import calendar`."""

import sys
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.shared import DAY, AsJson, Refused, lab_and_today, open_ledger, print_json, progress_bar, settings_and_logs
from config.decoding import decode, unicode_form
from config.errors import one_line

_ENDLESS_FOR = timedelta(days=365)


def calendar(
    file: Annotated[Path, typer.Argument(help="An .ics file, or the zip that Google Calendar exports.")],
    instrument: Annotated[
        str | None, typer.Option(metavar="ID", help="The instrument of every event. [default: the one that it names]")
    ] = None,
    first: Annotated[
        datetime | None, typer.Option("--from", formats=DAY, metavar="D", help="The first day, in the lab's zone.")
    ] = None,
    until: Annotated[
        datetime | None,
        typer.Option(
            "--to",
            formats=DAY,
            metavar="D",
            help="The first day to leave out. [default: none, but what repeats for ever stops a year ahead]",
        ),
    ] = None,
    holders: Annotated[
        Path | None, typer.Option(metavar="FILE", help="CSV: a title or an e-mail address, then a username.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="The calendar's, such as cp1252 or gbk. [default: Unicode]")
    ] = None,
    include_free: Annotated[
        bool, typer.Option("--include-free", help="Also take events marked as free, where nothing is in their way.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would happen, and change nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Enter a calendar's events as bookings, past ones too. Safe to repeat."""
    from adapters.calendars.limits import NotACalendar
    from adapters.calendars.reading import FIRST_DAY, LAST_DAY, Window, read_export
    from bot.cli.importing.entering import enter, summary
    from bot.cli.importing.holders import Holders, read_holders
    from bot.cli.importing.placing import Places, instrument_called
    from ledger.core.values import Slot

    if first and until and until <= first:
        raise typer.BadParameter("--to is the first day to leave out, so it must be after --from")
    try:
        decode(b"BEGIN", encoding, "replace")
    except (LookupError, ValueError):
        raise typer.BadParameter("--encoding takes a name such as cp1252, gbk or shift_jis") from None
    start, end = (min(max(day.date(), FIRST_DAY), LAST_DAY) if day else None for day in (first, until))
    for path in filter(None, (file, holders)):
        if not path.exists() or path.is_dir():
            raise Refused(f"There is no file at {path.absolute()}. Check its name and folder.")
    settings = settings_and_logs()
    with open_ledger(settings) as ledger:
        lab, today = lab_and_today(ledger)
        chosen = None if instrument is None else instrument_called(lab, instrument)
        cut = end or max(today, start or today) + _ENDLESS_FOR
        window = Window(Slot(lab.at(start or FIRST_DAY), lab.at(end or LAST_DAY)), lab.at(cut), lab.zone)
        try:
            with progress_bar("Reading") as progress:
                export = read_export(file, lambda start: encoding or unicode_form(start), window, progress)
        except NotACalendar as error:
            raise Refused(one_line(str(error))) from None
        places = Places(lab, export, chosen)
        members = read_holders(holders, export.occurrences, settings, ledger, _remark) if holders else Holders({})
        reports = enter(ledger, lab, export.occurrences, places, members, dry_run=dry_run, include_free=include_free)
    for report in reports:
        if as_json:
            print_json(report.as_record())
        elif report.skipped or dry_run or (report.verdict and report.verdict.losers):
            print(one_line(report.as_line(lab)))
    say = _remark if as_json else print
    say(summary(reports, dry_run=dry_run))
    if export.outside:
        say(f"Events outside that period: {export.outside}.")
    if export.endless:
        say(f"Events that repeat for ever: {export.endless}. They stop before {cut}; import again later, or give --to.")


def _remark(text: str) -> None:
    print(one_line(text), file=sys.stderr)
