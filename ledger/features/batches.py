"""One card for many requests. Its subject is a list of exact revisions."""

from dataclasses import dataclass
from itertools import accumulate

from ledger.approvals import awaiting_decision
from ledger.authority import is_approver, may_decide
from ledger.decisions import Terms, put_on_card
from ledger.planning import rivals_of
from ledger.state.requests import Revision
from ledger.tools import Action, Caller, Level, Result, Role, tool
from ledger.transaction import Transaction
from ledger.values import Record, RequestId, UserId

MOST_ON_A_CARD = 20
_ROOM = 10_000  # Characters in their revisions. With more, a post would be cut short.


class RequestBatch(Action):
    """Bring one card for all the requests that wait and have no rival. This books nothing."""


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


@dataclass(frozen=True)
class NothingToBatch(Result):
    rivals: tuple[RequestId, ...]


@dataclass(frozen=True)
class BatchDecided(Result):
    booked: tuple[Revision, ...]
    failed: tuple[tuple[RequestId, Result], ...]


@tool(Level.OWN, Role.DESK)
def request_batch(tx: Transaction, caller: Caller, action: RequestBatch) -> Result:
    waiting = [each for each in awaiting_decision(tx) if may_decide(tx, caller.user, each.of)]
    rivals = tuple(each.of.request for each in waiting if rivals_of(tx, each.of))
    alone = [each for each in waiting if each.of.request not in rivals]
    if not alone:
        return NothingToBatch(rivals)
    sizes = accumulate(len(each.of.content) for each in alone[:MOST_ON_A_CARD])
    items = tuple(
        Item(request=each.of.request, revision=each.of.revision, hash=each.hash)
        for each in alone[: max(1, sum(size <= _ROOM for size in sizes))]
    )
    terms = BatchTerms(items=items, rivals=rivals, more=len(alone) - len(items))
    return put_on_card(tx, caller.user, terms)


TOOLS = (request_batch,)
