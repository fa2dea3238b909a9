"""One experiment on several instruments, which is booked and moved whole or not at all."""

from collections.abc import Sequence
from functools import partial
from typing import Self

from pydantic import Field, model_validator

from ledger.booking import calendar
from ledger.booking.exchanges import IsBeingChanged
from ledger.booking.planning import Planner, Unavailable, planner_for
from ledger.booking.pools import instruments_named, place_on_any
from ledger.booking.requests.approvals import in_scope
from ledger.booking.requests.freeing import date_meant, running_booking
from ledger.booking.requests.proposals import as_held, first_revision, next_revision, over_the_limit, own_request
from ledger.booking.requests.state import Revision, known_request
from ledger.booking.requests.together import NoneBooked, PartOfAWhole, obstacle_to_any, submit_all
from ledger.booking.requests.tools import Account, Status, already_pending
from ledger.booking.rules import GRACE
from ledger.core.callers import Caller, Level, Role
from ledger.core.feature import Feature
from ledger.core.refusals import overlong, unless_refused
from ledger.core.tools import Action, Moment, RequestArgument, Result, tool
from ledger.core.transaction import Transaction
from ledger.core.values import InstrumentId, Record, Slot, UserText
from ledger.people.groups import payer_for


class Step(Record):
    instrument: InstrumentId = Field(description="Or a pool")
    start: Moment
    end: Moment


class ProposeExperiment(Action):
    """Ask for time on several instruments, to be booked together or not at all."""

    steps: tuple[Step, ...] = Field(min_length=2, max_length=8)
    purpose: UserText | None = None
    account: Account = None


class Move(Record):
    request: RequestArgument
    start: Moment
    end: Moment


class MoveTogether(Action):
    """Move several requests, each of one date. Either all of them move, or none does."""

    moves: tuple[Move, ...] = Field(min_length=2, max_length=8)
    purpose: UserText | None = None
    account: Account = None
    reason: UserText | None = Field(None, description="An approver's, which the holders are told")

    @model_validator(mode="after")
    def _each_once(self) -> Self:
        if len({each.request for each in self.moves}) < len(self.moves):
            raise ValueError("name each booking once")
        return self


@tool(Level.OWN, Role.PROPOSER)
def propose_experiment(tx: Transaction, caller: Caller, action: ProposeExperiment) -> Result:
    asks = calendar.asked_by(tx.db, caller.member, tx.now)
    unless_refused(overlong(action.purpose) or over_the_limit(asks))
    parts: list[Revision] = []
    for number, step in enumerate(action.steps, tx.last_number("R") + 1):
        named, slot = instruments_named(tx, step.instrument), Slot(step.start, step.end)
        for each in asks:
            if each.slot == slot and any(each.instrument == one.id for one in named):
                return already_pending(tx, known_request(tx.db, each.request).current.of)
        found = place_on_any(tx, named, partial(Planner, tx, user=caller.user, beside=tuple(parts)), slot, None)
        instrument = found.instrument if isinstance(found, Unavailable) else found[0]
        part = first_revision(
            tx, caller.holder, action.account, instrument=instrument.id, slots=(slot,), purpose=action.purpose
        )
        parts.append(part.model_copy(update={"request": f"R{number}"}))
        if isinstance(found, Unavailable):
            return NoneBooked(parts[-1], found.reasons)
    return submit_all(tx, caller, parts)


@tool(Level.OWN, Role.PROPOSER, Role.DESK, read_back=True)
def move_together(tx: Transaction, caller: Caller, action: MoveTogether) -> Result:
    unless_refused(overlong(action.purpose) or overlong(action.reason))
    wanted, named = [], {each.request for each in action.moves}
    for move in action.moves:
        request = unless_refused((in_scope if caller.role is Role.DESK else own_request)(tx, caller, move.request))
        base = request.pending.of if request.pending else unless_refused(running_booking(tx, request))
        if base != as_held(request):
            return IsBeingChanged(request.id)
        if request.pending and not named.issuperset(base.together):
            return PartOfAWhole(request.id, base.together)
        unless_refused(date_meant(tx, base, None))
        payer = payer_for(tx, base.holder, action.account) if action.account else base.payer
        changes = {"slots": (Slot(move.start, move.end),), "payer": payer, "purpose": action.purpose or base.purpose}
        wanted.append((request, base, base.model_copy(update=changes)))
    if all(base == new for _, base, new in wanted):
        return Status(wanted[0][0], is_repeated=True)
    return revise_together(tx, caller, [new for *_, new in wanted], action.reason)


def revise_together(
    tx: Transaction, caller: Caller, wanted: Sequence[Revision], reason: UserText | None = None
) -> Result:
    """Ask that each request become as given. An approver gets the card themselves."""
    is_anothers = caller.role is Role.DESK
    origin = {"entered_by": caller.holder, "entered_because": reason} if is_anothers else {"agent": caller.agent}
    parts = []
    for each in wanted:
        request = known_request(tx.db, each.request)
        same = {name: getattr(each, name) for name in ("holder", "instrument", "purpose", "payer", "slots")}
        parts.append(next_revision(request, **origin, **same))
        is_under_way = request.booking and request.booking.span.start == each.span.start
        if each.span.start < tx.now - GRACE and not is_under_way:
            return NoneBooked(parts[-1], planner_for(tx, parts[-1]).broken_by(each.span))
    return obstacle_to_any(tx, parts) or submit_all(tx, caller, parts, caller.user if is_anothers else None)


FEATURE = Feature(tools=(propose_experiment, move_together))
