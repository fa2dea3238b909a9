"""Settling what was said about time into one slot, or into the one question that stands in the way."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from bot.chat.grammar.reading import Scene
from bot.chat.grammar.times.placing import JUST_NOW, SMALL_HOURS, Placer, Placing, Unsettled
from bot.chat.grammar.times.when import NOON, PARTS, Clock, When
from ledger.core.lab import DAY_MINUTES, Instrument
from ledger.core.values import Slot

__all__ = ["Settled", "Unsettled", "as_said", "clock_at", "period_to_show", "slot_to_book", "which_day"]

_SOONEST_WITHIN = timedelta(days=14)
_USUAL_MORNING = 8 * 60  # Where nothing ever closes, "in the morning" still does not mean at dawn.
_DAY = timedelta(days=1)
_A_WORKING_DAY = 6 * 60  # Minutes from which "all day, 9-5" does not contradict itself.
_SETTLED = {"weekday_only": False, "number_only": False, "day_follows": False}


@dataclass(frozen=True, slots=True)
class Settled:
    slot: Slot
    minutes: int | None = None  # If given, the slot is a window in which to look for that many.


def slot_to_book(when: When, instrument: Instrument | None, scene: Scene) -> Settled:
    """The slot or window that was asked for. Raises Unsettled if anything would have to be guessed."""
    return _Settling(when, instrument, scene).booking()


def period_to_show(when: When, instrument: Instrument | None, scene: Scene) -> Slot:
    """The period that a question is about: by default, the rest of today. Raises Unsettled."""
    return _Settling(when, instrument, scene).period()


def which_day(days: tuple[date, ...]) -> Unsettled:
    return Unsettled("day", "which_day", tuple(When(days=(day,)) for day in days), options=days)


class _Settling:
    def __init__(self, when: When, instrument: Instrument | None, scene: Scene) -> None:
        self.when, self.instrument, self.lab = when, instrument, scene.lab
        self.placer = Placer(when, instrument, scene)
        self.now, self.today, self.zone = self.placer.now, self.placer.today, self.placer.zone

    def booking(self) -> Settled:
        when = self.when
        if not (when.has_day or when.has_time or when.overnight):
            raise Unsettled("day", "when", instrument=self.instrument)
        if when.overnight and not ((when.start or when.moment) and (when.end or when.minutes)):
            raise Unsettled("time", "overnight")
        if when.start or when.end or when.moment:
            settled = self._by_the_clock()
            if when.overnight and self.lab.day_of(settled.slot.start) == self.lab.day_of(settled.slot.end):
                raise Unsettled("time", "overnight")
            return settled
        if when.stretch and not when.part and (when.minutes or when.whole):
            if when.whole and when.listed and not when.minutes:
                return Settled(self.lab.days(*when.stretch))
            if not when.whole and (when.loose or when.soonest):
                return self._search(self.lab.days(*when.stretch))
        if when.soonest and not when.has_day and not when.part:
            return self._search(Slot(self.now, self.now + _SOONEST_WITHIN))
        day = self._one_day(self._days())
        if when.whole and not when.minutes:
            return Settled(self._from_now(self._while_open(self._part_of(day))))
        if when.loose or when.soonest or (when.part and when.minutes and not when.whole):
            return self._search(self._part_of(day))
        raise Unsettled("time", "what_time", day=day)

    def period(self) -> Slot:
        when = self.when
        if when.start or when.end or when.moment:
            start, end = self._ends()
            if start and end:
                return Slot(start, end)
            if start is None:
                return self._from_now(Slot(self.lab.at(self.lab.day_of((end or self.now) - JUST_NOW)), end or self.now))
            if when.window or (when.moment and not when.minutes):
                return Slot(start, self.lab.days(self.lab.day_of(start)).end)
            return Slot(start, start + timedelta(minutes=when.minutes or 60))
        if when.stretch:
            return self._from_now(self.lab.days(*when.stretch))
        if when.soonest and not when.has_day:
            return Slot(self.now, self.lab.days(self.today + 6 * _DAY).end)
        return self._from_now(self._part_of(self._one_day(when.days or (self.today,))))

    def _by_the_clock(self) -> Settled:
        when = self.when
        length = timedelta(minutes=when.minutes or 0)
        if not (when.start or when.moment or length or when.window):
            raise Unsettled("time", "from_when")
        if not length and (not when.end or when.loose or when.soonest):
            raise Unsettled("length", "how_long")
        start, end = self._ends()
        searched = when.window or when.loose or when.soonest
        if start and end:
            slot = Slot(start, end)
            if not length or length == slot.length:
                return Settled(slot)
            if searched:
                return self._search(slot)
            choices = (when.but(minutes=None), when.but(end=None, end_day=None))
            raise Unsettled("span", "which_span", choices, options=(slot, Slot(start, start + length)))
        if start and not (when.window or (searched and not when.moment)):
            return Settled(Slot(start, start + length))
        if end and not searched:
            return Settled(Slot(end - length, end))
        around = self._part_of(self.lab.day_of(start or (end or self.now) - JUST_NOW))
        return self._search(Slot(start or around.start, end or around.end))

    def _search(self, window: Slot) -> Settled:
        if not self.when.minutes:
            raise Unsettled("length", "how_long")
        length = timedelta(minutes=self.when.minutes)
        if length > window.length:
            raise Unsettled("length", "too_short", length=length, window=window)
        left = self._from_now(window)
        return Settled(left if left.length >= length else window, self.when.minutes)

    def _from_now(self, slot: Slot) -> Slot:
        return Slot(self.now, slot.end) if slot.start < self.now < slot.end else slot

    def _while_open(self, slot: Slot) -> Slot:
        spans = self.lab.open_spans(self.instrument, slot)
        return Slot(spans[0].start, spans[-1].end) if spans else slot

    def _part_of(self, day: date) -> Slot:
        if self.when.zone:
            raise Unsettled("time", "zone", zone=self.lab.timezone)
        first, last = (int(hour * 60) for hour in PARTS[self.when.part][1]) if self.when.part else (0, DAY_MINUTES)
        if self.when.part in ("morning", "am") and self.lab.hours_of(self.instrument) is None:
            first = _USUAL_MORNING
        return Slot(self.lab.at(day, first), self.lab.at(day, last))

    def _days(self) -> tuple[date, ...]:
        if self.when.stretch or not self.when.days:
            raise Unsettled("day", "what_day")
        return self.when.days

    def _one_day(self, days: tuple[date, ...]) -> date:
        if self.when.weekday_only and len(days) > 1 and self._part_of(days[0]).end <= self.now:
            days = days[1:]
        if len(days) > 1:
            choices = tuple(self.when.but(days=(day,), **_SETTLED) for day in days)
            raise Unsettled("day", "which_day", choices, options=days)
        return days[0]

    def _ends(self) -> tuple[datetime | None, datetime | None]:
        when = self.when
        if when.moment:
            return when.moment, self._end_after(when.moment)
        days = self._days() if when.has_day else (self.today,)
        if when.weekday_only and len(days) > 1 and not any(map(self.placer.is_ahead, self.placer.likely(days[0]))):
            days = days[1:]
        readings = self.placer.likely(self._one_day(days))
        if not when.has_day and not any(map(self.placer.is_ahead, readings)):
            raise Unsettled("day", "what_day")
        is_a_part_of_it = (
            when.whole and not when.part and (readings[0].end or 0) - (readings[0].start or 0) < _A_WORKING_DAY
        )
        if is_a_part_of_it or self._strains_the_part(readings[0]):
            raise Unsettled("time", "two_times")
        if len(readings) > 1:
            self._ask_which_hour(readings)
        reading = readings[0]
        if when.day_follows and not when.end_day and (reading.end or 0) > DAY_MINUTES and not when.part:
            eve = Placing(reading.day - _DAY, reading.start, reading.end)
            if when.days == (self.today + _DAY,) and not when.weekday_only and self.placer.is_ahead(eve):
                self._one_day((eve.day, reading.day))
        start, end = (
            None if each is None else self.placer.moment(reading.day, each) for each in (reading.start, reading.end)
        )
        if start and when.zone and self.lab.day_of(start) != reading.day:
            raise Unsettled("time", "zone", zone=self.lab.timezone)
        if start and end and end <= start:
            raise Unsettled("time", "ends_first")
        return start, end

    def _strains_the_part(self, reading: Placing) -> bool:
        """ "Tomorrow morning 2-4" is more likely a slip than the dead of night."""
        when = self.when
        if not (when.part and when.start and when.start.is_open and reading.start is not None):
            return False
        long = reading.end is not None and reading.end - reading.start > NOON and not (when.end_day or when.overnight)
        return long or (reading.start < SMALL_HOURS and when.part == "morning" and not self.placer.is_open(reading))

    def _end_after(self, moment: datetime) -> datetime | None:
        local = moment.astimezone(self.zone)
        when, day, minute = self.when, local.date(), local.hour * 60 + local.minute
        elsewhen = (when.days and day not in when.days) or when.stretch or when.start
        if elsewhen or (when.part and not when.end and not Clock(minute=minute).readings(when.part)):
            raise Unsettled("time", "two_times")
        if not when.end:
            return None
        ends = self.placer.end_readings(day, minute, Clock(minute=minute, style="marked"))
        if len(ends) != 1:
            raise Unsettled("time", "ends_first")
        return self.placer.moment(day, ends[0])

    def _ask_which_hour(self, readings: list[Placing]) -> None:
        def exactly(minute: int | None) -> Clock | None:
            return None if minute is None else Clock(minute=minute % DAY_MINUTES, style="marked")

        choices = tuple(self.when.but(start=exactly(each.start), end=exactly(each.end), part=None) for each in readings)
        by_start = len({each.start for each in readings}) == len(readings)
        minutes = [(each.start if by_start else each.end) or 0 for each in readings]
        options = tuple(time(*divmod(minute % DAY_MINUTES, 60)) for minute in minutes)
        raise Unsettled("hour", "which_hour", choices, options=options)


def as_said(slot: Slot, scene: Scene, minutes: int | None = None) -> When:
    """A slot, or a window for that many minutes, as if it had been spelt out, so that one part of it can be changed."""
    start, end = (moment.astimezone(scene.lab.zone) for moment in (slot.start, slot.end))
    first, last = clock_at(start, scene), clock_at(end, scene)
    if minutes and start.date() == end.date():
        return When(days=(start.date(),), start=first, end=last, minutes=minutes, window=True)
    if minutes:
        return When(stretch=(start.date(), (end - JUST_NOW).date()), minutes=minutes, loose=True)
    return When(days=(start.date(),), start=first, minutes=max(slot.length // timedelta(minutes=1), 1))


def clock_at(moment: datetime, scene: Scene) -> Clock:
    local = moment.astimezone(scene.lab.zone)
    return Clock(minute=local.hour * 60 + local.minute, style="marked")
