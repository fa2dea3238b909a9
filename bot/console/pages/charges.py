"""For an approver: hours and charges by account, each instrument's utilisation, and what was missed."""

from typing import Any

from bot.chat.features.recharge.sheets import spreadsheet
from bot.chat.features.usage.replies import file_name
from bot.console.forms import Handler
from bot.console.visit import Download, Page, Visit, require
from ledger.booking.use.recharge import Charges, ExportCharges, ListMissed, MissedOnes
from ledger.core.transaction import Transaction

_ROWS = 50


def _period(tx: Transaction, visit: Visit) -> dict[str, Any]:
    """Unless it is given, this month so far."""
    today = tx.lab.day_of(tx.now)
    first, last = visit.period(today.replace(day=1), today)
    return {"first": first, "last": last, "future": bool(visit.asked.get("future"))}


def charges(tx: Transaction, visit: Visit) -> Page:
    period = _period(tx, visit)
    found = visit.look(tx, ExportCharges(**period), Charges, at_desk=True)
    facts = {
        "found": found,
        "accounts": visit.part(found.accounts, _ROWS, "accounts"),
        "instruments": visit.part(found.instruments, _ROWS, "instruments"),
        "missed": visit.part(visit.look(tx, ListMissed(**period), MissedOnes).charges, _ROWS, "missed"),
    }
    return Page("charges.html", facts)


def download(tx: Transaction, visit: Visit) -> Download:
    period, kind, per = _period(tx, visit), visit.asked["kind"], visit.asked.get("per", "account")
    require(kind in ("csv", "xlsx") and per in ("booking", "account", "instrument"))
    found = visit.look(tx, ExportCharges(**period, per=per, format=kind), Charges, at_desk=True)
    return Download(file_name(found.asked), spreadsheet(found))


PAGES = {"/charges": charges, "/charges.{kind}": download}
FORMS: dict[str, Handler] = {}
