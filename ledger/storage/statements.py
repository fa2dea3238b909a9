"""Runs SQLAlchemy's statements straight on the driver.

`Connection.execute` builds a cache key, a context and a result for every call, which costs several times what SQLite
takes to answer. Here SQLAlchemy still writes each database's SQL and converts the values, but is asked only once.
"""

from collections import namedtuple
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from types import MappingProxyType
from typing import Any, TypeVar, TypeVarTuple
from weakref import WeakKeyDictionary

import sqlalchemy as sa
from sqlalchemy.sql.compiler import SQLCompiler

LOCK_WAIT_SECONDS = 15

T = TypeVar("T")
Ks = TypeVarTuple("Ks")
Row = Any  # A named tuple of the statement's columns.
Values = Mapping[str, Any]
_Converters = list[tuple[int, Callable[[Any], Any]]]

_NONE: Values = MappingProxyType({})


class Rows(list[Row]):
    rowcount = 0  # Of the rows that were written.

    def first(self) -> Row | None:
        return self[0] if self else None

    def one(self) -> Row:
        [only] = self
        return only


class _Prepared:
    """One statement in one database's SQL. It holds no reference to the statement, so both can be freed."""

    def __init__(self, statement: sa.Executable, dialect: sa.Dialect, given: Sequence[str]) -> None:
        compiled = statement.compile(dialect=dialect, column_keys=list(given))  # type: ignore[attr-defined]
        assert isinstance(compiled, SQLCompiler)
        self.varies = bool(compiled.post_compile_params)  # Its SQL depends on the values, as with `IN` and a list.
        self.sql = compiled.string
        self._names = compiled.positiontup or []
        binds = [compiled.binds[name] for name in self._names]
        self._constants = {name: bind.value for name, bind in zip(self._names, binds, strict=True) if not bind.required}
        self._to_store = _numbered([bind.type.dialect_impl(dialect).bind_processor(dialect) for bind in binds])
        columns = statement.selected_columns if isinstance(statement, sa.SelectBase) else ()
        self.only_reads = len(columns) > 0
        self._to_load = _numbered([each.type.dialect_impl(dialect).result_processor(dialect, None) for each in columns])
        self._row: Any = None

    def run(self, cursor: Any, values: Values) -> Rows:
        known = {**self._constants, **values} if self._constants else values
        arguments = [*map(known.__getitem__, self._names)]
        cursor.execute(self.sql, _converted(arguments, self._to_store) if self._to_store else arguments)
        if self._row is None:
            if cursor.description is None:
                written = Rows()
                written.rowcount = cursor.rowcount
                return written
            self._row = _row_maker(tuple(each[0] for each in cursor.description))
        found = cursor.fetchall()
        if found and self._to_load:
            found = [_converted([*each], self._to_load) for each in found]
        return Rows(map(self._row, found))


_PREPARED: WeakKeyDictionary[sa.Executable, dict[tuple[str, ...], _Prepared]] = WeakKeyDictionary()


class Database:
    """One connection. Its errors are SQLAlchemy's, and never show the values, which hold what people wrote."""

    def __init__(self, connection: sa.Connection) -> None:
        self.connection = connection  # For what this class does not do: inspecting and migrating.
        self._dialect = connection.dialect
        self._cursor = connection.connection.cursor()
        self._recalled: dict[tuple[object, ...], Any] = {}

    def begin(self, *, writing: bool) -> None:
        """A writer waits for other writers, and a reader sees one snapshot."""
        if self._dialect.name == "sqlite":
            self.command("BEGIN IMMEDIATE" if writing else "BEGIN")
        elif writing:
            # A writer whose connection is dropped on the way must not keep the lock for ever.
            self.command(
                f"SELECT set_config('lock_timeout', '{LOCK_WAIT_SECONDS}s', true), "
                f"set_config('idle_in_transaction_session_timeout', '{4 * LOCK_WAIT_SECONDS}s', true)"
            )
        else:
            self.command("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")

    def execute(self, statement: sa.Executable, values: Values = _NONE) -> Rows:
        """Declare the statement once, with `bindparam`. One that is built anew is also compiled anew."""
        form = (self._dialect.name, *values)
        try:
            prepared = _PREPARED[statement][form]
        except KeyError:
            prepared = _PREPARED.setdefault(statement, {})[form] = _Prepared(statement, self._dialect, form[1:])
        if not prepared.only_reads:
            self._recalled.clear()
        if prepared.varies:
            result = self.connection.execute(statement, values)
            return Rows(result if result.returns_rows else ())
        try:
            return prepared.run(self._cursor, values)
        except self._dialect.loaded_dbapi.Error as error:
            raise self._translated(prepared.sql, error) from error

    def execute_each(self, statement: sa.Executable, rows: Iterable[Values]) -> None:
        for values in rows:
            self.execute(statement, values)

    def stream(self, query: sa.Executable, values: Values = _NONE) -> Generator[Row, None, None]:
        """For more rows than should be in memory at once."""
        with self.connection.execute(query, dict(values), execution_options={"yield_per": 1000}) as rows:
            yield from rows

    def scalar(self, statement: sa.Executable, values: Values = _NONE) -> Any:
        rows = self.execute(statement, values)
        return rows[0][0] if rows else None

    def scalars(self, statement: sa.Executable, values: Values = _NONE) -> list[Any]:
        return [row[0] for row in self.execute(statement, values)]

    def recall(self, query: Callable[["Database", *Ks], T], *key: *Ks) -> T:
        """Its answer, which must be immutable, stands until this connection next writes or the transaction ends."""
        asked = (query, *key)
        if asked not in self._recalled:
            self._recalled[asked] = query(self, *key)
        answer: T = self._recalled[asked]
        return answer

    def command(self, sql: str) -> None:
        self._recalled.clear()
        try:
            self._cursor.execute(sql)
        except self._dialect.loaded_dbapi.Error as error:
            raise self._translated(sql, error) from error

    def close(self) -> None:
        """A cursor that failed among its rows would keep its snapshot for whoever next has the connection."""
        with suppress(self._dialect.loaded_dbapi.Error):
            self._cursor.close()
        self.connection.close()

    def _translated(self, sql: str, error: Any) -> Exception:
        if self._dialect.is_disconnect(error, self.connection.connection, self._cursor):
            self.connection.invalidate(error)
        base = self._dialect.loaded_dbapi.Error
        wrapped: Exception = sa.exc.DBAPIError.instance(sql, None, error, base, dialect=self._dialect)
        return wrapped


def _numbered(converters: Sequence[Callable[[Any], Any] | None]) -> _Converters:
    return [(place, each) for place, each in enumerate(converters) if each]


def _converted(values: list[Any], converters: _Converters) -> list[Any]:
    for place, convert in converters:
        values[place] = convert(values[place])
    return values


@lru_cache(maxsize=256)
def _row_maker(names: tuple[str, ...]) -> Callable[[Iterable[Any]], Row]:
    return partial(tuple.__new__, namedtuple("Row", names, rename=True))
