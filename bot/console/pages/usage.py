"""Booked hours, as charts and as a spreadsheet. A member sees their own."""

from collections import defaultdict
from datetime import date, timedelta

from bot.chat.features.usage.replies import file_name, spreadsheet
from bot.console.forms import Handler
from bot.console.visit import Download, Page, Visit, require
from ledger.booking.use.hours import ExportUsage, MyHours, OwnHours, Usage
from ledger.core.transaction import Transaction
from ledger.people.approvers.authority import is_approver

_ROWS, _HOUR = 30, timedelta(hours=1)


def _period(tx: Transaction, visit: Visit) -> tuple[date, date]:
    """Unless it is given, this month and the eleven before it, up to today."""
    today = tx.lab.day_of(tx.now)
    year_ago = (today.replace(day=15) - timedelta(days=335)).replace(day=1)
    return visit.period(year_ago, today)


def _largest(totals: dict[str, float]) -> list[tuple[str, float]]:
    return sorted(totals.items(), key=lambda each: -each[1])


def usage(tx: Transaction, visit: Visit) -> Page:
    first, last = _period(tx, visit)
    if is_approver(tx, visit.user):
        months, instruments, people = (defaultdict[str, float](float) for _ in range(3))
        for each in visit.look(tx, ExportUsage(first=first, last=last), Usage).uses:
            hours = each.length / _HOUR
            months[each.first.isoformat()[:7]] += hours
            instruments[each.instrument.name] += hours
            people[each.person.raw] += hours
        charts = {"months": sorted(months.items()), "instruments": _largest(instruments), "people": _largest(people)}
    else:
        own = visit.look(tx, MyHours(first=first, last=last), OwnHours)
        lengths = (*own.used.items(), *(own.to_come.items() if last > tx.lab.day_of(tx.now) else ()))
        instruments = defaultdict(float)
        for instrument, length in lengths:
            instruments[tx.lab.instrument_or_retired(instrument).name] += length / _HOUR
        charts = {"instruments": _largest(instruments)}
    shown = {
        name: (visit.part(rows, _ROWS, name), max(hours for _, hours in rows)) for name, rows in charts.items() if rows
    }
    period = {"first": first, "last": last, "with_future": last > tx.lab.day_of(tx.now)}
    return Page("usage.html", {**period, "charts": shown, "total": sum(instruments.values())})


def download(tx: Transaction, visit: Visit) -> Download:
    (first, last), kind = _period(tx, visit), visit.asked["kind"]
    require(kind in ("csv", "xlsx"))
    found = visit.look(tx, ExportUsage(first=first, last=last, format=kind), Usage)
    return Download(file_name(found.asked), spreadsheet(found).content)


PAGES = {"/usage": usage, "/usage.{kind}": download}
FORMS: dict[str, Handler] = {}
