"""A table as a file in which no text can become a formula. The rows are taken one by one, and none is kept."""

import csv
import re
from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal
from functools import lru_cache
from io import BytesIO, TextIOWrapper
from itertools import chain, islice
from string import ascii_uppercase
from xml.sax.saxutils import escape, quoteattr
from zipfile import ZIP_DEFLATED, ZipFile

Cell = str | int | float | Decimal | date

# Also after a semicolon: Excel splits a line there, quoted or not, in countries that write decimal commas.
_BEFORE_A_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])""")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_LIKE_AN_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")  # Excel reads `_x0041_` as `A`.

_DAY_ZERO = date(1899, 12, 30)
_MEASURED = 1000  # The rows by which the columns' widths are chosen.
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN, _LINKS = f"{_SCHEMAS}/spreadsheetml/2006/main", f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats"
_STYLES = (  # 0 is plain, 1 a date, and 2 text that stays text when someone edits its cell.
    f'<styleSheet xmlns="{_MAIN}"><numFmts count="1"><numFmt numFmtId="164" formatCode="yyyy-mm-dd"/></numFmts>'
    '<fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts><fills count="2"><fill>'
    '<patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs><cellXfs count="3">'
    '<xf xfId="0"/><xf xfId="0" numFmtId="164" applyNumberFormat="1"/><xf xfId="0" quotePrefix="1"/></cellXfs>'
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
)


def as_csv(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> bytes:
    """UTF-8 with the byte order mark, without which Excel reads it in the computer's own encoding."""
    text = TextIOWrapper(file := BytesIO(), "utf-8-sig", newline="")
    writer = csv.writer(text)
    writer.writerow(header)
    writer.writerows(
        [_BEFORE_A_FORMULA.sub(r"\1'", each) if isinstance(each, str) else each for each in row] for row in rows
    )
    text.flush()
    return file.getvalue()


def as_xlsx(title: str, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> bytes:
    """It writes the XML itself, since openpyxl takes ten times as long. At most 26 columns."""
    rows, letters = iter(rows), ascii_uppercase[: len(header)]
    first = [header, *islice(rows, _MEASURED)]
    # Two bytes for a wide character.
    widths = (max(len(str(each).encode("gb18030")) for each in column) for column in zip(*first, strict=True))
    columns = (
        f'<col min="{n}" max="{n}" width="{min(it, 50) + 4}" customWidth="1"/>' for n, it in enumerate(widths, 1)
    )
    with ZipFile(file := BytesIO(), "w", ZIP_DEFLATED, compresslevel=3) as book:
        for name, content in _parts_around(title).items():
            book.writestr(name, content)
        with TextIOWrapper(book.open("xl/worksheets/sheet1.xml", "w"), "utf-8", newline="") as sheet:
            sheet.write(
                f'<worksheet xmlns="{_MAIN}"><sheetViews><sheetView workbookViewId="0"><pane ySplit="1" '
                'topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>'
                f"<cols>{''.join(columns)}</cols><sheetData>"
            )
            for number, row in enumerate(chain(first, rows), 1):
                cells = [f'<c r="{at}{number}"{rest}' for at, rest in zip(letters, map(_cell, row), strict=True)]
                sheet.write(f'<row r="{number}">{"".join(cells)}</row>')
            sheet.write(f'</sheetData><autoFilter ref="A1:{letters[-1]}{number}"/></worksheet>')
    return file.getvalue()


@lru_cache(maxsize=4096, typed=True)
def _cell(value: Cell) -> str:
    """All of its element that follows its address."""
    if isinstance(value, date):
        return f' s="1"><v>{(value - _DAY_ZERO).days}</v></c>'
    if not isinstance(value, str):
        return f"><v>{value}</v></c>"
    if not value:
        return "/>"
    text = escape(_LIKE_AN_ESCAPE.sub("_x005F_", _NOT_IN_XML.sub("\ufffd", value)), {"\r": "&#13;"})
    style = ' s="2"' if _BEFORE_A_FORMULA.match(value) else ""
    return f'{style} t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'


def _parts_around(title: str) -> dict[str, str]:
    def links(**targets: str) -> str:
        listed = (f'<Relationship Id="{kind}" Type="{_LINKS}/{kind}" Target="{to}"/>' for kind, to in targets.items())
        return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{"".join(listed)}</Relationships>'

    kinds = {"workbook": "sheet.main", "worksheets/sheet1": "worksheet", "styles": "styles"}
    types = (
        f'<Override PartName="/xl/{part}.xml" ContentType="{_TYPE}-officedocument.spreadsheetml.{kind}+xml"/>'
        for part, kind in kinds.items()
    )
    return {
        "[Content_Types].xml": (
            f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
            '<Default Extension="xml" ContentType="application/xml"/>'
            f'<Default Extension="rels" ContentType="{_TYPE}-package.relationships+xml"/>{"".join(types)}</Types>'
        ),
        "_rels/.rels": links(officeDocument="xl/workbook.xml"),
        "xl/workbook.xml": (
            f'<workbook xmlns="{_MAIN}" xmlns:r="{_LINKS}"><bookViews><workbookView/></bookViews><sheets>'
            f'<sheet name={quoteattr(title)} sheetId="1" r:id="worksheet"/></sheets></workbook>'
        ),
        "xl/_rels/workbook.xml.rels": links(worksheet="worksheets/sheet1.xml", styles="styles.xml"),
        "xl/styles.xml": _STYLES,
    }
