"""A booking that was not taken up: its time is freed, and it is on record as unused."""

from collections.abc import Iterator

from ledger.booking import calendar
from ledger.booking.requests.approvals import booking_of, in_scope, known_revision, may_decide
from ledger.booking.requests.freeing import NotBooked, free_time
from ledger.booking.requests.state import Revision, Unused, known_request
from ledger.booking.use.corrections import CountsAlready
from ledger.booking.use.entered import all_entered
from ledger.cards.state import Card
from ledger.cards.terms import ForACard, Outdated, Terms
from ledger.core.callers import Caller, Level, Role
from ledger.core.events import Event
from ledger.core.feature import Feature, News, Notice
from ledger.core.refusals import Refusal, unless_refused
from ledger.core.storage.database import Database
from ledger.core.tools import Action, RequestArgument, Result, Starting, tool
from ledger.core.transaction import Transaction
from ledger.core.values import Entry, Holder, RequestId, Slot, UserId


class MarkAsNoShow(Action):
    """Bring the card that records a booking as a no-show, and frees what is left of it."""

    request: RequestArgument
    starting: Starting = None


class NoShow(Event):
    """The event that frees it follows."""

    kind = "no_show"
    request: RequestId
    revision: int
    slot: Slot

    def apply(self, db: Database) -> None:
        pass


class NoShowTerms(Terms):
    kind = "no_show"
    request: RequestId
    revision: int
    slot: Slot

    def may_be_decided_by(self, tx: Transaction, user: UserId | None) -> bool:
        return may_decide(tx, user, known_revision(tx, self.request, self.revision))

    def approve(self, tx: Transaction, card: Card) -> Result:
        booked, shown = booking_of(tx, self.request), known_revision(tx, self.request, self.revision)
        # Another of its dates may have changed since, which leaves this one as it was shown.
        if booked is None or any(self.slot not in _dates(tx, each) for each in (booked, shown)):
            return Outdated(card.handle)
        if _is_on_record_as_used(tx, self.request, self.slot):
            return CountsAlready(self.request)
        mark_no_show(tx, Entry(self.request, booked.instrument, self.slot, booked.holder))
        return self.view(tx, card)

    def view(self, tx: Transaction, card: Card) -> Result:
        return Missed(known_revision(tx, self.request, self.revision).only((self.slot,)))


class Missed(Result):
    date: Revision


class YouMissed(Missed):
    by: Holder | None  # None: the lab's rule.


class NotYetBegun(Refusal):
    code = "not_begun"
    request: RequestId


@tool(Level.OWN, Role.DESK)
def mark_as_no_show(tx: Transaction, caller: Caller, action: MarkAsNoShow) -> Result:
    """Of a series, the latest date that has begun."""
    request = unless_refused(in_scope(tx, caller, action.request))
    if (booked := request.booking) is None:
        return NotBooked(request)
    begun = [each for each in _dates(tx, booked) if each.start <= tx.now and action.starting in (None, each.start)]
    if not begun:
        return NotYetBegun(request.id)
    if _is_on_record_as_used(tx, request.id, begun[-1]):
        return CountsAlready(request.id)
    return ForACard(NoShowTerms(request=request.id, revision=booked.revision, slot=begun[-1]))


def _dates(tx: Transaction, booked: Revision) -> list[Slot]:
    """With those that were over before its latest change."""
    held = calendar.booked_for(tx.db, booked.request)
    return [
        each.slot for each in held if (each.holder.user, each.instrument) == (booked.holder.user, booked.instrument)
    ]


def _is_on_record_as_used(tx: Transaction, request: RequestId, date: Slot) -> bool:
    return any(each.used and each.booked and each.booked.overlaps(date) for each in all_entered(tx.db, name=request))


def mark_no_show(tx: Transaction, entry: Entry) -> None:
    request = known_request(tx.db, entry.request)
    assert request.booking is not None
    tx.record(NoShow(request=request.id, revision=request.booking.revision, slot=entry.slot))
    # Whoever has asked for a later time instead is still owed an answer.
    asked = request.new_in(request.pending.of) if request.pending else ()
    keep_move = bool(asked) and not any(map(entry.slot.overlaps, asked))
    unused = (Unused(slot=entry.slot, why="no_show"),)
    free_time(tx, request, request.booking, [entry.slot], keep_move=keep_move, unused=unused)


def on_no_show(tx: Transaction, event: NoShow) -> Iterator[News]:
    date = known_revision(tx, event.request, event.revision).only((event.slot,))
    yield Notice(date.holder.user, YouMissed(date, tx.actor.holder if tx.actor.user else None))


FEATURE = Feature(tools=(mark_as_no_show,), events=(NoShow,), news={NoShow: on_no_show})
