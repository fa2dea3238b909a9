"""Who used what, and for how long."""

from calendar import monthrange
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import cache
from typing import Annotated, Literal

import sqlalchemy as sa
from pydantic import Field

from ledger.booking.calendar import booked_by, bookings
from ledger.core.callers import Caller, Level, Role
from ledger.core.feature import Feature
from ledger.core.lab import Instrument, Lab
from ledger.core.refusals import OutOfScope, Refusal, instrument_named
from ledger.core.tools import Action, Day, Result, tool
from ledger.core.transaction import Transaction
from ledger.core.values import FOREVER, InstrumentId, Slot, UserId, UserText, holder_of
from ledger.people.approvers.authority import authority
from ledger.people.roster.names import name_of

Per = Literal["day", "week", "month", "year", "all"]
FileKind = Literal["csv", "xlsx"]
Standing = Literal["member", "outsider", "synthetic"]

_DAY = timedelta(days=1)
_LONG_AGO = datetime(1, 1, 1, tzinfo=UTC)
_BOOKED = sa.select(
    bookings.c.start, bookings.c.end, bookings.c.instrument, bookings.c.holder, bookings.c.holder_name, bookings.c.basis
).where(bookings.c.end > sa.bindparam("after"), bookings.c.start < sa.bindparam("before"))


class ExportUsage(Action):
    """Send a spreadsheet of booked hours by period, person and instrument. Without days it covers all on record."""

    first: Day | None = None
    last: Annotated[Day | None, Field(description="Included")] = None
    instrument: InstrumentId | None = None
    person: Annotated[str | None, Field(max_length=200, description="A username without the @, or an outsider")] = None
    per: Per = "month"
    format: FileKind = "csv"


class MyHours(Action):
    """Add up the sender's booked hours on each instrument, from one day to another."""

    first: Day
    last: Annotated[Day, Field(description="Included")]


class OwnHours(Result):
    during: Slot
    used: Mapping[InstrumentId, timedelta]
    to_come: Mapping[InstrumentId, timedelta]


@dataclass(frozen=True, slots=True)
class Use:
    first: date
    last: date
    person: UserText
    standing: Standing
    instrument: Instrument
    bookings: int  # One that runs on into the next period counts in both.
    length: timedelta


class Usage(Result):
    asked: ExportUsage
    uses: tuple[Use, ...]
    only: tuple[Instrument, ...]  # Empty if it covers every instrument.


class EmptyPeriod(Refusal):
    code = "backwards"


@tool(Level.OBSERVE, Role.DESK, Role.OPERATOR)
def export_usage(tx: Transaction, caller: Caller, action: ExportUsage) -> Result:
    if action.first and action.last and action.last < action.first:
        return EmptyPeriod()
    only = _instruments(tx, caller, action.instrument)
    if isinstance(only, Refusal):
        return only
    uses = [each for each in _uses(tx, action, only) if _is_of(each, action.person)]
    uses.sort(key=lambda each: (each.first, each.person.raw.casefold(), each.standing, each.instrument.id))
    return Usage(action, tuple(uses), only)


@tool(Level.OBSERVE, Role.PROPOSER, Role.DESK)
def my_hours(tx: Transaction, caller: Caller, action: MyHours) -> Result:
    if action.last < action.first:
        return EmptyPeriod()
    during = tx.lab.days(action.first, action.last)
    used, to_come = defaultdict[InstrumentId, timedelta](timedelta), defaultdict[InstrumentId, timedelta](timedelta)
    for each in booked_by(tx.db, caller.member, during.start):
        start, end = max(each.slot.start, during.start), min(each.slot.end, during.end)
        for totals, length in ((used, min(end, tx.minute) - start), (to_come, end - max(start, tx.minute))):
            if length > timedelta():
                totals[each.instrument] += length
    return OwnHours(during, used, to_come)


def _instruments(tx: Transaction, caller: Caller, wanted: InstrumentId | None) -> tuple[Instrument, ...] | Refusal:
    named = None if wanted is None else instrument_named(tx, wanted)
    if isinstance(named, Refusal):
        return named
    if caller.role is Role.OPERATOR or authority(tx).may_decide(caller.user, None):
        return (named,) if named else ()
    candidates = (named,) if named else tx.lab.instruments
    return tuple(each for each in candidates if authority(tx).may_decide(caller.user, each.id)) or OutOfScope()


def _is_of(use: Use, person: str | None) -> bool:
    return person is None or use.person.raw.casefold() == person.casefold()


def _uses(tx: Transaction, action: ExportUsage, only: tuple[Instrument, ...]) -> Iterator[Use]:
    lab, zone = tx.lab, tx.lab.zone
    after = lab.at(action.first) if action.first else _LONG_AGO
    before = lab.at(action.last + _DAY) if action.last else FOREVER
    query = _BOOKED.where(bookings.c.instrument.in_([each.id for each in only])) if only else _BOOKED

    @cache
    def period_of(day: date) -> tuple[tuple[date, date], datetime]:
        return _period(lab, day, action)

    @cache
    def person_of(user: UserId | None, name: str, basis: str) -> tuple[str, Standing, UserId | None]:
        standing: Standing = "member" if user else "synthetic" if basis == "seed" else "outsider"
        return name_of(tx, holder_of(user, name)), standing, user

    parts: dict[tuple[tuple[date, date], tuple[str, Standing, UserId | None], InstrumentId], list[timedelta]]
    parts = defaultdict(list)
    earliest, latest = FOREVER, _LONG_AGO
    for begins, ends, instrument, user, name, basis in tx.db.stream(query, {"after": after, "before": before}):
        start, end = max(begins, after), min(ends, before)
        earliest, latest = min(earliest, start), max(latest, end)
        while start < end:
            days, stop = period_of(start.astimezone(zone).date())
            # Where the clocks go back across midnight, a day's date shows again after the day has ended.
            stop = min(end, stop) if stop > start else end
            parts[days, person_of(user, name, basis), instrument].append(stop - start)
            start = stop
    instrument_of = cache(lab.instrument_or_retired)
    for ((first, last), (name, standing, _), instrument), lengths in parts.items():
        if action.per == "all":
            first, last = action.first or lab.day_of(earliest), action.last or lab.day_of(latest - timedelta(seconds=1))
        total = sum(lengths, timedelta())
        yield Use(first, last, UserText(name), standing, instrument_of(instrument), len(lengths), total)


def _period(lab: Lab, day: date, action: ExportUsage) -> tuple[tuple[date, date], datetime]:
    """The first and last day of the period that holds this day, and the moment at which it ends."""
    match action.per:
        case "day":
            first = last = day
        case "week":
            first = day - day.weekday() * _DAY
            last = first + 6 * _DAY
        case "month":
            first, last = day.replace(day=1), day.replace(day=monthrange(day.year, day.month)[1])
        case "year":
            first, last = date(day.year, 1, 1), date(day.year, 12, 31)
        case "all":
            first, last = date.min, FOREVER.date()
    return (max(first, action.first or first), min(last, action.last or last)), lab.at(last + _DAY)


FEATURE = Feature(tools=(export_usage, my_hours))
