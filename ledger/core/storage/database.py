"""One connection, with the few ways in which the ledger uses it."""

import secrets
from collections.abc import Generator, Iterable, Mapping
from functools import cache, cached_property
from typing import Any

import sqlalchemy as sa

from ledger.core.storage.tables import table_stamps

LOCK_WAIT_SECONDS = 15

_BEGIN, _BEGIN_WRITING = sa.text("BEGIN"), sa.text("BEGIN IMMEDIATE")
# A writer whose connection is dropped on the way must not keep the lock for ever.
_LIMIT_WAITS = sa.text(
    f"SELECT set_config('lock_timeout', '{LOCK_WAIT_SECONDS}s', true), "
    f"set_config('idle_in_transaction_session_timeout', '{4 * LOCK_WAIT_SECONDS}s', true)"
)

Row = Any  # A named tuple of the query's columns.
Values = Mapping[str, Any]


class Database:
    def __init__(self, connection: sa.Connection) -> None:
        self.connection = connection

    def begin(self, *, writing: bool) -> None:
        """A writer waits for other writers."""
        if self.connection.dialect.name == "sqlite":
            self.execute(_BEGIN_WRITING if writing else _BEGIN)
        elif writing:
            self.execute(_LIMIT_WAITS)

    def execute(self, statement: sa.Executable, values: Values | None = None) -> list[Row]:
        result = self.connection.execute(statement, values)
        return list(result) if result.returns_rows else []

    def execute_each(self, statement: sa.Executable, rows: Iterable[Values]) -> None:
        if listed := list(rows):
            self.connection.execute(statement, listed)

    def stream(self, query: sa.Executable, values: Values | None = None) -> Generator[Row, None, None]:
        """For more rows than should be in memory at once."""
        with self.connection.execute(query, values, execution_options={"yield_per": 1000}) as rows:
            yield from rows

    def first(self, query: sa.Executable, values: Values | None = None) -> Row | None:
        return next(iter(self.execute(query, values)), None)

    def scalar(self, query: sa.Executable, values: Values | None = None) -> Any:
        return next(iter(self.scalars(query, values)), None)

    def scalars(self, query: sa.Executable, values: Values | None = None) -> list[Any]:
        return [row[0] for row in self.execute(query, values)]

    # For the plain cases, which need no statement of their own. A row is matched by columns that equal the given
    # values, so None matches nothing.

    def select(self, table: sa.Table, /, *, order_by: str | None = None, **match: object) -> list[Row]:
        return self.execute(_select(table, order_by, *match), match)

    def find(self, table: sa.Table, /, **match: object) -> Row | None:
        return self.first(_select(table, None, *match), match)

    def insert(self, table: sa.Table, /, **row: object) -> None:
        self.execute(_insert(table), row)
        self._changed(table)

    def upsert(self, table: sa.Table, /, *, keeping: tuple[str, ...] = (), **row: object) -> None:
        """Insert the row. If its key is taken, overwrite the given columns there, but for those in `keeping`."""
        self.execute(_upsert(table, keeping, *row), row)
        self._changed(table)

    def update(self, table: sa.Table, match: Values, /, **changes: object) -> None:
        self.execute(_update(table, *match), {f"old_{name}": value for name, value in match.items()} | changes)
        self._changed(table)

    def delete(self, table: sa.Table, /, **match: object) -> None:
        self.execute(_delete(table, *match), match)
        self._changed(table)

    @cached_property
    def stamps(self) -> dict[str, str]:
        """By table. See `stamps.py`."""
        return dict(self.select(table_stamps))

    def _changed(self, table: sa.Table) -> None:
        if table.info.get("stamped"):
            self.stamps[table.name] = secrets.token_hex(12)
            self.upsert(table_stamps, name=table.name, stamp=self.stamps[table.name])


# Each statement is built once, since `Precompiled` knows a compiled one by its identity.
_insert = cache(sa.insert)


@cache
def _select(table: sa.Table, order_by: str | None, *names: str) -> sa.Executable:
    return sa.select(table).filter_by(**{name: sa.bindparam(name) for name in names}).order_by(order_by)


@cache
def _update(table: sa.Table, *names: str) -> sa.Executable:
    return table.update().filter_by(**{name: sa.bindparam(f"old_{name}") for name in names})


@cache
def _delete(table: sa.Table, *names: str) -> sa.Executable:
    return table.delete().filter_by(**{name: sa.bindparam(name) for name in names})


@cache
def _upsert(table: sa.Table, keeping: tuple[str, ...], *names: str) -> sa.Executable:
    """As text, which SQLite and PostgreSQL spell alike."""
    columns, values = ", ".join(f'"{name}"' for name in names), ", ".join(f":{name}" for name in names)
    key = ", ".join(f'"{each.name}"' for each in table.primary_key)
    changing = [name for name in names if not (table.c[name].primary_key or name in keeping)]
    changes = ", ".join(f'"{name}" = excluded."{name}"' for name in changing)
    otherwise = f"UPDATE SET {changes}" if changing else "NOTHING"
    statement = sa.text(f'INSERT INTO "{table.name}" ({columns}) VALUES ({values}) ON CONFLICT ({key}) DO {otherwise}')
    return statement.bindparams(*(sa.bindparam(name, type_=table.c[name].type) for name in names))
