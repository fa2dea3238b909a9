"""One's own bookings: those to begin, those on offer, those to come, and what counts as used."""

from datetime import timedelta

from bot.console.forms import tools
from bot.console.visit import Page, Visit
from ledger.booking.attendance.check_in import EARLY, CheckIn, has_checked_in
from ledger.booking.attendance.neighbours import TellNeighbour
from ledger.booking.calendar import booked_by
from ledger.booking.exchanges import AcceptExchange, TurnDownExchange, open_exchanges
from ledger.booking.requests.state import known_request
from ledger.booking.requests.tools import Mine, MyRequests
from ledger.booking.use.corrections import CorrectUse, ReportUse
from ledger.booking.use.lines import lines_in
from ledger.booking.waitlist.tools import LeaveWaitlist, MyWaitlist, Waits
from ledger.core.transaction import Transaction
from ledger.core.values import Entry, Slot

_MOST_PAST = 30


def bookings(tx: Transaction, visit: Visit) -> Page:
    mine = visit.look(tx, MyRequests(), Mine)
    lately = lines_in(tx, Slot(tx.now - timedelta(days=30), tx.now), holder=visit.user)
    past = (each for each in lately if not each.used or each.used.end <= tx.now)
    requests = {each.request for each in (*mine.booked, *mine.pending)}
    facts = {
        "mine": mine,
        "to_check_in": to_check_in(tx, visit),
        "exchanges": open_exchanges(tx, visit.user),
        "purposes": {each: known_request(tx.db, each).current.of.purpose for each in requests},
        "past": visit.part(sorted(past, key=lambda each: each.start, reverse=True), _MOST_PAST),
        "waits": visit.look(tx, MyWaitlist(), Waits).waits,
    }
    return Page("my_bookings.html", facts)


def to_check_in(tx: Transaction, visit: Visit) -> list[Entry]:
    """Only on instruments that ask for it."""
    near = (each for each in booked_by(tx.db, visit.user, tx.now) if each.slot.start <= tx.now + EARLY)
    asked = (each for each in near if tx.lab.instrument_or_retired(each.instrument).check_in_minutes)
    return [each for each in asked if not has_checked_in(tx, each)]


PAGES = {"/bookings": bookings}
FORMS = tools(CheckIn, TellNeighbour, AcceptExchange, TurnDownExchange, ReportUse, CorrectUse, LeaveWaitlist)
