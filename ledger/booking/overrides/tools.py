"""What an approver may do with other people's time, each by card: book it, waive a rule, hand it over, cancel it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Self

from pydantic import Field, model_validator

from ledger.booking.changes import OneInstrument
from ledger.booking.desk import CardBrought, Details
from ledger.booking.exchanges import NotAnother, in_other_hands, transferable
from ledger.booking.overrides.card import CancelTerms, on_overruled
from ledger.booking.planning import Planner, case_of
from ledger.booking.requests.approvals import fit_for_a_card, in_scope, may_decide, parts_of
from ledger.booking.requests.events import Overruled
from ledger.booking.requests.freeing import date_meant, on_top_of, running_booking
from ledger.booking.requests.proposals import first_revision, next_revision, put_to_approver
from ledger.booking.requests.state import Request, Revision, Waivable, Waiver, find_request, known_request
from ledger.booking.requests.together import PartOfAWhole, ask_anew_for_the_rest, obstacle_to_any, submit_all
from ledger.booking.requests.tools import Account, MyRequests, requests_of
from ledger.booking.rules import Case, OverlapsItself, judge, reasons_against
from ledger.booking.series import ClocksChange, on_day
from ledger.cards.terms import ForACard
from ledger.core.callers import Caller, Level, Role
from ledger.core.feature import Feature
from ledger.core.lab import Instrument
from ledger.core.refusals import (
    MAX_NAME,
    OutOfScope,
    Refusal,
    UnknownRequest,
    instrument_named,
    overlong,
    unless_refused,
)
from ledger.core.tools import AboutMember, Action, Day, Moment, RequestArgument, Result, Starting, Username, tool
from ledger.core.transaction import Transaction
from ledger.core.values import Holder, InstrumentId, RequestId, Slot, UserText
from ledger.people.approvers.authority import authority
from ledger.people.groups import payer_for
from ledger.people.roster.names import member_named, member_or_former

_DATES_NAMED = 8


class BookFor(Action):
    """Bring the card for a booking in the name of a member or an outsider. This books nothing."""

    instrument: InstrumentId
    start: Moment
    end: Moment
    username: Username | None = None
    outsider: UserText | None = Field(None, description="In place of a username: the name of someone with no account")
    purpose: UserText | None = None
    waive: tuple[Waivable, ...] = Field((), max_length=5, description="Rules to set aside for this one request")
    reason: UserText | None = Field(None, description="Why they are set aside")
    account: Account = None

    @model_validator(mode="after")
    def _one_holder(self) -> Self:
        if (self.username is None) == (self.outsider is None):
            raise ValueError("give either a username or an outsider's name")
        return self

    def usernames(self) -> tuple[str, ...]:
        return (self.username,) if self.username else ()


class WaiveRules(Action):
    """Bring a new card for a pending request, with some rules set aside for it. Overlap is never waived."""

    request: RequestArgument
    waive: tuple[Waivable, ...] = Field(min_length=1, max_length=5)
    reason: UserText | None = None


class HandOver(AboutMember):
    """Bring the card that gives a booking to another member: a member's, or an outsider's such as an imported one."""

    request: RequestArgument


class MoveBooking(Action):
    """Bring the card that moves another's booking, or one of its dates. It stands until that is approved."""

    request: RequestArgument
    start: Moment
    end: Moment
    instrument: InstrumentId | None = None
    starting: Starting = None
    alike: tuple[Moment, ...] = Field(
        (), description="Starts of further dates, which get those hours, as many days away"
    )
    reason: UserText | None = Field(None, description="The holder is told it once the move is approved")


class SwapHolders(Action):
    """Bring the card that swaps two members' bookings."""

    request: RequestArgument
    other: RequestArgument


class BookingsOf(MyRequests, AboutMember):
    """List a person's bookings and pending requests: those to come, or those between start and end."""


class CancelBooking(Action):
    """Bring the card that cancels another's booking, or one of its dates. The holder is told the reason."""

    request: RequestArgument
    reason: UserText | None = None
    starting: Starting = None
    day: Day | None = Field(None, description="In place of `starting`: the day of the date meant")
    days: tuple[Day, ...] = Field((), description="In place of `day`: the days of several dates")


class CannotEnter(Result):
    instrument: Instrument
    holder: Holder
    wanted: Slot
    reasons: tuple[Refusal, ...]
    waivable: tuple[Waivable, ...] = ()  # Waiving these would clear its way.


class ReasonNeeded(Result):
    action: Action  # Nothing else stands in its way.


class OnlyPending(Refusal):
    code = "not_booked"
    request: RequestId


class NotOnThatDay(Refusal):
    code = "which_date"
    asks = True
    request: RequestId
    slots: tuple[Slot, ...]


class NameTooLong(Refusal):
    code = "text_too_long"
    limit: int = MAX_NAME


@tool(Level.OWN, Role.DESK)
def book_for(tx: Transaction, caller: Caller, action: BookFor) -> Result:
    instrument = unless_refused(overlong(action.purpose) or instrument_named(tx, action.instrument))
    holder = unless_refused(
        member_named(tx, caller, action.username) if action.username else _outsider(action.outsider)
    )
    if not authority(tx).may_decide(caller.user, instrument.id, holder.user):
        return OutOfScope()
    slot = Slot(action.start, action.end)
    if refused := _cannot_enter(
        Planner(tx, instrument, holder.user, waived=action.waive).case_of([slot]), holder, slot
    ):
        return refused
    waiver = _waiver(action) if action.waive else None
    if isinstance(waiver, Result):
        return waiver
    content = {"instrument": instrument.id, "slots": (slot,), "purpose": action.purpose, "waiver": waiver}
    return _bring(tx, caller, first_revision(tx, holder, action.account, entered_by=caller.holder, **content))


@tool(Level.OWN, Role.DESK)
def waive_rules(tx: Transaction, caller: Caller, action: WaiveRules) -> Result:
    pending = unless_refused(fit_for_a_card(tx, caller, action.request))
    waiver = _waiver(action, pending.of.waiver)
    if isinstance(waiver, Result):
        return waiver
    origin = {name: getattr(pending.of, name) for name in ("entered_by", "entered_because", "agent", "together")}
    revised = next_revision(known_request(tx.db, action.request), waiver=waiver, **origin)
    parts = [each.of for each in parts_of(tx, pending.of)]
    if refused := _cannot_enter(case_of(tx, revised, parts), revised.holder, revised.span):
        return refused
    brought = _bring(tx, caller, revised)
    ask_anew_for_the_rest(tx, revised)
    return brought


@tool(Level.OWN, Role.DESK)
def hand_over(tx: Transaction, caller: Caller, action: HandOver) -> Result:
    request = unless_refused(in_scope(tx, caller, action.request))
    holder = unless_refused(member_named(tx, caller, action.username))
    booked = unless_refused(running_booking(tx, request))
    if booked.holder.user is not None:
        return _pass_on(tx, caller, [(request, holder)])
    theirs = {"holder": holder, "payer": payer_for(tx, holder), "entered_by": caller.holder}
    revised = next_revision(request, slots=booked.slots, **theirs)
    return _bring(tx, caller, revised) if may_decide(tx, caller.user, revised) else OutOfScope()


@tool(Level.OWN, Role.DESK)
def swap_holders(tx: Transaction, caller: Caller, action: SwapHolders) -> Result:
    one, other = (unless_refused(in_scope(tx, caller, each)) for each in (action.request, action.other))
    return _pass_on(tx, caller, [(one, other.holder), (other, one.holder)])


def _pass_on(tx: Transaction, caller: Caller, passing: Sequence[tuple[Request, Holder]]) -> Result:
    if any(holder.user in (None, request.holder.user) for request, holder in passing):
        return NotAnother()
    parts = in_other_hands(tx, [(transferable(tx, request), holder) for request, holder in passing], caller.holder)
    if not all(may_decide(tx, caller.user, each) for each in parts):
        return OutOfScope()
    return obstacle_to_any(tx, parts) or submit_all(tx, caller, parts, caller.user)


@tool(Level.OWN, Role.DESK)
def move_booking(tx: Transaction, caller: Caller, action: MoveBooking) -> Result:
    request = unless_refused(overlong(action.reason) or in_scope(tx, caller, action.request))
    base = unless_refused(running_booking(tx, request) if request.booked or not request.pending else request.pending.of)
    if request.pending and request.pending.of.together:
        return PartOfAWhole(request.id, request.pending.of.together)
    waiting = request.pending.of if request.pending and request.pending.of.entered_by == caller.holder else None
    is_their_move = waiting and action.starting and waiting.holder == base.holder  # Its other dates stay moved.
    base, starting = on_top_of(tx, base, waiting if waiting and is_their_move else base, action.starting)
    old, slot = unless_refused(date_meant(tx, base, starting)), Slot(action.start, action.end)
    instrument = unless_refused(instrument_named(tx, action.instrument or base.instrument))
    further = [unless_refused(date_meant(tx, base, each)) for each in action.alike]
    others = [each for each in base.unfinished(tx.now) if each != old and each not in further]
    if others and instrument.id != base.instrument:
        return OneInstrument(request.id)
    by = tx.lab.day_of(slot.start) - tx.lab.day_of(old.start)
    moved = [on_day(tx.lab, slot, tx.lab.day_of(each.start) + by) for each in further]
    if None in moved:
        return ClocksChange()
    slots = tuple(sorted([*others, slot, *filter(None, moved)]))
    if any(one.overlaps(two) for one, two in pairwise(slots)):
        return OverlapsItself()
    same = {name: getattr(base, name) for name in ("holder", "purpose", "payer")}
    origin = {"entered_by": caller.holder, "entered_because": action.reason or (waiting and waiting.entered_because)}
    revised = next_revision(request, instrument=instrument.id, slots=slots, **origin, **same)
    if (revised.instrument, revised.slots) == (base.instrument, base.unfinished(tx.now)):
        return Details(request, None)
    if not may_decide(tx, caller.user, revised):
        return OutOfScope()
    case = replace(case_of(tx, revised), under_way=slot.start == old.start)
    if refused := _cannot_enter(case, base.holder, slot):
        return replace(refused, waivable=())
    return _bring(tx, caller, revised)


@tool(Level.OBSERVE, Role.DESK)
def bookings_of(tx: Transaction, caller: Caller, action: BookingsOf) -> Result:
    member = unless_refused(member_or_former(tx, caller, action.username))
    assert member.user is not None
    return replace(requests_of(tx, member.user, action), of=member)


@tool(Level.OWN, Role.DESK)
def cancel_booking(tx: Transaction, caller: Caller, action: CancelBooking) -> Result:
    request = unless_refused(
        overlong(action.reason) or find_request(tx.db, action.request) or UnknownRequest(action.request)
    )
    if not may_decide(tx, caller.user, (request.booked or request.current).of):
        return OutOfScope()
    if request.pending and not request.booked:
        return OnlyPending(request.id)
    booked = unless_refused(running_booking(tx, request))
    slots = unless_refused(_dates_to_cancel(tx, booked, action))
    if not (action.reason and action.reason.raw.strip()):
        return ReasonNeeded(action)
    terms = CancelTerms(
        request=request.id,
        revision=booked.revision,
        hash=request.revision(booked.revision).hash,
        slots=slots,
        reason=action.reason,
    )
    return ForACard(terms)


def _cannot_enter(case: Case, holder: Holder, wanted: Slot) -> CannotEnter | None:
    waivers = dict.fromkeys(each.waived_by for each in judge(case))
    waivable = () if None in waivers else tuple(filter(None, waivers))
    return CannotEnter(case.instrument, holder, wanted, reasons_against(case), waivable) if waivers else None


def _outsider(name: UserText | None) -> Holder | Refusal:
    assert name is not None
    return Holder(name=name) if len(name.raw) <= MAX_NAME else NameTooLong()


def _waiver(action: BookFor | WaiveRules, earlier: Waiver | None = None) -> Waiver | Result:
    """A second waiver for one request adds to the first."""
    if not (action.reason and action.reason.raw.strip()):
        return ReasonNeeded(action)
    rules = {*action.waive, *(earlier.rules if earlier else ())}
    return overlong(action.reason) or Waiver(rules=tuple(sorted(rules)), reason=action.reason)


def _dates_to_cancel(tx: Transaction, booked: Revision, action: CancelBooking) -> tuple[Slot, ...] | Refusal:
    slots, days = booked.unfinished(tx.now), {action.day} if action.day else set(action.days)
    if not (days or action.starting):
        return slots
    if not days:
        slot = date_meant(tx, booked, action.starting)
        return slot if isinstance(slot, Refusal) else (slot,)
    fitting = tuple(slot for slot in slots if tx.lab.day_of(slot.start) in days)
    return fitting if len(fitting) == len(days) else NotOnThatDay(booked.request, slots[:_DATES_NAMED])


def _bring(tx: Transaction, caller: Caller, revision: Revision) -> Result:
    return CardBrought(revision, put_to_approver(tx, revision, caller.user))


FEATURE = Feature(
    tools=(book_for, waive_rules, hand_over, swap_holders, move_booking, bookings_of, cancel_booking),
    news={Overruled: on_overruled},
)
