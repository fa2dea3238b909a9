"""Reading the chain, and proving that it is whole and that the state is what it says."""

import json
import tempfile
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from pydantic import AwareDatetime, BaseModel, ConfigDict

from ledger.core.events import GENESIS, canonical, digest
from ledger.core.storage.database import Database, Row
from ledger.core.storage.dumps import Progress
from ledger.core.storage.tables import events, head, metadata, state_tables, table_stamps, untyped
from ledger.core.transaction import Transaction
from ledger.features import EVENTS

_BY_KIND = {(each.kind, each.version): each for each in EVENTS}
_NEWEST = sa.select(events.c.seq, events.c.hash).order_by(events.c.seq.desc()).limit(1)
_IN_ORDER = sa.select(events).order_by(events.c.seq)


class Broken(Exception):
    """The ledger fails its audit. The message says where."""


@dataclass(frozen=True, slots=True)
class Head:
    seq: int
    hash: str


class _Shape(BaseModel):
    model_config = ConfigDict(strict=True, defer_build=True)


class _Actor(_Shape):
    role: str
    user: str | None
    username: str


class _Envelope(_Shape):
    """What every event has, whatever its kind or version."""

    seq: int
    previous: str
    at: AwareDatetime
    type: str
    version: int
    actor: _Actor
    level: str
    basis: str
    data: dict[str, Any]


def head_of(tx: Transaction) -> Head:
    rows = tx.db.select(head)
    if [row.id for row in rows] != [1]:
        raise Broken("table head: it must hold one row, with id 1")
    if not isinstance(rows[0].seq, int):
        raise Broken("table head: its seq is not a number")
    return Head(rows[0].seq, rows[0].hash)


def checked_head(tx: Transaction) -> Head:
    """The head, if it is the newest event. That is all of an audit that is quick enough to do at every start."""
    stated, newest = head_of(tx), tx.db.first(_NEWEST)
    if stated != (Head(*newest) if newest else Head(0, GENESIS)):
        raise Broken(f"event {stated.seq}: it is not the newest one stored, so the chain was cut short or changed")
    return stated


def hash_of(tx: Transaction, seq: int) -> str | None:
    """None if there is no event of that number."""
    return next((row.hash for row in tx.db.select(events, seq=seq)), None) if seq else GENESIS


def tail(tx: Transaction, count: int | None = None, after: int = 0, before: int = 2**62) -> list[dict[str, Any]]:
    """The newest events, oldest first: each as it was hashed, plus its `hash`.

    Each has every key of an event and can be printed as JSON. Raises `Broken` at one that was edited out of shape.
    """
    newest = (
        sa.select(events).where(events.c.seq > after, events.c.seq < before).order_by(events.c.seq.desc()).limit(count)
    )
    return [_printable(row) for row in reversed(tx.db.execute(newest))]


def verify(tx: Transaction, progress: Progress | None = None) -> Head:
    """Check the chain, replay it into a scratch database, and compare the rows. Raises `Broken` at the first fault."""
    _check_columns(tx.db)
    with tempfile.TemporaryDirectory(prefix="labquorum-verify-") as folder:
        scratch = sa.create_engine(sa.URL.create("sqlite", database=str(Path(folder, "replay.db"))))
        try:
            with scratch.begin() as connection:
                replayed = Database(connection)
                connection.exec_driver_sql("PRAGMA synchronous=OFF")
                metadata.create_all(connection, [*state_tables(), table_stamps])
                last = _replay(tx, replayed, progress)
                for table in state_tables():
                    _compare(table, tx.db, replayed)
                return last
        finally:
            scratch.dispose()


def _replay(tx: Transaction, replayed: Database, progress: Progress | None) -> Head:
    stated, last = head_of(tx), Head(0, GENESIS)
    with closing(tx.db.stream(_IN_ORDER)) as rows:
        for row in rows:
            _apply(_chained(row, last), replayed)
            last = Head(row.seq, row.hash)
            if progress and row.seq % 1000 == 0:
                progress(row.seq, stated.seq)
    if last.seq < stated.seq:
        raise Broken(f"event {last.seq + 1}: it is missing; the chain should run to event {stated.seq}")
    if last != stated:
        raise Broken(f"event {last.seq}: it is not the one that table head names as the newest")
    return last


def _parsed(row: Row) -> dict[str, Any]:
    try:
        _Envelope.model_validate_json(row.body)
        return dict(json.loads(row.body))
    except ValueError:
        raise Broken(f"event {row.seq}: its text is not an event") from None


def _printable(row: Row) -> dict[str, Any]:
    event = _parsed(row) | {"hash": row.hash}
    try:
        canonical(event)
    except ValueError:
        raise Broken(f"event {row.seq}: it holds a value that no event can") from None
    if event["seq"] != row.seq:
        raise Broken(f"event {row.seq}: its text is that of event {event['seq']}")
    return event


def _chained(row: Row, previous: Head) -> dict[str, Any]:
    if not isinstance(row.seq, int) or row.seq < 1:
        raise Broken(f"event {previous.seq + 1}: a row numbered {row.seq!r} comes in its place")
    if row.seq != previous.seq + 1:
        raise Broken(f"event {previous.seq + 1}: it is missing; event {row.seq} comes in its place")
    if not isinstance(row.body, str) or digest(row.body) != row.hash:
        raise Broken(f"event {row.seq}: its text does not match its hash, so one of them was changed")
    body = _parsed(row)
    if (body["seq"], body["previous"]) != (row.seq, previous.hash):
        raise Broken(f"event {row.seq}: it does not follow from event {previous.seq}, so one of them was replaced")
    return body


def _apply(body: dict[str, Any], replayed: Database) -> None:
    try:
        _BY_KIND[body["type"], body["version"]].model_validate(body["data"]).apply(replayed)
    except (LookupError, ValueError, TypeError, OverflowError, sa.exc.IntegrityError) as error:
        raise Broken(f"event {body['seq']}: it cannot be replayed ({type(error).__name__})") from error


def _check_columns(db: Database) -> None:
    tables = (events, head, *state_tables())
    found = sa.inspect(db.connection).get_multi_columns(filter_names=[table.name for table in tables])
    for table in tables:
        if (None, table.name) not in found:
            raise Broken(f"table {table.name}: it is missing")
        if lost := set(table.columns.keys()) - {each["name"] for each in found[None, table.name]}:
            raise Broken(f"table {table.name}: its column {min(lost)} is missing")


def _compare(table: sa.Table, stored: Database, replayed: Database) -> None:
    with closing(_raw_rows(table, stored)) as ours, closing(_raw_rows(table, replayed)) as theirs:
        difference = next((pair for pair in zip_longest(ours, theirs) if pair[0] != pair[1]), None)
    if difference is None:
        return
    found, expected = difference
    keys = [each.name for each in table.primary_key]
    found_key, expected_key = (row and [row[name] for name in keys] for row in difference)
    if found_key == expected_key:
        changed = ", ".join(name for name in found if found[name] != expected[name])
        raise Broken(f"{_where(table, keys, found)}: {changed} differs from what the events say")
    if expected and not stored.first(sa.select(untyped(table)).filter_by(**{name: expected[name] for name in keys})):
        raise Broken(f"{_where(table, keys, expected)}: the events call for this row, but it is missing or changed")
    raise Broken(f"{_where(table, keys, found)}: no event accounts for this row")


def _raw_rows(table: sa.Table, db: Database) -> Generator[dict[str, Any], None, None]:
    plain = untyped(table)  # A value that was edited by hand may no longer parse as its column's type.
    query = sa.select(plain).order_by(*(plain.c[each.name] for each in table.primary_key))
    with closing(db.stream(query)) as rows:
        yield from (row._asdict() for row in rows)


def _where(table: sa.Table, keys: list[str], row: dict[str, Any]) -> str:
    return f"table {table.name}, " + ", ".join(f"{name} {row[name]!r}" for name in keys)
