"""Copying a ledger's rows to a file and back, whichever database holds them and whatever tables it has."""

import base64
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa

from ledger import audit, backup_file
from ledger.audit import Progress
from ledger.backup_file import Batch, Damaged, Header
from ledger.errors import LedgerError
from ledger.storage import database, disks
from ledger.storage.statements import Database
from ledger.store import Clock, Ledger
from ledger.transaction import Transaction

T = TypeVar("T")

_BATCH = 1000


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
    try:
        with _draft_of(path, overwrite=overwrite) as draft, draft.open("wb") as file:
            tables = _tables(tx.db.connection, migration := database.known_versions()[-1])
            rows = sum(tx.db.scalar(sa.select(sa.func.count()).select_from(table)) or 0 for table in tables)
            steps = _Steps(rows + audit.head_of(tx).seq, progress)
            events = audit.verify(tx, steps.following()).seq
            header = Header(migration=migration, at=tx.now, events=events, rows=rows, key=key, lab_file=lab_file)
            backup_file.write(file, header, steps.counting(_batches(tx.db.connection, tables)))
    except OSError as error:
        raise LedgerError(
            f"{path} cannot be written: {error.strerror}. Choose a folder that exists, is yours and has room."
        ) from None
    return header


def restore(
    path: Path, url: str, clock: Clock, finish: Callable[[Transaction, Header], T], progress: Progress | None = None
) -> tuple[Header, T]:
    """Make a ledger from a backup, audit it, and run `finish` on it: all of that, or nothing."""
    target = sa.make_url(url)
    if (file := database.file_of(target)) and os.path.lexists(file):
        raise _occupied(target)
    header = backup_file.check(path)
    if header.migration not in database.known_versions():
        raise LedgerError(f"{path} is from a newer LabQuorum. Upgrade this installation.")
    steps = _Steps(header.rows + header.events, progress)
    with _new_database(target, clock) as db:
        # The rows go into the schema that they came from, and the migrations bring them up to date.
        tables = _tables(db, header.migration, create=True)
        try:
            _fill(db, tables, steps.counting(backup_file.batches(path)))
        except (KeyError, ValueError, OverflowError, sa.exc.IntegrityError, sa.exc.DataError):
            raise Damaged(path, "not in the schema that it names") from None
        database.migrate(db)
        try:
            head = audit.verify(Transaction(Database(db), clock()), steps.following())
        except audit.Broken as broken:
            raise Damaged(path, f"a ledger that fails its audit (at {broken})") from None
        return header, finish(Transaction(Database(db), clock(), (head.seq, head.hash)), header)


class _Steps:
    """One progress bar over the rows copied and the events audited."""

    def __init__(self, total: int, progress: Progress | None) -> None:
        self._total, self._progress, self._done = total, progress, 0

    def counting(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        for batch in batches:
            yield batch
            self._reach(self._done + len(batch.rows))

    def following(self) -> Progress:
        before = self._done
        return lambda done, total: self._reach(before + done)

    def _reach(self, done: int) -> None:
        self._done = done
        if self._progress:
            self._progress(done, self._total)


def _tables(db: sa.Connection, migration: str, *, create: bool = False) -> list[sa.Table]:
    """The migrations say which tables are ours: a database may hold others, and a process may not import them all."""
    scratch, found = sa.create_engine("sqlite://"), sa.MetaData()
    with scratch.begin() as empty:
        database.migrate(empty, migration)
        found.reflect(empty, only=lambda name, _: name != "alembic_version")
    scratch.dispose()
    if create:
        database.migrate(db, migration)
    return found.sorted_tables


def _batches(db: sa.Connection, tables: list[sa.Table]) -> Iterator[Batch]:
    for table in tables:
        query = sa.select(table).order_by(*table.primary_key)
        with db.execute(query, execution_options={"yield_per": _BATCH}) as found:
            for part in found.partitions(_BATCH):
                rows = _with_binary(table, [list(row) for row in part], lambda raw: base64.b64encode(raw).decode())
                yield Batch(table=table.name, columns=table.columns.keys(), rows=rows)


def _fill(db: sa.Connection, tables: list[sa.Table], batches: Iterator[Batch]) -> None:
    for table in reversed(tables):
        db.execute(table.delete())  # The rows that a migration seeds are in the backup too.
    named = {table.name: table for table in tables}
    for batch in batches:
        table = named[batch.table]
        if batch.columns != table.columns.keys():
            raise KeyError(batch.table)
        rows = _with_binary(table, batch.rows, base64.b64decode)
        db.execute(_insert(table), [dict(zip(batch.columns, row, strict=True)) for row in rows])
    if db.dialect.name == "postgresql":
        for table in tables:
            if (serial := table.autoincrement_column) is not None:
                sequence = sa.func.pg_get_serial_sequence(f'"{table.name}"', serial.name)
                db.execute(sa.select(sa.func.setval(sequence, sa.func.max(serial))))


def _insert(table: sa.Table) -> sa.Insert:
    # The types were read from SQLite, whose INTEGER may be a BIGINT elsewhere. The database knows best.
    return sa.table(table.name, *(sa.column(each.name) for each in table.columns)).insert()


def _with_binary(table: sa.Table, rows: list[list[Any]], convert: Callable[[Any], Any]) -> list[list[Any]]:
    for place, column in enumerate(table.columns):
        if isinstance(column.type, sa.LargeBinary):
            for row in rows:
                row[place] = None if row[place] is None else convert(row[place])
    return rows


@contextmanager
def _new_database(target: sa.URL, clock: Clock) -> Iterator[sa.Connection]:
    """One transaction on an empty database. Nothing of it stays unless the block ends well."""
    file = database.file_of(target)
    try:
        with _new_file(target, file, clock) if file else nullcontext(target) as url:
            engine = database.make_engine(url)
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
            f"Nothing was restored to {database.describe(target)}: {cause}. "
            "Check LQ_DATABASE_URL, that the database is up, empty and writable, and that its disk has room."
        ) from error


@contextmanager
def _new_file(target: sa.URL, file: Path, clock: Clock) -> Iterator[sa.URL]:
    disks.refuse_network_disk(file)
    file.parent.mkdir(parents=True, exist_ok=True)
    if Path(f"{file.resolve()}.lock").exists():
        with Ledger(target.render_as_string(), clock) as gone, gone.sole_runner():
            pass  # A bot whose file was moved away under it would go on answering.
    with _draft_of(file) as draft:
        yield target.set(database=str(draft))
        # SQLite would play the old ledger's log into the new one. It may hold that ledger's last events, so it stays.
        for leftover in (Path(f"{file}-wal"), Path(f"{file}-shm")):
            if leftover.exists() and not file.exists():
                leftover.rename(f"{leftover}.before-{clock():%Y%m%dT%H%M%S}")


@contextmanager
def _draft_of(path: Path, *, overwrite: bool = False) -> Iterator[Path]:
    """An empty file for its owner's eyes only, which takes that name once it is complete and on the disk."""
    with tempfile.TemporaryDirectory(prefix=".labquorum-", dir=path.parent) as folder:
        draft = Path(folder, "draft")
        draft.touch(mode=0o600)
        yield draft
        _sync(draft, os.O_RDWR)
        if not overwrite:
            path.touch(mode=0o600, exist_ok=False)  # Unlike a hard link, this works on a USB stick too.
        draft.replace(path)
    if os.name == "posix":
        _sync(path.parent, os.O_RDONLY)


def _sync(path: Path, mode: int) -> None:
    descriptor = os.open(path, mode)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _occupied(target: sa.URL) -> LedgerError:
    return LedgerError(
        f"There is a ledger at {database.describe(target)}, and a restore never overwrites one. "
        "Stop `lq run` and move it away, or set LQ_DATABASE_URL to an empty place."
    )
