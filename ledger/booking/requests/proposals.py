"""Putting a revision forward: a standing approval books it at once, or it waits for a card."""

from typing import Any

from ledger.booking.grants.coverage import Shortfall, coverage
from ledger.booking.grants.state import Grant
from ledger.booking.planning import Placed, obstacles_to, rivals_of
from ledger.booking.requests.approvals import REQUEST, ask_approver
from ledger.booking.requests.commit import commit
from ledger.booking.requests.events import Proposed
from ledger.booking.requests.state import Request, Revision, find_request
from ledger.cards.state import close_cards
from ledger.core.callers import Caller, Level
from ledger.core.events import digest
from ledger.core.refusals import NotOwner, Refusal, UnknownRequest
from ledger.core.tools import Action, Result
from ledger.core.transaction import Transaction
from ledger.core.values import Entry, Handle, Holder, RequestId, UserId
from ledger.people.groups import payer_for

MAX_OPEN_REQUESTS = 100


class Pending(Result):
    revision: Revision
    placed: Placed | None
    rivals: tuple[Entry, ...]
    shortfall: Shortfall | None = None
    keeps: Revision | None = None  # The booking that stands until this is approved.


class BookedAtOnce(Result):
    revision: Revision
    placed: Placed | None
    grant: Grant


class WouldBook(Result):
    """A model chose it and no person would see it on a card, so its sender must say yes."""

    action: Action
    revision: Revision
    grant: Grant


class TooManyOpen(Refusal):
    code = "too_many_requests"
    limit: int = MAX_OPEN_REQUESTS


def own_request(tx: Transaction, caller: Caller, request_id: RequestId) -> Request | Refusal:
    request = find_request(tx.db, request_id)
    if request is None:
        return UnknownRequest(request_id)
    return request if caller.user is not None and request.holder.user == caller.user else NotOwner(request_id)


def as_held(request: Request) -> Revision:
    """What its holder means by it: not a pending change of hands."""
    booked = request.booking
    return booked if booked and booked.holder.user != request.current.of.holder.user else request.current.of


def over_the_limit(asks: list[Entry]) -> TooManyOpen | None:
    return TooManyOpen() if len({each.request for each in asks}) >= MAX_OPEN_REQUESTS else None


def first_revision(tx: Transaction, holder: Holder, account: str | None = None, **content: Any) -> Revision:
    """Raises `Refused` for an account that is not the holder's to name."""
    payer = payer_for(tx, holder, account)
    return Revision(request=RequestId(tx.next_name("R")), revision=1, holder=holder, payer=payer, **content)


def next_revision(request: Request, **changes: object) -> Revision:
    """A waiver is of one revision, and whoever makes the next says so anew."""
    fresh: dict[str, object] = dict.fromkeys(("waiver", "entered_by", "entered_because", "agent"))
    return request.current.of.model_copy(
        update={**fresh, "revision": len(request.revisions) + 1, "together": (), **changes}
    )


def submit(
    tx: Transaction,
    caller: Caller,
    action: Action,
    revision: Revision,
    placed: Placed | None,
    keeps: Revision | None = None,
) -> Result:
    """For a member's own revision, which breaks no rule."""
    revision = revision.model_copy(update={"agent": caller.agent})
    covered = coverage(tx, revision)
    if isinstance(covered, Grant) and revision.revision > 1 and obstacles_to(tx, revision):
        covered = None  # Its other dates were only pending, and one of them breaks a rule by now.
    if not isinstance(covered, Grant):
        put_to_approver(tx, revision)
        return Pending(revision, placed, tuple(rivals_of(tx, revision)), covered, keeps)
    if caller.unconfirmed:
        return WouldBook(action, revision, covered)
    content_hash = propose(tx, revision)
    tx.act_as(caller, Level.GRANTED, f"grant:{covered.id}")
    commit(tx, revision, content_hash, covered)
    return BookedAtOnce(revision, placed, covered)


def put_to_approver(tx: Transaction, revision: Revision, whom: UserId | None = None) -> Handle:
    return ask_approver(tx, revision, propose(tx, revision), whom)


def propose(tx: Transaction, revision: Revision) -> str:
    if revision.revision > 1:
        close_cards(tx, REQUEST, revision.request, "revised")
    return tx.record(Proposed(content=revision, hash=digest(revision.content))).hash
