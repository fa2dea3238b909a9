"""Changing one's own time: more or other time needs approval, and less never does."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial

from ledger.booking import calendar
from ledger.booking.planning import Planner, Unavailable
from ledger.booking.pools import instruments_named, place_on_any
from ledger.booking.requests.approvals import NotPending
from ledger.booking.requests.freeing import (
    Over,
    date_meant,
    free_time,
    left_unused,
    on_top_of,
    release,
    running_booking,
    still_ahead,
    withdraw,
)
from ledger.booking.requests.proposals import as_held, next_revision, own_request, submit
from ledger.booking.requests.state import Request, Revision, known_request
from ledger.booking.requests.together import PartOfAWhole
from ledger.booking.requests.tools import Account, Cancelled, Minutes, Status, already_pending
from ledger.booking.rules import TooShort, reasons_against
from ledger.core.callers import Caller, Level, Role
from ledger.core.feature import Feature
from ledger.core.lab import Instrument, without
from ledger.core.refusals import Refusal, WrittenByAi, overlong, unless_refused
from ledger.core.tools import Action, Moment, RequestArgument, Result, Starting, tool
from ledger.core.transaction import Transaction
from ledger.core.values import InstrumentId, RequestId, Slot, UserText
from ledger.people.groups import payer_for


class MoveRequest(Action):
    """Move, extend or shorten one of the sender's requests. A booking keeps its slot until a move is approved."""

    request: RequestArgument
    start: Moment
    end: Moment
    minutes: Minutes = None
    instrument: InstrumentId | None = None
    purpose: UserText | None = None
    starting: Starting = None
    account: Account = None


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
    request = unless_refused(overlong(action.purpose) or own_request(tx, caller, action.request))
    if not (request.pending or request.booked):
        return NotPending(request)
    booked = request.booking
    if booked and not booked.unfinished(tx.now):
        return Over(request.id)
    base = as_held(request)
    if base.together and not booked:
        return PartOfAWhole(request.id, base.together)
    base, starting = on_top_of(tx, booked or base, base, action.starting)
    old = unless_refused(date_meant(tx, base, starting))
    named = instruments_named(tx, action.instrument or base.instrument)
    if len(named) > 1 and Slot(action.start, action.end) == old:  # Another of its pool.
        named = tuple(each for each in named if each.id != base.instrument)
    instrument = next((each for each in named if each.id == base.instrument), named[0])
    others = [slot for slot in base.unfinished(tx.now) if slot != old]
    if others and instrument.id != base.instrument:
        return OneInstrument(request.id)
    held = booked.unfinished(tx.now) if booked and booked.instrument == instrument.id else ()
    wanted = Slot(action.start, action.end)
    shrinks = next((slot for slot in held if slot not in others and slot.contains(wanted)), None)
    is_exact = wanted.start < wanted.end and not action.minutes
    if booked and shrinks and is_exact and action.purpose in (None, booked.purpose) and not action.account:
        return _shorten(tx, caller, action, request, booked, shrinks)
    extends = any(slot.start == wanted.start for slot in held)
    return _move(tx, caller, action, request, (instrument,) if others else named, others, extends=extends)


def _shorten(
    tx: Transaction, caller: Caller, action: MoveRequest, request: Request, booked: Revision, date: Slot
) -> Result:
    wanted, has_begun = Slot(action.start, action.end), date.start <= tx.now
    freed = still_ahead(tx, without([date], [wanted]))
    if not (freed or request.pending):
        return Status(request, is_repeated=True)
    shortest = timedelta(minutes=tx.lab.instrument_or_retired(booked.instrument).min_minutes or 0)
    if freed and wanted.length < shortest and not has_begun:
        return TooShort(shortest)
    if caller.unconfirmed:
        return WrittenByAi() if caller.by_ai else WouldShorten(action, booked, freed)
    if request.pending and not freed:  # Back to where it is booked.
        withdraw(tx, request.pending.of)
        return Cancelled(request.pending.of, booked)
    return free_time(tx, request, booked, freed, unused=left_unused(tx, booked, freed, finished=has_begun))


def _move(
    tx: Transaction,
    caller: Caller,
    action: MoveRequest,
    request: Request,
    named: Sequence[Instrument],
    others: list[Slot],
    *,
    extends: bool,
) -> Result:
    planner = partial(Planner, tx, user=caller.user, request=request.id)
    found = place_on_any(tx, named, planner, Slot(action.start, action.end), action.minutes, under_way=extends)
    current = as_held(request)
    if isinstance(found, Unavailable):
        held = request.booking.slots if request.booking and extends else ()
        if running := next((each for each in held if each.start == action.start <= tx.now), None):
            # To move a booking that is under way would cut it off now, so only the extra time is offered.
            extra = Planner(tx, found.instrument, caller.user).nearest(running.end, action.end - running.end)
            return replace(
                found, nearest=extra, instead=None, purpose=current.purpose, account=current.account, keeps=True
            )
        if others and found.instead:  # A series is on one instrument.
            found = replace(
                found, instead=None, nearest=planner(found.instrument).nearest(action.start, found.wanted.length)
            )
        return replace(found, purpose=action.purpose, starting=action.starting, account=action.account)
    instrument, placed = found
    if reasons := reasons_against(planner(instrument).case_of([placed.slot], kept=tuple(others), under_way=True)):
        return reasons[0]
    changes = {
        "instrument": instrument.id,
        "slots": tuple(sorted([*others, placed.slot])),
        "purpose": action.purpose or current.purpose,
        "payer": payer_for(tx, request.holder, action.account) if action.account else current.payer,
    }
    if current.model_copy(update=changes) == current:
        return already_pending(tx, current) if request.pending else Status(request, is_repeated=True)
    exact = {"instrument": instrument.id, "start": placed.slot.start, "end": placed.slot.end, "minutes": None}
    revised = next_revision(request, holder=request.holder, **changes)
    return submit(tx, caller, action.model_copy(update=exact), revised, placed, request.booking)


@tool(Level.OWN, Role.PROPOSER, read_back=True)
def release_booking(tx: Transaction, caller: Caller, action: ReleaseBooking) -> Result:
    request = unless_refused(own_request(tx, caller, action.request))
    booked = unless_refused(running_booking(tx, request))
    slot = unless_refused(date_meant(tx, booked, action.starting)) if action.starting else None
    if slot and len(booked.slots) > 1:
        return free_time(tx, request, booked, [slot], unused=left_unused(tx, booked, [slot]))
    return release(tx, request, booked, unused=left_unused(tx, booked, booked.slots))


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
    booked, rest = unless_refused(running_booking(tx, request)), [under_way[0].slot]
    return free_time(
        tx, request, booked, rest, unused=left_unused(tx, booked, rest, finished=rest[0].start < tx.minute)
    )


FEATURE = Feature(tools=(move_request, release_booking, finish_booking))
