"""Lists of trainings as people save them."""

from datetime import date, datetime
from io import BytesIO

import pytest
from openpyxl import Workbook

from adapters.spreadsheets.dates import days_meant
from adapters.spreadsheets.reading import Unreadable
from adapters.spreadsheets.trainings import read_trainings
from bot.cli.importing.trainings import take
from bot.operating.people import Matches
from config.decoding import decode_by_guess
from ledger.audit import chain as audit
from ledger.core.lab import Instrument
from ledger.people.training import trainings_of
from tests.support.ledgers import open_story

INSTRUMENTS = (
    Instrument(id="sem", name="Microscope électronique", aliases=("电镜",)),
    Instrument(id="furnace", name="Oven"),
)
RIGHT = [("sam", "sem", date(2027, 12, 31), None), ("ana", "furnace", None, None)]
ROSTER = Matches({"sam": "id-sam", "ana": "id-ana"}, {"zed": "Not a member."})


def rows_of(content):
    return read_trainings(content, decode_by_guess, INSTRUMENTS, date(2027, 1, 4))


def read(content):
    return [(each.username, each.instrument, each.until, each.problem) for each in rows_of(content)]


def workbook(*sheets):
    book, file = Workbook(), BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("username,instrument,expires\nsam,sem,2027-12-31\nana,furnace\n", "utf-8"),
        ("username,instrument,expires,staff no\nsam,sem,46752,\nana,furnace,,40001\n", "utf-8"),
        ("sam,sem,2027-12-31\rana,furnace,\r", "utf-8-sig"),
        (
            "sep=;\nTrainings, 2027;;\n;;\nUser;Equipment;Valid until\n@Sam; SEM ;31.12.2027\n;;\nana;oven;never",
            "utf-8",
        ),
        ("Name\tUser name\tInstrument\tExpiry date (optional)\r\nS\tsam\t电镜\t12/31/2027\r\nA\tana\tOven\t", "utf-16"),
        ("username,instrument,expires\nsam,电镜,2027/12/31\nana,furnace,-", "utf-16-le"),
        ("用户名,仪器,有效期至\n＠sam,电镜,2027年12月31日\nana,furnace,长期", "gbk"),
        ("username,instrument,expires\nsam,电镜,2027-12-31\nana,furnace,", "gbk"),
        ("username;instrument;expires\nsam;Microscope électronique;31-Dec-27\nana;furnace;", "cp1252"),
        ('trained on,instrument,login,expires\n2026-01-01,sem,sam,"Dec 31, 2027"\n2026-01-01,furnace,ana,', "utf-8"),
    ],
)
def test_a_csv_file_reads_the_same_however_it_was_saved(text, encoding):
    assert read(text.encode(encoding)) == RIGHT


def test_a_workbook_may_have_a_title_date_cells_and_several_sheets():
    first = [
        ["Trainings"],
        [],
        [None, "Username", "Instrument", "Expires"],
        [None, "@sam", "sem", datetime(2027, 12, 31)],
    ]
    content = workbook([["Read me"]], first, [["member", "device"], ["ana", "Oven"]])
    assert read(content) == RIGHT
    assert [each.place for each in rows_of(content)] == ["Sheet2, row 4", "Sheet3, row 2"]


@pytest.mark.parametrize(
    "expires", ["03/04/2027", "3.4.27", "2027-02-30", "2027", "March 2027", "?", "#N/A", "=A1+365"]
)
def test_an_expiry_in_doubt_is_never_guessed_or_dropped(expires):
    [(_, _, until, problem)] = read(workbook([["username", "instrument", "expires"], ["sam", "sem", expires]]))
    assert until is None
    assert expires in problem


@pytest.mark.parametrize(
    "text", ["20270404", "4/4/2027", "2027.4.4", "Sun, 4th of April 2027", "2027-04-04T00:00:00Z", "4/4/2027 12:00 AM"]
)
def test_spellings_of_a_date(text):
    assert days_meant(text) == [date(2027, 4, 4)]


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (b"", "header row"),
        (b"PK\x03\x04broken", "damaged"),
        (b"\xd0\xcf\x11\xe0", ".xlsx"),
        (b"username,instrument,lapses\nsam,sem,2027-12-31", "Head it `expires`"),
        (b'username,instrument,note\nsam,sem,"open\nana,sem,', "row 2 has a quotation mark"),
    ],
)
def test_a_file_that_cannot_be_understood_names_the_fix(content, advice):
    with pytest.raises(Unreadable, match=advice):
        read(content)


def test_a_day_number_is_counted_as_its_workbook_counts():
    book, file = Workbook(), BytesIO()
    book.epoch = datetime(1904, 1, 1)
    book.active.append(["sam", "sem", 45290])
    book.save(file)
    assert read(file.getvalue()) == RIGHT[:1]


def test_each_row_has_a_fate_and_a_repeat_records_nothing():
    rows = "sam,sem,2026-01-01 sam,sem,2027-01-31 sam,sem,2027-01-31 ana,sem, ana,sem,2027-12-31 zed,sem, ana,nmr,"
    listed = rows_of(rows.replace(" ", "\n").encode())
    with open_story("sqlite://") as story:

        def run(dry_run=False):
            before = len(story.read(audit.tail))
            effects = [each.effect for each in take(story.ledger, listed, ROSTER, dry_run=dry_run)]
            return effects, len(story.read(audit.tail)) - before

        fates = [None, "new", "unchanged", None, None, None, None]
        assert (run(dry_run=True), run()) == ((fates, 0), (fates, 1))
        story.it_is("2027-06-01 09:00")
        assert run() == ([None, "unchanged", "unchanged", None, None, None, None], 0)
        assert story.read(lambda tx: trainings_of(tx.db, "id-sam"))["sem"].until == date(2027, 1, 31)
