"""The steps that several tools share on a request's way to a decision."""

from collections.abc import Iterable

from ledger.booking import calendar
from ledger.booking.planning import of_members
from ledger.booking.requests.events import Declined, Ended, Lost
from ledger.booking.requests.state import Request, Revision, Stored, find_request, known_request, part_approvals
from ledger.cards.state import Card, Closing, Subject, cards_of_kind, close_cards, issue_card, known_card, open_cards
from ledger.cards.terms import close_undecidable
from ledger.core.callers import Caller
from ledger.core.lab import without
from ledger.core.refusals import HasLeft, OutOfScope, Refusal, UnknownRequest
from ledger.core.tools import Result
from ledger.core.transaction import Transaction
from ledger.core.values import Entry, Handle, RequestId, Slot, UserId, UserText
from ledger.people.approvers.authority import authority
from ledger.people.roster.state import has_left

REQUEST = "request"  # The kind of subject.


class NotPending(Refusal):
    code = "not_pending"
    request: Request


class Altered(Refusal):
    code = "altered"
    request: RequestId


class TurnedDown(Result):
    revision: Revision
    reason: UserText | None
    keeps: Revision | None


def known_revision(tx: Transaction, request: str, number: int) -> Revision:
    """For one that an event or a card names."""
    return known_request(tx.db, RequestId(request)).revision(number).of


def in_scope(tx: Transaction, caller: Caller, request_id: RequestId) -> Request | Refusal:
    request = find_request(tx.db, request_id)
    if request is None:
        return UnknownRequest(request_id)
    return request if may_decide(tx, caller.user, request.current.of) else OutOfScope()


def pending_in_scope(tx: Transaction, caller: Caller, request_id: RequestId) -> Stored | Refusal:
    request = in_scope(tx, caller, request_id)
    return request if isinstance(request, Refusal) else request.pending or NotPending(request)


def fit_for_a_card(tx: Transaction, caller: Caller, request_id: RequestId) -> Stored | Refusal:
    pending = pending_in_scope(tx, caller, request_id)
    if isinstance(pending, Refusal):
        return pending
    if has_left(tx, pending.of.holder.user):
        return HasLeft(pending.of.holder)
    return pending if is_intact(tx, known_request(tx.db, request_id), pending, pending.hash) else Altered(request_id)


def live_asks(tx: Transaction) -> list[Entry]:
    return of_members(tx, calendar.all_asks(tx.db, tx.now))


def ask_approver(tx: Transaction, revision: Revision, content_hash: str, whom: UserId | None = None) -> Handle:
    addressee = whom or authority(tx).approver(revision.instrument, revision.holder.user).user
    assert addressee is not None
    subject = Subject(kind=REQUEST, id=revision.request, revision=revision.revision, hash=content_hash)
    return issue_card(tx, addressee, subject)


def awaiting_decision(tx: Transaction, asks: Iterable[Entry]) -> list[Stored]:
    """The pending revisions to which those belong, in the same order."""
    asked = dict.fromkeys(each.request for each in asks)
    return [pending for each in asked if (pending := known_request(tx.db, each).pending)]


def reassign_cards(tx: Transaction) -> int:
    """After authority has changed: close the cards that can no longer decide, and say how many new ones it took."""
    close_undecidable(tx)
    # What was put off has no card either, and whoever decides it now may never have heard of it.
    with_a_card = {card.subject.id for card in cards_of_kind(tx.db, REQUEST)}
    bare = awaiting_decision(tx, (each for each in live_asks(tx) if each.request not in with_a_card))
    return len([ask_approver(tx, each.of, each.hash) for each in bare if not is_spoken_for(tx, each.of)])


def booking_of(tx: Transaction, request: RequestId) -> Revision | None:
    return known_request(tx.db, request).booking


def may_decide(tx: Transaction, user: UserId | None, revision: Revision) -> bool:
    return authority(tx).may_decide(user, revision.instrument, revision.holder.user)


def end_pending(tx: Transaction, ending: Ended, how: Closing) -> None:
    tx.record(ending)
    close_cards(tx, REQUEST, ending.request, how)


def end_as_lost(tx: Transaction, losers: Iterable[RequestId], winner: RequestId) -> None:
    for loser in losers:
        number = known_request(tx.db, loser).current.of.revision
        end_pending(tx, Lost(request=loser, revision=number, winner=winner), "lost")


def turn_down(tx: Transaction, pending: Stored, reason: UserText | None) -> TurnedDown:
    end_pending(tx, Declined(request=pending.of.request, revision=pending.of.revision, reason=reason), "declined")
    return TurnedDown(pending.of, reason, booking_of(tx, pending.of.request))


def time_used(tx: Transaction, request: RequestId, apart_from: tuple[Slot, ...] = ()) -> tuple[Slot, ...]:
    """The parts of a request's bookings that have passed."""
    begun = [each.slot for each in calendar.booked_for(tx.db, request) if each.slot.start < tx.minute]
    return tuple(without([Slot(slot.start, min(slot.end, tx.minute)) for slot in begun], list(apart_from)))


def is_intact(tx: Transaction, request: Request, stored: Stored, shown_hash: str) -> bool:
    """A pending revision's rows in the calendar count too: the queue shows those, and a commit would erase them."""
    if stored.hash_now != shown_hash:
        return False
    if stored.state != "pending":
        return True
    revision = stored.of
    slots = request.new_in(revision) or revision.slots
    asked = [Entry(request.id, revision.instrument, slot, revision.holder) for slot in slots]
    return revision == stored.as_proposed and calendar.asked_for(tx.db, request.id) == asked


def parts_of(tx: Transaction, revision: Revision) -> list[Stored]:
    """Those that go together with it, itself included, as far as they are pending."""
    pending = (known_request(tx.db, each).pending for each in revision.together)
    return [each for each in pending if each and each.of.together == revision.together]


def approval_of(tx: Transaction, part: Revision) -> Card | None:
    """The card on which a part was approved, while whoever answered it may still decide it."""
    row = tx.db.find(part_approvals, request=part.request, revision=part.revision)
    card = known_card(tx.db, row.card) if row else None
    return card if card and may_decide(tx, card.addressee, part) else None


def is_spoken_for(tx: Transaction, part: Revision) -> bool:
    """One card stands for all the parts that its reader may decide."""
    cards = (card for each in part.together for card in open_cards(tx.db, REQUEST, each))
    return any(may_decide(tx, card.addressee, part) for card in cards) or bool(part.together and approval_of(tx, part))
