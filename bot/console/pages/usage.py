"""Booked hours, as charts and as a spreadsheet. A member sees their own."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, timedelta
from functools import partial

from bot.chat.features.usage.replies import spreadsheet
from bot.console.forms import Handler
from bot.console.visit import Download, Page, Visit, require
from ledger.booking.use.hours import ExportUsage, MyHours, OwnHours, Usage
from ledger.core.transaction import Transaction
from ledger.people.approvers.authority import is_approver

_MOST_PEOPLE = 25


def _period(tx: Transaction, visit: Visit) -> tuple[date, date]:
    """Unless it is given, this month and the eleven before it, up to today."""
    today = tx.lab.day_of(tx.now)
    year_ago = (today.replace(day=15) - timedelta(days=335)).replace(day=1)
    return visit.period(year_ago, today)


def _hours(uses: Iterable[tuple[str, timedelta]]) -> dict[str, float]:
    totals = defaultdict[str, float](float)
    for name, length in uses:
        totals[name] += length / timedelta(hours=1)
    return totals


def _largest(totals: dict[str, float]) -> list[tuple[str, float]]:
    return sorted(totals.items(), key=lambda each: -each[1])


def usage(tx: Transaction, visit: Visit) -> Page:
    first, last = _period(tx, visit)
    if is_approver(tx, visit.user):
        uses = visit.look(tx, ExportUsage(first=first, last=last), Usage).uses
        charts = {
            "months": sorted(_hours((f"{each.first:%Y-%m}", each.length) for each in uses).items()),
            "instruments": _largest(_hours((each.instrument.name, each.length) for each in uses)),
            "people": _largest(_hours((each.person.raw, each.length) for each in uses))[:_MOST_PEOPLE],
        }
    else:
        own = visit.look(tx, MyHours(first=first, last=last), OwnHours)
        lengths = (*own.used.items(), *(own.to_come.items() if last > tx.lab.day_of(tx.now) else ()))
        charts = {
            "instruments": _largest(_hours((tx.lab.instrument_or_retired(id).name, each) for id, each in lengths))
        }
    return Page("usage.html", {"first": first, "last": last, "charts": charts})


def download(tx: Transaction, visit: Visit) -> Download:
    (first, last), kind = _period(tx, visit), visit.asked["kind"]
    require(kind in ("csv", "xlsx"))
    found = visit.look(tx, ExportUsage(first=first, last=last, format=kind), Usage)
    return Download(f"usage-{first}-{last}.{kind}", partial(spreadsheet, found))


PAGES = {"/usage": usage, "/usage.{kind}": download}
FORMS: dict[str, Handler] = {}
