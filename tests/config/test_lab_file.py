import re
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from config.errors import ConfigError
from config.lab_file import read_lab, starter_lab, starter_text
from ledger.core.lab import WEEKDAYS, Closure, Instrument

TOP = 'name = "Lab"\ntimezone = "UTC"\nteam = "t"\nchannel = "c"\npi = "p"\n'
SCOPE = '[[instruments]]\nid = "S-1"\nname = "Scope"\n'
STARTER = starter_text()


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("lab") / "lab.toml"

    def read(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_lab(path)

    return read


def refusal(read, content):
    with pytest.raises(ConfigError) as caught:
        read(content)
    (line,) = str(caught.value).splitlines()
    return line


def test_starter_is_the_reference_lab():
    reference = Path(__file__).parents[3] / "shared/design/lab.toml"
    if not reference.exists():
        pytest.skip("the reference lab file is not beside this checkout")
    assert read_lab(reference) == starter_lab()


def test_starter_values():
    lab = starter_lab()
    confocal = lab.instruments[0]
    assert (lab.timezone, lab.team, lab.channel, lab.pi) == ("America/New_York", "rao-lab", "bookings", "rao")
    assert lab.hours == dict.fromkeys(["mon", "tue", "wed", "thu", "fri", "sat"], ((480, 1200),))
    assert (confocal.cleaning_minutes, confocal.max_minutes, confocal.horizon_days) == (15, 240, 90)
    assert [each.id for each in lab.instruments if each.training_required] == ["INS-03"]


def test_what_is_left_out_is_no_limit(read):
    lab = read(TOP + "[[closures]]\nfrom = 2027-01-02\n" + SCOPE)
    assert (lab.hours, lab.instruments[0].hours, lab.instruments[0].max_minutes) == (None, None, None)
    assert lab.closures[0].last == date(2027, 1, 2)
    assert read(TOP).instruments == ()


RELEASED = """
name = "Lab"
timezone = "Asia/Shanghai"
team = "t"
channel = "c"
pi = "p"
language = "zh"
hours = { mon = "1-2", tue = "2-3", wed = "3-4", thu = "4-5", fri = "5-6", sat = "6-7", sun = "7-8" }

[[closures]]
from = 2027-01-02
to = 2027-01-03
reason = "Move"

[[instruments]]
id = "S-1"
name = "Scope"
aliases = ["eye"]
cleaning_minutes = 5
max_minutes = 60
horizon_days = 7
training_required = true
hours = { sun = "8-9" }
"""


def test_a_file_with_every_key_of_release_0_1_0_still_reads(read):
    lab = read(RELEASED)
    assert (lab.name, lab.timezone, lab.language) == ("Lab", "Asia/Shanghai", "zh")
    assert (lab.team, lab.channel, lab.pi) == ("t", "c", "p")
    assert lab.hours == {day: ((60 * hour, 60 * hour + 60),) for hour, day in enumerate(WEEKDAYS, start=1)}
    assert lab.closures == (Closure(first=date(2027, 1, 2), last=date(2027, 1, 3), reason="Move"),)
    limits = {"cleaning_minutes": 5, "max_minutes": 60, "horizon_days": 7, "training_required": True}
    assert lab.instruments == (
        Instrument(id="S-1", name="Scope", aliases=("eye",), hours={"sun": ((480, 540),)}, **limits),
    )


SAVED = {
    "bom": STARTER.encode("utf-8-sig"),
    "utf-16": STARTER.encode("utf-16"),
    "utf-16 without bom": STARTER.encode("utf-16-le"),
    "crlf": STARTER.replace("\n", "\r\n"),
    "cr": STARTER.replace("\n", "\r"),
    "no-break spaces": STARTER.replace(" ", "\u00a0"),
    "spaces in quotes": re.sub('"([^"\n]*)"', r'" \1  "', STARTER),
    "upper-case keys": re.sub(r"(?m)^\[*\w+", lambda key: key[0].upper(), STARTER),
    "hyphens in keys": STARTER.replace("_minutes", "-minutes"),
    "weekdays": STARTER.replace("mon =", "Monday =").replace("sat =", 'Sunday = "Closed"\nsat ='),
    "mentions": STARTER.replace('"rao', '"@RAO').replace('"bookings"', '"~Bookings"'),
    "zone": STARTER.replace("America/New_York", "america/new york"),
    "language": STARTER.replace('"en"', '"EN-us"'),
    "quoted values": re.sub(r"= (15|240|true|2027-07-05)", r'= "\1"', STARTER),
    "aliases as one text": STARTER.replace('["facs", "flow", "流式"]', '"facs, flow，流式"'),
    "inner quotes curled": STARTER.replace('"facs", "flow"', '"facs”, “flow"'),
}


@pytest.mark.parametrize("way", SAVED)
def test_same_lab_however_it_was_saved(read, way):
    assert SAVED[way] != STARTER
    assert read(SAVED[way]).model_dump_json() == starter_lab().model_dump_json()


@pytest.mark.parametrize(
    ("written", "pairs"),
    [
        *((f'"{text}"', ((480, 1200),)) for text in ("8:00-20:00", "08:00 – 20:00", "8 to 20", "８：００～２０：００")),
        ('"08:00-24:00"', ((480, 1440),)),
        ('"8:00-0:00"', ((480, 1440),)),
        ('"22:00-6:30"', ((1320, 1830),)),
        ('"09:00-05:00"', ((540, 1740),)),
        ('"13:00-18:00, 8.15-12.00"', ((495, 720), (780, 1080))),
        ('["08:15-12:00", "13:00-18:00"]', ((495, 720), (780, 1080))),
        ('"closed"', None),
    ],
)
def test_hours_of_the_lab_and_of_an_instrument(read, written, pairs):
    lab = read(f"{TOP}[hours]\nmon = {written}\n{SCOPE}[instruments.hours]\nsun = {written}")
    assert (lab.hours, lab.instruments[0].hours) == (({"mon": pairs}, {"sun": pairs}) if pairs else ({}, {}))


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("timezone =", "timezon =", 'unknown key "timezon". Did you mean "timezone"?'),
        ("max_minutes", "max_mins", 'Did you mean "max_minutes"?'),
        ('name = "qPCR"', 'nmae = "qPCR"', 'Did you mean "name"?'),
        ("[[closures]]", "[[closure]]", 'Did you mean "closures"?'),
        ("wed =", "xyz =", "use one of mon, tue"),
        ("wed =", "language =", "belongs at the top of the file"),
        ('wed = "08:00-20:00"', 'pi = "rao"', "belongs at the top of the file"),
        ("tue =", "Monday =", '"mon" is given twice'),
        ("tue =", "mon =", "given twice"),
        ("[[closures]]", "[closures]", "double brackets"),
        ("America/New_York", "America/New_Yrok", 'Did you mean "America/New_York"?'),
        ("America/New_York", "shanghai", 'Did you mean "Asia/Shanghai"?'),
        ("America/New_York", "EST", "no summer time"),
        ("America/New_York", "UTC+8", "not a time zone"),
        ('"rao-lab"', '"Rao Lab"', "channel's URL"),
        ('"rao"', '"rao@example.org"', "Use a username"),
        ('language = "en"', 'language = "fr"', '"zh" for Chinese'),
        ('"Rao Lab"', '" "', "name is empty"),
        ('"Rao Lab"', "7", "name is not text"),
        ('"Rao Lab"', r'"Rao\u001b"', "control character"),
        ('"Rao Lab"', f'"{"x" * 201}"', "200 characters"),
        ('"Rao Lab"', "“Rao Lab”", "curly quotes"),
        ('"Rao Lab"', '"Rao Lab”', "curly quotes"),
        ('"Rao Lab"', "Rao Lab", "both quotes"),
        ('"facs", ', '"facs"，', "full-width"),
        ('"facs", ', '"facs" ', "comma"),
        ('"facs"', "1", "list of words"),
        ("= true", "= True", "lower case"),
        ("= true", '= "sometimes"', "neither true nor false"),
        ("= 15", "= -15", "from 0 to 1440"),
        ("= 15", "= 1.5", "whole number"),
        ("= 15", "= true", "whole number"),
        ("= 240", "= 0", "leave the key out"),
        ("= 90", "= 99999999999", "from 1 to 3660"),
        ("to = 2027-07-05", "to = 2027-07-04", "before from"),
        ("to = 2027-07-05", "to = 9999-12-31", "2000 to 2100"),
        ("to = 2027-07-05", "to = 2027-02-30", "real date"),
        ("to = 2027-07-05", 'to = "2027-02-30"', "no such day"),
        ("to = 2027-07-05", 'to = "07/05/2027"', "year-month-day"),
        ("to = 2027-07-05", "to = 2027-07-05T12:00:00", "whole days"),
        ('fri = "08:00-20:00"', 'fri = "9:00-5:00"', '"09:00-17:00", or "09:00-05:00"'),
        ('fri = "08:00-20:00"', 'fri = "08:00-25:00"', "ends at 24:00"),
        ('fri = "08:00-20:00"', 'fri = "08:00-08:00"', "all day"),
        ('fri = "08:00-20:00"', 'fri = "8:60-20:00"', "24-hour clock"),
        ('fri = "08:00-20:00"', 'fri = ""', "is empty"),
        ('fri = "08:00-20:00"', "fri = 8", "in quotes"),
        ("horizon_days = 90", "hours = {}", "names no day"),
        ("horizon_days = 90", 'hours = "8-20"', "[instruments.hours]"),
        ("horizon_days = 90", 'hours = { mno = "8-20" }', 'Did you mean "mon"?'),
        ('"INS-04"', '"r12"', "a request"),
        ('"INS-04"', '"Ａ7"', "a card"),
        ('"INS-04"', '"12"', "a time or a number"),
        ('"INS-04"', '"INS 04"', "one word"),
        ('"INS-04"', '"ins-01"', "already the id"),
        ('"qPCR"', '"hplc"', "already the name"),
        ('"qPCR"', '"INS-02"', "already the id"),
        ('"facs"', '"QPCR"', "already the name"),
    ],
    ids=lambda text: text[:24],
)
def test_mistake_names_its_line_and_fix(read, old, new, said):
    line = STARTER[: STARTER.index(old)].count("\n") + 1
    message = refusal(read, STARTER.replace(old, new, 1))
    assert f"lab.toml, line {line}: " in message
    assert said in message


def test_instruments_may_share_an_alias(read):
    lab = read(STARTER.replace('"液相"', '"flow", "hplc"'))
    assert [each.id for each in lab.instruments if "flow" in each.aliases] == ["INS-02", "INS-03"]


def test_line_is_found_past_brackets_in_strings_and_inside_a_list(read):
    listed = (
        'instruments = [ # ]"\n{ id = "a", name = """[\nx""" },\n{ id = \'b\', name = "}\\"", max_minutes = 0 },\n]'
    )
    assert "line 9: max_minutes" in refusal(read, TOP + listed)


def test_the_mistake_highest_in_the_file_is_named(read):
    assert 'line 6: the key "mon" belongs under [hours]' in refusal(read, f'{TOP}mon = "8-9"\n{SCOPE}max_minutes = 0')


def test_missing_keys_are_named(read):
    assert "lab.toml: name, timezone, pi are missing" in refusal(read, "")
    assert "line 9: name is missing" in refusal(read, TOP + SCOPE + '[[instruments]]\nid = "b"')
    assert "line 6: from is missing. Add it under [[closures]]" in refusal(read, TOP + "[[closures]]")


def test_other_encoding_is_refused_with_its_line(read):
    assert "line 8: the text is not in UTF-8" in refusal(read, (TOP + SCOPE.replace("Scope", "共聚焦")).encode("gbk"))


def test_size_limit(read):
    full = TOP.ljust(1024 * 1024, "#")
    assert read(full).name == "Lab"
    assert "1 MB" in refusal(read, full + "#")
    assert "too deeply nested" in refusal(read, "a = " + "[" * 5000)


def test_file_that_is_missing_or_a_folder(tmp_path):
    assert f"{tmp_path / 'lab.toml'}. Run `lq init`" in refusal(read_lab, tmp_path / "lab.toml")
    assert "cannot be read" in refusal(read_lab, tmp_path)


@settings(deadline=None, derandomize=True, max_examples=300)
@given(st.integers(0, len(STARTER)), st.integers(0, 30), st.text("\"'[]{}=,.#\n\\ a1-", max_size=4) | st.text())
def test_any_slip_is_read_or_refused_in_one_line(read, start, length, typed):
    try:
        outcome = f"read: {read(STARTER[:start] + typed + STARTER[start + length :]).name}"
    except ConfigError as error:
        outcome = str(error)
    assert re.fullmatch(r"(read|.*lab\.toml(, line \d+)?): .+", outcome)


GROUP = '[[groups]]\nname = "Optics"\nlead = "@Ana"\nmembers = ["ben", "cho"]\naccounts = [4711, "OPT-2"]\n'
QUOTA = '[[quotas]]\ninstruments = ["s-1"]\nper = "Group"\nhours_a_week = 7.5\n'


def test_a_facilitys_keys(read):
    keys = 'pool = "Scopes"\nrate = 42.10\nmin_minutes = 30\ncheck_in_minutes = 15\ncancel_notice_hours = 24\n'
    lab = read(f'{TOP}currency = "EUR"\n{SCOPE}{keys}{GROUP}{QUOTA}during = {{ mon = "09:00-17:00" }}\n')
    [scope], [group], [quota] = lab.pool("scopes"), lab.groups, lab.quotas
    assert (scope.rate, lab.currency) == (Decimal("42.10"), "EUR")
    assert (scope.min_minutes, scope.check_in_minutes, scope.cancel_notice_hours) == (30, 15, 24)
    assert (group.people, group.accounts) == (("ana", "ben", "cho"), ("4711", "OPT-2"))
    assert (quota.per, quota.hours_a_week, quota.during) == ("group", Decimal("7.5"), {"mon": ((540, 1020),)})
    assert quota.covers(scope)


@pytest.mark.parametrize(
    ("rest", "line", "words"),
    [
        ('rate = "$42"', 9, "Use a plain number such as 42.50"),
        ("rate = -1", 9, "Use a plain number"),
        ("max_minutes = 30\nmin_minutes = 60", 10, "min_minutes (60) is above max_minutes (30)"),
        ("check_in_minutes = 0", 9, "check_in_minutes"),
        ('link = "javascript:x"', 9, "begins with https://"),
        ('pool = "scope"', 9, "Give the pool a name of its own"),
        ('currency = "EUR"', 9, "belongs at the top of the file"),
        (GROUP + '[[groups]]\nname = "optics"', 15, 'there is a group "optics" already'),
        (GROUP + '[[groups]]\nname = "Cells"\nmembers = ["ana"]', 16, '"ana" is in "Optics" already'),
        (GROUP.replace("members", "member"), 12, 'Did you mean "members"?'),
        (QUOTA, 11, "there are no [[groups]]"),
        (QUOTA.replace("Group", "lab"), 11, 'Use "person" or "group"'),
        (QUOTA.replace("s-1", "s-2"), 10, '"s-2" is no instrument\'s id, and no pool'),
        (QUOTA + 'group = "Cells"', 13, '"Cells" is not among the [[groups]]'),
        (QUOTA + 'during = "09:00-17:00"', 13, "Write [quotas.during] on a line"),
        (QUOTA + 'during = { mo = "09:00-17:00" }', 13, 'unknown key "mo"'),
        ('[[quotas]]\nper = "person"', 9, "hours_a_week is missing"),
    ],
)
def test_a_mistake_in_a_facilitys_keys_is_named_with_its_line(read, rest, line, words):
    said = refusal(read, f"{TOP}{SCOPE}{rest}\n")
    assert f"line {line}:" in said
    assert words in said
