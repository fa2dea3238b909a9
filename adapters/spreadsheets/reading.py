"""The cells of a CSV or xlsx file, whichever program saved it."""

import csv
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import partial
from io import BytesIO, StringIO
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from adapters.spreadsheets.dates import SERIALS

Guess = Callable[[bytes], tuple[str, str]]  # Gives the text, and the encoding that it assumed.

_MB = 1024 * 1024
_LARGEST_FILE = 20 * _MB
_LARGEST_TEXT = 5 * _MB
_MOST_ROWS = 20_000
_MOST_COLUMNS = 200
_MOST_CELLS = 500_000
_MOST_ELEMENTS = 300_000  # Of XML. A filled cell takes two to four, and one that is only formatted takes one.
_MOST_BLANKS = 100_000_000  # The cells that openpyxl makes up, before and between those that a sheet has.
_BLANKS_PER_ROW = 5  # A row that it makes up takes about as long as this many.
_FORMULA = re.compile(rb"<(\w+:)?f[\s>/]")
_DELIMITERS = ",;\t|"
_SAMPLE_ROWS = 200
_SPLIT_IT = "Check that it is the right file, or split it."
_TOO_BIG_INSIDE = (
    "holds too many cells, counting those that are only formatted and those of every sheet. "
    "Copy the list alone into a new workbook, or save it as CSV."
)


class Unreadable(Exception):
    """The message completes "FILE: …", and names the fix."""


@dataclass(frozen=True, slots=True)
class Row:
    number: int  # As a spreadsheet program shows it.
    cells: tuple[str, ...]  # A date cell is given as 2027-03-04.
    struck: frozenset[int] = frozenset()  # The cells whose text is struck through.

    def __getitem__(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


@dataclass(frozen=True, slots=True)
class Workbook:
    sheets: dict[str, list[Row]]  # The rows that are not empty, by visible sheet. A CSV file is one, with no name.
    encoding: str = "utf-8"

    @property
    def remark(self) -> str:
        """To end a complaint that a wrong guess at the encoding could have caused."""
        if self.encoding.lower() in ("ascii", "utf-8", "utf-8-sig", "utf-16"):  # These are no guesses.
            return ""
        return f" The file was read as {self.encoding}; if its letters look wrong, save it as CSV UTF-8 or xlsx."


def content_of(path: Path) -> bytes:
    with path.open("rb") as file:
        content = file.read(_LARGEST_FILE + 1)
    if len(content) > _LARGEST_FILE:
        raise Unreadable(f"is larger than 20 MB. {_SPLIT_IT}")
    return content


def workbook_of(content: bytes, guess: Guess, is_expected: Callable[[str], bool]) -> Workbook:
    """A CSV file is split by the delimiter that gives the most cells that are expected."""
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise Unreadable("is an old .xls file, or has a password. Save it as .xlsx or CSV, without a password.")
    if content.startswith(b"PK\x03\x04"):
        return Workbook(_sheets(content))
    if len(content) > _LARGEST_TEXT:
        raise Unreadable(f"is larger than 5 MB, the limit for CSV. {_SPLIT_IT}")
    try:
        text, encoding = guess(content)
    except UnicodeError:
        raise Unreadable("is neither text nor a workbook. Save it as .xlsx or CSV UTF-8.") from None

    def expected(delimiter: str) -> int:
        sample = islice(_split(text[:100_000], delimiter), _SAMPLE_ROWS)
        with suppress(csv.Error):
            return sum(is_expected(cell) for row in sample for cell in row.cells[:_MOST_COLUMNS])
        return 0

    rows: list[Row] = []
    try:
        for row in _Size().checked(_split(text, max(_DELIMITERS, key=expected), strict=True)):
            rows.append(row)
    except csv.Error:
        number = rows[-1].number + 1 if rows else 1
        raise Unreadable(
            f"row {number} has a quotation mark that is not closed at its cell's end, or a huge cell. Remove it."
        ) from None
    return Workbook({"": rows}, encoding)


@dataclass(slots=True)
class _Size:
    """Of all that has been read of one file."""

    rows: int = 0
    columns: int = 0
    characters: int = 0
    blanks: int = 0

    def checked(self, rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            self.rows += 1
            self.columns = max(self.columns, len(row.cells))
            self.characters += sum(map(len, row.cells))
            if self.columns > _MOST_COLUMNS:
                raise Unreadable(
                    f"row {row.number} has something in column {self.columns}, and the limit is {_MOST_COLUMNS}. "
                    "Delete it, or split the list."
                )
            if self.rows > _MOST_ROWS:
                raise Unreadable(f"has more than {_MOST_ROWS:,} rows. {_SPLIT_IT}")
            if self.rows * self.columns > _MOST_CELLS or self.characters > _LARGEST_TEXT:
                raise Unreadable(f"has more than {_MOST_CELLS:,} cells, or 5 MB of text. {_SPLIT_IT}")
            yield row


def _split(text: str, delimiter: str, *, strict: bool = False) -> Iterator[Row]:
    # Spaces after a line's last quotation mark would be an error when strict.
    lines = (line.rstrip(" \r\n") + "\n" for line in StringIO(text.replace("\r\r\n", "\n"), newline=""))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    return filter(None, (_row(number, cells) for number, cells in enumerate(reader, 1) if any(cells)))


def _sheets(content: bytes) -> dict[str, list[Row]]:
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(action="ignore"):  # About styles and extensions, which we do not read.
            has_formulas = any(map(_FORMULA.search, _xml_parts(content)))
            load = partial(load_workbook, read_only=True, keep_links=False)
            values = load(BytesIO(content), data_only=True)
            formulas = load(BytesIO(content)) if has_formulas else values
            size = _Size()
            return {
                sheet.title: list(size.checked(_sheet_rows(sheet, written, size)))
                for sheet, written in zip(values.worksheets, formulas.worksheets, strict=True)
                if sheet.sheet_state == "visible"
            }
    except Unreadable:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise.
        raise Unreadable("is not an xlsx workbook, or is damaged. Save it again as .xlsx or CSV.") from error


def _xml_parts(content: bytes) -> list[bytes]:
    """Raises Unreadable if they are too much for openpyxl, which has no limits of its own."""
    with ZipFile(BytesIO(content)) as archive:
        members = [each for each in archive.infolist() if each.filename.lower().endswith((".xml", ".rels"))]
        if sum(each.file_size for each in members) > _LARGEST_FILE:
            raise Unreadable(_TOO_BIG_INSIDE)
        parts = [archive.read(each) for each in members]
    if sum(part.count(b"<") - part.count(b"</") for part in parts) > _MOST_ELEMENTS:
        raise Unreadable(_TOO_BIG_INSIDE)
    return parts


def _sheet_rows(sheet: Any, written: Any, size: _Size) -> Iterator[Row]:
    """`written` is the same sheet, with its formulas in place of their values."""
    for each in (sheet, written):
        each.reset_dimensions()  # Some programs state a wrong size.
    both = ((row, row) for row in sheet.rows) if written is sheet else zip(sheet.rows, written.rows, strict=True)
    for number, (cells, typed) in enumerate(both, 1):
        size.blanks += _BLANKS_PER_ROW + len(cells)
        if size.blanks > _MOST_BLANKS:
            raise Unreadable(_TOO_BIG_INSIDE)
        if cells and (filled := [cell.column for cell in typed if cell.value is not None]):
            struck = frozenset(at - 1 for at in filled if cells[at - 1].font.strike)
            shown = [_shown(cells[at], typed[at], sheet.parent.epoch) for at in range(filled[-1])]
            if row := _row(number, shown, struck):
                yield row


def _shown(cell: Any, written: Any, epoch: datetime) -> object:
    """A formula that no program has worked out yet must not pass for an empty cell."""
    if epoch.year == 1904 and isinstance(cell.value, int) and cell.value in SERIALS:  # As old Macs count days.
        return epoch + timedelta(days=cell.value)
    return written.value if cell.value is None and cell.data_type != "str" else cell.value


def _row(number: int, values: Sequence[object], struck: frozenset[int] = frozenset()) -> Row | None:
    cells = list(map(cell_text, values))
    while cells and not cells[-1]:
        cells.pop()
    return Row(number, tuple(cells), struck) if cells else None


def cell_text(value: object) -> str:
    """As it looks: with plain letters, single spaces and nothing invisible."""
    if value is None or isinstance(value, date):
        return f"{value:%Y-%m-%d}" if value else ""
    if isinstance(value, str) and value.isascii():
        return " ".join(value.split())
    plain = unicodedata.normalize("NFKC", str(value))
    return " ".join("".join(each for each in plain if unicodedata.category(each) != "Cf").split())
