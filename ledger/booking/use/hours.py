"""Who used what, and for how long."""

from calendar import monthrange
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import cache, partial
from operator import add
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from ledger.booking.pools import instruments_named
from ledger.booking.quotas import shares_of
from ledger.booking.use.lines import Line, length_in, lines_in
from ledger.booking.use.tariffs import all_tariffs
from ledger.core.callers import Caller, Level, Role
from ledger.core.feature import Feature
from ledger.core.lab import Instrument, Lab, Quota
from ledger.core.refusals import OutOfScope, Refusal, Refused, unless_refused
from ledger.core.tools import Action, Day, Result, Username, tool
from ledger.core.transaction import Transaction
from ledger.core.values import FOREVER, Holder, InstrumentId, Slot, UserId, UserText
from ledger.people.approvers.authority import authority
from ledger.people.groups import UnknownGroup, members_of
from ledger.people.roster.names import name_of

Per = Literal["day", "week", "month", "year", "all"]
FileKind = Literal["csv", "xlsx"]
Standing = Literal["member", "outsider", "synthetic"]

_Person = tuple[str, Standing, str, str]  # To sort by: their name in lower case, standing, name and id.
_Lengths = dict[tuple[_Person, InstrumentId], list[timedelta]]

_DAY, _SECOND = timedelta(days=1), timedelta(seconds=1)
_LONG_AGO = datetime(1000, 1, 1, tzinfo=UTC)


class OverDays(Action):
    first: Day | None = None
    last: Annotated[Day | None, Field(description="Included")] = None
    instrument: InstrumentId | None = None
    person: Annotated[str | None, Field(max_length=200, description="A username without the @, or an outsider")] = None
    future: Annotated[
        bool | None, Field(description="Whether time to come counts. Unset: if a day to come is named")
    ] = None
    format: FileKind = "csv"

    def period(self, tx: Transaction) -> Slot:
        """Raises `Refused`."""
        if self.first and self.last and self.last < self.first:
            raise Refused(EmptyPeriod())
        start = tx.lab.at(self.first) if self.first else _LONG_AGO
        end = tx.lab.at(self.last + _DAY) if self.last else FOREVER
        names_the_future = any(each and each > tx.lab.day_of(tx.now) for each in (self.first, self.last))
        is_whole = names_the_future if self.future is None else self.future
        return Slot(start, end if is_whole else max(start, min(end, tx.minute)))


class ExportUsage(OverDays):
    """Send a spreadsheet of hours by period, person and instrument. Without days it covers all that is past."""

    per: Per = "month"


class MyHours(Action):
    """Add up the sender's hours on each instrument, from one day to another, and say what is left of their quotas."""

    first: Day
    last: Annotated[Day, Field(description="Included")]


class GroupHours(MyHours):
    """For a group's lead or the PI: add up the hours of its members, and say what is left of its quotas."""

    group: str | None = Field(None, max_length=200)
    username: Username | None = Field(None, description="If only one member's are wanted")


@dataclass(frozen=True, slots=True)
class Allowance:
    quota: Quota
    group: str | None
    week: date  # Its Monday.
    taken: timedelta


class MembersHours(Result):
    group: str | None
    during: Slot
    members: tuple[tuple[Holder, timedelta, timedelta], ...]  # What each has used, and has still to come.
    allowances: tuple[Allowance, ...]


class NotTheLead(Refusal):
    code = "not_owner"


class OwnHours(Result):
    during: Slot
    used: Mapping[InstrumentId, timedelta]
    to_come: Mapping[InstrumentId, timedelta]
    allowances: tuple[Allowance, ...]


class Use(NamedTuple):
    first: date
    last: date
    person: UserText
    standing: Standing
    instrument: Instrument
    bookings: int  # One that runs on into the next period counts in both.
    length: timedelta


class Usage(Result):
    asked: ExportUsage
    # By period, person and instrument. So that years of them take no more memory than one period, they are read as
    # they are taken: once, and before the transaction ends.
    uses: Iterator[Use]
    only: tuple[Instrument, ...]  # Empty if it covers every instrument.


class EmptyPeriod(Refusal):
    code = "backwards"


@tool(Level.OBSERVE, Role.DESK, Role.OPERATOR, is_slow=True)
def export_usage(tx: Transaction, caller: Caller, action: ExportUsage) -> Result:
    only = in_reach(tx, caller, action.instrument)
    return Usage(action, _uses(tx, action, action.period(tx), only), only)


@tool(Level.OBSERVE, Role.PROPOSER, Role.DESK)
def my_hours(tx: Transaction, caller: Caller, action: MyHours) -> Result:
    during = _days(tx, action)
    used, to_come = defaultdict[InstrumentId, timedelta](timedelta), defaultdict[InstrumentId, timedelta](timedelta)
    for line in lines_in(tx, during, holder=caller.member):
        for totals, length in zip((used, to_come), _so_far(tx, line, during), strict=True):
            if length:
                totals[line.instrument] += length
    return OwnHours(during, used, to_come, _allowances(tx, caller.user, tx.lab.quotas, during))


@tool(Level.OBSERVE, Role.PROPOSER, Role.DESK)
def group_hours(tx: Transaction, caller: Caller, action: GroupHours) -> Result:
    lab, during, name = tx.lab, _days(tx, action), action.username
    group = lab.group(action.group) if action.group else lab.group_of(name or caller.username)
    if action.group and group is None:
        return UnknownGroup(UserText(action.group))
    if group is None or not (group.lead == caller.username.casefold() or authority(tx).may_decide(caller.user, None)):
        return NotTheLead()
    tariffs = all_tariffs(tx.db)
    ever = members_of(tx, tariffs.with_those_who_left(group, during.start))
    members = {each.user: each for each in ever if name in (None, each.name.raw)}
    totals = {user: [timedelta(), timedelta()] for user in members}
    for user, member in members.items():
        for line in lines_in(tx, during, holder=user) if user else ():
            if tariffs.was_in(group, member, line.start):
                totals[user] = [*map(add, totals[user], _so_far(tx, line, during))]
    quotas = [each for each in lab.quotas if name or each.per == "group"]
    current = [each for each in members_of(tx, group) if each.user in members]
    allowances = _allowances(tx, current[0].user, quotas, during) if current else ()
    hours = tuple((each, totals[user][0], totals[user][1]) for user, each in members.items())
    return MembersHours(group.name, during, hours, allowances)


def _days(tx: Transaction, action: MyHours) -> Slot:
    if action.last < action.first:
        raise Refused(EmptyPeriod())
    return tx.lab.days(action.first, action.last)


def _so_far(tx: Transaction, line: Line, during: Slot) -> tuple[timedelta, timedelta]:
    past = length_in(line.used, Slot(during.start, max(during.start, min(during.end, tx.minute))))
    return past, length_in(line.used, during) - past


def _allowances(tx: Transaction, user: UserId | None, quotas: Sequence[Quota], during: Slot) -> tuple[Allowance, ...]:
    """For this week; or for the period's first, if that is still to come. Nothing is left of a past one."""
    week = tx.lab.week_of(max(tx.now, during.start))
    shares, monday = shares_of(tx, user, quotas, week), tx.lab.day_of(week.start)
    return tuple(Allowance(each.quota, each.group, monday, each.counted(tx.lab, each.held, week)) for each in shares)


def in_reach(tx: Transaction, caller: Caller, wanted: InstrumentId | None) -> tuple[Instrument, ...]:
    """The instruments whose use the caller gets; none, for all of them. Raises `Refused`."""
    named = instruments_named(tx, wanted) if wanted else ()
    if caller.role is Role.OPERATOR or authority(tx).may_decide(caller.user, None):
        return named
    own = tuple(each for each in named or tx.lab.instruments if authority(tx).may_decide(caller.user, each.id))
    return unless_refused(own or OutOfScope())


def _uses(tx: Transaction, action: ExportUsage, during: Slot, only: tuple[Instrument, ...]) -> Iterator[Use]:
    lab, zone, wanted = tx.lab, tx.lab.zone, {each.id for each in only}
    period_of, instrument_of = cache(partial(_period, lab, action)), cache(lab.instrument_or_retired)
    periods = defaultdict[tuple[date, date, datetime], _Lengths](lambda: defaultdict(list))
    earliest, latest = FOREVER, _LONG_AGO

    @cache
    def person_of(holder: Holder, is_synthetic: bool) -> _Person:
        name = name_of(tx, holder)
        standing: Standing = "member" if holder.user else "synthetic" if is_synthetic else "outsider"
        return name.casefold(), standing, name, holder.user or ""

    def ended_by(moment: datetime) -> Iterator[Use]:
        for period in sorted(each for each in periods if each[2] <= moment):
            first, last, _ = period
            if action.per == "all":
                first, last = action.first or lab.day_of(earliest), action.last or lab.day_of(latest - _SECOND)
            for ((_, standing, name, _), instrument), lengths in sorted(periods.pop(period).items()):
                total = sum(lengths, timedelta())
                yield Use(first, last, as_text(name), standing, instrument_of(instrument), len(lengths), total)

    as_text, next_look = cache(UserText), _LONG_AGO
    for line in lines_in(tx, during):
        if not (line.used and line.used.overlaps(during)) or (wanted and line.instrument not in wanted):
            continue
        start, end = max(line.used.start, during.start), min(line.used.end, during.end)
        earliest, latest = min(earliest, start), max(latest, end)
        person = person_of(line.holder, line.is_synthetic)
        if action.person is not None and person[0] != action.person.casefold():
            continue
        if start >= next_look:
            next_look = start + _DAY
            yield from ended_by(start - _DAY)
        while start < end:
            period = period_of(start.astimezone(zone).date())
            # Where the clocks go back across midnight, a day's date shows again after the day has ended.
            stop = min(end, period[2]) if period[2] > start else end
            periods[period][person, line.instrument].append(stop - start)
            start = stop
    yield from ended_by(FOREVER + 2 * _DAY)


def _period(lab: Lab, action: ExportUsage, day: date) -> tuple[date, date, datetime]:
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
    return max(first, action.first or first), min(last, action.last or last), lab.at(last + _DAY)


FEATURE = Feature(tools=(export_usage, my_hours, group_hours))
