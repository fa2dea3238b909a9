"""Column types, and the tables that storage and the chain themselves need."""

from collections.abc import Callable
from datetime import datetime
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from ledger.core.errors import LedgerError
from ledger.core.values import stamp

metadata = sa.MetaData()

# Byte order on both databases, so that replayed rows can be compared in step.
Text = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
Serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


class Time(sa.TypeDecorator[datetime]):
    """UTC to the second, stored as text that sorts in time order and reads the same on every database."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> str | None:
        return None if value is None else stamp(value)

    def result_processor(self, dialect: sa.Dialect, coltype: Any) -> Callable[[Any], datetime | None]:
        return _moment


@lru_cache(maxsize=4096)  # Bookings begin and end at the same few times.
def _moment(stored: str | None) -> datetime | None:
    try:
        return None if stored is None else datetime.fromisoformat(stored)
    except (ValueError, TypeError):
        raise LedgerError("A time in the ledger cannot be read. Run `lq audit verify`.") from None


def column(name: str, kind: Any = Text, *, key: bool = False, null: bool = False) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=key, nullable=null, autoincrement=False)


def unindexed(time: sa.ColumnElement[datetime]) -> sa.ColumnElement[datetime]:
    """The same value, which cannot tempt the database into an index by which it would walk the whole past."""
    return sa.type_coerce(time.concat(sa.literal_column("''")), Time)


def flag(name: str) -> sa.Column[bool]:
    """False in the rows from before it was added."""
    return sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false())


def state_table(name: str, *parts: Any) -> sa.Table:
    """A table that only events write, and that the audit rebuilds from them."""
    return sa.Table(name, metadata, *parts, info={"state": True})


def state_tables() -> list[sa.Table]:
    return [table for table in metadata.sorted_tables if table.info.get("state")]


def untyped(table: sa.Table) -> sa.TableClause:
    """The table with no conversion of its values."""
    return sa.table(table.name, *(sa.column(each.name) for each in table.columns))


events = sa.Table("events", metadata, column("seq", sa.BigInteger, key=True), column("hash"), column("body"))

# One row. Writers lock it, and it shows when the newest events were cut off.
head = sa.Table("head", metadata, column("id", sa.Integer, key=True), column("seq", sa.BigInteger), column("hash"))

# The last number given out under each prefix: R for requests, A for cards.
counters = state_table("counters", column("prefix", key=True), column("last", sa.BigInteger))

table_stamps = sa.Table("table_stamps", metadata, column("name", key=True), column("stamp"))
