"""`lq import trainings` on Monday 2027-01-04, in a lab of which everyone but "alumni" is a member."""

import json
import re
import zipfile
from datetime import date
from io import BytesIO

import pytest
from openpyxl import Workbook
from openpyxl.styles import Font
from typer.testing import CliRunner

from bot.cli import app, shared
from bot.operating.people import Matches
from ledger.people.training import RevokeTraining, trainings_of
from tests.support.homes import open_home

SAM = {("sam", "sem"): None}


@pytest.fixture
def talk(tmp_path, monkeypatch):
    async def everyone(settings, setup, usernames, progress):
        return Matches({name: f"id-{name}" for name in usernames if name != "alumni"}, {})

    monkeypatch.setattr("bot.mattermost.lookups.match_usernames", everyone)
    with open_home(tmp_path, monkeypatch) as opened:
        yield opened


@pytest.fixture
def bring(talk, tmp_path):
    def run(content, *options):
        """Why each row was skipped that was."""
        (path := tmp_path / "list").write_bytes(content if isinstance(content, bytes) else content.encode())
        result = CliRunner().invoke(app, ["import", "trainings", str(path), "--json", *options], catch_exceptions=False)
        skipped = [each["skipped"] for each in map(json.loads, result.stdout.splitlines()) if "skipped" in each]
        assert result.exit_code == bool(skipped)
        return skipped

    return run


def trained(talk):
    found = talk.read(lambda tx: {name: trainings_of(tx.db, f"id-{name}") for name in ("sam", "ana")})
    return {(name, on): each.until and str(each.until) for name in found for on, each in found[name].items()}


@pytest.mark.parametrize(
    ("heading", "yes", "no"),
    [
        ("trained", "yes", "no"),
        ("Certified?", "TRUE", "FALSE"),
        ("Signed off", "2026-03-01", ""),
        ("Passed (Y/N)", "✔️", "✗"),
        ("passed", "✓", "x"),
        ("Training status", "Active", "Suspended"),
        ("status", "valid", "on leave"),
        ("Access level", "independent", "supervised only"),
        ("active", "1", "0"),
        ("revoked", "no", "yes"),
        ("Revoked on", "", "2026-10-01"),
        ("Supervision required", "", "x"),
        ("restrictions", "none", "office hours"),
        ("是否通过", "是", "否"),
        ("Formé", "oui", "non"),
        ("trained on", "2026-03-01", ""),
        ("Training date (dd/mm/yyyy)", "31/03/2026", "-"),
        ("trained on", "2026-03-01", "planned 2026"),
        ("trained on", "March 2025", "TBD"),
        ("expires", "never", "✗"),
    ],
)
def test_a_column_that_denies_a_row_is_honoured(talk, bring, heading, yes, no):
    [why] = bring(f"username,instrument,{heading}\nsam,sem,{yes}\nana,sem,{no}")
    assert (trained(talk), f'"{heading}"' in why) == (SAM, True)


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("not trained", "yes"),
        ("trained (evenings only)", "yes"),
        ("Befugnis", "unter Aufsicht"),
        ("member", "no"),
        ("Training date (valid 12 months)", "2025-03-01"),
        ("Trained (1 year)", "2025-03-01"),
        ("Training (end)", "2025-03-01"),
        ("Certificate", "2025-03-01"),
        ("No training", "x"),
        ("No certificate", "yes"),
        ("Trainee", "x"),
        ("role", "observer only"),
        ("trained by", "not yet"),
        ("notes", "on leave"),
        ("Group", "Alumni"),
        ("", "revoked"),
    ],
)
def test_a_column_that_is_not_understood_stops_the_import_by_name(talk, bring, heading, cell):
    content = f"username,instrument,{heading}\nsam,sem,{cell}"
    with talk.nothing_recorded(), pytest.raises(shared.Refused, match=rf'column 3 \("{re.escape(heading)}"\).*{cell}'):
        bring(content)
    assert (bring(content, "--ignore-column", heading or "3"), trained(talk)) == ([], SAM)


def test_every_column_that_is_not_understood_is_named_at_once(bring):
    with pytest.raises(shared.Refused, match=r'"role".*"notes".*--ignore-column 3 --ignore-column 4'):
        bring("username,instrument,role,notes\nsam,sem,user,mornings")


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("username,instrument\nsam,sem\nNo longer trained\nana,sem", "row 3"),
        ("username,instrument\nsam,sem\n\nWaiting for training\nusername,instrument\nana,sem", "row 4"),
        ("username,instrument\nsam,sem\nAlumni,2025\nana,sem", "row 3"),
        ("username,instrument\nsam,sem\n,On hold\nana,sem", "row 3"),
        ("sam,sem\n已离开\nana,sem", "row 2"),
        ("username,sem\nsam,x\nalumni\nana,x", "row 3"),
        ("username,sem\nsam,x\n,From here on with Tom\nana,x", "row 3"),
        ("Former members\nusername,instrument\nsam,sem", "Former members"),
    ],
)
def test_a_caption_stops_the_import(talk, bring, content, named):
    with talk.nothing_recorded(), pytest.raises(shared.Refused, match=named):
        bring(content)


def test_columns_that_only_describe_are_passed_over(talk, bring):
    header = "#,Full name,username,E-mail,instrument,Last updated,Unused"
    assert bring(f"{header}\n1,Sam No,sam,s@example.org,sem,03/04/2026,") == []
    assert trained(talk) == SAM


@pytest.mark.parametrize(
    ("headings", "cells", "until"),
    [
        ("trained on,valid for", "2026-03-14,12 months", "2027-03-13"),
        ("Completed,Validity (years)", "2026-03-01,2", "2028-02-29"),
        ("培训日期,有效期", "2026年8月31日,6个月", "2027-02-28"),
        ("expires,access until", "2028-01-01,2027-06-30", "2027-06-30"),
        ("expires,end date", ",2027-06-30", "2027-06-30"),
    ],
)
def test_the_earliest_limit_holds(talk, bring, headings, cells, until):
    assert bring(f"username,instrument,{headings}\nsam,sem,{cells}") == []
    assert trained(talk) == {("sam", "sem"): until}


@pytest.mark.parametrize(
    ("content", "why"),
    [
        ("username,instrument,trained on,valid for\nsam,sem,2025-03-14,12 months", "expired on 2026-03-13"),
        ("username,instrument,valid for\nsam,sem,12 months", "not from which day"),
        ("username,instrument,trained on,valid for\nsam,sem,2026-03-14,12", '"valid for" says "12"'),
        ("username,instrument,valid from\nsam,sem,2027-02-01", "begins on 2027-02-01"),
        ("username,instrument,trained\nsam,sem,yes\nsam,sem,no", "not allow it in row 3"),
        ("sam,sem,2027-12-31\nsam,sem,withdrawn", "not allow it in row 2"),
        ("sam,sem,no", "header row"),
        ("username,sem\nsam,2026-03-14", 'head the column "sem trained on"'),
        ("username,sem\nsam,ask Tom", "neither yes nor no"),
    ],
)
def test_what_does_not_hold_today_is_not_recorded(talk, bring, content, why):
    assert why in bring(content)[0]
    assert trained(talk) == {}


def test_what_a_workbook_strikes_out_or_files_apart_is_not_recorded(talk, bring):
    book, file = Workbook(), BytesIO()
    for row in (["username", "instrument"], ["sam", "sem"], ["ana", "sem"]):
        book.active.append(row)
    book.active["A3"].font = Font(strike=True)
    book.create_sheet("Next intake").append(["ana", "furnace"])
    book.save(file)
    with talk.nothing_recorded(), pytest.raises(shared.Refused, match='sheet "Next intake"'):
        bring(file.getvalue())
    book["Next intake"].sheet_state = "hidden"
    book.save(file := BytesIO())
    assert bring(file.getvalue()) == ["It is struck through."]
    assert trained(talk) == SAM


@pytest.mark.parametrize(
    "content",
    [
        "username,Electron microscope,Tube furnace\nsam,x,\nana,,2027-12-31",
        "username,sem,SEM notes,furnace\nsam,x,,\nben,,,\nana,,,2027-12-31",
        "Trainings\n;SEM;furnace;E-mail\nsam;✓;✗;s@example.org\nana;no;31.12.2027;",
        "Name,User,sem,furnace,Furnace (expires)\nSam,sam,yes,no,\nAna,ana,-,yes,2027-12-31",
        "username,SEM trained on,furnace trained on,valid for\nsam,2020-01-01,,\nana,,2026-01-01,2 years",
    ],
)
def test_a_matrix_is_read(talk, bring, content):
    assert bring(content) == []
    assert trained(talk) == SAM | {("ana", "furnace"): "2027-12-31"}


@pytest.mark.parametrize(
    ("unclear", "others", "until"),
    [
        ("04.03.2028", ["31.12.2027"], "2028-03-04"),
        ("4/3/2028", ["12/31/2027", "2027-12-31"], "2028-04-03"),
        ("04/03/2028", ["31/12/2027", "12/31/2027"], None),
        ("04/03/2028", ["31.12.2027"], None),
    ],
)
def test_a_date_is_read_as_the_others_of_its_column(talk, bring, unclear, others, until):
    skipped = bring("\n".join([f"sam,sem,{unclear}", *(f"ana,sem,{each}" for each in others)]))
    assert (trained(talk).get(("sam", "sem")), "ambiguous" in "".join(skipped)) == (until, until is None)


def test_importing_again_never_undoes_a_revocation(talk, bring):
    bring("sam,sem,2027-12-31")
    talk.desk(RevokeTraining(username="sam", instrument="sem"))
    with talk.nothing_recorded():
        for content in ("sam,sem,2027-12-31", "sam,sem,2029-12-31", "username,sem\nsam,x"):
            assert "The desk revoked it on 2027-01-04" in bring(content)[0]
    talk.train("sam", until=date(2027, 12, 31))
    assert (bring("sam,sem,2028-12-31"), trained(talk)) == ([], {("sam", "sem"): "2028-12-31"})


def test_an_old_list_does_not_lengthen_what_the_desk_shortened(talk, bring):
    bring("sam,sem,")
    for until in (date(2027, 2, 1), date(2027, 3, 1)):
        talk.train("sam", until=until)
        assert f"The desk shortened it to {until}" in bring("sam,sem,")[0]
    assert (bring("sam,sem,2027-01-20"), trained(talk)) == ([], {("sam", "sem"): "2027-01-20"})


def test_a_denial_of_what_is_on_record_says_how_to_revoke_it(talk, bring):
    talk.train("sam")
    assert "`untrain @sam sem`" in bring("username,instrument,trained\nsam,sem,no")[0]


def workbook_with(rows="", after=""):
    """Sam's training, and then this XML among the sheet's rows and after them."""
    book, plain, changed = Workbook(), BytesIO(), BytesIO()
    for row in (["username", "instrument"], ["sam", "sem"]):
        book.active.append(row)
    book.save(plain)
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(changed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"</sheetData>", f"{rows}</sheetData>{after}".encode()))
    return changed.getvalue()


def test_formatting_and_merging_to_the_end_of_a_sheet_do_no_harm(talk, bring):
    last = '<row r="1048576"><c r="XFD1048576" s="0"/></row>'
    assert bring(workbook_with(last, '<mergeCells><mergeCell ref="C3:XFD1048576"/></mergeCells>')) == []
    assert trained(talk) == SAM


def test_a_list_that_is_too_big_is_refused_whole(talk, bring):
    for content, advice in [
        (workbook_with(" " * 21 * 2**20), "Copy the list alone"),
        (workbook_with("<row><c/></row>" * 150_000), "Copy the list alone"),
        (workbook_with('<row r="3"><c r="XFD3"><v>1</v></c></row>'), "row 3 has something in column 16384"),
        ("sam,sem\n" * 700_000, "larger than 5 MB"),
        ("sam,sem\n" * 20_001, "more than 20,000 rows"),
        ("," * 199 + "x\n" + "sam,sem\n" * 2_500, "more than 500,000 cells"),
    ]:
        with talk.nothing_recorded(), pytest.raises(shared.Refused, match=advice):
            bring(content)


def test_a_row_that_matches_nothing_names_the_encoding_that_was_assumed(talk, bring):
    [why] = bring("用户名,仪器\nsam,sem\nana,质谱仪".encode("gbk"))
    assert ('"质谱仪"' in why, "read as GB18030" in why, trained(talk)) == (True, True, SAM)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Zoé Müller çà", "mac_roman"), ("Hélène Noël", "mac_roman"), ("Иван Петров", "cp1251"), ("Šťastný", "cp1250")],
)
def test_the_encoding_of_a_column_that_is_passed_over_does_not_matter(talk, bring, name, encoding):
    assert (bring(f"username,instrument,name\nsam,sem,{name}\n".encode(encoding)), trained(talk)) == ([], SAM)
