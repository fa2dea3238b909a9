"""An offer, and never a booking, when wanted time frees up."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from pydantic import Field

from ledger.booking import calendar
from ledger.booking.offers import Offered, offer
from ledger.booking.outages.state import Outage, unended_outages
from ledger.booking.planning import Placed, Planner, Unavailable
from ledger.booking.requests.proposals import own_request
from ledger.booking.requests.state import Revision, known_request
from ledger.booking.requests.tools import Account, Minutes, Status
from ledger.booking.rules import Conflict, OutOfService
from ledger.booking.search import first_fit, free_spans
from ledger.booking.waitlist.state import (
    Opening,
    Wait,
    WaitlistJoined,
    WaitlistLeft,
    WaitlistOffered,
    hopeful,
    offered,
    taken_by_others,
    waits_of,
)
from ledger.core.callers import Caller, Level, Role
from ledger.core.feature import Feature, News, Notice
from ledger.core.lab import Instrument, without
from ledger.core.refusals import Refusal, instrument_named, overlong, unless_refused
from ledger.core.tools import Action, Moment, RequestArgument, Result, Starting, tool
from ledger.core.transaction import Transaction
from ledger.core.values import Entry, InstrumentId, Slot, UserId, UserText
from ledger.people.roster.state import has_left

MOST_WAITS = 10
HEAD_START = timedelta(minutes=15)  # Before the next in line is told too.
_SHORTEST_REST = timedelta(minutes=15)
_ABOUT_NOW = timedelta(minutes=5)
_MINUTE = timedelta(minutes=1)


class JoinWaitlist(Action):
    """Tell the sender if time that is taken frees up. This asks for nothing, and books nothing."""

    instrument: InstrumentId
    start: Moment
    end: Moment
    minutes: Minutes = None
    purpose: UserText | None = None
    moving: RequestArgument | None = Field(None, description="The sender's request that would move there, if any")
    starting: Starting = None
    account: Account = None


class MyWaitlist(Action):
    """List the times that the sender is waiting for."""


class LeaveWaitlist(Action):
    """Stop waiting for one time, or for all. This cancels no request or booking."""

    entry: str | None = Field(None, pattern=r"^W[0-9]{1,12}$", description="Its id, such as W1; without one, all")


class OfferFreedTime(Action):
    """Tell one person of all the time that has freed up for them."""

    user: UserId


class OnWaitlist(Result):
    wait: Wait


class FreeAlready(Result):
    opening: Opening
    offer: Offered | None


class TimeFreed(FreeAlready):
    others: tuple[Opening, ...]


class Waits(Result):
    waits: tuple[Wait, ...]


class NoLongerWaiting(Result):
    waits: tuple[Wait, ...]


class TooManyWaits(Refusal):
    code = "too_many_waits"
    limit: int = MOST_WAITS


class NotWaiting(Refusal):
    code = "not_waiting"


def wait_for(refused: Unavailable) -> JoinWaitlist | None:
    """How to wait for that time, if all that stands in its way may yet go."""
    if not all(isinstance(each, Conflict | OutOfService) for each in refused.reasons):
        return None
    wanted, length = refused.wanted, (refused.nearest or refused.wanted).length
    return JoinWaitlist(
        instrument=refused.instrument.id,
        start=wanted.start,
        end=wanted.end,
        minutes=length // _MINUTE if _MINUTE <= length < wanted.length else None,
        purpose=refused.purpose,
        moving=refused.moving,
        starting=refused.starting,
        account=refused.account,
    )


def due(tx: Transaction) -> Iterator[Action]:
    return (OfferFreedTime(user=user) for user in dict.fromkeys(wait.user for wait, _ in _to_act_on(tx)))


@tool(Level.OWN, Role.PROPOSER)
def join_waitlist(tx: Transaction, caller: Caller, action: JoinWaitlist) -> Result:
    instrument = unless_refused(overlong(action.purpose) or instrument_named(tx, action.instrument))
    if action.moving and isinstance(request := own_request(tx, caller, action.moving), Refusal):
        return request
    slot = Slot(action.start, action.end)
    wait = Wait(
        id=tx.next_name("W"),
        user=caller.member,
        instrument=instrument.id,
        slot=slot,
        minutes=None if action.minutes == slot.length / _MINUTE else action.minutes,
        purpose=action.purpose,
        moving=action.moving,
        starting=action.starting,
        account=action.account,
    )
    if own := _own(tx, wait):
        return Status(known_request(tx.db, own.request), is_repeated=True)
    planner = Planner(tx, instrument, caller.member, action.moving)
    placed = planner.place(slot, wait.minutes, under_way=True)
    if isinstance(placed, Unavailable) and not wait_for(placed):
        return replace(placed, purpose=action.purpose, starting=action.starting, account=action.account)
    if free := _free_part(planner, wait):
        return FreeAlready(opening := Opening(wait=wait, slot=free), _offer(tx, opening))
    mine = waits_of(tx.db, caller.member, tx.now)
    for each in mine:
        if (each.instrument, each.slot, each.minutes) == (wait.instrument, wait.slot, wait.minutes):
            return OnWaitlist(each)
    return TooManyWaits() if len(mine) >= MOST_WAITS else OnWaitlist(tx.record(WaitlistJoined(wait=wait)).wait)


@tool(Level.OBSERVE, Role.PROPOSER, Role.DESK)
def my_waitlist(tx: Transaction, caller: Caller, action: MyWaitlist) -> Result:
    return Waits(tuple(waits_of(tx.db, caller.member, tx.now)))


@tool(Level.OWN, Role.PROPOSER, read_back=True)
def leave_waitlist(tx: Transaction, caller: Caller, action: LeaveWaitlist) -> Result:
    meant = tuple(each for each in waits_of(tx.db, caller.member, tx.now) if action.entry in (None, each.id))
    for each in meant:
        tx.record(WaitlistLeft(wait=each.id))
    return NoLongerWaiting(meant) if meant else NotWaiting()


@tool(Level.OWN, Role.TIMER, due=due)
def offer_freed_time(tx: Transaction, caller: Caller, action: OfferFreedTime) -> Result:
    theirs = [(wait, slot) for wait, slot in _to_act_on(tx, action.user) if wait.user == action.user]
    for wait, slot in theirs:
        if slot is None:
            tx.record(WaitlistLeft(wait=wait.id))
    if openings := tuple(Opening(wait=wait, slot=slot) for wait, slot in theirs if slot):
        tx.record(WaitlistOffered(openings=openings, at=tx.now))
    return Result()


def _to_act_on(tx: Transaction, beside: UserId | None = None) -> Iterator[tuple[Wait, Slot | None]]:
    """The entries to act on, each with the slot to offer, or with None if its person has got there unprompted."""
    candidates = hopeful(tx.db, tx.now, beside)
    told = offered(tx.db, tx.now) if candidates else []
    outages = unended_outages(tx.db) if candidates else ()
    for wait in candidates:
        instrument = tx.lab.instrument(wait.instrument)
        if instrument is None or has_left(tx, wait.user) or not _has_room(tx, wait, instrument, outages):
            continue
        if _own(tx, wait):
            yield wait, None
            continue
        planner = Planner(tx, instrument, wait.user, wait.moving)
        slot = _free_part(planner, wait)
        if slot and not _anothers_turn(planner, wait, slot, told):
            told.append((wait.model_copy(update={"slot": slot}), tx.now))
            yield wait, slot


def _has_room(tx: Transaction, wait: Wait, instrument: Instrument, outages: Sequence[Outage]) -> bool:
    """A quick look that spares the planner, as it is taken every few seconds for as long as someone waits."""
    ahead, gap = Slot(max(wait.slot.start, tx.minute), wait.slot.end), instrument.cleaning
    holes = [each.padded(gap) for each in taken_by_others(tx.db, wait, ahead.padded(gap))]
    holes += [each.slot for each in outages if each.instrument == instrument.id]
    needed = wait.minutes * _MINUTE if wait.minutes else wait.slot.length
    if not wait.minutes and wait.slot.start < tx.now:
        needed = min(ahead.length, _SHORTEST_REST)
    return any(each.length >= needed for each in without([ahead], holes))


def _own(tx: Transaction, wait: Wait) -> Entry | None:
    """The person's own booking or request that gives them what they would wait for."""
    if wait.slot.end <= wait.slot.start:
        return None
    length = wait.minutes * _MINUTE if wait.minutes else wait.slot.length
    held = calendar.booked_on(tx.db, wait.instrument, wait.slot) + calendar.asked_on(tx.db, wait.instrument, wait.slot)
    return next(
        (each for each in held if each.holder.user == wait.user and each.slot.within(wait.slot).length >= length), None
    )


def _free_part(planner: Planner, wait: Wait) -> Slot | None:
    """All of the slot, or once it has begun all that is left of it; of a window, the first fit."""
    case, slot = planner.case, wait.slot
    if wait.minutes:
        return first_fit(
            planner.case_in(slot), slot, wait.minutes * _MINUTE, planner.bookings(slot), planner.rivals(slot)
        )
    if slot.start >= case.now:
        return None if planner.broken_by(slot) else slot
    if wait.moving and isinstance(planner.place(slot, None, under_way=True), Placed):
        return slot  # A booking that is under way keeps its start when it is extended.
    soon = case.now + case.instrument.cleaning + _ABOUT_NOW
    for rest in free_spans(case, slot, planner.bookings(slot)):
        if rest.start <= soon and rest.end == slot.end and rest.length >= _SHORTEST_REST:
            return None if planner.broken_by(rest) else rest
    return None


def _anothers_turn(planner: Planner, wait: Wait, slot: Slot, told: Sequence[tuple[Wait, datetime]]) -> bool:
    """Someone who was told first has a head start, and keeps it while the request that they made is pending."""
    case = planner.case
    first = [
        (other.user, at)
        for other, at in told
        if other.user != wait.user
        and other.instrument == wait.instrument
        and other.slot.overlaps(slot.padded(case.instrument.cleaning))
    ]
    asking = {each.holder.user for each in planner.rivals(slot)} if first else set()
    return any(case.now < at + HEAD_START or user in asking for user, at in first)


def wait_for_lost(lost: Revision) -> JoinWaitlist | None:
    if len(lost.slots) > 1:
        return None
    return JoinWaitlist(
        instrument=lost.instrument, start=lost.span.start, end=lost.span.end, purpose=lost.purpose, account=lost.account
    )


def on_offered(tx: Transaction, event: WaitlistOffered) -> Iterator[News]:
    first, *others = sorted(event.openings, key=lambda each: each.slot)
    yield Notice(first.wait.user, TimeFreed(first, _offer(tx, first), tuple(others)))


def _offer(tx: Transaction, opening: Opening) -> Offered | None:
    """If what was to move has been cancelled or used since, the time is offered as a new request."""
    wait = opening.wait
    request = known_request(tx.db, wait.moving) if wait.moving else None
    live = request and (request.pending or request.booked)
    moves = live and any(wait.starting in (None, slot.start) for slot in live.of.unfinished(tx.now))
    return offer(
        wait.instrument, opening.slot, wait.purpose, wait.moving if moves else None, wait.starting, wait.account
    )


FEATURE = Feature(
    tools=(join_waitlist, my_waitlist, leave_waitlist, offer_freed_time),
    events=(WaitlistJoined, WaitlistLeft, WaitlistOffered),
    news={WaitlistOffered: on_offered},
)
