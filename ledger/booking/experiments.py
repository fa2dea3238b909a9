"""One experiment on several instruments, which is booked and moved whole or not at all."""

from functools import partial
from typing import Self

from pydantic import Field, model_validator

from ledger.booking import calendar
from ledger.booking.exchanges import transferable
from ledger.booking.planning import Planner, Unavailable
from ledger.booking.pools import instruments_named, place_on_any
from ledger.booking.requests.freeing import date_meant
from ledger.booking.requests.proposals import first_revision, next_revision, over_the_limit, own_request
from ledger.booking.requests.state import Revision, known_request
from ledger.booking.requests.together import NoneBooked, obstacle_to_any, submit_all
from ledger.booking.requests.tools import Account, already_pending
from ledger.core.callers import Caller, Level, Role
from ledger.core.feature import Feature
from ledger.core.refusals import overlong, unless_refused
from ledger.core.tools import Action, Moment, RequestArgument, Result, tool
from ledger.core.transaction import Transaction
from ledger.core.values import InstrumentId, Record, Slot, UserText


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
    """Move several of the sender's bookings, each of one date. Either all of them move, or none does."""

    moves: tuple[Move, ...] = Field(min_length=2, max_length=8)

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


@tool(Level.OWN, Role.PROPOSER, read_back=True)
def move_together(tx: Transaction, caller: Caller, action: MoveTogether) -> Result:
    parts = []
    for move in action.moves:
        request = unless_refused(own_request(tx, caller, move.request))
        booked = transferable(tx, request)
        unless_refused(date_meant(tx, booked, None))
        same = {name: getattr(booked, name) for name in ("holder", "instrument", "purpose", "payer")}
        parts.append(next_revision(request, slots=(Slot(move.start, move.end),), agent=caller.agent, **same))
    return obstacle_to_any(tx, parts) or submit_all(tx, caller, parts)


FEATURE = Feature(tools=(propose_experiment, move_together))
