"""From an exported calendar to its occurrences, with the rules for repeating worked out."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from itertools import chain
from pathlib import Path

import recurring_ical_events
from icalendar import Calendar
from icalendar.timezone import tzp

from adapters.calendars.events import Parsed, parse
from adapters.calendars.files import MALFORMED, EncodingOf, Source, name_of, sources_in
from adapters.calendars.limits import Tally
from adapters.calendars.rules import MOST_REPEATS, Unworkable, count_dates
from adapters.calendars.zones import learn_zones, zone_meant
from ledger.core.values import Slot, UserText, stamp, storable

FIRST_DAY, LAST_DAY = date(1971, 1, 2), date(2990, 1, 1)  # A window that reaches one of these is open at that end.

_AS_GOOD_AS_ENDLESS = 10  # Years ahead. Some programs write "never" as a distant day.
_MARGIN = timedelta(days=2)  # The library compares days and floating times with no regard to zones.
_UNREADABLE = "its times or rules cannot be read"
_INDEX = "X-LQ-INDEX"


@dataclass(frozen=True, slots=True)
class Window:
    during: Slot
    endless_until: datetime  # Where a rule with no end of its own is cut off.
    zone: tzinfo  # Of whole days, and of times that name no zone in a calendar that names none.


@dataclass(frozen=True, slots=True)
class Occurrence:
    source: str  # It stays the same when the occurrence is moved.
    slot: Slot | None  # None if it cannot be told, and then there is a fault.
    title: UserText
    location: UserText
    calendar: UserText
    organizers: tuple[str, ...]
    attendees: tuple[str, ...]
    fault: str | None  # Why it is no booking.
    is_free: bool  # Shown as free time, as a note or a reminder is.
    is_private: bool = False  # Its title is not for everyone.


@dataclass(frozen=True, slots=True)
class Export:
    occurrences: list[Occurrence]  # By start, then as in the file.
    calendars: tuple[UserText, ...]  # Their names.
    zipped: bool
    endless: int  # How many rules were cut off.
    outside: int  # How many events have no date in the window.


def read_export(path: Path, encoding_of: EncodingOf, window: Window, progress: Callable[[int, int], None]) -> Export:
    """All that overlaps the window. Raises `NotACalendar` or `OSError`; an event's own faults raise nothing."""
    tally = Tally(path)
    sources, zipped = sources_in(path, encoding_of, tally)
    readers: list[_Reader] = []
    dates: list[list[Occurrence]] = []
    repeating, done, total = [], 0, sum(len(each.events) for each in sources)
    with warnings.catch_warnings(action="ignore"):  # The libraries remark on each liberty that a file takes.
        for index, source in enumerate(sources):
            if index == 0 or source.zones != sources[index - 1].zones:
                learn_zones(source.zones, tally)
            readers.append(reader := _Reader(source, window, tally))
            for series in reader.all_series():
                if any(each.rules for each in series):  # All are counted first, so that too many are refused at once.
                    reader.count_repeats(series)
                    repeating.append((len(dates), reader, series))
                    dates.append([])
                else:
                    dates.append(reader.occurrences(series))
                    progress(done := done + len(series), total)
        for index, reader, series in repeating:
            dates[index] = reader.occurrences(series)
            progress(done := done + len(series), total)
    found = sorted(chain(*dates), key=lambda each: each.slot.start if each.slot else window.during.start)
    names = tuple(dict.fromkeys(each.name for each in readers))
    return Export(found, names, zipped, sum(each.endless for each in readers), dates.count([]))


class _Reader:
    def __init__(self, source: Source, window: Window, tally: Tally) -> None:
        header = parse(source.header, tally)
        self.name, self.endless = UserText(header.text("X-WR-CALNAME")), 0
        self._source, self._window, self._tally = source, window, tally
        self._called_off = header.text("METHOD").upper() == "CANCEL"
        named = header.text("X-WR-TIMEZONE")
        known = zone_meant(named) if named else None
        self._own_zone = tzp.timezone(known) if known else None
        self._unknown_zone = "" if known else named

    def all_series(self) -> Iterator[list[Parsed]]:
        """An event and its exceptions. The library would silently keep just one of two events that share a UID."""
        by_uid: dict[object, list[list[str]]] = defaultdict(list)
        for number, lines in enumerate(self._source.events):
            uid = next((line.partition(":")[2].strip() for line in lines if name_of(line) == "UID"), "")
            by_uid[uid or number].append(lines)
        for events in by_uid.values():
            group = [self._parsed(lines) for lines in events]
            exceptions = [each for each in group if "RECURRENCE-ID" in each.event]
            mains = sorted((each for each in group if "RECURRENCE-ID" not in each.event), key=lambda e: -e.sequence)
            yield [*mains[:1], *exceptions]
            for other in mains[1:]:
                if other.sequence < mains[0].sequence:
                    other.fault = "the file has a newer version of this event"
                other.event.pop("UID", None)
                yield [other]

    def count_repeats(self, series: Sequence[Parsed]) -> None:
        """A series that cannot be worked out gets a fault. Raises `NotACalendar` if the file has too many repeats."""
        main, during = series[0], self._window.during
        if main.fault or "RECURRENCE-ID" in main.event:
            return
        try:
            # The library looks further by an event's length, and by how far "this and all later dates" were moved.
            onward = [each for each in series[1:] if not each.fault and "RANGE" in each.event["RECURRENCE-ID"].params]
            moves = (self._moment(e.value("DTSTART")) - self._moment(e.value("RECURRENCE-ID")) for e in onward)
            moved = max(map(abs, moves), default=timedelta()) + _MARGIN
            longest = max(abs(slot.length) for slot in map(self._as_written, (main, *onward)) if slot)
            first, last = (during.start - longest - moved).date(), (self._end_of(main) + moved).date()
            count = sum(count_dates(rule, main.value("DTSTART"), first, last, self._tally) for rule in main.rules)
        except Unworkable as error:
            main.fault = str(error)
        except MALFORMED:
            main.fault = _UNREADABLE
        else:
            # It goes through all the dates again for each exception of these kinds.
            again = len(onward) + sum(bool(each.rules) for each in series[1:])
            self._tally.add(repeats=count, steps=count * again // 20)

    def _parsed(self, lines: Sequence[str]) -> Parsed:
        parsed = parse(lines, self._tally)
        start = parsed.value("DTSTART")
        if self._unknown_zone and isinstance(start, datetime) and start.tzinfo is None:
            parsed.fault = parsed.fault or f"its calendar's time zone, {self._unknown_zone}, is unknown"
        return parsed

    def occurrences(self, series: Sequence[Parsed]) -> list[Occurrence]:
        main = series[0]
        broken = [each for each in series if each.fault]
        sound = [each for each in series if not each.fault]
        if not main.fault and "RECURRENCE-ID" not in main.event:
            for each in broken:  # Whenever that date is now, it is no longer where the rule puts it.
                if isinstance(original := each.value("RECURRENCE-ID"), date):
                    main.event.add("EXDATE", original)
        try:
            found = self._expanded(sound) if sound else []
        except MALFORMED:
            found, broken = [], [*broken, *(replace(each, fault=_UNREADABLE) for each in sound)]
        for each in broken:
            slot = self._as_written(each)
            # A rule that began before the window may have been meant to reach into it.
            if slot is None or self._is_wanted(slot) or (each.rules and slot.start < self._window.during.start):
                found.append(self._occurrence(each, slot))
        private = any(each.is_private for each in series)  # A changed date need not repeat its series' class.
        return [replace(each, is_private=True) for each in found] if private else found

    def _expanded(self, series: Sequence[Parsed]) -> list[Occurrence]:
        main, window = series[0], self._window
        repeats = bool(main.rules) or any(name in main.event for name in ("RDATE", "RECURRENCE-ID"))
        if len(series) == 1 and not repeats:
            slot = self._as_written(main)
            if slot is None:
                raise ValueError("the event's times are out of range")
            return [self._occurrence(main, slot)] if self._is_wanted(slot) else []
        end = self._end_of(main)
        self.endless += end < window.during.end
        calendar = Calendar()
        if key := getattr(self._own_zone, "key", None):  # A rule in UTC then keeps that zone's time of day.
            calendar.add("X-WR-TIMEZONE", key)
        for index, each in enumerate(series):
            each.event[_INDEX] = index
            calendar.add_component(each.event)
        found, unseen = [], dict(enumerate(series))
        for event in recurring_ical_events.of(calendar).between(window.during.start - _MARGIN, end + _MARGIN):
            parsed = series[index := int(event[_INDEX])]
            slot = Slot(self._moment(event["DTSTART"].dt), self._moment(event["DTEND"].dt))
            if (written := self._as_written(parsed)) and written.end < written.start:
                slot = Slot(slot.end, slot.start)  # The library turns it round, which is a guess.
            if self._is_wanted(slot) and slot.start < end:
                found.append(self._occurrence(parsed, slot, event["RECURRENCE-ID"].dt))
                unseen.pop(index, None)
        if found and "RECURRENCE-ID" not in main.event:  # Its exceptions may stand for all of its dates.
            unseen.pop(0, None)
        return [*found, *self._without_a_date(unseen.values(), end)]

    def _without_a_date(self, events: Iterable[Parsed], end: datetime) -> Iterator[Occurrence]:
        """The library says nothing of an event for which it finds no date."""
        for each in events:
            slot = self._as_written(each)
            if slot and not self._is_wanted(slot):
                continue
            stops = [until for rule in each.rules for until in rule.get("UNTIL", []) if isinstance(until, date)]
            if slot and slot.start >= end:
                why = "it is beyond the day on which endless events stop; give --to"
            elif slot and any(until.year <= slot.start.year and self._moment(until) < slot.start for until in stops):
                why = "its rule for repeating ends before its first date"
            elif "RECURRENCE-ID" in each.event:
                why = "it changes a date that the file also removes or changes otherwise"
            else:
                why = "its rule and exceptions leave it no date in this period"
            yield self._occurrence(replace(each, fault=why), slot)

    def _end_of(self, main: Parsed) -> datetime:
        end = self._window.during.end
        return min(end, self._window.endless_until) if any(map(self._is_endless, main.rules)) else end

    def _is_endless(self, rule: dict[str, list[object]]) -> bool:
        until, count = rule.get("UNTIL", [None])[0], rule.get("COUNT", [0])[0]
        if isinstance(until, date):
            return until.year > self._window.endless_until.year + _AS_GOOD_AS_ENDLESS
        return not (isinstance(count, int) and 0 < count <= MOST_REPEATS)

    def _as_written(self, parsed: Parsed) -> Slot | None:
        start, end, length = (parsed.value(name) for name in ("DTSTART", "DTEND", "DURATION"))
        try:
            whole_days = not isinstance(start, datetime)
            first = self._moment(start)
            if end is None and length is not None:  # Days go by the calendar, and hours by the stopwatch.
                days = timedelta(days=length.days)
                return Slot(first, self._moment(start + days) + (length - days))
            if whole_days and end is None:
                end = start + timedelta(days=1)
            return Slot(first, first if end is None else self._moment(end))
        except MALFORMED:
            return None

    def _moment(self, value: date) -> datetime:
        if not isinstance(value, datetime):
            return datetime.combine(value, time(), self._window.zone).astimezone(UTC)
        return value.replace(tzinfo=value.tzinfo or self._own_zone or self._window.zone).astimezone(UTC)

    def _is_wanted(self, slot: Slot) -> bool:
        during = self._window.during
        late_enough = during.start.date() <= FIRST_DAY or slot.end > during.start or slot.start >= during.start
        return late_enough and (slot.start < during.end or during.end + _MARGIN >= self._moment(LAST_DAY))

    def _occurrence(self, parsed: Parsed, slot: Slot | None, original: date | None = None) -> Occurrence:
        title, fault = parsed.text("SUMMARY"), parsed.fault
        if self._called_off or parsed.is_cancelled:
            fault = "it is cancelled"
        elif slot and not fault and slot.end <= slot.start:
            fault = "it has no length" if slot.end == slot.start else "it ends before it starts"
        uid = parsed.text("UID") or f"{title} {slot and stamp(slot.start)} {slot and stamp(slot.end)}"
        source = storable(f"{uid} {stamp(self._moment(original)) if original else ''}")
        texts = (UserText(title), UserText(parsed.text("LOCATION")), self.name)
        return Occurrence(source, slot, *texts, parsed.organizers, parsed.attendees, fault, parsed.is_free)
