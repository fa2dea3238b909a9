"""The same time on several dates, as one request with one card."""

from datetime import date, datetime, timedelta

from pydantic import Field

from ledger.booking import calendar
from ledger.booking.planning import Planner
from ledger.booking.requests.proposals import first_revision, over_the_limit, submit
from ledger.booking.requests.state import known_request
from ledger.booking.requests.tools import already_pending
from ledger.booking.rules import OverlapsItself, judge
from ledger.core.callers import Caller, Level, Role
from ledger.core.feature import Feature
from ledger.core.lab import Instrument, Lab
from ledger.core.refusals import Backwards, Refusal, instrument_named, overlong
from ledger.core.tools import Action, Day, Moment, Result, tool
from ledger.core.transaction import Transaction
from ledger.core.values import InstrumentId, Slot, UserText

MOST_DATES = 53


class ProposeSeries(Action):
    """Ask for the same local time on several dates, as one request."""

    instrument: InstrumentId
    start: Moment = Field(description="The start of any one date; the others keep its time of day")
    end: Moment = Field(description="The end of that same date")
    days: tuple[Day, ...] = Field(min_length=1, max_length=1000, description="Every day on which it starts")
    purpose: UserText | None = None


class TooManyDates(Refusal):
    code = "too_many_dates"
    limit: int = MOST_DATES


class ClocksChange(Refusal):
    code = "invalid_time"


class SeriesUnavailable(Result):
    instrument: Instrument
    refused: tuple[tuple[date, Refusal], ...]
    rest: ProposeSeries | None  # The dates that could be had.


@tool(Level.OWN, Role.PROPOSER)
def propose_series(tx: Transaction, caller: Caller, action: ProposeSeries) -> Result:
    instrument = overlong(action.purpose) or instrument_named(tx, action.instrument)
    if isinstance(instrument, Refusal):
        return instrument
    if action.end <= action.start:
        return Backwards()
    if len(set(action.days)) > MOST_DATES:
        return TooManyDates()
    dated = {day: _on(tx.lab, Slot(action.start, action.end), day) for day in sorted(set(action.days))}
    slots = tuple(slot for slot in dated.values() if slot)
    breaches = judge(Planner(tx, instrument, caller.user).case_of(slots))
    if any(isinstance(each.reason, OverlapsItself) for each in breaches):
        return OverlapsItself()
    asks = calendar.asked_by(tx.db, caller.member, tx.now)
    for request in {each.request for each in asks if each.instrument == instrument.id and each.slot in slots}:
        if (pending := known_request(tx.db, request).current.of).slots == slots:
            return already_pending(tx, pending)
    judged = {
        day: [each.reason for each in breaches if each.slot == slot] if slot else [ClocksChange()]
        for day, slot in dated.items()
    }
    if refused := tuple((day, reasons[0]) for day, reasons in judged.items() if reasons):
        free = tuple(day for day, reasons in judged.items() if not reasons)
        return SeriesUnavailable(instrument, refused, action.model_copy(update={"days": free}) if free else None)
    first = first_revision(tx, holder=caller.holder, instrument=instrument.id, slots=slots, purpose=action.purpose)
    return over_the_limit(asks) or submit(tx, caller, action, first, None)


def _on(lab: Lab, pattern: Slot, day: date) -> Slot | None:
    """None if the clocks change so that either end is missing or happens twice."""
    shift: timedelta = day - lab.day_of(pattern.start)
    ends: list[datetime] = [moment.astimezone(lab.zone) + shift for moment in (pattern.start, pattern.end)]
    if any(each.replace(fold=0).utcoffset() != each.replace(fold=1).utcoffset() for each in ends):
        return None
    return Slot(*ends)


FEATURE = Feature(tools=(propose_series,))
