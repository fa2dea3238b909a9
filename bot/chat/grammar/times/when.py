"""What a message says about time, before it is settled into one slot."""

from datetime import date, time, timedelta
from typing import Literal, Self

from pydantic import AwareDatetime, Field

from ledger.core.lab import DAY_MINUTES
from ledger.core.values import Record

NOON = DAY_MINUTES // 2
OPEN_END = timedelta(days=3650)  # How far "from Monday on" reaches.
_NEARBY, _EARLIEST = 3 * 60, 6 * 60
# How far the start and the end move, in lengths.
SHIFTS = {"longer": (0, 1), "shorter": (0, -1), "later": (1, 1), "earlier": (-1, -1)}

Part = Literal["am", "pm", "dawn", "morning", "midday", "afternoon", "evening", "night"]

# For each part of the day, in hours: the times that may be said to lie in it, and the stretch that it means alone.
PARTS: dict[Part, tuple[tuple[float, float], tuple[float, float]]] = {
    "am": ((0, 11.99), (0, 12)),
    "pm": ((12, 23.99), (12, 24)),
    "dawn": ((0, 7), (0, 6)),
    "morning": ((1, 12.99), (6, 12)),
    "midday": ((10.5, 14.99), (12, 14)),
    "afternoon": ((12, 20), (12, 18)),
    "evening": ((16, 24.99), (18, 24)),
    "night": ((17, 28.99), (18, 24)),
}


class Clock(Record):
    """A time of day as it was written.

    `bare` is "2" or "2:30", which may be either half of the day. `padded` is "09:00" or "10:30", taken as written
    unless something says otherwise. `full` is "14:00", and `marked` is "2pm" or "noon". `opening` and `closing` are
    the lab's own.
    """

    minute: int = Field(0, ge=0, le=DAY_MINUTES)
    style: Literal["bare", "padded", "full", "marked", "opening", "closing"] = "full"
    part: Part | None = None

    @classmethod
    def written(cls, hour: int, minute: int = 0, *, padded: bool = False) -> Self | None:
        if minute > 59 or hour * 60 + minute > DAY_MINUTES:
            return None
        return cls(minute=hour * 60 + minute, style="full" if not 1 <= hour <= 12 else "padded" if padded else "bare")

    @property
    def is_open(self) -> bool:
        """Whether it could be either half of the day."""
        return self.style in ("bare", "padded")

    def later(self, minutes: int) -> Self:
        return self.model_copy(update={"minute": (self.minute + minutes) % DAY_MINUTES})

    def readings(self, part: Part | None = None) -> list[int]:
        """The minutes after midnight that this may mean. One o'clock at night is past the day's end."""
        minutes = [self.minute % NOON, self.minute % NOON + NOON] if self.is_open else [self.minute]
        for each in filter(None, (self.part, part)):
            first, last = PARTS[each][0]
            later = [minute + DAY_MINUTES for minute in minutes]
            minutes = [minute for minute in minutes + later if first * 60 <= minute <= last * 60]
        return minutes


class Day(Record):
    """One mention of a day: the dates it may be, or only a weekday, or a stretch of days."""

    dates: tuple[date, ...] = ()
    weekday: int | None = Field(None, ge=0, le=6)
    stretch: tuple[date, date] | None = None
    listed: bool = False  # The stretch was given by its ends ("Monday to Wednesday"), not by a name ("next week").
    following: bool = False  # "The next morning", as the day of an end.
    number_only: bool = False  # "The 18th", with no month.
    any_year: bool = False  # "31 Dec" was taken for the past, which an end is not.


class When(Record):
    days: tuple[date, ...] = ()  # More than one is an ambiguity.
    weekday_only: bool = False  # "Friday", said on a Friday: today is out once the time has passed.
    number_only: bool = False  # "The 18th", with no month.
    day_follows: bool = False  # "10pm to 2am tomorrow": the day may be that of the end.
    stretch: tuple[date, date] | None = None
    listed: bool = False
    end_day: Day | None = None
    moment: AwareDatetime | None = None  # "Now", "in two hours".
    start: Clock | None = None
    end: Clock | None = None
    minutes: int | None = Field(None, gt=0, le=10_000_000)
    part: Part | None = None
    window: bool = False  # The times bound a search.
    loose: bool = False  # "Sometime": the times are never the slot itself.
    soonest: bool = False
    whole: bool = False  # "All day", "all afternoon".
    overnight: bool = False
    zone: str | None = None
    fold: Literal[0, 1] | None = None  # Which of the two, in the hour that the clocks repeat.

    @property
    def has_day(self) -> bool:
        return bool(self.days or self.stretch or self.moment)

    @property
    def bounds(self) -> tuple[date, date] | None:
        """Its first and last day. A weekday alone is the next such day."""
        named = self.days[:1] if self.weekday_only else self.days
        return self.stretch or ((min(named), max(named)) if named else None)

    @property
    def has_time(self) -> bool:
        return bool(self.start or self.end or self.moment or self.part or self.whole or self.soonest or self.loose)

    @property
    def is_a_deadline(self) -> bool:
        """ "By 3" and "before 3" are never a start."""
        return bool(self.window and self.end and not self.start)

    @property
    def said(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if value}

    def shown(self) -> list[time | timedelta]:
        """The start and the length, where they can mean only one thing."""
        start = [] if self.window else self._starts()
        is_clear = len(start) == 1 and self.start is not None and self.start.style not in ("opening", "closing")
        begins = [time(*divmod(start[0] % DAY_MINUTES, 60))] if is_clear else []
        ranged = self.end.minute - start[0] if begins and self.end and self.end.style == "marked" else 0
        minutes = self.minutes or (0 if self.end_day else max(ranged, 0))
        return [*begins, *([timedelta(minutes=minutes)] if minutes else [])]

    def _starts(self) -> list[int]:
        starts = self.start.readings(self.part) if self.start else []
        if len(starts) == 2 and self.end and self.end.style == "marked":  # "6-7pm".
            return [minute for minute in starts if minute < self.end.minute][-1:]
        return starts

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)

    @property
    def only_day(self) -> "When":
        return When(days=self.days, weekday_only=self.weekday_only)

    @property
    def without_day(self) -> Self:
        return self.on_day_of(When())

    def on_day_of(self, other: "When") -> Self:
        return self.but(days=other.days, weekday_only=other.weekday_only)

    def in_place_of(self, old: "When") -> "When":
        """After "7pm", a bare "8" is in the evening too, whatever the opening hours would make of it."""
        was = old._starts()
        if len(was) != 1 or self.start is None or self.start.style != "bare" or self.start.part or self.part:
            return self
        if self.end and self.end.style == "marked":  # "6-8pm" says it itself.
            return self
        near = [each for each in self.start.readings() if abs(each - was[0]) <= _NEARBY and each >= _EARLIEST]
        return (
            self.but(start=self.start.model_copy(update={"part": "pm" if near[0] >= NOON else "am"})) if near else self
        )

    def beside(self, old: "When") -> "When":
        """A bare "Tuesday" or "the 18th" lies in the week or month that was named. After a mere date, it may."""
        if not (self.days and (self.weekday_only or self.number_only)) or old.weekday_only:
            return self
        soonest = self.days[0]
        if old.stretch:
            first, last = old.stretch
        elif len(old.days) != 1:
            return self
        elif self.weekday_only:
            first = old.days[0] - timedelta(days=old.days[0].weekday())
            last = first + timedelta(days=6)
        else:
            first = old.days[0].replace(day=1)
            last = (first + timedelta(days=31)).replace(day=1) - timedelta(days=1)
        days = map(date.fromordinal, range(max(first, soonest).toordinal(), last.toordinal() + 1))
        near = [
            day for day in days if (day.weekday() == soonest.weekday() if self.weekday_only else day.day == soonest.day)
        ]
        if not near or (not old.stretch and near[0] in self.days):
            return self
        meant = tuple(near) if old.stretch else (soonest, *near)
        return self.but(days=meant, weekday_only=len(self.days) > 1 and meant[0] == soonest, number_only=False)

    def updated(self, new: "When") -> "When":
        """This, with whatever a later message says in place of what it contradicts."""
        old, new = self, new.in_place_of(self).beside(self)
        if new.has_day or new.soonest:
            kept = old.days if new.soonest and not new.has_day else ()
            old = old.but(weekday_only=False, number_only=False)
            old = old.but(days=kept, day_follows=False, stretch=None, listed=False, moment=None)
        if new.start or new.moment or new.whole or new.soonest or new.loose:
            if (old.start and new.end) or new.whole:
                old = old.but(minutes=None)
            if old.start or new.end:
                old = old.but(end=None, end_day=None)
            part = old.part if new.start and new.start.is_open and new.start.readings(old.part) else None
            old = old.but(start=None, moment=None, window=False, loose=False, soonest=False, whole=False, zone=None)
            old = old.but(part=old.part if new.loose or new.soonest else part, fold=None)
            old = old.but(overnight=old.overnight and not self.start)
        elif new.end and not old.window:
            old = old.but(minutes=None if old.start or old.moment else old.minutes, end_day=None)
        elif new.minutes and old.start and not old.window:
            old = old.but(end=None, end_day=None)
        elif new.part and old.start and not old.start.readings(new.part):
            old = old.but(start=None, end=None)
        return old.but(**new.said)
