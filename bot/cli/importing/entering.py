"""Puts occurrences to the ledger, a few at a time, and says what became of each."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from adapters.calendars.reading import Occurrence
from bot.cli.importing.holders import Holders
from bot.cli.importing.placing import Places
from bot.cli.shared import progress_bar
from bot.operating.commands import operate_in, times_of
from ledger.booking.imports import Arrival, Fate, ImportBookings, Verdict, rehearse
from ledger.core.lab import Lab
from ledger.core.refusals import MAX_NOTE
from ledger.core.store import Ledger
from ledger.core.values import Slot, UserText, stamp

_AT_A_TIME = 50
_UNTITLED = "(no title)"
_TAKEN = (Fate.NEW, Fate.HOLDER_FOUND)


@dataclass(frozen=True, slots=True)
class Report:
    """What became of one occurrence."""

    slot: Slot | None
    title: UserText
    skipped: str | None  # Why.
    arrival: Arrival | None = None
    verdict: Verdict | None = None

    def as_record(self) -> dict[str, object]:
        slot, arrival, verdict = self.slot, self.arrival, self.verdict
        record: dict[str, object] = {"start": slot and stamp(slot.start), "end": slot and stamp(slot.end)}
        record |= {"title": self.title.raw} | ({"instrument": arrival.instrument} if arrival else {})
        if self.skipped or not (arrival and verdict):
            return record | {"skipped": self.skipped}
        record |= {"request": verdict.request} | ({"username": arrival.member.name.raw} if arrival.member else {})
        return record | ({"wins_over": verdict.losers} if verdict.losers else {})

    def as_line(self, lab: Lab) -> str:
        what = f'{times_of(lab, self.slot) if self.slot else "(no readable time)"}  "{self.title.raw}"'
        arrival, verdict = self.arrival, self.verdict
        if self.skipped or not (arrival and verdict):
            return f"skipped  {what}: {self.skipped}"
        holder = f" for @{arrival.member.name.raw}" if arrival.member else ""
        losers = f"; it wins over pending {', '.join(verdict.losers)}" if verdict.losers else ""
        return f"{verdict.request:<8} {what}: {arrival.instrument}{holder}{losers}"


def enter(
    ledger: Ledger,
    lab: Lab,
    occurrences: Sequence[Occurrence],
    places: Places,
    holders: Holders,
    *,
    dry_run: bool,
    include_free: bool,
) -> list[Report]:
    """Returns a report on each occurrence, in their order."""
    if include_free:  # They go last, so that none takes the time of a real booking.
        occurrences = [replace(each, is_free=False) for each in sorted(occurrences, key=lambda each: each.is_free)]
    placed = [_arrival_or_skipped(each, places, holders) for each in occurrences]
    arrivals = [each for each in placed if isinstance(each, Arrival)]
    verdicts = _rehearsed(ledger, arrivals) if dry_run else _entered(ledger, arrivals)
    reports: list[Report] = []
    with progress_bar("Importing") as progress:
        for each in placed:
            if isinstance(each, Arrival):
                verdict = next(verdicts)
                reports.append(Report(each.slot, each.title, _why_skipped(lab, each, verdict), each, verdict))
            else:
                reports.append(each)
            progress(len(reports), len(placed))
    return reports


def summary(reports: Sequence[Report], *, dry_run: bool) -> str:
    if not reports:
        return "The calendar has no event in that period, so nothing was imported."
    taken = [each.arrival for each in reports if each.arrival and not each.skipped]
    theirs = sum(each.member is not None for each in taken)
    counts = f"{len(taken)} ({theirs} held by members, {len(taken) - theirs} under their titles)"
    skipped = len(reports) - len(taken)
    if dry_run:
        return f"Dry run: nothing has changed. Would import {counts}, and skip {skipped}."
    return f"Imported {counts}, and skipped {skipped}. `lq bookings` lists the bookings."


def _arrival_or_skipped(occurrence: Occurrence, places: Places, holders: Holders) -> Arrival | Report:
    slot, title = occurrence.slot, UserText(occurrence.title.raw[:MAX_NOTE] or _UNTITLED)
    if occurrence.fault or slot is None:
        return Report(slot, title, occurrence.fault)
    if occurrence.is_free:
        return Report(slot, title, "it is marked as free, not busy; --include-free takes it")
    if slot.start.year < 1970 or slot.end.year > 2998:
        return Report(slot, title, "it reaches outside the years 1970 to 2998")
    place = places.of(occurrence)
    if isinstance(place, UserText):
        return Report(slot, title, place.raw)
    member, private = holders.of(occurrence), occurrence.is_private
    return Arrival(source=occurrence.source, instrument=place, slot=slot, title=title, member=member, private=private)


def _rehearsed(ledger: Ledger, arrivals: Sequence[Arrival]) -> Iterator[Verdict]:
    with ledger.read() as tx:
        return iter(rehearse(tx, arrivals))


def _entered(ledger: Ledger, arrivals: Sequence[Arrival]) -> Iterator[Verdict]:
    waiting = iter(arrivals)
    while batch := tuple(islice(waiting, _AT_A_TIME)):
        began = time.monotonic()
        with ledger.write() as tx:
            verdicts = rehearse(tx, batch)
            taken = (each for each, verdict in zip(batch, verdicts, strict=True) if verdict.fate in _TAKEN)
            operate_in(tx, ImportBookings(arrivals=tuple(taken)))
        took = time.monotonic() - began
        yield from verdicts
        # SQLite's writers poll for the lock and keep no queue, so a running bot needs gaps to get in.
        time.sleep(min(took / 2, 0.1))


def _why_skipped(lab: Lab, arrival: Arrival, verdict: Verdict) -> str | None:
    if verdict.fate in _TAKEN:
        return None
    if verdict.fate is Fate.OVERLAPS:
        return f"it overlaps {verdict.request}, {times_of(lab, verdict.slot)}"
    if verdict.slot == arrival.slot:
        return f"already imported as {verdict.request}"
    return f"already imported as {verdict.request}, for {times_of(lab, verdict.slot)}; an import moves no booking"
