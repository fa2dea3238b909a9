"""A table as a file in which no text can become a formula."""

import csv
import re
from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal
from io import BytesIO, StringIO

Cell = str | int | float | Decimal | date

# Also after a semicolon: Excel splits a line there, quoted or not, in countries that write decimal commas.
_BEFORE_A_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])""")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def as_csv(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> bytes:
    """UTF-8 with the byte order mark, without which Excel reads it in the computer's own encoding."""
    text = StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    writer.writerows(
        [_BEFORE_A_FORMULA.sub(r"\1'", each) if isinstance(each, str) else each for each in row] for row in rows
    )
    return text.getvalue().encode("utf-8-sig")


def as_xlsx(title: str, header: Sequence[str], rows: Sequence[Sequence[Cell]]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter

    book = Workbook(write_only=True)
    sheet = book.create_sheet(title)
    sheet.freeze_panes = "A2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(header))}{len(rows) + 1}"
    for number, column in enumerate(zip(header, *rows, strict=True), 1):
        widest = max(len(str(each).encode("gb18030")) for each in set(column))  # Two bytes for a wide character.
        sheet.column_dimensions[get_column_letter(number)].width = min(widest, 50) + 4

    def inert(value: Cell) -> object:
        if not isinstance(value, str):
            return value
        cell = WriteOnlyCell(sheet, _NOT_IN_XML.sub("\ufffd", value))
        cell.data_type = "s"  # openpyxl would take `=…` for a formula, and `#N/A` for an error.
        if _BEFORE_A_FORMULA.match(value):
            cell.quotePrefix = True  # So that it stays text when someone edits the cell.
        return cell

    for row in (header, *rows):
        sheet.append([inert(each) for each in row])
    file = BytesIO()
    book.save(file)
    return file.getvalue()
