"""Making a backup of a ledger that passes its audit, and restoring one."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import sqlalchemy as sa

from ledger.audit import chain as audit
from ledger.audit.new_databases import FAULTS, Occupied, new_database
from ledger.core.errors import LedgerError
from ledger.core.storage import backup_file, engines
from ledger.core.storage.backup_file import Damaged, Header
from ledger.core.storage.database import Database
from ledger.core.storage.dumps import Progress, dump, half, load
from ledger.core.store import Clock, cause_of
from ledger.core.transaction import Transaction

T = TypeVar("T")


def back_up(
    tx: Transaction,
    path: Path,
    *,
    key: str | None = None,
    lab_file: Path | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Header:
    """Write what this transaction sees. The file appears whole or not at all.

    Raises `audit.Broken` for a ledger that fails its audit, since that backup could not be restored.
    """
    if os.path.lexists(path) and not backup_file.is_backup(path):
        raise LedgerError(f"{path} exists, and is not a backup. Name a new file.")
    if path.exists() and not overwrite:
        raise LedgerError(f"{path} exists. Name a new file, or add --overwrite.")
    lab = lab_file.read_bytes() if lab_file and lab_file.is_file() else None
    about = {"at": tx.now, "events": audit.verify(tx, half(progress, 0)).seq, "key": key, "lab_file": lab}
    try:
        newest = engines.known_versions()[-1]
        return dump(tx.db.connection, path, newest, overwrite=overwrite, progress=half(progress, 1), **about)
    except OSError as error:
        raise LedgerError(
            f"{path} cannot be written: {error.strerror}. Choose a folder that exists, is yours and has room."
        ) from None


def restore(
    path: Path, url: str, clock: Clock, finish: Callable[[Transaction, Header], T], progress: Progress | None = None
) -> tuple[Header, T]:
    """Make a ledger from a backup, audit it, and run `finish` on it: all of that, or nothing."""
    target = sa.make_url(url)
    if (file := engines.file_of(target)) and os.path.lexists(file):
        raise Occupied(target)
    header = backup_file.check(path)
    if header.migration not in engines.known_versions():
        raise LedgerError(f"{path} is from a newer LabQuorum. Upgrade this installation.")
    try:
        # The rows go into the schema that they came from, and the migrations bring them up to date.
        with new_database(target, header.migration, clock) as db:
            try:
                load(db, path, header, half(progress, 0))
            except (KeyError, ValueError, OverflowError, sa.exc.IntegrityError, sa.exc.DataError):
                raise Damaged(path, "not in the schema that it names") from None
            engines.migrate(db)
            head = audit.verify(Transaction(Database(db), clock()), half(progress, 1))
            return header, finish(Transaction(Database(db), clock(), (head.seq, head.hash)), header)
    except audit.Broken as broken:
        raise Damaged(path, f"a ledger that fails its audit (at {broken})") from None
    except FAULTS as error:
        raise LedgerError(
            f"Nothing was restored to {engines.describe(target)}: {cause_of(error)}. "
            "Check LQ_DATABASE_URL, that the database is up, empty and writable, and that its disk has room."
        ) from error
