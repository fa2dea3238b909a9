"""What a restore and a move share: a database that gets a whole ledger, or stays as it was."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import sqlalchemy as sa

from ledger.core.errors import LedgerError
from ledger.core.storage import disks, engines
from ledger.core.storage.database import Database
from ledger.core.storage.dumps import draft_of, tables_at
from ledger.core.storage.tables import events
from ledger.core.store import Clock, Ledger

FAULTS = (sa.exc.DBAPIError, OSError)


class Occupied(LedgerError):
    def __init__(self, target: sa.URL) -> None:
        super().__init__(
            f"There is a ledger at {engines.describe(target)}, and a restore never overwrites one. "
            "Stop `lq run` and move it away, or set LQ_DATABASE_URL to an empty place."
        )


@contextmanager
def writing_to(url: sa.URL) -> Iterator[sa.Connection]:
    """One transaction, whether or not there is a ledger in use there."""
    engine = engines.make_engine(url)
    try:
        with engine.begin() as db:
            Database(db).begin(writing=True)
            yield db
        if engines.file_of(url):
            with engine.connect() as db:  # Closing would do this too, but keep quiet about a full disk.
                db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
    finally:
        engine.dispose()


def has_ledger(db: sa.Connection) -> bool:
    return bool({"alembic_version", "events"} & set(sa.inspect(db).get_table_names()))


@contextmanager
def new_database(target: sa.URL, migration: str, clock: Clock, aside: str | None = None) -> Iterator[sa.Connection]:
    """One transaction on that migration's empty tables. Nothing of it stays unless the block ends well.

    A ledger that is there goes to the file or schema `aside`, or else raises `Occupied`. Also raises `FAULTS`.
    """
    file = engines.file_of(target)
    with _new_file(target, file, clock, aside) if file else nullcontext(target) as url, writing_to(url) as db:
        if aside and not file:
            _move_tables(db, aside)
        if has_ledger(db):
            raise Occupied(target)
        engines.migrate(db, migration)
        if db.scalar(sa.select(events.c.seq).limit(1)):  # Another process made one while the migration waited for it.
            raise Occupied(target)
        yield db


@contextmanager
def _new_file(target: sa.URL, file: Path, clock: Clock, aside: str | None) -> Iterator[sa.URL]:
    if os.path.lexists(file) and not aside:
        raise Occupied(target)
    disks.refuse_network_disk(file)
    file.parent.mkdir(parents=True, exist_ok=True)
    if Path(f"{file.resolve()}.lock").exists():
        with Ledger(target.render_as_string(), clock) as gone, gone.sole_runner():
            pass  # A bot whose file was moved away under it would go on answering.
    with draft_of(file) as draft:
        yield target.set(database=str(draft))
        if aside:
            file.rename(aside)
        # SQLite would play the old ledger's log into the new one. It may hold that ledger's last events, so it stays.
        for leftover in (Path(f"{file}-wal"), Path(f"{file}-shm")):
            if leftover.exists() and not file.exists():
                leftover.rename(f"{leftover}.before-{clock():%Y%m%dT%H%M%S}")


def _move_tables(db: sa.Connection, schema: str) -> None:
    quote = db.dialect.identifier_preparer.quote
    names = [table.name for table in tables_at(engines.schema_version(db) or "head")]
    db.execute(sa.schema.CreateSchema(schema))
    for name in (*names, "alembic_version"):
        db.exec_driver_sql(f"ALTER TABLE {quote(name)} SET SCHEMA {quote(schema)}")
