"""One's own hours, reminders and sessions. A lead also sees their group's hours, and the PI everyone's sessions."""

from calendar import monthrange
from typing import Any

from bot.console.forms import tools
from bot.console.pages.people import gives_a_link
from bot.console.visit import Page, Visit
from ledger.booking.reminders import StartReminders, StopReminders, is_reminded, times_of
from ledger.booking.use.hours import GroupHours, MembersHours, MyHours, OwnHours
from ledger.core.transaction import Transaction
from ledger.people.approvers.authority import is_pi
from ledger.people.sessions.state import latest_sign_ins, live_sessions
from ledger.people.sessions.tools import EndSession, GiveLink

_MOST = 50


def account(tx: Transaction, visit: Visit) -> Page:
    whose = None if is_pi(tx, visit.user) else visit.user
    live = [each for each in live_sessions(tx) if whose in (None, each.user)]
    latest = latest_sign_ins(tx, whose, _MOST + 1)
    sessions = {
        "live": visit.part(live, _MOST),
        "ended": [each for each in latest[:_MOST] if not each.seen_at],
        "cut_at": _MOST if len(latest) > _MOST else None,
    }
    booking = _booking(tx, visit) if visit.is_in_lab and tx.lab.instruments else {}
    return Page("account.html", sessions | booking)


def _booking(tx: Transaction, visit: Visit) -> dict[str, Any]:
    today, group = tx.lab.day_of(tx.now), tx.lab.group_of(visit.person.username)
    first, last = visit.period(today.replace(day=1), today.replace(day=monthrange(today.year, today.month)[1]))
    leads = group and group.lead == visit.person.username.casefold()
    return {
        "own": visit.look(tx, MyHours(first=first, last=last), OwnHours),
        "group": group,
        "led": visit.look(tx, GroupHours(first=first, last=last), MembersHours) if leads else None,
        "is_reminded": is_reminded(tx, visit.user),
        "reminder_times": times_of(tx, visit.user),
    }


PAGES = {"/account": account}
FORMS = {"give_link": gives_a_link(GiveLink), **tools(EndSession, StartReminders, StopReminders)}
