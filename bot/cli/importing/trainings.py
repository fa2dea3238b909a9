"""Taking a list of trainings into the ledger, and saying what becomes of each row."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial

from adapters.spreadsheets.trainings import Listed
from bot.operating.commands import carry_out
from bot.operating.people import Matches
from ledger.core.callers import Caller, Role
from ledger.core.store import Ledger
from ledger.core.tools import Result
from ledger.core.transaction import Transaction
from ledger.core.values import InstrumentId, UserId
from ledger.gate import perform
from ledger.people.training import (
    Effect,
    RecordTraining,
    Trained,
    TrainingRevoked,
    effect_of,
    training_history,
    trainings_of,
)


@dataclass(frozen=True, slots=True)
class Fate:
    """What becomes of one row."""

    listed: Listed
    effect: Effect | None = None
    skipped: str | None = None  # Why.

    def as_record(self) -> dict[str, object]:
        row = self.listed
        place = {"sheet": row.sheet, "row": row.row} if row.sheet else {"row": row.row}
        facts = {"username": row.username, "instrument": row.instrument, "expires": row.until and row.until.isoformat()}
        return {**place, **facts, **({"skipped": self.skipped} if self.skipped else {"result": self.effect})}

    def as_line(self) -> str:
        row = self.listed
        if self.skipped:
            who = row.username[:64] + (f" on {row.instrument}" if row.in_matrix else "")
            return f"{row.place}: skipped{f' ({who})' if row.username else ''}. {self.skipped}"
        expiry = f"until {row.until}" if row.until else "no expiry"
        return f"{row.place}: {self.effect}. @{row.username} on {row.instrument}, {expiry}."


@dataclass(frozen=True, slots=True)
class _Reduction:
    """The desk took a training away, or a part of it."""

    on: date
    until: date | None  # What it left. None if nothing.


_Reductions = Mapping[tuple[UserId, InstrumentId], _Reduction]


def take(ledger: Ledger, rows: Sequence[Listed], matches: Matches, *, dry_run: bool) -> list[Fate]:
    """All in one transaction, so an import that is interrupted has changed nothing."""
    if dry_run:
        with ledger.read() as tx:
            return _fates(tx, rows, matches)
    with ledger.write() as tx:
        fates = _fates(tx, rows, matches)
        carry_out(tx, partial(_record, matches, fates))
    return fates


def _record(matches: Matches, fates: list[Fate], tx: Transaction) -> Result:
    for row in (each.listed for each in fates if each.effect in ("new", "changed")):
        assert row.instrument is not None
        action = RecordTraining(username=row.username, instrument=row.instrument, until=row.until)
        result = perform(tx, Caller(Role.OPERATOR, named=matches.members), action)
        assert isinstance(result, Trained), result
    return Result()


def _fates(tx: Transaction, rows: Sequence[Listed], matches: Matches) -> list[Fate]:
    today, reductions = tx.lab.day_of(tx.now), _reductions(tx)
    fates = [_fate(tx, row, matches, reductions) for row in rows]
    alike = defaultdict(list)
    for index, fate in enumerate(fates):
        row = fate.listed
        # A training that has run out contradicts no renewal.
        if row.denied or (fate.effect and not (row.until and row.until < today)):
            alike[row.username, row.instrument].append(index)
    for indexes in alike.values():
        denial = next((rows[each] for each in indexes if rows[each].denied), None)
        first = rows[indexes[0]]
        differing = next((rows[each] for each in indexes if rows[each].until != first.until), None)
        for index in (each for each in indexes if not rows[each].denied):
            row = rows[index]
            if denial:
                fates[index] = Fate(row, skipped=f"The list does not allow it in {denial.place}. Keep one of the two.")
            elif rival := differing if row.until == first.until else first:
                fates[index] = Fate(row, skipped=f"Its expiry differs from that in {rival.place}. Keep one of them.")
            elif index != indexes[0]:
                fates[index] = Fate(row, "unchanged")
    return fates


def _reductions(tx: Transaction) -> _Reductions:
    """A reduction stands until the desk itself gives back as much as the member ever had."""
    reductions: dict[tuple[UserId, InstrumentId], _Reduction] = {}
    longest: dict[tuple[UserId, InstrumentId], date] = {}
    for at, role, event in training_history(tx.db):
        training = event.user, event.instrument
        if isinstance(event, TrainingRevoked):
            reductions[training] = _Reduction(tx.lab.day_of(at), None)
            continue
        until = event.until or date.max
        longest[training] = max(until, longest.get(training, until))
        if role is not Role.OPERATOR and until < longest[training]:
            reductions[training] = _Reduction(tx.lab.day_of(at), until)
        elif role is not Role.OPERATOR:
            reductions.pop(training, None)
    return reductions


def _fate(tx: Transaction, row: Listed, matches: Matches, reductions: _Reductions) -> Fate:
    if row.denied:
        return Fate(row, skipped=f"{row.problem}{_still_trained(tx, row, matches)}")
    if why := row.problem or matches.others.get(row.username):
        return Fate(row, skipped=why)
    if row.instrument is None or tx.lab.instrument(row.instrument) is None:
        return Fate(row, skipped="Its instrument has just been taken out of the lab file.")
    user = matches.members[row.username]
    effect = effect_of(tx, user, row.instrument, row.until)
    if effect == "expired":
        fix = "Give the new date, or remove the row."
        if row.in_matrix:
            fix = f'If that is the day of the training, head the column "{row.instrument} trained on".'
        return Fate(row, skipped=f"It expired on {row.until}. {fix}{_still_trained(tx, row, matches)}")
    reduction = reductions.get((user, row.instrument))
    if reduction and effect != "unchanged" and (row.until or date.max) > (reduction.until or date.min):
        what = f"shortened it to {reduction.until}" if reduction.until else "revoked it"
        order = f"train @{row.username} {row.instrument}" + (f" until {row.until}" if row.until else "")
        return Fate(row, skipped=f"The desk {what} on {reduction.on}. To undo that, say `{order}` at the desk.")
    return Fate(row, effect)


def _still_trained(tx: Transaction, row: Listed, matches: Matches) -> str:
    """Only the desk revokes, so the operator must hear where the ledger allows what the list does not."""
    known = row.instrument and trainings_of(tx.db, matches.members.get(row.username)).get(row.instrument)
    if not known or (known.until or date.max) < tx.lab.day_of(tx.now):
        return ""
    return f" The ledger has them as trained: to end that, say `untrain @{row.username} {row.instrument}` at the desk."
