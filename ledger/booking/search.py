"""Finding free time. Like the rules, these are pure functions that are handed the facts."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from ledger.booking.rules import (
    LONGEST,
    BeyondHorizon,
    Case,
    Closed,
    Conflict,
    NoRoom,
    OutOfService,
    OutsideHours,
    OverQuota,
    TooLong,
    TooShort,
    TrainingExpired,
    Untrained,
    judge,
    reasons_against,
)
from ledger.core.lab import without
from ledger.core.refusals import Backwards, Past, Refusal
from ledger.core.values import Entry, Slot

_GRID_SECONDS = 5 * 60


def free_spans(case: Case, during: Slot, taken: Sequence[Entry]) -> list[Slot]:
    """What is open, in service, still ahead, and clear of the taken slots and their cleaning."""
    minute = case.now.replace(second=0)
    soonest = minute + timedelta(seconds=-minute.timestamp() % _GRID_SECONDS)
    start = max(during.start, soonest)
    ahead = Slot(start, min(during.end, start + LONGEST))
    if ahead.end <= ahead.start:
        return []
    holes = [each.slot.padded(case.instrument.cleaning) for each in taken] + [each.slot for each in case.outages]
    return without(case.lab.open_spans(case.instrument, ahead), holes)


def first_fit(
    case: Case, window: Slot, length: timedelta, bookings: Sequence[Entry], asks: Sequence[Entry]
) -> Slot | None:
    """The first slot in the window that breaks no rule, avoiding what others asked for while a clear one fits."""
    for taken in ([*bookings, *asks], bookings):
        span = next((each for each in free_spans(case, window, taken) if each.length >= length), None)
        if span and not judge(replace(case, slots=(slot := Slot(span.start, span.start + length),))):
            return slot
    return None


def why_nothing_fits(case: Case, window: Slot, length: timedelta, bookings: Sequence[Entry]) -> tuple[Refusal, ...]:
    def broken(slot: Slot, *kinds: type[Refusal]) -> tuple[Refusal, ...]:
        found = reasons_against(replace(case, slots=(slot,), bookings=bookings, under_way=True))
        return tuple(each for each in found if isinstance(each, kinds))

    if never := broken(window, Backwards, Past):
        return never
    roomy = [span for span in free_spans(case, window, ()) if span.length >= length]
    start = roomy[0].start if roomy else max(window.start, case.now)
    ahead = Slot(start, min(window.end, start + LONGEST))
    return (
        broken(Slot(start, start + length), Untrained, TrainingExpired, TooLong, TooShort, BeyondHorizon, OverQuota)
        or (broken(ahead, Conflict) if roomy else broken(ahead, OutOfService) or broken(ahead, Closed, OutsideHours))
        or (NoRoom(length),)
    )
