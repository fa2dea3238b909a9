"""Our own workbooks read as openpyxl's do."""

from datetime import date
from decimal import Decimal
from io import BytesIO

from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook
from openpyxl.utils.escape import unescape

from adapters.spreadsheets.writing import as_xlsx

TEXT = st.text(st.characters(exclude_categories=("Cc", "Cs", "Cn")), min_size=1) | st.sampled_from(
    ["=1+1", "#N/A", " a <b> & ", "two\nlines", "_x0041_", "007"]
)
NUMBERS = st.integers(-(10**9), 10**9) | st.integers(0, 10**6).flatmap(
    lambda n: st.sampled_from([n / 100, Decimal(n) / 100])
)


def cells(content, read=lambda text: text):
    rows = load_workbook(BytesIO(content))["Sheet"].iter_rows()
    return [[(read(it.value) if it.data_type == "s" else it.value, it.data_type) for it in row] for row in rows]


@settings(max_examples=25, deadline=None)
@given(st.lists(st.tuples(TEXT, NUMBERS, st.dates(date(1971, 1, 1), date(2999, 1, 1))), max_size=8))
def test_a_workbook_holds_what_openpyxl_would_write(rows):
    book, header = Workbook(), ("text", "number", "day")
    for number, row in enumerate((header, *rows), 1):
        book.active.append(row)
        book.active.cell(number, 1).data_type = "s"
    book.save(plain := BytesIO())
    assert cells(as_xlsx("Sheet", header, iter(rows)), unescape) == cells(plain.getvalue())


def test_the_heading_stays_in_view_and_filters_every_row():
    sheet = load_workbook(BytesIO(as_xlsx("Usage", ("a", "b"), ((number, "") for number in range(1500))))).active
    assert (sheet.freeze_panes, sheet.auto_filter.ref, sheet["A1501"].value) == ("A2", "A1:B1501", 1499)
