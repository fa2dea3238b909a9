"""Placing the clock times of a message on a day: which hours they may mean, and which moments those are."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from bot.chat.grammar.reading import Say, Scene
from bot.chat.grammar.times.calendar import coming
from bot.chat.grammar.times.when import NOON, Clock, When
from ledger.core.lab import DAY_MINUTES, WEEKDAYS, Instrument

JUST_NOW = timedelta(minutes=15)  # "At 2", said at five past, still means today.
_MORNING = 8 * 60
SMALL_HOURS = 6 * 60
_LONGEST_NIGHT = 16 * 60
_TWELVE_AM = Clock(minute=0, style="marked")
_DAY = timedelta(days=1)


class Unsettled(Exception):
    """Raised with the question to ask: what it is about, and the readings between which it asks."""

    def __init__(self, about: str, key: str, choices: tuple[When, ...] = (), **fields: object) -> None:
        super().__init__(key)
        options = fields.pop("options", ())
        assert isinstance(options, tuple)
        self.about, self.say, self.choices = about, Say(f"ask.{key}", fields, options=options), choices


@dataclass(frozen=True, slots=True)
class Placing:
    """One way to take the times, in minutes after the day's midnight."""

    day: date
    start: int | None
    end: int | None


class Placer:
    def __init__(self, when: When, instrument: Instrument | None, scene: Scene) -> None:
        self.when, self.instrument, self.lab = when, instrument, scene.lab
        self.now = scene.this_minute
        self.today = scene.today
        self.zone = self._zone()

    def likely(self, day: date) -> list[Placing]:
        """The readings that the opening hours, and then the time of day, leave standing. "9-10" is in the morning."""
        readings = self._readings(day)
        for test in (self.is_open, self.is_ahead):
            if len(readings) > 1:
                readings = [each for each in readings if test(each)] or readings
        is_a_working_morning = len(readings) == 2 and self.when.end and _MORNING <= (readings[0].start or 0) < NOON
        return readings[:1] if is_a_working_morning and readings[0].start != readings[1].start else readings

    def _readings(self, day: date) -> list[Placing]:
        when = self.when
        if when.start is None:
            ends = self.end_readings(day, None, None)
            if not ends:
                raise Unsettled("time", "two_times")
            return [Placing(day, None, end) for end in ends]
        starts = self._start_readings(day, when.start)
        if not starts:
            raise Unsettled("time", "two_times")
        if when.end is None:
            return [Placing(day, start, None) for start in starts]
        readings = [Placing(day, start, end) for start in starts for end in self.end_readings(day, start, when.start)]
        if not readings:
            raise Unsettled("time", "ends_first")
        if when.end == _TWELVE_AM and when.start.is_open and not (when.part or when.start.part):
            raise Unsettled("time", "two_times")  # "10-12am" is as often meant to end at noon.
        if (when.end.style == "marked" or when.end.part) and not when.end_day and when.start.style == "bare":
            shortest = min(readings, key=lambda each: (each.end or 0) - (each.start or 0))  # "8-9pm" is one hour.
            from_before_dawn = (shortest.start or 0) < SMALL_HOURS and (shortest.end or 0) > NOON
            if from_before_dawn and not (when.start.part or when.part):
                raise Unsettled("time", "ends_first")  # "4-2pm" is a slip, not ten hours from before dawn.
            return [shortest]
        return readings

    def _start_readings(self, day: date, clock: Clock) -> list[int]:
        when = self.when
        if clock.style in ("opening", "closing"):
            return self._edge(day, clock)
        if clock.minute == DAY_MINUTES and clock.style == "marked" and when.has_day and not when.part:
            raise Unsettled("time", "midnight")
        part = when.part or ("night" if when.overnight and clock.is_open else None)
        marked_end = when.end is not None and (when.end.style == "marked" or when.end.part)
        if clock.style == "padded" and not (part or clock.part or marked_end):
            return [clock.minute]
        return clock.readings(part)

    def end_readings(self, day: date, start: int | None, written: Clock | None) -> list[int]:
        when, clock = self.when, self.when.end
        if clock is None:
            return []
        last = self._end_day(day)
        ahead = (last - day).days * DAY_MINUTES if last else 0
        if clock.style in ("opening", "closing"):
            return [ahead + minute for minute in self._edge(last or day, clock)]
        on_24_hours = written is None or (written.style in ("padded", "full") and not (written.part or when.part))
        literal = clock.style == "padded" and not clock.part and (on_24_hours or clock.minute < 10 * 60)
        minutes = [clock.minute] if literal else clock.readings(when.part if start is None else None)
        if when.overnight:
            minutes = [minute for minute in minutes if minute <= NOON]
        if start is None or last:
            ends = [ahead + minute for minute in minutes if start is None or ahead + minute > start]
            is_overnight = (
                start is not None and start >= NOON and ahead == DAY_MINUTES
            )  # "6pm until 8 the next morning".
            return ends[:1] if is_overnight and when.end_day and when.end_day.following else ends
        if not minutes:
            return []
        end = min(start + ((minute - start) % DAY_MINUTES or DAY_MINUTES) for minute in minutes)
        through_the_night = start >= NOON + 60 and end - start <= _LONGEST_NIGHT and end <= DAY_MINUTES + NOON
        whole_day = end == DAY_MINUTES == clock.minute
        return (
            [end]
            if end < DAY_MINUTES or through_the_night or whole_day or when.overnight or end - start <= NOON
            else []
        )

    def _end_day(self, day: date) -> date | None:
        end = self.when.end_day
        if end is None:
            return None
        if end.following:
            return day + _DAY
        if end.weekday is not None:
            return coming(end.weekday, day)
        if len(end.dates) != 1:
            raise Unsettled("time", "ends_first")
        return end.dates[0]

    def _edge(self, day: date, clock: Clock) -> list[int]:
        hours = self.lab.hours_of(self.instrument)
        if not hours or not (pairs := hours.get(WEEKDAYS[day.weekday()])):
            raise Unsettled("time", "no_hours", day=day)
        return [min(pairs)[0] if clock.style == "opening" else max(pairs)[1]]

    def is_open(self, reading: Placing) -> bool:
        """On a closed day the other days' hours settle the reading, so that the refusal is of the time meant."""
        hours = self.lab.hours_of(self.instrument)
        if hours is None:
            return True
        pairs = hours.get(WEEKDAYS[reading.day.weekday()]) or [pair for day in hours.values() for pair in day]
        wall = datetime.combine(reading.day, time(12))
        shift = (self.lab.zone.utcoffset(wall) or timedelta()) - (self.zone.utcoffset(wall) or timedelta())
        length = 1 if self.when.window else self.when.minutes or 1
        start = reading.start if reading.start is not None else (reading.end or 0) - length
        end = reading.end if reading.end is not None else start + length
        start, end = (minute + shift // timedelta(minutes=1) for minute in (start, end))
        return any(
            opens <= start + late and end + late <= closes for opens, closes in pairs for late in (0, DAY_MINUTES)
        )

    def is_ahead(self, reading: Placing) -> bool:
        searched = self.when.window and (self.when.minutes or self.when.loose)
        minute = (reading.end or DAY_MINUTES) if searched or reading.start is None else reading.start
        return datetime.combine(reading.day, time(), self.zone) + timedelta(minutes=minute) >= self.now - JUST_NOW

    def moment(self, day: date, minute: int) -> datetime:
        wall = datetime.combine(day, time(), self.zone) + timedelta(minutes=minute)
        first, second = wall.astimezone(UTC), wall.replace(fold=1).astimezone(UTC)
        if first > second:
            raise Unsettled("time", "skipped_time", day=wall.date(), time=wall.time())
        if first < second and self.when.fold is None:
            choices = (self.when.but(fold=0), self.when.but(fold=1))
            raise Unsettled("fold", "repeated_time", choices, day=wall.date(), time=wall.time())
        return second if self.when.fold else first

    def _zone(self) -> ZoneInfo:
        """A zone's name is followed. An abbreviation may mean several zones, unless it is the lab's."""
        name = self.when.zone
        if name is None or name == "lab":
            return self.lab.zone
        if name == "UTC" or "/" in name:
            return ZoneInfo(name)
        if self.lab.zone.tzname(datetime.combine((*self.when.days, self.today)[0], time(12))) == name != "CST":
            return self.lab.zone
        raise Unsettled("time", "zone", zone=self.lab.timezone)
