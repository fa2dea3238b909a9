"""The week, today, and an instrument's last users."""

from dataclasses import dataclass
from datetime import date

from pydantic import Field

from ledger.booking.calendar import asked_on, booked_on, last_begun
from ledger.booking.outages.state import Outage, outages_during
from ledger.booking.pools import instruments_named
from ledger.booking.use.entered import all_entered
from ledger.core.callers import Caller, Level, Role
from ledger.core.feature import Feature
from ledger.core.lab import Instrument, without
from ledger.core.paging import Part, part_of
from ledger.core.refusals import instrument_named, unless_refused
from ledger.core.tools import Action, Day, Result, tool
from ledger.core.transaction import Transaction
from ledger.core.values import Entry, InstrumentId, RequestId, Slot

LAST_USES = 10
INSTRUMENTS_AT_ONCE = 30


class ShowWeek(Action):
    """Show one instrument's week, Monday to Sunday, as a picture. `day` is any day of that week; by default today."""

    instrument: InstrumentId
    day: Day | None = None


class ShowDay(Action):
    """Show every instrument's bookings on one day, as a picture. By default today."""

    day: Day | None = None
    instruments: tuple[InstrumentId, ...] = Field((), max_length=1000, description="Only these")


class InstrumentHistory(Action):
    """Say who had an instrument last."""

    instrument: InstrumentId


@dataclass(frozen=True)
class Timetable:
    """All that touches a period. Bookings, requests and outages keep their own ends, which may lie outside it."""

    instrument: Instrument
    during: Slot
    booked: tuple[Entry, ...]
    asked: tuple[Entry, ...]
    closed: tuple[Slot, ...]
    outages: tuple[Outage, ...]


class Week(Result):
    timetable: Timetable


class LabDay(Result):
    day: date
    timetables: Part[Timetable]


class History(Result):
    instrument: Instrument
    uses: tuple[Entry, ...]  # The latest first. It may still be running.


@tool(Level.OBSERVE, Role.PROPOSER, Role.DESK)
def show_week(tx: Transaction, caller: Caller, action: ShowWeek) -> Result:
    instrument = unless_refused(instrument_named(tx, action.instrument))
    during = tx.lab.week_of(tx.lab.at(action.day, 12 * 60) if action.day else tx.now)
    return Week(_timetable(tx, instrument, during, outages_during(tx.db, during)))


@tool(Level.OBSERVE, Role.PROPOSER, Role.DESK)
def show_day(tx: Transaction, caller: Caller, action: ShowDay) -> Result:
    day = action.day or tx.lab.day_of(tx.now)
    during = tx.lab.days(day)
    outages = outages_during(tx.db, during)
    wanted = [each for name in action.instruments for each in instruments_named(tx, name)] or tx.lab.instruments
    shown = part_of(wanted, caller.page, INSTRUMENTS_AT_ONCE)
    return LabDay(day, shown.map(lambda each: _timetable(tx, each, during, outages)))


@tool(Level.OBSERVE, Role.PROPOSER, Role.DESK)
def instrument_history(tx: Transaction, caller: Caller, action: InstrumentHistory) -> Result:
    instrument = unless_refused(instrument_named(tx, action.instrument))
    entered = all_entered(tx.db, instrument=instrument.id)
    corrected = {(each.name, each.booked.start) for each in entered if each.booked}
    begun = last_begun(tx.db, instrument.id, tx.now, LAST_USES + len(corrected))
    uses = [each for each in begun if (each.request, each.slot.start) not in corrected]
    uses += [Entry(RequestId(each.name), instrument.id, each.used, each.holder) for each in entered if each.used]
    return History(instrument, tuple(sorted(uses, key=lambda each: each.slot, reverse=True)[:LAST_USES]))


def _timetable(tx: Transaction, instrument: Instrument, during: Slot, outages: tuple[Outage, ...]) -> Timetable:
    return Timetable(
        instrument,
        during,
        tuple(booked_on(tx.db, instrument.id, during)),
        tuple(asked_on(tx.db, instrument.id, during)),
        tuple(without([during], tx.lab.open_spans(instrument, during))),
        tuple(each for each in outages if each.instrument == instrument.id),
    )


FEATURE = Feature(tools=(show_week, show_day, instrument_history))
