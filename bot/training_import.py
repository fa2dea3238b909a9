"""Taking a list of trainings into the ledger, and saying what becomes of each row."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from adapters.spreadsheets.trainings import Listed
from bot.roster import Roster
from bot.write_path import Origin, Silence, write
from ledger.features.training import Effect, RecordTraining, Trained, effect_of
from ledger.store import Ledger
from ledger.toolbox import perform
from ledger.tools import Caller, Role
from ledger.transaction import Transaction


@dataclass(frozen=True, slots=True)
class Fate:
    listed: Listed
    effect: Effect | None = None
    skipped: str | None = None  # Why.


def take(ledger: Ledger, rows: Sequence[Listed], roster: Roster, *, dry_run: bool) -> list[Fate]:
    """All in one transaction, so an import that is interrupted has changed nothing."""
    if dry_run:
        with ledger.read() as tx:
            return _fates(tx, rows, roster)
    fates: list[Fate] = []
    write(ledger, None, Origin(), partial(_record, rows, roster, fates))
    return fates


def _record(rows: Sequence[Listed], roster: Roster, fates: list[Fate], tx: Transaction) -> Silence:
    fates[:] = _fates(tx, rows, roster)
    for row in (each.listed for each in fates if each.effect in ("new", "changed")):
        assert row.instrument is not None
        action = RecordTraining(username=row.username, instrument=row.instrument, until=row.until)
        result = perform(tx, Caller(Role.OPERATOR, named=roster.members), action)
        assert isinstance(result, Trained), result
    return Silence("import")


def _fates(tx: Transaction, rows: Sequence[Listed], roster: Roster) -> list[Fate]:
    today = tx.lab.day_of(tx.now)
    fates = [_fate(tx, row, roster) for row in rows]
    alike = defaultdict(list)
    for index, fate in enumerate(fates):
        row = fate.listed
        if fate.effect and not (row.until and row.until < today):  # A training that has run out contradicts no renewal.
            alike[row.username, row.instrument].append(index)
    for indexes in alike.values():
        for index in indexes:
            row = rows[index]
            if rival := next((rows[each] for each in indexes if rows[each].until != row.until), None):
                fates[index] = Fate(row, skipped=f"Its expiry differs from that in {rival.place}. Keep one of them.")
            elif index != indexes[0]:
                fates[index] = Fate(row, "unchanged")
    return fates


def _fate(tx: Transaction, row: Listed, roster: Roster) -> Fate:
    if why := row.problem or roster.others.get(row.username):
        return Fate(row, skipped=why)
    if row.instrument is None or tx.lab.instrument(row.instrument) is None:
        return Fate(row, skipped="Its instrument has just been taken out of the lab file.")
    effect = effect_of(tx, roster.members[row.username], row.instrument, row.until)
    if effect == "expired":
        return Fate(row, skipped=f"It expired on {row.until}. Give the new date, or remove the row.")
    return Fate(row, effect)
