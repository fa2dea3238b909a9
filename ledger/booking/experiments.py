"""One experiment on several instruments, which is booked whole or not at all."""

from functools import partial

from pydantic import Field

from ledger.booking import calendar
from ledger.booking.planning import Planner, Unavailable
from ledger.booking.pools import instruments_named, place_on_any
from ledger.booking.requests.proposals import first_revision, over_the_limit
from ledger.booking.requests.state import Revision, known_request
from ledger.booking.requests.together import NoneBooked, submit_all
from ledger.booking.requests.tools import Account, already_pending
from ledger.core.callers import Caller, Level, Role
from ledger.core.feature import Feature
from ledger.core.refusals import overlong, unless_refused
from ledger.core.tools import Action, Moment, Result, tool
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


FEATURE = Feature(tools=(propose_experiment,))
