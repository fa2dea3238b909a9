"""Puts occurrences to the ledger, a few at a time, and says what became of each."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from adapters.calendars.reading import Occurrence
from bot.cli.importing.holders import Holders
from bot.cli.importing.placing import Places
from bot.operating.commands import carry_out, times_of
from ledger.booking.imports import Arrival, Fate, ImportBookings, Verdict, rehearse
from ledger.core.callers import OPERATOR
from ledger.core.lab import Lab
from ledger.core.refusals import MAX_NOTE
from ledger.core.storage.dumps import Progress
from ledger.core.store import Ledger
from ledger.core.tools import Result
from ledger.core.transaction import Transaction
from ledger.core.values import Slot, UserText
from ledger.gate import perform

_AT_A_TIME = 50
_UNTITLED = "(no title)"
_TAKEN = (Fate.NEW, Fate.HOLDER_FOUND)


@dataclass(frozen=True, slots=True)
class Report:
    slot: Slot | None
    title: UserText
    skipped: str | None
    arrival: Arrival | None = None
    verdict: Verdict | None = None


def enter(
    ledger: Ledger,
    lab: Lab,
    occurrences: Sequence[Occurrence],
    places: Places,
    holders: Holders,
    progress: Progress,
    *,
    dry_run: bool,
    include_free: bool,
) -> Iterator[Report]:
    """In the occurrences' order, each once it is in the ledger."""
    if include_free:  # They go last, so that none takes the time of a real booking.
        occurrences = [replace(each, is_free=False) for each in sorted(occurrences, key=lambda each: each.is_free)]
    sorted_out = [_sorted_out(each, places, holders) for each in occurrences]
    arrivals = [each for each in sorted_out if isinstance(each, Arrival)]
    verdicts = _rehearsed(ledger, arrivals) if dry_run else _entered(ledger, arrivals)
    for done, each in enumerate(sorted_out, 1):
        if isinstance(each, Arrival):
            verdict = next(verdicts)
            yield Report(each.slot, each.title, _why_skipped(lab, each, verdict), each, verdict)
        else:
            yield each
        progress(done, len(sorted_out))


def _sorted_out(occurrence: Occurrence, places: Places, holders: Holders) -> Arrival | Report:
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
        verdicts = _enter_batch(ledger, batch)
        took = time.monotonic() - began
        yield from verdicts
        # SQLite's writers poll for the lock and keep no queue, so a running bot needs gaps to get in.
        time.sleep(min(took / 2, 0.1))


def _enter_batch(ledger: Ledger, batch: tuple[Arrival, ...]) -> list[Verdict]:
    verdicts: list[Verdict] = []

    def step(tx: Transaction) -> Result:
        verdicts.extend(rehearse(tx, batch))
        taken = (each for each, verdict in zip(batch, verdicts, strict=True) if verdict.fate in _TAKEN)
        return perform(tx, OPERATOR, ImportBookings(arrivals=tuple(taken)))

    with ledger.write() as tx:
        carry_out(tx, step)
    return verdicts


def _why_skipped(lab: Lab, arrival: Arrival, verdict: Verdict) -> str | None:
    if verdict.fate in _TAKEN:
        return None
    if verdict.fate is Fate.OVERLAPS:
        return f"it overlaps {verdict.request}, {times_of(lab, verdict.slot)}"
    if verdict.slot == arrival.slot:
        return f"already imported as {verdict.request}"
    return f"already imported as {verdict.request}, for {times_of(lab, verdict.slot)}; an import moves no booking"
