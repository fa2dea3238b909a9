"""Giving a booking to another member, and swapping two. Each agrees for themselves, and then it takes approval."""

from collections.abc import Iterator, Sequence

from pydantic import Field

from ledger.booking import calendar
from ledger.booking.requests.freeing import running_booking
from ledger.booking.requests.proposals import as_held, next_revision, own_request
from ledger.booking.requests.state import Request, Revision, find_request, known_request
from ledger.booking.requests.together import obstacle_to_any, submit_all
from ledger.booking.requests.tools import Account, CancelMyProposal, cancel_my_proposal
from ledger.booking.rules import HasBegun
from ledger.core.callers import Caller, Level, Role
from ledger.core.events import Event, text_of
from ledger.core.feature import Feature, News, Notice
from ledger.core.refusals import Refusal, Refused, UnknownRequest, unless_refused
from ledger.core.storage.database import Database
from ledger.core.storage.tables import column, state_table
from ledger.core.tools import AboutMember, Action, RequestArgument, Result, tool
from ledger.core.transaction import Transaction
from ledger.core.values import Holder, Record, RequestId, UserId
from ledger.people.groups import payer_for
from ledger.people.roster.names import member_named

exchanges = state_table("exchanges", column("request", key=True), column("recipient"), column("content"))


class Exchange(Record):
    """The bookings as they stood when it was offered. It lapses if either changes."""

    gives: Revision
    to: Holder
    takes: Revision | None = None


class ExchangeOffered(Event):
    kind = "exchange_offered"
    exchange: Exchange

    def apply(self, db: Database) -> None:
        offer = self.exchange
        db.upsert(exchanges, request=offer.gives.request, recipient=offer.to.user, content=text_of(offer))


class ExchangeAnswered(Event):
    kind = "exchange_answered"
    exchange: Exchange
    accepted: bool

    def apply(self, db: Database) -> None:
        db.delete(exchanges, request=self.exchange.gives.request)


class GiveBooking(AboutMember):
    """Offer one of the sender's bookings to another member. It changes hands once accepted and approved."""

    request: RequestArgument


class SwapBookings(Action):
    """Offer to swap one of the sender's bookings for another member's. It takes their yes, and approval."""

    request: RequestArgument
    other: RequestArgument


class AcceptExchange(Action):
    """Accept a booking that was offered to the sender, as a gift or in a swap."""

    request: RequestArgument
    in_return: RequestArgument | None = Field(None, description="The sender's own booking, if it is a swap")
    account: Account = None


class TurnDownExchange(Action):
    """Turn down a gift or a swap that was offered to the sender, or back out of one that is not approved yet."""

    request: RequestArgument


class ExchangeWaits(Result):
    exchange: Exchange


class ExchangeForYou(ExchangeWaits):
    pass


class ExchangeOff(ExchangeWaits):
    by: Holder


class ExchangeAgreed(ExchangeWaits):
    pass


class NoSuchExchange(Refusal):
    code = "no_offer"
    request: RequestId


class IsBeingChanged(Refusal):
    code = "change_pending"
    request: RequestId


class NotAnother(Refusal):
    """Both are one person's, or one is an outsider's."""

    code = "not_another_member"


@tool(Level.OWN, Role.PROPOSER, read_back=True)
def give_booking(tx: Transaction, caller: Caller, action: GiveBooking) -> Result:
    gives = transferable(tx, unless_refused(own_request(tx, caller, action.request)))
    return _offer(tx, caller, Exchange(gives=gives, to=unless_refused(member_named(tx, caller, action.username))))


@tool(Level.OWN, Role.PROPOSER, read_back=True)
def swap_bookings(tx: Transaction, caller: Caller, action: SwapBookings) -> Result:
    both = [
        unless_refused(find_request(tx.db, each) or UnknownRequest(each)) for each in (action.request, action.other)
    ]
    own, other = sorted(both, key=lambda each: each.holder.user != caller.user)
    gives, takes = transferable(tx, unless_refused(own_request(tx, caller, own.id))), transferable(tx, other)
    if any(each.gives == takes and each.takes == gives for each in open_exchanges(tx, caller.member)):
        return accept_exchange.run(tx, caller, AcceptExchange(request=other.id, in_return=own.id))
    return _offer(tx, caller, Exchange(gives=gives, to=takes.holder, takes=takes))


@tool(Level.OWN, Role.PROPOSER, read_back=True)
def accept_exchange(tx: Transaction, caller: Caller, action: AcceptExchange) -> Result:
    exchange = _open(tx, caller, action.request)
    if exchange.to.user != caller.user or action.in_return != (exchange.takes and exchange.takes.request):
        return NoSuchExchange(action.request)
    parts = _parts(tx, exchange)
    if action.account:
        parts[0] = parts[0].model_copy(update={"payer": payer_for(tx, exchange.to, action.account)})
    if refused := obstacle_to_any(tx, parts):
        return refused
    tx.record(ExchangeAnswered(exchange=exchange, accepted=True))
    return submit_all(tx, caller, parts)


@tool(Level.OWN, Role.PROPOSER, read_back=True)
def turn_down_exchange(tx: Transaction, caller: Caller, action: TurnDownExchange) -> Result:
    if action.request in agreed_by(tx, caller.member):
        return cancel_my_proposal.run(tx, caller, CancelMyProposal(request=action.request))
    exchange = tx.record(ExchangeAnswered(exchange=_open(tx, caller, action.request), accepted=False)).exchange
    return ExchangeOff(exchange, caller.holder)


def transferable(tx: Transaction, request: Request) -> Revision:
    """What is still to come of it. Raises `Refused`."""
    booked = unless_refused(running_booking(tx, request))
    if request.pending:
        raise Refused(IsBeingChanged(request.id))
    if (ahead := booked.unfinished(tx.now))[0].start < tx.minute:
        raise Refused(HasBegun(request.id))
    return booked.only(ahead)


def in_other_hands(
    tx: Transaction, passing: Sequence[tuple[Revision, Holder]], entered_by: Holder | None = None
) -> list[Revision]:
    """The purpose and the account were the former holder's. In a swap, each member keeps their own."""
    given = {booked.holder.user: booked for booked, _ in passing}
    parts = []
    for booked, holder in passing:
        payer, own = payer_for(tx, holder), given.get(holder.user)
        if own and own.payer and payer and own.payer.group == payer.group:
            payer = own.payer
        theirs = {"holder": holder, "payer": payer, "purpose": own and own.purpose, "entered_by": entered_by}
        parts.append(next_revision(known_request(tx.db, booked.request), slots=booked.slots, **theirs))
    return parts


def open_exchanges(tx: Transaction, user: UserId) -> list[Exchange]:
    """Those that this person has offered, or was offered."""

    def stands(booked: Revision) -> bool:
        now = known_request(tx.db, booked.request).booking
        return now is not None and now.only(now.unfinished(tx.now)) == booked

    found = (Exchange.model_validate_json(row.content) for row in tx.db.select(exchanges))
    theirs = (each for each in found if user in (each.to.user, each.gives.holder.user))
    return [each for each in theirs if all(map(stands, filter(None, (each.gives, each.takes))))]


def agreed_by(tx: Transaction, user: UserId) -> list[RequestId]:
    """What passes from or to this person once it is approved, by the members' own agreement."""
    theirs = (*calendar.booked_by(tx.db, user, tx.now), *calendar.asked_by(tx.db, user, tx.now))
    requests = (known_request(tx.db, each) for each in dict.fromkeys(each.request for each in theirs))
    waiting = ((each, each.pending.of) for each in requests if each.pending)
    return [request.id for request, new in waiting if new != as_held(request) and not new.entered_by]


def _open(tx: Transaction, caller: Caller, request: RequestId) -> Exchange:
    for each in open_exchanges(tx, caller.member):
        if each.gives.request == request:
            return each
    raise Refused(NoSuchExchange(request))


def _parts(tx: Transaction, exchange: Exchange) -> list[Revision]:
    passing = ((exchange.gives, exchange.to), (exchange.takes, exchange.gives.holder))
    return in_other_hands(
        tx, [(transferable(tx, known_request(tx.db, booked.request)), holder) for booked, holder in passing if booked]
    )


def _offer(tx: Transaction, caller: Caller, exchange: Exchange) -> Result:
    if exchange.to.user in (None, caller.user):
        return NotAnother()
    if refused := obstacle_to_any(tx, _parts(tx, exchange)):
        return refused
    for earlier in open_exchanges(tx, caller.member):
        if earlier == exchange:
            return ExchangeWaits(exchange)
        if earlier.gives.request == exchange.gives.request:
            tx.record(ExchangeAnswered(exchange=earlier, accepted=False))
    return ExchangeWaits(tx.record(ExchangeOffered(exchange=exchange)).exchange)


def on_answered(tx: Transaction, event: ExchangeAnswered) -> Iterator[News]:
    exchange = event.exchange
    other = exchange.gives.holder if tx.actor.user == exchange.to.user else exchange.to
    if not event.accepted:
        yield Notice(other.user, ExchangeOff(exchange, tx.actor.holder))
    elif known_request(tx.db, exchange.gives.request).pending:
        yield Notice(other.user, ExchangeAgreed(exchange))


FEATURE = Feature(
    tools=(give_booking, swap_bookings, accept_exchange, turn_down_exchange),
    events=(ExchangeOffered, ExchangeAnswered),
    news={
        ExchangeOffered: lambda tx, event: [Notice(event.exchange.to.user, ExchangeForYou(event.exchange))],
        ExchangeAnswered: on_answered,
    },
)
