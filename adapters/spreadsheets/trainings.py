"""A lab's list of who is trained on what: where its tables are, and which column is which."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from adapters.spreadsheets import words
from adapters.spreadsheets.dates import days_meant
from adapters.spreadsheets.reading import Guess, Row, Unreadable, workbook_of
from adapters.spreadsheets.terms import Column, Denial, Doubt, Terms
from adapters.spreadsheets.words import Kind, heading_key, key, kind_of
from ledger.core.lab import Instrument
from ledger.core.values import InstrumentId

_BARE_HEADER = Row(0, ("username", "instrument", "expires"))
_MOST_NAMED = 20
A_USERNAME = re.compile("[a-z0-9._-]{1,64}")


@dataclass(frozen=True, slots=True)
class Listed:
    """One row, or one mark of a matrix. With a `problem`, the other fields hold what could be read."""

    sheet: str  # Empty unless several sheets have a list.
    row: int
    username: str
    instrument: InstrumentId | None
    until: date | None = None
    problem: str | None = None
    denied: bool = False  # The problem is that the list says no, or may.
    in_matrix: bool = False
    may_be_caption: bool = False  # It does not look like a training. It is a record only if it names a member.

    @property
    def place(self) -> str:
        return f"{self.sheet}, row {self.row}" if self.sheet else f"row {self.row}"


@dataclass(slots=True)
class _Table:
    header: Row
    username: int
    instrument: int | None  # None in a matrix, which has the instruments across.
    rows: list[Row] = field(default_factory=list)

    def username_in(self, row: Row) -> str:
        return row[self.username].lstrip("'@ ").lower()


def read_trainings(
    content: bytes, guess: Guess, instruments: Sequence[Instrument], today: date, ignored: Collection[str] = ()
) -> list[Listed]:
    """Raises Unreadable if the file, or one of its columns that is not `ignored`, cannot be understood."""
    names = _Names(instruments)
    book = workbook_of(content, guess, lambda cell: bool(kind_of(cell) or names.of(cell)))
    lists = {sheet: tables for sheet, rows in book.sheets.items() if (tables := _tables(sheet, rows, names))}
    if not lists:
        raise Unreadable(
            "has no header row with `username`, and `instrument` or the instruments' names. "
            f"Head the columns so; `expires` is optional.{book.remark}"
        )
    found = []
    for sheet, tables in lists.items():
        if len(lists) > 1 and not (names.of(sheet) or words.is_harmless_sheet(sheet)):
            raise Unreadable(
                f'sheet "{sheet}" may list people who are not trained. If so, hide or delete it. '
                "If not, name it after an instrument, or as `Trainings 2`."
            )
        for table in tables:
            columns = _columns(table, names, ignored, book.remark)
            terms = Terms(columns, table.rows, today)
            for row in table.rows:
                for each in _listed_in(table, row, columns, terms, names):
                    remark = "" if "".join(row.cells).isascii() else book.remark
                    problem = each.problem and each.problem + remark
                    found.append(replace(each, sheet=sheet if len(lists) > 1 else "", problem=problem))
    return found


def without_captions(rows: Sequence[Listed], members: Collection[str]) -> list[Listed]:
    """Raises Unreadable for a row that is no record. A member who has no mark in a matrix is left out."""
    captions = list(dict.fromkeys(row.place for row in rows if row.may_be_caption and row.username not in members))
    if captions:
        named = "; ".join(captions[:_MOST_NAMED]) + (" and more" if captions[_MOST_NAMED:] else "")
        raise Unreadable(
            f"has rows that are no member's training, and may limit those around them: {named}. "
            "Delete them, and any rows that they rule out."
        )
    return [row for row in rows if row.instrument or not row.in_matrix]


class _Names:
    """Finds the instruments that a cell names, by id, name or alias."""

    def __init__(self, instruments: Sequence[Instrument]) -> None:
        self._ids = {each.id.casefold(): each.id for each in instruments}
        self._loosely: dict[str, set[InstrumentId]] = defaultdict(set)
        for each in instruments:
            for name in (each.id, each.name, *each.aliases, each.name + each.id, each.id + each.name):
                self._loosely[key(name) or name].add(each.id)

    def of(self, cell: str) -> list[InstrumentId]:
        exact = self._ids.get(cell.casefold())
        return [exact] if exact else sorted(self._loosely.get(key(cell) or cell, ()))

    def in_heading(self, heading: str) -> tuple[Kind, InstrumentId] | None:
        """Such as "HPLC", or "HPLC (trained on)"."""
        if len(named := self.of(heading)) == 1:
            return Kind.MARK, named[0]
        plain = key(heading[:100])
        for cut in range(len(plain) - 1, 0, -1):
            if len(named := self.of(plain[:cut])) == 1 and (kind := kind_of(plain[cut:])):
                return None if kind is Kind.HARMLESS else (kind, named[0])
        return None


def _tables(sheet: str, rows: list[Row], names: _Names) -> list[_Table]:
    """What is above the first header is a title. A header may come again, as where two lists were joined."""
    headers = {row.number: table for row in rows if (table := _list_under(row))}
    headers = headers or {row.number: table for row in rows if (table := _matrix_under(row, names))}
    tables = []
    if not headers and any(names.of(row[1]) for row in rows) and not any(any(row.cells[3:]) for row in rows):
        tables = [_Table(_BARE_HEADER, 0, 1)]
    titles = [sheet]
    for row in rows:
        if row.number in headers:
            tables.append(headers[row.number])
        elif tables:
            tables[-1].rows.append(row)
        else:
            titles += row.cells
    if tables and (title := next(filter(words.withholds, titles), None)):
        raise Unreadable(f'has a list under "{title[:60]}". Delete the list, or reword that if its people are trained.')
    return tables


def _place_of(wanted: Sequence[str], header: Row) -> int | None:
    headings = [heading_key(each) for each in header.cells]
    return next((headings.index(word) for word in wanted if word in headings), None)


def _list_under(row: Row) -> _Table | None:
    username, instrument = _place_of(words.USERNAME, row), _place_of(words.INSTRUMENT, row)
    return None if username is None or instrument is None else _Table(row, username, instrument)


def _matrix_under(row: Row, names: _Names) -> _Table | None:
    username = _place_of(words.USERNAME, row)
    if username is not None:
        return _Table(row, username, None) if any(map(names.in_heading, row.cells)) else None
    across = [index for index, cell in enumerate(row.cells) if names.of(cell)]
    corner_is_empty = len(across) > 1 and across[0] > 0 and not any(row.cells[: across[0]])
    return _Table(row, across[0] - 1, None) if corner_is_empty else None


def _columns(table: _Table, names: _Names, ignored: Collection[str], remark: str) -> list[Column]:
    """Passing over a column that we do not understand could train someone whom it forbids."""
    columns, unknown = [], {}
    for index in range(max(len(row.cells) for row in (table.header, *table.rows))):
        heading, filled = table.header[index], [row for row in table.rows if row[index]]
        passed_over = any(each == str(index + 1) or key(each) == (key(heading) or None) for each in ignored)
        if passed_over or index in (table.username, table.instrument):
            continue
        if table.instrument is None and (about := names.in_heading(heading)):
            columns.append(Column(index, heading, *about))
        elif kind := kind_of(heading):
            columns.append(Column(index, heading, kind))
        elif filled and (heading or not _are_row_numbers([row[index] for row in filled])):
            said = f'says "{filled[0][index][:40]}" in row {filled[0].number}'
            unknown[f"--ignore-column {index + 1}"] = f'column {index + 1} ("{heading[:40]}") {said}'
    if unknown:
        raise Unreadable(
            f"{'; '.join(unknown.values())}. Such a column may limit who is trained. "
            "Head it `expires` if training ends then, `trained on` if it began then, "
            f"{'`trained` if it says yes or no' if table.instrument is not None else 'or as one instrument'}. "
            f"If it limits nobody, delete it, or give {' '.join(unknown)}.{remark}"
        )
    return columns


def _are_row_numbers(cells: Sequence[str]) -> bool:
    return len(cells) > 1 and any(cells == [str(first + each) for each in range(len(cells))] for first in (0, 1))


def _listed_in(table: _Table, row: Row, columns: Sequence[Column], terms: Terms, names: _Names) -> Iterator[Listed]:
    username = table.username_in(row)
    places: dict[InstrumentId | None, list[int]] = defaultdict(list)
    if table.instrument is None:
        for column in columns:
            if column.instrument and not words.is_no(row[column.index]):
                places[column.instrument].append(column.index)
    else:
        named = names.of(row[table.instrument])
        places[named[0] if len(named) == 1 else None].append(table.instrument)
    may_be_caption = not _is_training(table, row, columns, names)
    if may_be_caption and not places:
        places[None] = []
    for instrument, indexes in places.items():
        listed = Listed(
            "", row.number, username, instrument, in_matrix=table.instrument is None, may_be_caption=may_be_caption
        )
        try:
            _check_names(table, row, username, names)
            if instrument is None:
                raise Doubt("It has no instrument.")
            if row.struck & {table.username, *indexes}:
                raise Denial("It is struck through.")
            if table.header is _BARE_HEADER and key(row[2]) == "no":
                raise Doubt('"no" may mean not trained, or no expiry. Give the columns a header row.')
            yield replace(listed, until=terms.last_day(row, instrument))
        except Doubt as doubt:
            yield replace(listed, problem=str(doubt), denied=isinstance(doubt, Denial))


def _is_training(table: _Table, row: Row, columns: Sequence[Column], names: _Names) -> bool:
    """In its shape, even if a cell is wrong."""
    if table.instrument is not None:
        named = row[table.instrument]
        return bool(names.of(named) or (A_USERNAME.fullmatch(table.username_in(row)) and any(map(str.isalpha, named))))
    marks = [row[each.index] for each in columns if each.instrument and row[each.index]]
    return any(words.is_yes(each) or words.is_no(each) or days_meant(each) for each in marks)


def _check_names(table: _Table, row: Row, username: str, names: _Names) -> None:
    if not username:
        raise Doubt("It has no username.")
    if named := row[table.instrument]:
        if not (instruments := names.of(named)):
            raise Doubt(f'The lab has no instrument "{named[:60]}". Give one id or name from the lab file.')
        if len(instruments) > 1:
            raise Doubt(f'"{named[:60]}" may be {" or ".join(instruments)}. Give the id.')
    if not A_USERNAME.fullmatch(username):
        raise Doubt(f'"{row[table.username][:60]}" is not a username. Give the one in their Mattermost profile.')
