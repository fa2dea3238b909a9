"""The booking rules and the slot search, as pure functions that are handed the facts and the time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Literal

from ledger.lab import Closure, Instrument, Lab, without
from ledger.refusals import Refusal
from ledger.values import Entry, InstrumentId, Slot, UserText

GRACE = timedelta(minutes=15)  # "qPCR now" is typed after walking up to it.
LONGEST = timedelta(days=366)
_GRID_SECONDS = 5 * 60

# Overlap, the past and outages are not here, so nobody can waive them.
Waivable = Literal["training", "hours", "length", "horizon"]


@dataclass(frozen=True, slots=True)
class Training:
    until: date | None  # The last day on which it counts.

    def lasts(self, lab: Lab, end: datetime) -> bool:
        return self.until is None or end <= lab.days(self.until).end


@dataclass(frozen=True, slots=True)
class Outage:
    id: str
    instrument: InstrumentId
    slot: Slot  # It ends at FOREVER while it is open-ended.
    reason: UserText | None


@dataclass(frozen=True)
class Backwards(Refusal):
    code = "invalid_time"


@dataclass(frozen=True)
class Past(Refusal):
    code = "in_the_past"
    now: datetime


@dataclass(frozen=True)
class TooLong(Refusal):
    code = "too_long"
    longest: timedelta


@dataclass(frozen=True)
class BeyondHorizon(Refusal):
    code = "beyond_horizon"
    days: int
    last: date


@dataclass(frozen=True)
class Closed(Refusal):
    code = "closed"
    closure: Closure


@dataclass(frozen=True)
class OutsideHours(Refusal):
    code = "outside_hours"
    day: date
    open: tuple[Slot, ...]


@dataclass(frozen=True)
class Untrained(Refusal):
    code = "training_required"


@dataclass(frozen=True)
class TrainingExpired(Refusal):
    code = "training_required"
    until: date


@dataclass(frozen=True)
class Conflict(Refusal):
    code = "conflict"
    clash: Entry
    cleaning: timedelta


@dataclass(frozen=True)
class OverlapsItself(Refusal):
    code = "conflict"


@dataclass(frozen=True)
class OutOfService(Refusal):
    code = "out_of_service"
    outage: Outage


@dataclass(frozen=True)
class NoRoom(Refusal):
    """A window that is shorter than the time wanted in it, or too little of which is still ahead."""

    code = "no_room"
    length: timedelta


WAIVED_BY: dict[type[Refusal], Waivable] = {
    Untrained: "training",
    TrainingExpired: "training",
    Closed: "hours",
    OutsideHours: "hours",
    TooLong: "length",
    BeyondHorizon: "horizon",
}


@dataclass(frozen=True, slots=True)
class Rules:
    """The rules for one person on one instrument at one moment."""

    lab: Lab
    instrument: Instrument
    now: datetime
    training: Training | None
    outages: tuple[Outage, ...] = ()
    waived: tuple[Waivable, ...] = ()

    def broken_by(self, slot: Slot, bookings: Sequence[Entry], *, under_way: bool = False) -> tuple[Refusal, ...]:
        """Every rule that the slot breaks. With `under_way` it may have begun, however long ago."""
        if slot.end <= slot.start:
            return (Backwards(),)
        if slot.end <= self.now or (slot.start < self.now - GRACE and not under_way):
            return (Past(self.now),)
        if slot.length > LONGEST:
            return (*self.against_length(slot.length),)
        return (
            *self.against_training(slot.end),
            *self.against_length(slot.length),
            *self.against_horizon(slot.start),
            *self.against_hours(slot),
            *self.against_outages(slot),
            *(Conflict(each, self.instrument.cleaning) for each in self.clashes(slot, bookings)),
        )

    def clashes(self, slot: Slot, entries: Sequence[Entry]) -> list[Entry]:
        """Cleaning follows every booking, so the gap is needed on both sides."""
        padded = slot.padded(self.instrument.cleaning)
        return [each for each in entries if each.slot.overlaps(padded)]

    def against_training(self, end: datetime) -> Iterator[Refusal]:
        if not self.instrument.training_required or "training" in self.waived:
            return
        if self.training is None:
            yield Untrained()
        elif self.training.until and not self.training.lasts(self.lab, end):
            yield TrainingExpired(self.training.until)

    def against_length(self, length: timedelta) -> Iterator[Refusal]:
        minutes = None if "length" in self.waived else self.instrument.max_minutes
        longest = timedelta(minutes=minutes) if minutes else LONGEST
        if length > min(longest, LONGEST):
            yield TooLong(min(longest, LONGEST))

    def against_horizon(self, start: datetime) -> Iterator[Refusal]:
        if (days := self.instrument.horizon_days) is not None and "horizon" not in self.waived:
            last = self.lab.day_of(self.now) + timedelta(days=days)
            if self.lab.day_of(start) > last:
                yield BeyondHorizon(days, last)

    def against_hours(self, slot: Slot) -> Iterator[Refusal]:
        if "hours" in self.waived or (spans := self.lab.open_spans(self.instrument, slot)) == [slot]:
            return
        if closure := self.lab.closure_during(slot):
            yield Closed(closure)
        elif shut := without([slot], spans):
            day = self.lab.day_of(shut[0].start)
            yield OutsideHours(day, tuple(self.lab.open_spans(self.instrument, self.lab.days(day))))

    def against_outages(self, slot: Slot) -> Iterator[Refusal]:
        return (OutOfService(each) for each in self.outages if each.slot.overlaps(slot))

    def free_spans(self, during: Slot, taken: Sequence[Entry]) -> list[Slot]:
        """What is open, in service, still ahead, and clear of the taken slots and their cleaning."""
        minute = self.now.replace(second=0)
        soonest = minute + timedelta(seconds=-minute.timestamp() % _GRID_SECONDS)
        start = max(during.start, soonest)
        ahead = Slot(start, min(during.end, start + LONGEST))
        if ahead.end <= ahead.start:
            return []
        holes = [each.slot.padded(self.instrument.cleaning) for each in taken] + [each.slot for each in self.outages]
        return without(self.lab.open_spans(self.instrument, ahead), holes)

    def first_fit(
        self, window: Slot, length: timedelta, bookings: Sequence[Entry], asks: Sequence[Entry]
    ) -> Slot | None:
        """The first slot in the window that breaks no rule, avoiding what others asked for while a clear one fits."""
        for taken in ([*bookings, *asks], bookings):
            span = next((each for each in self.free_spans(window, taken) if each.length >= length), None)
            if span and not self.broken_by(slot := Slot(span.start, span.start + length), ()):
                return slot
        return None

    def why_nothing_fits(self, window: Slot, length: timedelta, bookings: Sequence[Entry]) -> tuple[Refusal, ...]:
        if window.end <= window.start:
            return (Backwards(),)
        if window.end <= self.now:
            return (Past(self.now),)
        roomy = [span for span in self.free_spans(window, ()) if span.length >= length]
        start = roomy[0].start if roomy else max(window.start, self.now)
        ahead = Slot(start, min(window.end, start + LONGEST))
        personal = (*self.against_training(start + length), *self.against_length(length), *self.against_horizon(start))
        if personal:
            return personal
        if not roomy:
            return (*self.against_outages(ahead),) or (*self.against_hours(ahead),) or (NoRoom(length),)
        clashes = self.clashes(ahead, bookings)
        return tuple(Conflict(each, self.instrument.cleaning) for each in clashes) or (NoRoom(length),)
