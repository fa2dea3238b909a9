"""Making a backup of a ledger that passes its audit, and restoring one."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TypeVar

import sqlalchemy as sa

from ledger.audit import chain as audit
from ledger.core.errors import LedgerError
from ledger.core.storage import backup_file, disks, engines
from ledger.core.storage.backup_file import Damaged, Header
from ledger.core.storage.database import Database
from ledger.core.storage.dumps import Progress, counted, draft_of, dump, fill, tables_at
from ledger.core.store import Clock, Ledger
from ledger.core.transaction import Transaction

T = TypeVar("T")


def back_up(
    tx: Transaction,
    path: Path,
    *,
    key: str | None = None,
    lab_file: bytes | None = None,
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
    about = {"at": tx.now, "events": audit.verify(tx, _half(progress, 0)).seq, "key": key, "lab_file": lab_file}
    try:
        newest = engines.known_versions()[-1]
        return dump(tx.db.connection, path, newest, overwrite=overwrite, progress=_half(progress, 1), **about)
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
        raise _occupied(target)
    header = backup_file.check(path)
    if header.migration not in engines.known_versions():
        raise LedgerError(f"{path} is from a newer LabQuorum. Upgrade this installation.")
    with _new_database(target, clock) as db:
        # The rows go into the schema that they came from, and the migrations bring them up to date.
        tables = tables_at(header.migration)
        engines.migrate(db, header.migration)
        try:
            fill(db, tables, counted(backup_file.batches(path), header.rows, _half(progress, 0)))
        except (KeyError, ValueError, OverflowError, sa.exc.IntegrityError, sa.exc.DataError):
            raise Damaged(path, "not in the schema that it names") from None
        engines.migrate(db)
        try:
            head = audit.verify(Transaction(Database(db), clock()), _half(progress, 1))
        except audit.Broken as broken:
            raise Damaged(path, f"a ledger that fails its audit (at {broken})") from None
        return header, finish(Transaction(Database(db), clock(), (head.seq, head.hash)), header)


@contextmanager
def _new_database(target: sa.URL, clock: Clock) -> Iterator[sa.Connection]:
    """One transaction on an empty database. Nothing of it stays unless the block ends well."""
    file = engines.file_of(target)
    try:
        with _new_file(target, file, clock) if file else nullcontext(target) as url:
            engine = engines.make_engine(url)
            try:
                with engine.begin() as db:
                    Database(db).begin(writing=True)
                    if {"alembic_version", "events"} & set(sa.inspect(db).get_table_names()):
                        raise _occupied(target)
                    yield db
                if file:
                    with engine.connect() as db:  # Closing would do this too, but keep quiet about a full disk.
                        db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
            finally:
                engine.dispose()
    except (sa.exc.DBAPIError, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else str(error.orig).strip().partition("\n")[0]
        raise LedgerError(
            f"Nothing was restored to {engines.describe(target)}: {cause}. "
            "Check LQ_DATABASE_URL, that the database is up, empty and writable, and that its disk has room."
        ) from error


@contextmanager
def _new_file(target: sa.URL, file: Path, clock: Clock) -> Iterator[sa.URL]:
    disks.refuse_network_disk(file)
    file.parent.mkdir(parents=True, exist_ok=True)
    if Path(f"{file.resolve()}.lock").exists():
        with Ledger(target.render_as_string(), clock) as gone, gone.sole_runner():
            pass  # A bot whose file was moved away under it would go on answering.
    with draft_of(file) as draft:
        yield target.set(database=str(draft))
        # SQLite would play the old ledger's log into the new one. It may hold that ledger's last events, so it stays.
        for leftover in (Path(f"{file}-wal"), Path(f"{file}-shm")):
            if leftover.exists() and not file.exists():
                leftover.rename(f"{leftover}.before-{clock():%Y%m%dT%H%M%S}")


def _occupied(target: sa.URL) -> LedgerError:
    return LedgerError(
        f"There is a ledger at {engines.describe(target)}, and a restore never overwrites one. "
        "Stop `lq run` and move it away, or set LQ_DATABASE_URL to an empty place."
    )


def _half(progress: Progress | None, which: int) -> Progress | None:
    """One progress bar for two steps: copying the rows, and auditing the events."""
    if progress is None:
        return None
    return lambda done, total: progress(which * total + min(done, total), 2 * total)
