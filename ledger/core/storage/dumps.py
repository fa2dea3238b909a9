"""Copying a ledger's rows to a backup file and back, whichever database holds them and whatever tables it has."""

import base64
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from ledger.core.storage import backup_file, engines
from ledger.core.storage.backup_file import Batch, Header
from ledger.core.storage.tables import untyped

Progress = Callable[[int, int], None]  # What is done, and what there is in all.


def dump(
    db: sa.Connection,
    path: Path,
    migration: str,
    *,
    overwrite: bool = True,
    progress: Progress | None = None,
    **about: Any,
) -> Header:
    """The file appears whole or not at all. `about` goes into its header. Raises `OSError`."""
    tables = tables_at(migration)
    rows = sum(db.scalar(sa.select(sa.func.count()).select_from(table)) or 0 for table in tables)
    header = Header(migration=migration, rows=rows, **about)
    with draft_of(path, overwrite=overwrite) as draft, draft.open("wb") as file:
        backup_file.write(file, header, counted(_batches(db, tables), rows, progress))
    return header


def counted(batches: Iterator[Batch], rows: int, progress: Progress | None) -> Iterator[Batch]:
    done = 0
    for batch in batches:
        yield batch
        if progress:
            progress(done := done + len(batch.rows), rows)


_BATCH = 1000


def tables_at(migration: str) -> list[sa.Table]:
    """The migrations say which tables are ours: a database may hold others, and a process may not import them all."""
    scratch, found = sa.create_engine("sqlite://"), sa.MetaData()
    with scratch.begin() as empty:
        engines.migrate(empty, migration)
        found.reflect(empty, only=lambda name, _: name != "alembic_version")
    scratch.dispose()
    return found.sorted_tables


def _batches(db: sa.Connection, tables: list[sa.Table]) -> Iterator[Batch]:
    for table in tables:
        query = sa.select(table).order_by(*table.primary_key)
        with db.execute(query, execution_options={"yield_per": _BATCH}) as found:
            for part in found.partitions(_BATCH):
                rows = _with_binary(table, [list(row) for row in part], lambda raw: base64.b64encode(raw).decode())
                yield Batch(table=table.name, columns=table.columns.keys(), rows=rows)


def fill(db: sa.Connection, tables: list[sa.Table], batches: Iterator[Batch]) -> None:
    for table in reversed(tables):
        db.execute(table.delete())  # The rows that a migration seeds are in the backup too.
    named = {table.name: table for table in tables}
    for batch in batches:
        table = named[batch.table]
        if batch.columns != table.columns.keys():
            raise KeyError(batch.table)
        rows = _with_binary(table, batch.rows, base64.b64decode)
        # The types were read from SQLite, whose INTEGER may be a BIGINT elsewhere. The database knows best.
        db.execute(untyped(table).insert(), [dict(zip(batch.columns, row, strict=True)) for row in rows])
    if db.dialect.name == "postgresql":
        for table in tables:
            if (serial := table.autoincrement_column) is not None:
                sequence = sa.func.pg_get_serial_sequence(f'"{table.name}"', serial.name)
                db.execute(sa.select(sa.func.setval(sequence, sa.func.max(serial))))


def _with_binary(table: sa.Table, rows: list[list[Any]], convert: Callable[[Any], Any]) -> list[list[Any]]:
    for place, column in enumerate(table.columns):
        if isinstance(column.type, sa.LargeBinary):
            for row in rows:
                row[place] = None if row[place] is None else convert(row[place])
    return rows


@contextmanager
def draft_of(path: Path, *, overwrite: bool = False) -> Iterator[Path]:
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
