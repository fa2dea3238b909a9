"""The cells of a CSV or xlsx file, whichever program saved it."""

import csv
import unicodedata
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from io import BytesIO, StringIO
from itertools import islice
from pathlib import Path
from typing import Any

from adapters.spreadsheets.dates import SERIALS

Guess = Callable[[bytes], tuple[str, str]]  # Gives the text, and the encoding that it assumed.

_LARGEST_FILE = 20 * 1024 * 1024
_DELIMITERS = ",;\t|"
_SAMPLE_ROWS = 200
_MOST_COLUMNS = 200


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
        raise Unreadable("is larger than 20 MB. Check that it is the right file, or split it.")
    return content


def workbook_of(content: bytes, guess: Guess, is_expected: Callable[[str], bool]) -> Workbook:
    """A CSV file is split by the delimiter that gives the most cells that are expected."""
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise Unreadable("is an old .xls file, or has a password. Save it as .xlsx or CSV, without a password.")
    if content.startswith(b"PK\x03\x04"):
        return Workbook(_sheets(content))
    try:
        text, encoding = guess(content)
    except UnicodeError:
        raise Unreadable("is neither text nor a workbook. Save it as .xlsx or CSV UTF-8.") from None

    def expected(delimiter: str) -> int:
        with suppress(csv.Error):
            return sum(is_expected(cell) for row in islice(_split(text, delimiter), _SAMPLE_ROWS) for cell in row.cells)
        return 0

    rows: list[Row] = []
    try:
        for row in _split(text, max(_DELIMITERS, key=expected), strict=True):
            rows.append(row)
    except csv.Error:
        number = rows[-1].number + 1 if rows else 1
        raise Unreadable(
            f"row {number} has a quotation mark that is not closed at its cell's end. Remove it."
        ) from None
    return Workbook({"": rows}, encoding)


def _split(text: str, delimiter: str, *, strict: bool = False) -> Iterator[Row]:
    # Spaces after a line's last quotation mark would be an error when strict.
    lines = (line.rstrip(" \r\n") + "\n" for line in StringIO(text.replace("\r\r\n", "\n"), newline=""))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    return filter(None, (_row(number, cells) for number, cells in enumerate(reader, 1)))


def _sheets(content: bytes) -> dict[str, list[Row]]:
    from openpyxl import load_workbook

    sheets: dict[str, list[Row]] = {}
    try:
        with warnings.catch_warnings(action="ignore"):  # About styles and extensions, which we do not read.
            values, formulas = (
                load_workbook(BytesIO(content), read_only=True, data_only=each) for each in (True, False)
            )
            for sheet, written in zip(values.worksheets, formulas.worksheets, strict=True):
                if sheet.sheet_state != "visible":
                    continue
                for each in (sheet, written):
                    each.reset_dimensions()  # Some programs state a wrong size.
                both = zip(*(each.iter_rows(max_col=_MOST_COLUMNS) for each in (sheet, written)), strict=True)
                rows = (_sheet_row(number, cells, typed, values.epoch) for number, (cells, typed) in enumerate(both, 1))
                sheets[sheet.title] = list(filter(None, rows))
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise.
        raise Unreadable("is not an xlsx workbook, or is damaged. Save it again as .xlsx or CSV.") from error
    return sheets


def _sheet_row(number: int, cells: Sequence[Any], typed: Sequence[Any], epoch: datetime) -> Row | None:
    struck = frozenset(index for index, cell in enumerate(cells) if cell.value is not None and cell.font.strike)
    return _row(number, [_shown(*pair, epoch) for pair in zip(cells, typed, strict=True)], struck)


def _shown(cell: Any, written: Any, epoch: datetime) -> object:
    """A formula that no program has worked out yet must not pass for an empty cell."""
    if epoch.year == 1904 and isinstance(cell.value, int) and cell.value in SERIALS:  # As old Macs count days.
        return epoch + timedelta(days=cell.value)
    return written.value if cell.value is None and cell.data_type != "str" else cell.value


def _row(number: int, values: Sequence[object], struck: frozenset[int] = frozenset()) -> Row | None:
    cells = list(map(_text, values))
    while cells and not cells[-1]:
        cells.pop()
    return Row(number, tuple(cells), struck) if cells else None


def _text(value: object) -> str:
    if value is None or isinstance(value, date):
        return f"{value:%Y-%m-%d}" if value else ""
    if isinstance(value, str) and value.isascii():
        return " ".join(value.split())
    plain = unicodedata.normalize("NFKC", str(value))
    return " ".join("".join(each for each in plain if unicodedata.category(each) != "Cf").split())
