"""What the cells of one row say about one training: whether it holds, and until when."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from adapters.spreadsheets import words
from adapters.spreadsheets.dates import DateOrder, day_numbered, days_meant, last_day_of, length_meant
from adapters.spreadsheets.reading import Row
from adapters.spreadsheets.words import Kind
from ledger.core.values import InstrumentId


class Doubt(Exception):
    """Why the training is not taken, in a sentence that names the fix."""


class Denial(Doubt):
    """The row says, or may be saying, that there is no such training."""


@dataclass(frozen=True, slots=True)
class Column:
    index: int
    heading: str
    kind: Kind
    instrument: InstrumentId | None = None  # In a matrix, the one that the column is about.

    def quoting(self, row: Row) -> str:
        cell = row[self.index]
        return f'Column "{self.heading[:40]}" ' + (f'says "{cell[:60]}"' if cell else "is empty")


class Terms:
    """Reads one table's rows. The other rows help: they show in which order dates are written, and what `x` means."""

    def __init__(self, columns: Sequence[Column], rows: Sequence[Row], today: date) -> None:
        self._columns, self._rows, self._today = columns, rows, today
        self._orders = {each: DateOrder(self._cells([each])) for each in columns}
        self._order = DateOrder(self._cells(columns))

    def last_day(self, row: Row, instrument: InstrumentId) -> date | None:
        """The earliest that any column gives. Raises Doubt."""
        columns = [each for each in self._columns if each.instrument in (None, instrument)]
        for column in columns:
            self._check(row, column)
        ends = (self._end(row, each, columns) for each in columns if each.kind in (Kind.EXPIRES, Kind.MARK))
        return min(filter(None, ends), default=None)

    def _check(self, row: Row, column: Column) -> None:
        cell, kind, said = row[column.index], column.kind, column.quoting(row)
        asks_for_yes = kind in (Kind.DONE, Kind.ALLOWS, Kind.MARK)
        if (kind is Kind.FORBIDS and not words.is_no(cell)) or (asks_for_yes and words.is_no(cell)):
            raise Denial(f"{said}.")
        if asks_for_yes and cell.casefold() == "x" and self._has_ticks:
            raise Doubt(f"{said}, which beside ticks may mean no. Write yes or no.")
        days = self._days(row, column) if kind is not Kind.ALLOWS else []
        if asks_for_yes and not (words.is_yes(cell) or days or (kind is Kind.MARK and length_meant(cell))):
            raise Denial(f"{said}, which is neither yes nor no. Write one of them, or give --ignore-column.")
        if kind in (Kind.DONE, Kind.BEGINS):
            self._check_start(row, column, days)

    def _check_start(self, row: Row, column: Column, days: list[date]) -> None:
        cell = row[column.index]
        if days and days[-1] > self._today:
            raise Doubt(f"The training begins on {self._one_day(row, column)}. Import the list again then.")
        month = days_meant(f"1 {cell}")  # "March 2025" will do where nothing is counted from it.
        past = days or (month and month[-1] <= self._today)
        if not (past or words.is_yes(cell)) and column in self._filled:
            raise Denial(f"{column.quoting(row)}. If they were trained, write the day as 2025-03-14.")

    def _end(self, row: Row, column: Column, columns: Sequence[Column]) -> date | None:
        cell = row[column.index]
        if words.is_yes(cell) if column.kind is Kind.MARK else words.is_never(cell):
            return None
        if self._days(row, column):
            return self._one_day(row, column)
        length = length_meant(cell, column.heading)
        if length is None:
            raise Denial(
                f"{column.quoting(row)}, which is not a date. "
                "Write it as 2027-12-31 or 12 months, or leave it empty for no expiry."
            )
        starts = [each for each in columns if each.kind in (Kind.BEGINS, Kind.DONE) and self._days(row, each)]
        if not starts:
            raise Doubt(f"{column.quoting(row)}, but not from which day. Give that under `trained on`.")
        return last_day_of(length, min(self._one_day(row, each) for each in starts))

    def _one_day(self, row: Row, column: Column) -> date:
        cell, days = row[column.index], self._days(row, column)
        if len(days) > 1:
            raise Doubt(f'The date "{cell}" is ambiguous. Write {" or ".join(map(str, days))}.')
        if not 1971 < days[0].year < 2999:
            raise Doubt(f'"{cell}" is too far off. Correct it, or leave it empty for no expiry.')
        return days[0]

    def _days(self, row: Row, column: Column) -> list[date]:
        cell = row[column.index]
        return min(self._orders[column].days(cell), self._order.days(cell), key=len) or day_numbered(cell)

    @cached_property
    def _filled(self) -> set[Column]:
        return {each for each in self._columns if any(self._cells([each]))}

    @cached_property
    def _has_ticks(self) -> bool:
        return any(cell[:1] in words.TICKS for cell in self._cells(self._columns))

    def _cells(self, columns: Iterable[Column]) -> set[str]:
        return {row[column.index] for column in columns for row in self._rows}
