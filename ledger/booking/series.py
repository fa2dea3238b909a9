"""The same time on several dates, as one request with one card."""

from dataclasses import replace
from datetime import date, datetime, timedelta

from pydantic import Field

from ledger.booking import calendar
from ledger.booking.planning import Planner
from ledger.booking.pools import instruments_named, soundest_first
from ledger.booking.requests.approvals import NotPending
from ledger.booking.requests.freeing import WhichDate
from ledger.booking.requests.proposals import (
    as_held,
    first_revision,
    next_revision,
    over_the_limit,
    own_request,
    submit,
)
from ledger.booking.requests.state import known_request
from ledger.booking.requests.together import PartOfAWhole
from ledger.booking.requests.tools import Account, Status, already_pending
from ledger.booking.rules import Case, OverlapsItself, judge
from ledger.core.callers import Caller, Level, Role
from ledger.core.feature import Feature
from ledger.core.lab import Instrument, Lab
from ledger.core.refusals import Backwards, Refusal, Refused, instrument_named, overlong, unless_refused
from ledger.core.tools import Action, Day, Moment, RequestArgument, Result, tool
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
    account: Account = None


class ChangeSeries(Action):
    """Give one of the sender's requests more dates, or other dates in place of some. It takes approval."""

    request: RequestArgument
    start: Moment = Field(description="The start of any one new date; the others keep its time of day")
    end: Moment = Field(description="The end of that same date")
    days: tuple[Day, ...] = Field(min_length=1, max_length=1000, description="Every day on which a new date starts")
    replacing: tuple[Moment, ...] = Field((), max_length=1000, description="The starts of the dates that go")


class TooManyDates(Refusal):
    code = "too_many_dates"
    limit: int = MOST_DATES


class ClocksChange(Refusal):
    code = "invalid_time"


class SeriesUnavailable(Result):
    instrument: Instrument
    refused: tuple[tuple[date, Refusal], ...]
    rest: ProposeSeries | ChangeSeries | None  # The dates that could be had.


@tool(Level.OWN, Role.PROPOSER)
def propose_series(tx: Transaction, caller: Caller, action: ProposeSeries) -> Result:
    unless_refused(overlong(action.purpose))
    named, dated = soundest_first(tx, instruments_named(tx, action.instrument)), _dates(tx.lab, action)
    slots, asks = tuple(slot for slot in dated.values() if slot), calendar.asked_by(tx.db, caller.member, tx.now)
    for request in {
        each.request for each in asks if each.slot in slots and any(each.instrument == it.id for it in named)
    }:
        if (pending := known_request(tx.db, request).current.of).slots == slots:
            return already_pending(tx, pending)
    tried = [(each, _refused(Planner(tx, each, caller.user).case_of(slots), dated, action)) for each in named]
    instrument, refused = min(tried, key=lambda each: len(each[1].refused) if each[1] else 0)
    if refused:
        return refused
    first = first_revision(
        tx, caller.holder, action.account, instrument=instrument.id, slots=slots, purpose=action.purpose
    )
    return over_the_limit(asks) or submit(tx, caller, action, first, None)


@tool(Level.OWN, Role.PROPOSER)
def change_series(tx: Transaction, caller: Caller, action: ChangeSeries) -> Result:
    request = unless_refused(own_request(tx, caller, action.request))
    if not (request.pending or request.booked):
        return NotPending(request)
    base, dated = as_held(request), _dates(tx.lab, action)
    if base.together and not request.booked:
        return PartOfAWhole(request.id, base.together)
    ahead = base.unfinished(tx.now)
    if not set(action.replacing) <= {each.start for each in ahead}:
        return WhichDate(request.id, ahead)
    kept = tuple(each for each in ahead if each.start not in action.replacing)
    dated = {day: slot for day, slot in dated.items() if slot not in kept}
    new = tuple(slot for slot in dated.values() if slot)
    if len(kept) + len(new) > MOST_DATES:
        return TooManyDates()
    planner = Planner(tx, unless_refused(instrument_named(tx, base.instrument)), caller.user, request.id)
    if refused := _refused(planner.case_of(new, kept=kept), dated, action):
        # Leaving dates out of a move would lose the ones that they stand for.
        return replace(refused, rest=None) if action.replacing else refused
    if (slots := tuple(sorted((*kept, *new)))) == ahead:
        return already_pending(tx, base) if request.pending else Status(request, is_repeated=True)
    revised = next_revision(request, holder=base.holder, payer=base.payer, purpose=base.purpose, slots=slots)
    return submit(tx, caller, action, revised, None, request.booking)


def _dates(lab: Lab, action: ProposeSeries | ChangeSeries) -> dict[date, Slot | None]:
    if action.end <= action.start:
        raise Refused(Backwards())
    if len(set(action.days)) > MOST_DATES:
        raise Refused(TooManyDates())
    return {day: on_day(lab, Slot(action.start, action.end), day) for day in sorted(set(action.days))}


def _refused(
    case: Case, dated: dict[date, Slot | None], action: ProposeSeries | ChangeSeries
) -> SeriesUnavailable | None:
    breaches = judge(case)
    if any(isinstance(each.reason, OverlapsItself) for each in breaches):
        raise Refused(OverlapsItself())
    judged = {
        day: [each.reason for each in breaches if each.slot == slot] if slot else [ClocksChange()]
        for day, slot in dated.items()
    }
    refused = tuple((day, reasons[0]) for day, reasons in judged.items() if reasons)
    free = tuple(day for day, reasons in judged.items() if not reasons)
    rest = action.model_copy(update={"days": free}) if free else None
    return SeriesUnavailable(case.instrument, refused, rest) if refused else None


def on_day(lab: Lab, pattern: Slot, day: date) -> Slot | None:
    """None if the clocks change so that either end is missing or happens twice."""
    shift: timedelta = day - lab.day_of(pattern.start)
    ends: list[datetime] = [moment.astimezone(lab.zone) + shift for moment in (pattern.start, pattern.end)]
    if any(each.replace(fold=0).utcoffset() != each.replace(fold=1).utcoffset() for each in ends):
        return None
    return Slot(*ends)


FEATURE = Feature(tools=(propose_series, change_series))
