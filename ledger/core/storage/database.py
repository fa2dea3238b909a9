"""One connection, with the few ways in which the ledger uses it."""

from collections.abc import Generator, Iterable, Mapping
from typing import Any

import sqlalchemy as sa

LOCK_WAIT_SECONDS = 15

Row = Any  # A named tuple of the query's columns.
Values = Mapping[str, Any]


class Database:
    def __init__(self, connection: sa.Connection) -> None:
        self.connection = connection

    def begin(self, *, writing: bool) -> None:
        """A writer waits for other writers, and a reader sees one snapshot."""
        if self.connection.dialect.name == "sqlite":
            sql = "BEGIN IMMEDIATE" if writing else "BEGIN"
        elif writing:
            # A writer whose connection is dropped on the way must not keep the lock for ever.
            sql = (
                f"SELECT set_config('lock_timeout', '{LOCK_WAIT_SECONDS}s', true), "
                f"set_config('idle_in_transaction_session_timeout', '{4 * LOCK_WAIT_SECONDS}s', true)"
            )
        else:
            sql = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"
        self.connection.exec_driver_sql(sql)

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
