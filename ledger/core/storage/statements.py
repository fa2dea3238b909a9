"""A faster `Database.execute`, since SQLAlchemy's work on each call takes longer than most queries.

SQLAlchemy still writes the SQL and converts the values, but is asked only once for each statement.
"""

from collections import namedtuple
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import sqlalchemy as sa

from ledger.core.storage.database import Database, Row, Values


class _Prepared:
    def __init__(self, statement: Any, dialect: sa.Dialect, given: Sequence[str]) -> None:
        compiled = statement.compile(dialect=dialect, column_keys=list(given))
        self.sql, self.names = compiled.string, compiled.positiontup
        binds = [compiled.binds[name] for name in self.names]
        self.varies = any(each.expanding for each in binds)  # `IN` has a place for each value in its list.
        self.constants = {name: each.value for name, each in zip(self.names, binds, strict=True) if not each.required}
        self.to_store = _by_place(each.type.dialect_impl(dialect).bind_processor(dialect) for each in binds)
        self.row: Any = None
        columns = getattr(statement, "selected_columns", ())
        self.to_load = _by_place(each.type.dialect_impl(dialect).result_processor(dialect, None) for each in columns)


_PREPARED: WeakKeyDictionary[sa.Executable, dict[tuple[str, ...], _Prepared]] = WeakKeyDictionary()


class Precompiled(Database):
    def execute(self, statement: sa.Executable, values: Values | None = None) -> list[Row]:
        forms, dialect = _PREPARED.setdefault(statement, {}), self.connection.dialect
        if (prepared := forms.get(form := (dialect.name, *(values or ())))) is None:
            prepared = forms[form] = _Prepared(statement, dialect, form[1:])
        if prepared.varies:
            return super().execute(statement, values)
        known = {**prepared.constants, **(values or {})}
        arguments = _converted([known[name] for name in prepared.names], prepared.to_store)
        try:
            cursor = self.connection.connection.cursor()
            cursor.execute(prepared.sql, arguments)
            if prepared.row is None:  # A driver is slow to describe the columns, and they never change.
                prepared.row = _row_type(tuple(each[0] for each in cursor.description or ()))
            rows = cursor.fetchall() if prepared.row._fields else ()
        except dialect.loaded_dbapi.Error as error:
            raise sa.exc.DBAPIError.instance(prepared.sql, None, error, dialect.loaded_dbapi.Error) from error
        return [prepared.row._make(_converted([*row], prepared.to_load)) for row in rows]


def _by_place(converters: Iterable[Any]) -> dict[int, Any]:
    return {place: each for place, each in enumerate(converters) if each}


def _converted(values: list[Any], converters: dict[int, Any]) -> list[Any]:
    for place, convert in converters.items():
        values[place] = convert(values[place])
    return values


@cache
def _row_type(names: tuple[str, ...]) -> Any:
    return namedtuple("Row", names, rename=True)
