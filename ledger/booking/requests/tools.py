"""A member's own requests: propose, withdraw and look up."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Annotated

from pydantic import Field

from ledger.booking import calendar
from ledger.booking.planning import Placed, Planner, Unavailable, obstacles_to
from ledger.booking.pools import instruments_named, place_on_any
from ledger.booking.requests.approvals import REQUEST, NotPending
from ledger.booking.requests.freeing import Over, date_meant, withdraw
from ledger.booking.requests.proposals import (
    first_revision,
    next_revision,
    over_the_limit,
    own_request,
    put_to_approver,
    submit,
)
from ledger.booking.requests.state import Request, Revision, find_request, known_request
from ledger.booking.use.entered import EnteredUse, all_entered
from ledger.cards.state import open_cards
from ledger.core.callers import Caller, Level, Role
from ledger.core.lab import Instrument
from ledger.core.refusals import Backwards, Refused, UnknownRequest, overlong, unless_refused
from ledger.core.tools import Action, Moment, RequestArgument, Result, Starting, tool
from ledger.core.transaction import Transaction
from ledger.core.values import Entry, Holder, InstrumentId, Slot, UserId, UserText
from ledger.people.groups import payer_for

Minutes = Annotated[
    int | None,
    Field(gt=0, le=10_000_000, description="If given, start to end is a window to find this many minutes in"),
]
Account = Annotated[str | None, Field(max_length=200, description="One of the group's accounts, if not its default")]


class ProposeBooking(Action):
    """Ask for time on an instrument. It is pending until a person approves it, unless a standing approval covers it."""

    instrument: InstrumentId = Field(description="Or a pool, of which a free one is taken")
    start: Moment
    end: Moment
    minutes: Minutes = None
    purpose: UserText | None = None
    account: Account = None


class CancelMyProposal(Action):
    """Withdraw one of the sender's pending requests, or one of its dates."""

    request: RequestArgument
    starting: Starting = None


class RequestStatus(Action):
    """Say where a request stands."""

    request: RequestArgument


class MyRequests(Action):
    """List the sender's bookings and pending requests: those to come, or those between start and end."""

    start: Moment | None = None
    end: Moment | None = None


class AlreadyPending(Result):
    revision: Revision
    has_card: bool


class Cancelled(Result):
    revision: Revision
    keeps: Revision | None


class DateWithdrawn(Result):
    revision: Revision  # Of the dates that are left.
    slots: tuple[Slot, ...]


class Status(Result):
    request: Request
    is_repeated: bool = False  # They asked for what they have.
    corrections: tuple[EnteredUse, ...] = ()


class Mine(Result):
    booked: tuple[Entry, ...]
    pending: tuple[Entry, ...]
    during: Slot | None
    of: Holder | None = None  # Whose they are, if not the reader's.


@tool(Level.OWN, Role.PROPOSER, Role.AGENT)
def propose_booking(tx: Transaction, caller: Caller, action: ProposeBooking) -> Result:
    unless_refused(overlong(action.purpose))
    named, asks = instruments_named(tx, action.instrument), calendar.asked_by(tx.db, caller.member, tx.now)
    payer_for(tx, caller.holder, action.account)
    if repeated := next((each for each in asks if _repeats(action, named, each)), None):
        return _again(tx, caller, action, known_request(tx.db, repeated.request), repeated.slot)
    if len(named) > 1 or (action.minutes and timedelta(minutes=action.minutes) != action.end - action.start):
        # A search that is sent twice must not take a second slot under a standing approval.
        booked = calendar.booked_by(tx.db, caller.member, max(action.start, tx.now))
        if repeated := next((each for each in booked if _repeats(action, named, each)), None):
            return Status(known_request(tx.db, repeated.request), is_repeated=True)
    if too_many := over_the_limit(asks):
        return too_many
    planner = partial(Planner, tx, user=caller.member)
    found = place_on_any(tx, named, planner, Slot(action.start, action.end), action.minutes)
    if isinstance(found, Unavailable):
        return replace(found, purpose=action.purpose, account=action.account)
    instrument, placed = found
    what = {"instrument": instrument.id, "slots": (placed.slot,), "purpose": action.purpose}
    exact = {"instrument": instrument.id, "start": placed.slot.start, "end": placed.slot.end, "minutes": None}
    first = first_revision(tx, caller.holder, action.account, **what)
    return submit(tx, caller, action.model_copy(update=exact), first, placed)


@tool(Level.OWN, Role.PROPOSER, Role.AGENT, read_back=True)
def cancel_my_proposal(tx: Transaction, caller: Caller, action: CancelMyProposal) -> Result:
    request = find_request(tx.db, action.request)
    if not (request and request.pending and request.pending.of.holder.user == caller.user):  # It may be a gift to them.
        request = unless_refused(own_request(tx, caller, action.request))
    if request.pending is None:
        return Over(request.id) if request.booked and not request.booked.of.unfinished(tx.now) else NotPending(request)
    pending = request.pending.of
    slot = unless_refused(date_meant(tx, pending, action.starting)) if action.starting else None
    if slot and len(pending.slots) > 1 and not request.booked:
        rest = next_revision(request, slots=tuple(each for each in pending.slots if each != slot), agent=caller.agent)
        put_to_approver(tx, rest)
        return DateWithdrawn(rest, (slot,))
    withdraw(tx, pending)
    return Cancelled(pending, request.booking if request.holder.user == caller.user else None)


@tool(Level.OBSERVE, Role.PROPOSER)
def request_status(tx: Transaction, caller: Caller, action: RequestStatus) -> Result:
    request = find_request(tx.db, action.request)
    corrections = tuple(all_entered(tx.db, name=action.request))
    return Status(request, corrections=corrections) if request else UnknownRequest(action.request)


@tool(Level.OBSERVE, Role.PROPOSER, Role.DESK)
def my_requests(tx: Transaction, caller: Caller, action: MyRequests) -> Result:
    return requests_of(tx, caller.member, action)


def requests_of(tx: Transaction, user: UserId, action: MyRequests) -> Mine:
    start, end = action.start or tx.now, action.end
    if end is not None and end <= start:
        raise Refused(Backwards())

    def within(entries: list[Entry]) -> tuple[Entry, ...]:
        return tuple(each for each in entries if end is None or each.slot.start < end)

    booked = calendar.booked_by(tx.db, user, start)
    pending = calendar.asked_by(tx.db, user, max(start, tx.now))
    return Mine(within(booked), within(pending), Slot(start, end) if end else None)


def already_pending(tx: Transaction, revision: Revision) -> AlreadyPending:
    return AlreadyPending(revision, has_card=bool(open_cards(tx.db, REQUEST, revision.request)))


def _repeats(action: ProposeBooking, named: Sequence[Instrument], asked: Entry) -> bool:
    wanted = Slot(action.start, action.end)
    length = timedelta(minutes=action.minutes) if action.minutes else wanted.length
    is_there = any(asked.instrument == each.id for each in named)
    return is_there and wanted.contains(asked.slot) and asked.slot.length == length


def _again(tx: Transaction, caller: Caller, action: ProposeBooking, request: Request, slot: Slot) -> Result:
    """The same request comes back, unless it now has another purpose or account."""
    pending = request.current.of
    payer = payer_for(tx, pending.holder, action.account) if action.account else pending.payer
    is_the_same = action.purpose in (None, pending.purpose) and payer == pending.payer
    if is_the_same or pending.waiver or pending.entered_by or pending.together or len(pending.slots) > 1:
        return already_pending(tx, pending)
    if reasons := obstacles_to(tx, pending):
        return Unavailable(tx.lab.instrument_or_retired(pending.instrument), slot, reasons, None, request.id)
    revised = next_revision(request, purpose=action.purpose or pending.purpose, payer=payer)
    return submit(tx, caller, action, revised, Placed(slot), request.booking)


TOOLS = (propose_booking, cancel_my_proposal, request_status, my_requests)
