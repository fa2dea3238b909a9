"""What there is, and when it is free."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from ledger.booking.outages.state import Outage
from ledger.booking.planning import Planner
from ledger.booking.pools import instruments_named
from ledger.booking.rules import LONGEST
from ledger.booking.search import free_spans
from ledger.booking.week import INSTRUMENTS_AT_ONCE
from ledger.core.callers import Caller, Level, Role
from ledger.core.feature import Feature
from ledger.core.lab import Instrument, Lab
from ledger.core.paging import Part, part_of
from ledger.core.refusals import Backwards
from ledger.core.tools import Action, Moment, Result, tool
from ledger.core.transaction import Transaction
from ledger.core.values import Entry, InstrumentId, Slot
from ledger.people.training import Training, trainings_of


class ListInstruments(Action):
    """List the lab's instruments and their rules."""


class DescribeInstrument(Action):
    """Give an instrument's place, notes, rules and manager."""

    instrument: InstrumentId


class LabState(Action):
    """Give the lab's local time, its opening hours, and the sender's trainings."""


class CheckAvailability(Action):
    """Say who has an instrument between two times, and when it is free. Without an instrument: all of them."""

    instrument: InstrumentId | None = None
    start: Moment
    end: Moment


class Instruments(Result):
    instruments: tuple[Instrument, ...]


class Described(Instruments):
    pass


class Overview(Result):
    lab: Lab
    now: datetime
    trainings: Mapping[InstrumentId, Training]


@dataclass(frozen=True)
class Occupancy:
    instrument: Instrument
    ever_open: bool
    free: tuple[Slot, ...]
    booked: tuple[Entry, ...]
    asked: tuple[Entry, ...]
    outages: tuple[Outage, ...]


class Availability(Result):
    during: Slot
    instruments: Part[Occupancy]


@tool(Level.OBSERVE, Role.PROPOSER, Role.DESK, Role.AGENT)
def list_instruments(tx: Transaction, caller: Caller, action: ListInstruments) -> Result:
    return Instruments(tx.lab.instruments)


@tool(Level.OBSERVE, Role.PROPOSER, Role.DESK, Role.AGENT)
def lab_state(tx: Transaction, caller: Caller, action: LabState) -> Result:
    return Overview(tx.lab, tx.now, trainings_of(tx.db, caller.user))


@tool(Level.OBSERVE, Role.PROPOSER, Role.DESK, Role.AGENT)
def check_availability(tx: Transaction, caller: Caller, action: CheckAvailability) -> Result:
    if action.end <= action.start:
        return Backwards()
    instruments = tx.lab.instruments if action.instrument is None else instruments_named(tx, action.instrument)
    during = Slot(action.start, min(action.end, action.start + LONGEST))
    shown = part_of(instruments, caller.page, INSTRUMENTS_AT_ONCE)
    return Availability(during, shown.map(lambda each: _occupancy(tx, each, during)))


@tool(Level.OBSERVE, Role.PROPOSER, Role.DESK)
def describe_instrument(tx: Transaction, caller: Caller, action: DescribeInstrument) -> Result:
    return Described(instruments_named(tx, action.instrument))


def _occupancy(tx: Transaction, instrument: Instrument, during: Slot) -> Occupancy:
    planner = Planner(tx, instrument, None)
    booked = planner.bookings(during)
    free = free_spans(planner.case, during, booked)
    ever_open = bool(tx.lab.open_spans(instrument, during))
    outages = tuple(each for each in planner.case.outages if each.slot.overlaps(during))
    return Occupancy(instrument, ever_open, tuple(free), tuple(booked), tuple(planner.rivals(during)), outages)


FEATURE = Feature(tools=(list_instruments, describe_instrument, lab_state, check_availability))
