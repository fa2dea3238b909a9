"""The usage spreadsheet: its sums, who may have it, and that text in it stays text."""

import csv
from datetime import datetime
from io import BytesIO, StringIO

import pytest
from openpyxl import load_workbook

from bot.chat.features.usage.replies import spreadsheet
from ledger.booking.use.hours import ExportUsage
from ledger.core.callers import OPERATOR, Role
from ledger.gate import perform
from ledger.people.approvers.tools import NameManager
from tests.support.ledgers import DATABASES, empty_database, open_story
from tests.support.processes import lq
from tests.support.timetables import enter, meaning_of


@pytest.fixture
def story():
    with open_story("sqlite://") as opened:
        yield opened


def table(content):
    return list(csv.reader(StringIO(content.decode("utf-8-sig"), newline="")))


def everything(story, **asked):
    return story.read(lambda tx: spreadsheet(perform(tx, OPERATOR, ExportUsage(**{"future": True} | asked))).content)


def sums(story, **asked):
    rows = table(everything(story, **asked))[1:]
    return [" ".join(row[index] for index in (0, 1, 2, 4, 6, 8)) for row in rows]


@pytest.mark.parametrize("database", DATABASES)
def test_time_is_split_at_the_labs_midnight_and_clipped_to_the_period(database, tmp_path):
    with empty_database(database, tmp_path) as url, open_story(url) as story:
        enter(story, "ana", "furnace", "2027-02-28 22:00 to 2027-03-01 03:00", "2027-03-28 00:00-06:00")
        enter(story, "ben", "sem", "2027-03-31 23:45 to 2027-04-01 00:00")

        assert sums(story) == [
            "2027-02-01 2027-02-28 ana furnace 1 2.0",
            "2027-03-01 2027-03-31 ana furnace 2 8.0",  # The night of the 28th is an hour short.
            "2027-03-01 2027-03-31 ben sem 1 0.25",
        ]
        assert sums(story, first="2027-03-01", last="2027-03-27") == ["2027-03-01 2027-03-27 ana furnace 1 3.0"]
        assert sums(story, per="all", person="ANA") == ["2027-02-28 2027-03-31 ana furnace 2 10.0"]
        assert sums(story, per="week", instrument="sem") == ["2027-03-29 2027-04-04 ben sem 1 0.25"]


def test_only_time_that_was_booked_and_kept_counts(talk):
    for name, day in (("sam", 4), ("ana", 5)):
        talk.say(name, f"book furnace 2027-01-0{day} 10:00-12:00")
        talk.decide()
    talk.say("ben", "book furnace 2027-01-06 10:00-12:00")
    talk.it_is("Mon 10:30")
    talk.say("sam", "cancel R1")
    talk.say("ana", "cancel R2")

    assert sums(talk) == ["2027-01-01 2027-01-31 sam furnace 1 0.5"]
    assert talk.tell_desk("usage").outgoing.files[0].content == everything(talk, future=None)
    assert talk.tell_desk("usage last month").outgoing.files == ()
    assert talk.tell_desk("usage 2027-01-05 to 2027-01-01").outcome == "refused"


def test_a_manager_sees_only_their_own_instruments(talk):
    enter(talk, "sam", "furnace", "Mon 10:00-11:00")
    enter(talk, "sam", "sem", "Mon 10:00-11:00")
    talk.desk(NameManager(username="ana", instrument="furnace"))
    talk.decide()
    assert talk.tell_desk("usage").outgoing.files == ()
    assert len(table(talk.tell_desk("usage including future").outgoing.files[0].content)) == 3
    talk.it_is("Mon 12:00")

    [file] = talk.tell_desk("usage", by="ana").outgoing.files
    assert [row[4] for row in table(file.content)[1:]] == ["furnace"]
    assert talk.tell_desk("usage sem", by="ana").code == "not_owner"
    assert talk.tell_desk("usage", by="ben").code == "not_owner"
    assert len(table(talk.tell_desk("usage").outgoing.files[0].content)) == 3


def test_awkward_names_read_back_the_same(story):
    story.configure_instrument("sem", name='SEM "big", 2F')
    enter(story, "王小明", "sem", "Mon 10:00-11:30", member=False)
    content = everything(story)
    header, row = table(content)
    sheet = load_workbook(BytesIO(everything(story, format="xlsx"))).active

    assert content.startswith(b"\xef\xbb\xbf")
    assert row == ["2027-01-01", "2027-01-31", "王小明", "outsider", "sem", 'SEM "big", 2F', "1", "90", "1.5"]
    days = datetime(2027, 1, 1), datetime(2027, 1, 31)
    assert list(sheet.values) == [tuple(header), (*days, *row[2:6], 1, 90, 1.5)]


@pytest.mark.parametrize(
    "name", ["=1+1", "+1", "-1+1", "@SUM(1)", "\t=1", " =1", "＝1", "a;=1+1;", "a\r=1", "#N/A", "\x07"]
)
def test_peoples_text_never_becomes_a_formula(story, name):
    enter(story, name, "sem", "Mon 10:00-11:00", member=False)

    text = everything(story).decode("utf-8-sig")
    for delimiter in ",;\t":
        cells = [cell for row in csv.reader(StringIO(text, newline=""), delimiter=delimiter) for cell in row]
        assert [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@＝"))] == []
    cell = load_workbook(BytesIO(everything(story, format="xlsx"))).active["C2"]
    assert (cell.data_type, cell.value.split()) == ("s", name.replace("\x07", "\ufffd").split())


@pytest.mark.parametrize(
    ("text", "first", "last", "more"),
    [
        ("usage", None, None, {}),
        ("send me the usage report for last month as excel", "2026-12-01", "2026-12-31", {"format": "xlsx"}),
        ("furnace usage in March per week", "2026-03-01", "2026-03-31", {"instrument": "furnace", "per": "week"}),
        ("usage November to January for @sam", "2026-11-01", "2027-01-31", {"person": "sam"}),
        ("usage February 2024", "2024-02-01", "2024-02-29", {}),
        ("usage 1 March 2026 to 30 June 2026", "2026-03-01", "2026-06-30", {}),
        ("usage since 1 September", "2026-09-01", None, {}),
        ("usage until 2026-10-01", None, "2026-10-01", {}),
        ("usage last year", "2026-01-01", "2026-12-31", {}),
        ("导出2026年10月的机时统计", "2026-10-01", "2026-10-31", {}),
        ("使用统计 2026-10-01 到 2026-10-15 按周", "2026-10-01", "2026-10-15", {"per": "week"}),
    ],
)
def test_the_desk_reads_periods_as_past(text, first, last, more):
    assert meaning_of(text, Role.DESK) == ExportUsage(first=first, last=last, future=False, **more)


@pytest.mark.parametrize("text", ["usage last quarter", "usage 3/4", "usage for somebodyelse", "usage Q3"])
def test_what_is_not_understood_is_not_left_out(text):
    assert meaning_of(text, Role.DESK).key in ("ask.which_period", "ask.who")


async def test_the_command_needs_only_the_ledger_and_leaves_out_its_last_day(tmp_path):
    url, book = f"sqlite:///{tmp_path / 'lab.db'}", tmp_path / "usage.xlsx"
    with open_story(url) as story:
        enter(story, "ana", "furnace", "Mon 22:00 to Tue 03:00")
    settings = {"LQ_HOME": str(tmp_path), "LQ_DATABASE_URL": url, "TZ": "Pacific/Auckland"}

    done = await lq("export", "usage", "--from", "2027-01-04", "--to", "2027-01-05", **settings)
    assert table(done.out.encode())[1:] == [
        ["2027-01-04", "2027-01-04", "ana", "member", "furnace", "Tube furnace", "1", "120", "2.0"]
    ]
    assert (await lq("export", "usage", book, "--future", **settings)).status == 0
    assert load_workbook(book).active["I2"].value == 5
    assert (await lq("export", "usage", tmp_path / "lab.db", **settings)).status == 2
