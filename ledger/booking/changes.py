"""Changing one's own time: more or other time needs approval, and less never does."""

from dataclasses import replace

from ledger.booking import calendar
from ledger.booking.planning import Planner, Unavailable
from ledger.booking.requests.approvals import NotPending
from ledger.booking.requests.freeing import Over, date_meant, free_time, release, running_booking, still_ahead, withdraw
from ledger.booking.requests.proposals import next_revision, own_request, submit
from ledger.booking.requests.state import Request, Revision, known_request
from ledger.booking.requests.tools import Cancelled, Minutes, Status, already_pending
from ledger.booking.rules import reasons_against
from ledger.core.callers import Caller, Level, Role
from ledger.core.feature import Feature
from ledger.core.lab import Instrument, without
from ledger.core.refusals import Refusal, WrittenByAi, instrument_named, overlong
from ledger.core.tools import Action, Moment, RequestArgument, Result, Starting, tool
from ledger.core.transaction import Transaction
from ledger.core.values import InstrumentId, RequestId, Slot, UserText


class MoveRequest(Action):
    """Move, extend or shorten one of the sender's requests. A booking keeps its slot until a move is approved."""

    request: RequestArgument
    start: Moment
    end: Moment
    minutes: Minutes = None
    instrument: InstrumentId | None = None
    purpose: UserText | None = None
    starting: Starting = None


class ReleaseBooking(Action):
    """Give up one of the sender's confirmed bookings, or one of its dates. Time already used stays on record."""

    request: RequestArgument
    starting: Starting = None


class FinishBooking(Action):
    """The sender is done with the booking that is under way. It ends now, and the rest is free."""

    request: RequestArgument | None = None


class WouldShorten(Result):
    """A model chose it, and time that is given up may be gone for good, so its sender must say yes."""

    action: Action
    revision: Revision
    freed: tuple[Slot, ...]


class NothingUnderWay(Refusal):
    code = "not_under_way"


class SeveralUnderWay(Refusal):
    code = "which_request"
    asks = True
    requests: tuple[RequestId, ...]


class OneInstrument(Refusal):
    code = "one_instrument"
    request: RequestId


@tool(Level.OWN, Role.PROPOSER)
def move_request(tx: Transaction, caller: Caller, action: MoveRequest) -> Result:
    request = overlong(action.purpose) or own_request(tx, caller, action.request)
    if isinstance(request, Refusal):
        return request
    if not (request.pending or request.booked):
        return NotPending(request)
    booked = request.booking
    if booked and not booked.unfinished(tx.now):
        return Over(request.id)
    base = request.current.of
    if booked and action.starting and all(slot.start != action.starting for slot in base.slots):
        base = booked  # A date that is being moved already may be named by where it is still booked.
    old, instrument = date_meant(tx, base, action.starting), instrument_named(tx, action.instrument or base.instrument)
    if isinstance(old, Refusal):
        return old
    if isinstance(instrument, Refusal):
        return instrument
    others = [slot for slot in base.unfinished(tx.now) if slot != old]
    if others and instrument.id != base.instrument:
        return OneInstrument(request.id)
    held = booked.unfinished(tx.now) if booked and booked.instrument == instrument.id else ()
    wanted = Slot(action.start, action.end)
    shrinks = next((slot for slot in held if slot not in others and slot.contains(wanted)), None)
    is_exact = wanted.start < wanted.end and not action.minutes
    if booked and shrinks and is_exact and action.purpose in (None, booked.purpose):
        return _shorten(tx, caller, action, request, booked, without([shrinks], [wanted]))
    extends = any(slot.start == wanted.start for slot in held)
    return _move(tx, caller, action, request, instrument, others, extends=extends)


def _shorten(
    tx: Transaction, caller: Caller, action: MoveRequest, request: Request, booked: Revision, unwanted: list[Slot]
) -> Result:
    freed = still_ahead(tx, unwanted)
    if not (freed or request.pending):
        return Status(request, is_repeated=True)
    if caller.unconfirmed:
        return WrittenByAi() if caller.by_ai else WouldShorten(action, booked, freed)
    if request.pending and not freed:  # Back to where it is booked.
        withdraw(tx, request.pending.of)
        return Cancelled(request.pending.of, booked)
    return free_time(tx, request, booked, freed)


def _move(
    tx: Transaction,
    caller: Caller,
    action: MoveRequest,
    request: Request,
    instrument: Instrument,
    others: list[Slot],
    *,
    extends: bool,
) -> Result:
    planner = Planner(tx, instrument, caller.user, request.id)
    placed = planner.place(Slot(action.start, action.end), action.minutes, under_way=extends)
    running = (
        next((each for each in request.booking.slots if each.start == action.start), None) if request.booking else None
    )
    if isinstance(placed, Unavailable) and extends and running and running.start <= tx.now:
        # To move a booking that is under way would cut it off now, so only the extra time is offered.
        extra = Planner(tx, instrument, caller.user).nearest(running.end, action.end - running.end)
        return replace(placed, nearest=extra, purpose=request.current.of.purpose, keeps=True)
    if isinstance(placed, Unavailable):
        return replace(placed, purpose=action.purpose, starting=action.starting)
    if reasons := reasons_against(planner.case_of([placed.slot], kept=tuple(others), under_way=True)):
        return reasons[0]
    current, slots = request.current.of, tuple(sorted([*others, placed.slot]))
    purpose = action.purpose or current.purpose
    if (instrument.id, slots, purpose) == (current.instrument, current.slots, current.purpose):
        return already_pending(tx, current) if request.pending else Status(request, is_repeated=True)
    revised = next_revision(request, holder=request.holder, instrument=instrument.id, slots=slots, purpose=purpose)
    exact = action.model_copy(update={"start": placed.slot.start, "end": placed.slot.end, "minutes": None})
    return submit(tx, caller, exact, revised, placed, request.booking)


@tool(Level.OWN, Role.PROPOSER, read_back=True)
def release_booking(tx: Transaction, caller: Caller, action: ReleaseBooking) -> Result:
    request = own_request(tx, caller, action.request)
    if isinstance(request, Refusal):
        return request
    booked = running_booking(tx, request)
    if isinstance(booked, Refusal):
        return booked
    slot = date_meant(tx, booked, action.starting) if action.starting else None
    if isinstance(slot, Refusal):
        return slot
    return free_time(tx, request, booked, [slot]) if slot and len(booked.slots) > 1 else release(tx, request, booked)


@tool(Level.OWN, Role.PROPOSER, read_back=True)
def finish_booking(tx: Transaction, caller: Caller, action: FinishBooking) -> Result:
    if action.request and isinstance(refusal := own_request(tx, caller, action.request), Refusal):
        return refusal
    under_way = [
        each
        for each in calendar.booked_by(tx.db, caller.member, tx.now)
        if each.slot.start <= tx.now and action.request in (None, each.request)
    ]
    if len(under_way) != 1:
        return SeveralUnderWay(tuple(each.request for each in under_way)) if under_way else NothingUnderWay()
    request = known_request(tx.db, under_way[0].request)
    booked = running_booking(tx, request)
    return booked if isinstance(booked, Refusal) else free_time(tx, request, booked, [under_way[0].slot])


FEATURE = Feature(tools=(move_request, release_booking, finish_booking))
