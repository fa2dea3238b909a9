"""What the desk does for an approver: read, check, decline, and ask for a card. It cannot commit."""

from collections.abc import Iterator, Mapping

from pydantic import Field

from ledger.booking.planning import obstacles_to, rivals_of
from ledger.booking.pools import instruments_named
from ledger.booking.requests.approvals import (
    REQUEST,
    ask_approver,
    fit_for_a_card,
    in_scope,
    known_revision,
    live_asks,
    pending_in_scope,
    turn_down,
)
from ledger.booking.requests.events import ReasonGiven
from ledger.booking.requests.state import Request, Revision
from ledger.cards.state import handles_for, open_cards
from ledger.core.callers import Caller, Level, Role
from ledger.core.feature import Feature, News, Notice
from ledger.core.refusals import Refusal, overlong, unless_refused
from ledger.core.tools import Action, Day, Moment, RequestArgument, Result, Username, tool
from ledger.core.transaction import Transaction
from ledger.core.values import Entry, Handle, Holder, InstrumentId, Narrowing, RequestId, Slot, UserId, UserText
from ledger.people.approvers.authority import authority
from ledger.people.roster.names import name_of


class Queue(Action):
    """List the requests that wait for a decision."""

    instruments: tuple[InstrumentId, ...] = Field((), max_length=1000, description="Only those for these")
    people: tuple[Username, ...] = Field((), max_length=10_000, description="Only those of these members")
    first: Day | None = Field(None, description="Only those for time from this day")
    last: Day | None = Field(None, description="To this day; by default the first")
    start: Moment | None = Field(None, description="With `end`, in place of the days")
    end: Moment | None = None


class GetRequest(Action):
    """Show one request in full."""

    request: RequestArgument


class PolicyCheck(Action):
    """Check a pending request against every rule as of now."""

    request: RequestArgument


class DeclineRequest(Action):
    """Decline a pending request. The reason is passed on to the requester."""

    request: RequestArgument
    reason: UserText | None = None


class GiveReason(Action):
    """Add the reason to a decline that had none. It is passed on to the requester."""

    request: RequestArgument
    reason: UserText


class RequestCommit(Action):
    """Bring the approval card for a pending request. This books nothing: only the card's answer does."""

    request: RequestArgument


class Waiting(Result):
    asks: tuple[Entry, ...]
    cards: Mapping[str, Handle]  # By request.
    other_cards: tuple[Handle, ...]
    only: Narrowing
    left_out: int  # Requests that wait too, but were not asked about.


class Details(Result):
    request: Request
    card: Handle | None


class Checked(Result):
    revision: Revision
    obstacles: tuple[Refusal, ...]
    rivals: tuple[Entry, ...]


class ReasonPassedOn(Result):
    revision: Revision
    reason: UserText


class YourReason(ReasonPassedOn):
    by: Holder


class HasAReason(Refusal):
    code = "not_declined"
    request: RequestId


class CardBrought(Result):
    revision: Revision
    card: Handle


@tool(Level.OBSERVE, Role.DESK)
def queue(tx: Transaction, caller: Caller, action: Queue) -> Result:
    own, waiting = handles_for(tx.db, caller.user), asks_in_scope(tx, caller.user)
    cards = {card.subject: card.handle for card in own if card.kind == REQUEST}
    instruments = {each.id for name in action.instruments for each in instruments_named(tx, name)}
    asks = [each for each in waiting if not instruments or each.instrument in instruments]
    people = set(action.people)
    asks = [each for each in asks if not people or name_of(tx, each.holder) in people]
    hours = Slot(action.start, action.end) if action.start and action.end else None
    during = hours or (tx.lab.days(action.first, action.last) if action.first else None)
    if during:
        touching = {each.request for each in asks if each.slot.overlaps(during)}
        asks = [each for each in asks if each.request in touching]  # A series is decided whole.
    left_out = len({each.request for each in waiting} - {each.request for each in asks})
    only = Narrowing(tuple(sorted(instruments)), action.people, during)
    return Waiting(tuple(asks), cards, tuple(card.handle for card in own if card.has_terms), only, left_out)


def asks_in_scope(tx: Transaction, user: UserId | None) -> list[Entry]:
    deciding = authority(tx)
    return [each for each in live_asks(tx) if deciding.may_decide(user, each.instrument, each.holder.user)]


@tool(Level.OBSERVE, Role.DESK)
def get_request(tx: Transaction, caller: Caller, action: GetRequest) -> Result:
    request = unless_refused(in_scope(tx, caller, action.request))
    cards = [card for card in open_cards(tx.db, REQUEST, request.id) if card.addressee == caller.user]
    return Details(request, cards[-1].handle if cards else None)


@tool(Level.OBSERVE, Role.DESK)
def policy_check(tx: Transaction, caller: Caller, action: PolicyCheck) -> Result:
    pending = unless_refused(fit_for_a_card(tx, caller, action.request))
    return Checked(pending.of, obstacles_to(tx, pending.of), tuple(rivals_of(tx, pending.of)))


@tool(Level.GRANTED, Role.DESK, read_back=True)
def decline_request(tx: Transaction, caller: Caller, action: DeclineRequest) -> Result:
    pending = overlong(action.reason) or pending_in_scope(tx, caller, action.request)
    return pending if isinstance(pending, Refusal) else turn_down(tx, pending, action.reason)


@tool(Level.GRANTED, Role.DESK, read_back=True)
def give_reason(tx: Transaction, caller: Caller, action: GiveReason) -> Result:
    request = unless_refused(overlong(action.reason) or in_scope(tx, caller, action.request))
    last = request.revisions[-1]
    if last.state != "declined" or last.reason:
        return HasAReason(request.id)
    tx.record(ReasonGiven(request=request.id, revision=last.of.revision, reason=action.reason))
    return ReasonPassedOn(last.of, action.reason)


def on_reason(tx: Transaction, event: ReasonGiven) -> Iterator[News]:
    revision = known_revision(tx, event.request, event.revision)
    yield Notice(revision.holder.user, YourReason(revision, event.reason, tx.actor.holder), event.request)


@tool(Level.OWN, Role.DESK)
def request_commit(tx: Transaction, caller: Caller, action: RequestCommit) -> Result:
    pending = unless_refused(fit_for_a_card(tx, caller, action.request))
    return CardBrought(pending.of, ask_approver(tx, pending.of, pending.hash, caller.user))


FEATURE = Feature(
    tools=(queue, get_request, policy_check, decline_request, give_reason, request_commit),
    news={ReasonGiven: on_reason},
)
