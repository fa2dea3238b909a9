"""From an exported file to its occurrences."""

import zipfile
from pathlib import Path

import pytest

from adapters.calendars.limits import NotACalendar
from tests.adapters.calendars.samples import INVENTED_ZONE, calendar, event, occurrences, timed, told

SHARED = Path(__file__).parents[4] / "shared" / "calendars"
NINE = ("20270322T0900", "20270322T1000")
GOOD = timed("20270401T0900", "20270401T1000", uid="good")
TWICE = "RRULE:FREQ=WEEKLY;COUNT=2"


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "export.ics"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def zoned(zone, *lines):
    return event(f"DTSTART;TZID={zone}:20270312T090000", f"DTEND;TZID={zone}:20270312T100000", *lines)


CASES = {
    "a clock change": ([timed(*NINE, TWICE)], ["2027-03-22 08:00 1h", "2027-03-29 07:00 1h"]),
    "a Windows zone": ([zoned('"Pacific Standard Time"')], ["2027-03-12 17:00 1h"]),
    "a zone with a vendor's prefix": ([zoned("/mozilla.org/20070129_1/Asia/Tokyo")], ["2027-03-12 00:00 1h"]),
    "an invented zone, defined last, and spaces in a rule": (
        [zoned("Customized Time Zone", "RRULE:FREQ=DAILY;COUNT=2;BYDAY=MO, FR"), INVENTED_ZONE],
        ["2027-03-12 14:00 1h", "2027-03-15 13:00 1h"],
    ),
    "a zone as Exchange labels it": (
        [zoned('"(UTC-05:00) Eastern Time (US & Canada)"', TWICE)],
        ["2027-03-12 14:00 1h", "2027-03-19 13:00 1h"],
    ),
    "a label with no quotation marks": ([zoned("(GMT+01:00) Bruxelles, Madrid, Paris")], ["2027-03-12 08:00 1h"]),
    "a label of a place that keeps one time": (
        [zoned('"(UTC-07:00) Arizona"', TWICE)],
        ["2027-03-12 16:00 1h", "2027-03-19 16:00 1h"],
    ),
    "a label in Chinese": ([zoned('"(UTC+08:00) 北京，重庆"')], ["2027-03-12 01:00 1h"]),
    "a calendar in an unknown zone": (
        ["X-WR-TIMEZONE:Mars", event("DTSTART:20270322T090000", "DURATION:PT1H")],
        ["2027-03-22 08:00 1h: its calendar's time zone, Mars, is unknown"],
    ),
    "long ago": ([event("DTSTART:19650322T090000Z", "DURATION:PT1H")], ["1965-03-22 09:00 1h"]),
    "endless, from beyond where those stop": (
        [timed("20300322T0900", "20300322T1000", "RRULE:FREQ=WEEKLY")],
        ["2030-03-22 08:00 1h: it is beyond the day on which endless events stop; give --to"],
    ),
    "its only date moved": (
        [timed(*NINE, "RRULE:FREQ=DAILY;COUNT=1"), zoned("UTC", "RECURRENCE-ID:20270322T080000Z")],
        ["2027-03-12 09:00 1h"],
    ),
    "one date moved twice": (
        [
            timed(*NINE, TWICE),
            timed("20270323T0900", "20270323T1000", "RECURRENCE-ID:20270322T080000Z", "SEQUENCE:1"),
            timed("20270324T0900", "20270324T1000", "RECURRENCE-ID:20270322T080000Z", "SEQUENCE:2"),
        ],
        [
            "2027-03-23 08:00 1h: it changes a date that the file also removes or changes otherwise",
            "2027-03-24 08:00 1h",
            "2027-03-29 07:00 1h",
        ],
    ),
    "floating": ([event("DTSTART:20270322T090000", "DURATION:PT90M")], ["2027-03-22 08:00 1.5h"]),
    "floating, in a calendar with a zone": (
        ["X-WR-TIMEZONE:Asia/Shanghai", event("DTSTART:20270322T090000", "DURATION:PT1H", TWICE)],
        ["2027-03-22 01:00 1h", "2027-03-29 01:00 1h"],
    ),
    "the lab's whole day, though the calendar is elsewhere": (
        ["X-WR-TIMEZONE:Asia/Shanghai", event("DTSTART;VALUE=DATE:20270321", TWICE)],
        ["2027-03-20 23:00 24h", "2027-03-27 23:00 23h"],
    ),
    "a day that ends on itself": ([event("DTSTART:20270322", "DTEND:20270322")], ["2027-03-21 23:00 24h"]),
    "a date taken out in UTC, and one added": (
        [timed(*NINE, TWICE, "EXDATE:20270322T080000Z", "RDATE;TZID=Europe/Berlin:20270402T150000")],
        ["2027-03-29 07:00 1h", "2027-04-02 13:00 1h"],
    ),
    "an empty EXDATE": ([timed(*NINE, "EXDATE;VALUE=DATE:")], ["2027-03-22 08:00 1h"]),
    "a last day is included": (
        [timed(*NINE, "RRULE:FREQ=DAILY;UNTIL=20270323")],
        ["2027-03-22 08:00 1h", "2027-03-23 08:00 1h"],
    ),
    "endless": (
        [timed("20260601T0900", "20260601T1000", "RRULE:FREQ=YEARLY")],
        ["2026-06-01 07:00 1h", "2027-06-01 07:00 1h"],
    ),
    "finite, past where endless ones stop": (
        [timed(*NINE, "RRULE:FREQ=YEARLY;COUNT=2")],
        ["2027-03-22 08:00 1h", "2028-03-22 08:00 1h"],
    ),
    "one date moved and one cancelled": (
        [
            timed(*NINE, TWICE),
            timed("20270323T1400", "20270323T1600", "RECURRENCE-ID:20270322T080000Z"),
            timed("20270329T0900", "20270329T1000", "RECURRENCE-ID:20270329T070000Z", "STATUS:CANCELLED"),
        ],
        ["2027-03-23 13:00 2h", "2027-03-29 07:00 1h: it is cancelled"],
    ),
    "a date moved to nobody knows where": (
        [timed(*NINE, TWICE), event("DTSTART:soon", "RECURRENCE-ID:20270322T080000Z")],
        ["?: its DTSTART cannot be read", "2027-03-29 07:00 1h"],
    ),
    "two events with one UID": ([timed(*NINE), zoned("UTC")], ["2027-03-12 09:00 1h", "2027-03-22 08:00 1h"]),
    "two versions": (
        [zoned("UTC"), timed(*NINE, "SEQUENCE:1")],
        ["2027-03-12 09:00 1h: the file has a newer version of this event", "2027-03-22 08:00 1h"],
    ),
    "an alarm's length is not the event's": (
        [event("DTSTART:20270322T090000Z", "BEGIN:VALARM", "DURATION:PT5M", "END:VALARM")],
        ["2027-03-22 09:00 0h: it has no length"],
    ),
}


@pytest.mark.parametrize(("parts", "expected"), CASES.values(), ids=CASES)
def test_each_kind_of_event_gives_its_times(saved, parts, expected):
    assert told(occurrences(saved(calendar(*parts)))) == expected


@pytest.mark.parametrize(
    ("broken", "why"),
    [
        (event("DTEND:20270322T090000Z"), "it has no start"),
        (event("DTSTART:20270231T090000Z"), "its DTSTART cannot be read"),
        (event("DTSTART:20270322T090000Z", "DURATION:an hour"), "its DURATION cannot be read"),
        (timed(*reversed(NINE)), "it ends before it starts"),
        (timed(*reversed(NINE), "RRULE:FREQ=DAILY;COUNT=1"), "it ends before it starts"),
        (timed(*NINE, TWICE, "EXDATE:Easter"), "its EXDATE cannot be read"),
        (timed(*NINE, "RRULE:FREQ=OFTEN"), "its RRULE cannot be read"),
        (timed(*NINE, "RRULE:FREQ=DAILY;INTERVAL=0"), "its RRULE cannot be read"),
        (timed(*NINE, "RRULE:FREQ=SECONDLY"), "more than 96 times a day"),
        (timed("19800101T0900", "19800101T0930", "RRULE:FREQ=HOURLY"), "more than 20000 times"),
        (zoned("Mars Standard Time"), "Mars Standard Time, is unknown"),
        (zoned('"(UTC-05:00) Somewhere"'), "Somewhere, is unknown"),
        (timed(*NINE, "RRULE:FREQ=WEEKLY;UNTIL=20270322T070000Z"), "ends before its first date"),
        (timed(*NINE, TWICE, "EXDATE:20270322T080000Z,20270329T070000Z"), "leave it no date"),
        (timed(*NINE, TWICE, "EXRULE:FREQ=MONTHLY"), "EXRULE"),
        (zoned("Europe"), "its DTSTART cannot be read"),
        (zoned("localtime"), "localtime, is unknown"),
        (timed(*NINE).removesuffix("END:VEVENT"), "breaks off"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_a_broken_event_is_reported_and_spoils_no_other(saved, broken, why):
    bad, good = told(occurrences(saved(calendar(broken, GOOD))))
    assert why in bad
    assert good == "2027-04-01 07:00 1h"


def test_a_zone_that_one_calendar_invents_is_not_anothers(saved):
    eastern = calendar(INVENTED_ZONE, zoned("Customized Time Zone", "RRULE:FREQ=DAILY;COUNT=1"))
    found = occurrences(saved(eastern + eastern.replace("-05", "-07").replace("-04", "-06")))
    assert told(found) == ["2027-03-12 14:00 1h", "2027-03-12 16:00 1h"]


@pytest.mark.parametrize(
    "spell",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-16-be"),
        lambda text: text.replace("\r", "").encode(),
        lambda text: text.replace("\n", "").encode(),
        lambda text: text.replace("\r", "\r\r").encode(),
        lambda text: text.encode().replace("李".encode(), b"\xe6\r\n \x9d\x8e"),
        lambda text: text.replace("DTSTART", "dtstart").replace("VEVENT", "vevent").encode(),
    ],
)
def test_however_the_file_was_saved_it_reads_the_same(saved, spell):
    [found] = occurrences(saved(spell(calendar(timed(*NINE, title="李\\, Müller")))))
    assert (told([found]), found.title.raw) == (["2027-03-22 08:00 1h"], "李, Müller")


def test_it_does_not_matter_where_a_large_file_is_divided_for_reading(saved, monkeypatch):
    text = " " + calendar("X-WR-CALNAME:Lab", timed(*NINE, title="李明 Mü\n ller"))
    path = saved(text.encode().replace("明".encode(), b"\xe6\r\n \x98\x8e"))
    for size in range(60, 160):
        monkeypatch.setattr("adapters.calendars.files._CHUNK", size)
        assert [(each.title.raw, each.calendar.raw) for each in occurrences(path)] == [("李明 Müller", "Lab")]


def test_a_zip_gives_each_calendar_under_its_name(tmp_path):
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.writestr("a.ics", calendar("X-WR-CALNAME:Furnace", timed(*NINE)))
        archive.writestr("__MACOSX/._a.ics", b"\0\5\x16\7\xff")
        archive.writestr("Takeout/b.ics", calendar("X-WR-CALNAME:Birthdays", GOOD))
    assert [each.calendar.raw for each in occurrences(tmp_path / "export.zip")] == ["Furnace", "Birthdays"]


@pytest.mark.parametrize("content", [b"", b"Subject,Start Date\r\n", b"PK\x03\x04 cut off", bytes(range(256))])
def test_what_is_no_calendar_is_refused_with_the_fix(saved, content):
    with pytest.raises(NotACalendar, match=r"\.ics"):
        occurrences(saved(content))


REAL = {
    "issue_62_moved_event": (
        ("2021-11-01", "2022-02-01"),
        [f"{day} 20:30 0h: it has no length" for day in ("2021-11-26", "2021-12-17", "2022-01-28")],
    ),
    "issue_62_moved_event_2": (
        ("2023-08-01", "2023-09-01"),
        [f"2023-08-{each}" for each in ("08 04:00 1h", "09 22:00 24h", "14 04:00 1h")]
        + [f"2023-08-{each}" for each in ("15 22:00 24h", "22 04:00 1h", "23 22:00 24h")],
    ),
    "issue_151_macos_linux_difference": (
        ("2014-01-01", "2018-01-01"),
        ["2014-08-02 01:30 1h", "2015-08-02 02:00 1h", "2017-08-02 02:00 1h"],
    ),
    "issue_27_t1": ((), ["2020-04-26 12:00 0.5h", "2020-04-28 12:00 0.5h"]),
    "x_location": (
        ("2016-10-28", "2016-11-02"),
        ["2016-10-28 12:00 0.5h", "2016-10-31 13:00 0.5h", "2016-11-01 13:00 0.5h"],
    ),
    "timezone_same_start": ((), ["2017-02-24 20:00 0.5h"]),
    "issue_165_missing_event": (
        (),
        [f"2015-07-{day:02} 08:00 0.5h" for day in (3, *range(6, 11), *range(13, 18), 20, 21, 22)],
    ),
    # Two events alike but for an empty EXDATE. The ledger takes the first of each pair.
    "parsing_error": ((), [f"2008-03-{day:02} 23:00 24h" for day in range(2, 23) if day != 10 for _ in "ab"]),
}


@pytest.mark.skipif(not SHARED.exists(), reason="these exports are not part of the project, and are not beside it")
@pytest.mark.parametrize("name", REAL)
def test_a_real_export_is_read(name):
    window, expected = REAL[name]
    assert told(occurrences(SHARED / f"{name}.ics", *window)) == expected
