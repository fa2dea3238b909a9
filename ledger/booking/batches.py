"""One card for many requests. Its subject is a list of exact revisions."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from pydantic import Field

from ledger.booking.desk import asks_in_scope
from ledger.booking.outages.state import Blocked
from ledger.booking.planning import obstacles_to, rivals_of
from ledger.booking.requests.approvals import awaiting_decision, may_decide
from ledger.booking.requests.card import as_shown, check_and_commit
from ledger.booking.requests.events import Abandoned, Committed, Declined, Ended, Lapsed, Lost, Proposed, Withdrawn
from ledger.booking.requests.state import Request, Revision, State, known_request
from ledger.booking.requests.together import AllPending
from ledger.cards.state import Card, CardClosed, cards_of_kind, close_cards
from ledger.cards.terms import Terms, put_on_card, terms_on
from ledger.core.callers import Caller, Level, Role
from ledger.core.feature import CardChanged, Feature
from ledger.core.refusals import OutOfScope, Refusal
from ledger.core.tools import Action, RequestArgument, Result, tool
from ledger.core.transaction import Transaction
from ledger.core.values import Record, RequestId, UserId
from ledger.people.approvers.authority import is_approver

MOST_ON_A_CARD = 20
_ROOM = 10_000  # Characters in their revisions. With more, the card would be cut short.


class RequestBatch(Action):
    """Bring one card for all the requests that wait and have no rival. This books nothing."""

    requests: tuple[RequestArgument, ...] = Field((), description="Only these")


class Item(Record):
    request: RequestId
    revision: int
    hash: str


class BatchTerms(Terms):
    kind = "batch"
    items: tuple[Item, ...]
    rivals: tuple[RequestId, ...] = ()  # Left off, as only one of each can be booked.
    more: int = 0  # Left off for want of room.

    def may_be_decided_by(self, tx: Transaction, user: UserId | None) -> bool:
        return is_approver(tx, user)  # Each item is checked for itself too.

    def approve(self, tx: Transaction, card: Card) -> Result:
        """Each gets the ordinary check and commit, and one that fails stops no other."""
        results = [(item.request, _one(tx, card, item)) for item in self.items]
        now = (known_request(tx.db, item.request).revision(item.revision) for item in self.items)
        done = {each.request for each in tx.recorded if isinstance(each, Committed)}
        booked = tuple(each.of for each in now if each.of.request in done)
        if not (booked or any(isinstance(how, AllPending) for _, how in results)):
            close_cards(tx, self.kind, card.subject.id, "failed")
        failed = ((known_request(tx.db, request), how) for request, how in results if request not in done)
        return BatchDecided(booked, tuple(failed))

    def view(self, tx: Transaction, card: Card) -> Result:
        def line(item: Item) -> BatchLine:
            request = known_request(tx.db, item.request)
            stored = request.revision(item.revision)
            waits = card.state == "open" and stored.state == "pending"
            blocked = waits and bool(obstacles_to(tx, stored.of))
            return BatchLine(stored.of, stored.state, item.hash, waits and request.booked is not None, blocked)

        return BatchCard(tuple(map(line, self.items)), self.rivals, self.more)


class NothingToBatch(Result):
    rivals: tuple[RequestId, ...]


class HasARival(Refusal):
    code = "outdated"
    rival: RequestId


class BatchDecided(Result):
    booked: tuple[Revision, ...]
    failed: tuple[tuple[Request, Result], ...]


@dataclass(frozen=True, slots=True)
class BatchLine:
    revision: Revision
    state: State
    hash: str
    moves: bool
    blocked: bool


class BatchCard(Result):
    lines: tuple[BatchLine, ...]
    rivals: tuple[RequestId, ...]
    more: int


@tool(Level.OWN, Role.DESK)
def request_batch(tx: Transaction, caller: Caller, action: RequestBatch) -> Result:
    meant, asks = set(action.requests), asks_in_scope(tx, caller.user)
    waiting = awaiting_decision(tx, [each for each in asks if not meant or each.request in meant])
    contested = dict.fromkeys(each.of.request for each in waiting if rivals_of(tx, each.of))
    rivals, alone = tuple(contested), [each for each in waiting if each.of.request not in contested]
    if not alone:
        return NothingToBatch(rivals)
    sizes = accumulate(len(each.of.content) for each in alone[:MOST_ON_A_CARD])
    items = tuple(
        Item(request=each.of.request, revision=each.of.revision, hash=each.hash)
        for each in alone[: max(1, sum(size <= _ROOM for size in sizes))]
    )
    terms = BatchTerms(items=items, rivals=rivals, more=len(alone) - len(items))
    return put_on_card(tx, caller.user, terms)


def _one(tx: Transaction, card: Card, item: Item) -> Result:
    shown = as_shown(tx, card.handle, item.request, item.revision, item.hash)
    if isinstance(shown, Refusal):
        return shown
    if not may_decide(tx, card.addressee, shown.of):
        return OutOfScope()
    if rivals := rivals_of(tx, shown.of):  # The card shows none, so its reader has not chosen between them.
        return HasARival(rivals[0].request)
    return check_and_commit(tx, card.handle, shown, alone=True)


def _listing(tx: Transaction, event: Proposed | Committed | Ended) -> Iterator[tuple[Card, BatchTerms]]:
    """The open cards that list its request."""
    request = event.content.request if isinstance(event, Proposed) else event.request
    for card in cards_of_kind(tx.db, BatchTerms.kind):
        if isinstance(terms := terms_on(card), BatchTerms) and any(each.request == request for each in terms.items):
            yield card, terms


def _close_if_spent(tx: Transaction, event: Proposed | Committed | Ended) -> None:
    """A card closes once each of its requests was decided, changed or ended in another way."""
    for card, terms in _listing(tx, event):
        if all(known_request(tx.db, each.request).revision(each.revision).state != "pending" for each in terms.items):
            tx.record(CardClosed(card=card.handle, how="moot"))


_SETTLING = (Proposed, Committed, Withdrawn, Declined, Lapsed, Lost, Abandoned, Blocked)
FEATURE = Feature(
    tools=(request_batch,),
    follows=dict.fromkeys(_SETTLING, _close_if_spent),
    news=dict.fromkeys(_SETTLING, lambda tx, event: (CardChanged(card.handle) for card, _ in _listing(tx, event))),
)
