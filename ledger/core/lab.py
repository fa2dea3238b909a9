"""A lab's standing rules, as its lab file gives them and the ledger records them."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Annotated, Literal, get_args
from zoneinfo import ZoneInfo

from ledger.core.derived import derived
from ledger.core.values import UNLESS_EMPTY, InstrumentId, Record, Slot

Language = Literal["en", "zh"]
LANGUAGES: tuple[Language, ...] = get_args(Language)
Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
WEEKDAYS: tuple[Weekday, ...] = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
DAY_MINUTES = 24 * 60

# For each open weekday, its (opens, closes) pairs in minutes after that day's midnight.
# A pair that runs into the next morning closes after DAY_MINUTES. Days left out are closed.
Hours = dict[Weekday, tuple[tuple[int, int], ...]]


class Closure(Record):
    """Whole days on which everything is closed, both ends included."""

    first: date
    last: date
    reason: str = ""


class Instrument(Record):
    id: InstrumentId
    name: str
    aliases: tuple[str, ...] = ()
    cleaning_minutes: int = 0
    max_minutes: int | None = None
    horizon_days: int | None = None
    training_required: bool = False
    hours: Hours | None = None  # None: the lab's.
    pool: str | None = None  # Those with one name are interchangeable.
    location: str | None = None
    notes: str | None = None
    link: str | None = None
    min_minutes: int | None = None
    cancel_notice_hours: int | None = None
    check_in_minutes: int | None = None
    rate: Decimal | None = None  # For an hour.
    exempt_from_closures: Annotated[bool, UNLESS_EMPTY] = False

    @property
    def cleaning(self) -> timedelta:
        return timedelta(minutes=self.cleaning_minutes)


class Group(Record):
    name: str
    lead: str | None = None
    members: tuple[str, ...] = ()  # Usernames.
    accounts: tuple[str, ...] = ()  # The first is the default.

    @property
    def people(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (self.lead, *self.members))))


class Quota(Record):
    instruments: tuple[str, ...] = ()  # Ids and pools, whose hours are added up. With none, every instrument's are.
    per: Literal["person", "group"]
    hours_a_week: Decimal
    during: Hours | None = None  # None: all hours count.
    group: str | None = None  # It holds only for this group.

    @property
    def limit(self) -> timedelta:
        return timedelta(seconds=int(self.hours_a_week * 3600))

    def covers(self, instrument: Instrument) -> bool:
        names = {each.casefold() for each in (instrument.id, instrument.pool) if each}
        return not self.instruments or any(each.casefold() in names for each in self.instruments)


class Lab(Record):
    name: str
    timezone: str
    team: str
    channel: str
    pi: str
    language: Language = "en"
    hours: Hours | None = None  # None: always open.
    closures: tuple[Closure, ...] = ()
    instruments: tuple[Instrument, ...] = ()
    currency: str | None = None
    groups: Annotated[tuple[Group, ...], UNLESS_EMPTY] = ()
    quotas: Annotated[tuple[Quota, ...], UNLESS_EMPTY] = ()

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    def instrument(self, instrument_id: str) -> Instrument | None:
        return _by_id(self.instruments).get(instrument_id.casefold())

    def instrument_or_retired(self, instrument_id: InstrumentId) -> Instrument:
        """Bookings outlive an instrument that is taken out of the lab file."""
        return self.instrument(instrument_id) or Instrument(id=instrument_id, name=instrument_id)

    def pool(self, name: str | None) -> tuple[Instrument, ...]:
        return tuple(each for each in self.instruments if name and (each.pool or "").casefold() == name.casefold())

    def group(self, name: str) -> Group | None:
        return next((each for each in self.groups if each.name.casefold() == name.casefold()), None)

    def group_of(self, username: str) -> Group | None:
        return _by_member(self.groups).get(username.casefold())

    def hours_of(self, instrument: Instrument | None) -> Hours | None:
        return self.hours if instrument is None or instrument.hours is None else instrument.hours

    def day_of(self, moment: datetime) -> date:
        return moment.astimezone(self.zone).date()

    def at(self, day: date, minutes: int = 0) -> datetime:
        """The moment, in UTC, at which the wall clock shows that many minutes after the day's midnight."""
        return (datetime.combine(day, time(), self.zone) + timedelta(minutes=minutes)).astimezone(UTC)

    def days(self, first: date, last: date | None = None) -> Slot:
        """From the first day's midnight to the midnight that ends the last."""
        return Slot(self.at(first), self.at(last or first, DAY_MINUTES))

    def week_of(self, moment: datetime) -> Slot:
        """Monday to Sunday."""
        day = self.day_of(moment)
        monday = day - timedelta(days=day.weekday())
        return self.days(monday, monday + timedelta(days=6))

    def weeks_of(self, slot: Slot) -> Iterator[Slot]:
        moment = slot.start
        while moment < slot.end:
            yield (week := self.week_of(moment))
            moment = week.end

    def closures_of(self, instrument: Instrument | None) -> list[Slot]:
        is_exempt = instrument and instrument.exempt_from_closures
        return [] if is_exempt else [self.days(each.first, each.last) for each in self.closures]

    def spans_of(self, hours: Hours | None, during: Slot) -> list[Slot]:
        """Those hours within `during`, in order, with touching spans joined."""
        return [during] if hours is None else _joined(self._opening_times(hours, during))

    def closure_during(self, slot: Slot) -> Closure | None:
        return next((each for each in self.closures if self.days(each.first, each.last).overlaps(slot)), None)

    def open_spans(self, instrument: Instrument | None, during: Slot) -> list[Slot]:
        """When the instrument (or the lab) is open within `during`, in order, with touching spans joined."""
        spans = self.spans_of(self.hours_of(instrument), during)
        return without(spans, self.closures_of(instrument)) if self.closures else spans

    def next_open_day(self, today: date, instrument: Instrument | None = None) -> date | None:
        """The first day after today with any opening time; None if there is none within two years."""
        following = (today + timedelta(days=count) for count in range(1, 2 * 366))
        return next((day for day in following if self.open_spans(instrument, self.days(day))), None)

    def _opening_times(self, hours: Hours, during: Slot) -> Iterator[Slot]:
        first = self.day_of(during.start) - timedelta(days=1)  # Its hours may run past midnight.
        for count in range((self.day_of(during.end) - first).days + 1):
            day = first + timedelta(days=count)
            for opens, closes in hours.get(WEEKDAYS[day.weekday()], ()):
                start, end = max(self.at(day, opens), during.start), min(self.at(day, closes), during.end)
                if start < end:
                    yield Slot(start, end)


@derived
def _by_id(instruments: tuple[Instrument, ...]) -> dict[str, Instrument]:
    return {each.id.casefold(): each for each in reversed(instruments)}


@derived
def _by_member(groups: tuple[Group, ...]) -> dict[str, Group]:
    return {name: each for each in reversed(groups) for name in each.people}


def _joined(spans: Iterator[Slot]) -> list[Slot]:
    joined: list[Slot] = []
    for span in sorted(spans):
        if joined and span.start <= joined[-1].end:
            joined[-1] = Slot(joined[-1].start, max(joined[-1].end, span.end))
        else:
            joined.append(span)
    return joined


def without(spans: list[Slot], holes: list[Slot]) -> list[Slot]:
    """What is left of the spans, which are in order and apart, once the holes are cut out."""
    holes = _joined(iter(holes))
    left: list[Slot] = []
    passed = 0
    for span in spans:
        start = span.start
        while passed < len(holes) and holes[passed].start < span.end:
            hole = holes[passed]
            if start < hole.start:
                left.append(Slot(start, hole.start))
            start = max(start, hole.end)
            if hole.end > span.end:
                break  # It may reach into the next span too.
            passed += 1
        if start < span.end:
            left.append(Slot(start, span.end))
    return left
