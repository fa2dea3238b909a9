"""Lays days out on a grid of five-minute steps, by the lab's wall clock."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from math import ceil

from ledger.booking.outages.state import Outage
from ledger.booking.week import Timetable
from ledger.core.lab import DAY_MINUTES, Instrument, Lab
from ledger.core.values import Entry, Slot

STEP = 5
_HOUR, _MOST_LANES = 60 // STEP, 6
_WORKING_DAY = (8, 18)


@dataclass(frozen=True)
class Block:
    kind: str  # booked, pending, cleaning, closed, outage, or the draft that is in the form.
    slot: Slot  # The whole of it, which may begin or end on another day.
    top: int
    bottom: int
    entry: Entry | None = None
    outage: Outage | None = None
    lane: int = 0
    lanes: int = 1


@dataclass(frozen=True)
class Column:
    instrument: Instrument
    day: date
    blocks: tuple[Block, ...]
    now: int | None


@dataclass(frozen=True)
class Grid:
    hours: range
    columns: tuple[Column, ...]


def stylesheet() -> str:
    """The pages allow no inline style, so each place on the grid has a rule."""
    ranges = {"top": DAY_MINUTES // STEP, "size": DAY_MINUTES // STEP, "lane": _MOST_LANES, "lanes": _MOST_LANES}
    return "".join(f'[data-{name}="{n}"]{{--{name}:{n}}}' for name, most in ranges.items() for n in range(most + 1))


def grid(
    lab: Lab,
    now: datetime,
    days: Sequence[tuple[Timetable, date]],
    draft: tuple[str, Slot] | None = None,
    *,
    tight: bool = False,
) -> Grid:
    """It spans the opening hours and all that is booked; or, if `tight`, the working day in place of those hours."""
    columns = [_column(lab, now, each, day, draft) for each, day in days]
    taken = [each for column in columns for each in column.blocks if each.entry or each.kind == "draft"]
    ends = [end for each in taken for end in (each.top / _HOUR, each.bottom / _HOUR)]
    for timetable, day in () if tight else days:
        spans = lab.open_spans(timetable.instrument, lab.days(day))
        ends += [end / _HOUR for each in spans for end in _steps(lab, day, each)]
    hours = range(int(min(_WORKING_DAY[0], *ends, 24)), ceil(max(_WORKING_DAY[1], *ends, 0)))
    return Grid(hours, tuple(_within(each, hours) for each in columns))


def _column(lab: Lab, now: datetime, timetable: Timetable, day: date, draft: tuple[str, Slot] | None) -> Column:
    instrument, whole = timetable.instrument, lab.days(day)

    def block(kind: str, slot: Slot, entry: Entry | None = None, outage: Outage | None = None) -> Iterator[Block]:
        if slot.overlaps(whole) and slot.start < slot.end:
            yield Block(kind, slot, *_steps(lab, day, slot), entry, outage)

    beneath = [
        *(block("closed", each) for each in timetable.closed),
        *(block("outage", each.slot, outage=each) for each in timetable.outages),
        *(block("cleaning", Slot(each.slot.end, each.slot.end + instrument.cleaning)) for each in timetable.booked),
    ]
    held = [
        *(one for each in timetable.booked for one in block("booked", each.slot, each)),
        *(one for each in timetable.asked for one in block("pending", each.slot, each)),
    ]
    drafted = block("draft", draft[1]) if draft and draft[0] == instrument.id else ()
    blocks = (*(one for each in beneath for one in each), *_side_by_side(held), *drafted)
    return Column(instrument, day, blocks, _steps(lab, day, Slot(now, now))[0] if lab.day_of(now) == day else None)


def _steps(lab: Lab, day: date, slot: Slot) -> tuple[int, int]:
    whole = lab.days(day)

    def minutes(moment: datetime) -> int:
        local = max(moment, whole.start).astimezone(lab.zone)
        return DAY_MINUTES if moment >= whole.end else local.hour * 60 + local.minute

    top = minutes(slot.start) // STEP
    return top, max(top + 1, ceil(minutes(slot.end) / STEP))


def _side_by_side(blocks: list[Block]) -> Iterator[Block]:
    group: list[Block] = []
    for each in (*sorted(blocks, key=lambda each: each.top), None):
        if group and (each is None or each.top >= max(one.bottom for one in group)):
            yield from (replace(one, lanes=max(it.lane for it in group) + 1) for one in group)
            group = []
        if each:
            busy = [one.lane for one in group if one.bottom > each.top]
            group.append(replace(each, lane=min(range(_MOST_LANES), key=busy.count)))


def _within(column: Column, hours: range) -> Column:
    """Counted from the first hour that is shown."""
    first, last = hours.start * _HOUR, hours.stop * _HOUR
    blocks = (
        replace(each, top=max(each.top, first) - first, bottom=min(each.bottom, last) - first)
        for each in column.blocks
        if each.top < last and each.bottom > first
    )
    now = column.now - first if column.now is not None and first <= column.now < last else None
    return replace(column, blocks=tuple(blocks), now=now)
