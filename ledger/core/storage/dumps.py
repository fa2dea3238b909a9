"""Copying a ledger's rows to a backup file and back, or to another database, whatever tables it has."""

import base64
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from ledger.core.storage import backup_file, engines
from ledger.core.storage.backup_file import Batch, Header

Progress = Callable[[int, int], None]  # What is done, and what there is in all.

_BATCH = 1000
_SQLITE_SEQUENCE = sa.table("sqlite_sequence", sa.column("name"), sa.column("seq"))


def half(progress: Progress | None, which: int) -> Progress | None:
    """One progress bar for two steps: copying the rows, and auditing the events."""
    if progress is None:
        return None
    return lambda done, total: progress(which * total + min(done, total), 2 * total)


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
    header = Header(migration=migration, rows=_count(db, tables), **about)
    with draft_of(path, overwrite=overwrite) as draft, draft.open("wb") as file:
        backup_file.write(file, header, _counted(_batches(db, tables), header.rows, progress))
    return header


def load(db: sa.Connection, path: Path, header: Header, progress: Progress | None = None) -> None:
    """Into the empty tables of the header's migration."""
    _fill(db, tables_at(header.migration), _counted(backup_file.batches(path), header.rows, progress))


def copy(source: sa.Connection, target: sa.Connection, progress: Progress | None = None) -> None:
    """Both must have the newest schema. A serial number whose row was deleted is not given out again."""
    tables = tables_at("head")
    _fill(target, tables, _counted(_batches(source, tables), _count(source, tables), progress))
    for table in tables:
        if table.autoincrement_column is not None and (last := _last_serial(source, table)):
            _set_last_serial(target, table, last)


def _count(db: sa.Connection, tables: list[sa.Table]) -> int:
    return sum(db.scalar(sa.select(sa.func.count()).select_from(table)) or 0 for table in tables)


def _counted(batches: Iterator[Batch], rows: int, progress: Progress | None) -> Iterator[Batch]:
    done = 0
    for batch in batches:
        yield batch
        if progress:
            progress(done := done + len(batch.rows), rows)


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


def _fill(db: sa.Connection, tables: list[sa.Table], batches: Iterator[Batch]) -> None:
    for table in reversed(tables):
        db.execute(table.delete())  # The rows that a migration seeds are among the batches too.
    named = {table.name: table for table in tables}
    for batch in batches:
        table = named[batch.table]
        if batch.columns != table.columns.keys():
            raise KeyError(batch.table)
        _insert(db, table, _with_binary(table, batch.rows, base64.b64decode))
    for table in tables:
        if (serial := table.autoincrement_column) is not None and (last := db.scalar(sa.func.max(serial).select())):
            _set_last_serial(db, table, last)


def _insert(db: sa.Connection, table: sa.Table, rows: list[list[Any]]) -> None:
    """With no conversion: the types were read from SQLite, whose INTEGER may be a BIGINT elsewhere."""
    quote = db.dialect.identifier_preparer.quote
    into = f"{quote(table.name)} ({', '.join(quote(each.name) for each in table.columns)})"
    if any(len(row) != len(table.columns) for row in rows):
        raise ValueError(table.name)
    if db.dialect.name == "sqlite":
        db.exec_driver_sql(f"INSERT INTO {into} VALUES ({', '.join('?' * len(table.columns))})", [*map(tuple, rows)])
        return
    driver_error = db.dialect.loaded_dbapi.Error
    try:  # COPY is several times as fast as INSERT, and only the driver has it.
        with closing(db.connection.cursor()) as cursor, cursor.copy(f"COPY {into} FROM STDIN") as stream:
            for row in rows:
                stream.write_row(row)
    except driver_error as error:
        raise sa.exc.DBAPIError.instance(None, None, error, driver_error) from error


def _last_serial(db: sa.Connection, table: sa.Table) -> int:
    if db.dialect.name == "sqlite":
        given = db.scalar(sa.select(_SQLITE_SEQUENCE.c.seq).filter_by(name=table.name))
    else:
        given = db.scalar(sa.func.pg_sequence_last_value(_sequence_of(table)).select())
    highest = db.scalar(sa.func.max(table.primary_key.columns[0]).select())
    return int(max(given or 0, highest or 0))


def _set_last_serial(db: sa.Connection, table: sa.Table, last: int) -> None:
    if db.dialect.name == "sqlite":  # It ignores the row of a table that has no AUTOINCREMENT.
        db.execute(_SQLITE_SEQUENCE.delete().filter_by(name=table.name))
        db.execute(_SQLITE_SEQUENCE.insert().values(name=table.name, seq=last))
    else:
        db.execute(sa.func.setval(_sequence_of(table), last).select())


def _sequence_of(table: sa.Table) -> sa.ColumnElement[str]:
    """NULL, which PostgreSQL's functions pass over, for a key that we number ourselves."""
    return sa.func.pg_get_serial_sequence(f'"{table.name}"', table.primary_key.columns[0].name)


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
