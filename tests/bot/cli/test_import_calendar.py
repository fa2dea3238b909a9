"""`lq import calendar`, run in this process against a ledger that the test also holds."""

import json
import zipfile
from datetime import date, timedelta

import pytest
from typer.testing import CliRunner

from bot.cli import app, shared
from config.errors import ConfigError
from ledger.booking.changes import ReleaseBooking
from ledger.booking.overrides.tools import HandOver
from ledger.mail import outbox
from tests.adapters.calendars.samples import INVENTED_ZONE, calendar, event, timed
from tests.support.homes import open_home
from tests.support.ledgers import span
from tests.support.processes import lq

TUESDAY = ("20270105T0900", "20270105T1000")
FRIDAY = ("20270108T0900", "20270108T1000")


@pytest.fixture
def talk(tmp_path, monkeypatch):
    with open_home(tmp_path, monkeypatch) as opened:
        yield opened


@pytest.fixture
def bring(talk, tmp_path):
    def run(*parts, options=("--instrument", "confocal"), holders=None, file=None):
        (tmp_path / "lab.ics").write_bytes(calendar(*parts).encode())
        if holders:
            (tmp_path / "holders.csv").write_bytes(holders if isinstance(holders, bytes) else holders.encode())
            options = (*options, "--holders", str(tmp_path / "holders.csv"))
        arguments = ["import", "calendar", str(file or tmp_path / "lab.ics"), "--json", *options]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        run.said, run.status = result.stderr, result.exit_code
        return [json.loads(line) for line in result.stdout.splitlines()]

    return run


def fates(records):
    return [each.get("skipped") or each["request"] for each in records]


def holders_of(talk):
    return [each.holder.user or each.holder.name.raw for each in talk.bookings()]


def test_only_overlap_applies_and_nothing_is_announced(talk, bring):
    talk.configure(hours={"mon": ((600, 660),)})
    talk.configure_instrument("confocal", training_required=True)
    records = bring(
        timed("20190105T0000", "20190105T0900", uid="past and long"),
        timed(*TUESDAY),
        timed("20270105T0930", "20270105T1030", uid="clash", title="Ben"),
        timed("20270105T1000", "20270105T1100", uid="no time to clean"),
        holders="Ana,ana",
    )
    assert fates(records) == ["R1", "R2", "it overlaps R2, Tue 2027-01-05 09:00-10:00 CET", "R3"]
    assert (
        records[2].items() >= {"start": "2027-01-05T08:30:00Z", "end": "2027-01-05T09:30:00Z", "title": "Ben"}.items()
    )
    assert [each["data"]["basis"] for each in talk.events("entered")] == ["import"] * 3
    assert talk.read(outbox.waiting) == []


def test_a_dry_run_says_the_same_and_changes_nothing(talk, bring):
    talk.book("sam", "confocal", "Fri 09:30-11:00")
    parts = (timed(*TUESDAY, "RRULE:FREQ=DAILY;COUNT=120"), timed(*TUESDAY, uid="clash", title="Ben"))
    with talk.nothing_recorded():
        rehearsed = bring(*parts, options=("--instrument", "confocal", "--dry-run"))
    assert bring(*parts) == rehearsed
    assert (len(talk.bookings()), sum("skipped" in each for each in rehearsed)) == (120, 2)


def test_it_is_safe_to_repeat_after_a_hand_over_a_move_and_a_cancellation(talk, bring):
    series = timed(*TUESDAY, "RRULE:FREQ=DAILY;COUNT=3")
    bring(series)
    for request in ("R1", "R2", "R3"):
        talk.desk(HandOver(request=request, username="sam"))
        talk.decide()
    talk.move("sam", "R2", "Fri 14:00-15:00")
    talk.decide()
    talk.member("sam", ReleaseBooking(request="R3"))
    with talk.nothing_recorded():
        for again in (series, series.replace("UID:one", "UID:made anew"), series.replace("Ana", "Renamed")):
            assert fates(bring(again, holders="Ana,ana")) == [f"already imported as R{each}" for each in "123"]


def test_an_event_that_was_moved_in_the_calendar_is_reported_and_not_doubled(talk, bring):
    bring(timed(*TUESDAY))
    assert "R1, for Tue 2027-01-05 09:00-10:00 CET" in fates(bring(timed(*FRIDAY)))[0]
    assert fates(bring(timed(*TUESDAY), options=("--instrument", "furnace"))) == ["R2"]


def test_a_pending_request_loses_and_is_told(talk, bring):
    request = talk.pending("sam", "confocal", "Tue 09:30-11:00")
    first, second = bring(timed(*TUESDAY), timed("20270105T1030", "20270105T1100", uid="two"))
    assert (first["wins_over"], "wins_over" in second) == ([request], False)
    assert (talk.states(request), talk.open_cards()) == (["lost"], [])
    told = [each.outgoing for each in talk.read(outbox.waiting) if each.outgoing.to.reader == "id-sam"]
    assert [each.props["outcome"] for each in told] == ["declined"]


def test_the_days_are_the_labs_and_the_last_is_left_out(talk, bring):
    nightly = timed("20270101T0000", "20270101T0030", "RRULE:FREQ=DAILY")
    records = bring(nightly, options=("--instrument", "confocal", "--from", "2027-01-05", "--to", "2027-01-07"))
    assert [each["start"] for each in records] == ["2027-01-04T23:00:00Z", "2027-01-05T23:00:00Z"]
    bring(nightly, options=("--from", "2027-01-05", "--to", "2027-01-05"))
    assert bring.status == 2


def test_what_repeats_for_ever_stops_a_year_ahead_and_says_so(talk, bring):
    assert bring(timed(*TUESDAY, "RRULE:FREQ=MONTHLY"))[-1]["start"] == "2027-12-05T08:00:00Z"
    assert f"stop before {date(2027, 1, 4) + timedelta(days=365)}" in bring.said


@pytest.mark.parametrize(
    ("name", "title", "location", "expected"),
    [
        ("Lab", "Ana: CONFOCAL", "", "confocal"),
        ("Lab", "李明用furnace烧结", "", "furnace"),
        ("Lab", "Ana", "Electron microscope\\, room 2", "sem"),
        ("Tube furnace", "Ana", "", "furnace"),
        ("Lab", "Seminar", "", "it names no instrument; give --instrument"),
        ("Furnace", "Samples for the SEM", "", "it names several instruments (furnace, sem); give --instrument"),
    ],
)
def test_an_event_goes_to_the_instrument_that_it_names(bring, name, title, location, expected):
    [record] = bring(f"X-WR-CALNAME:{name}", timed(*TUESDAY, f"LOCATION:{location}", title=title), options=())
    assert record.get("skipped", record.get("instrument")) == expected


def test_the_other_calendars_of_a_zip_stay_out(bring, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "export.zip", "w") as archive:
        archive.writestr("a.ics", calendar("X-WR-CALNAME:Confocal", timed(*TUESDAY)))
        archive.writestr("b.ics", calendar("X-WR-CALNAME:Private", timed(*FRIDAY, uid="two")))
    assert fates(bring(file=path)) == ["R1", 'it is from another calendar, "Private"']
    with pytest.raises(ConfigError, match="Unpack it"):
        bring(file=path, options=("--instrument", "furnace"))


def test_a_missing_file_is_named(bring, tmp_path):
    with pytest.raises(shared.Refused, match=r"no file at .*gone"):
        bring(file=tmp_path / "gone")


def test_an_unknown_instrument_names_the_known_ones(bring):
    with pytest.raises(shared.Refused, match="confocal, furnace, sem"):
        bring(options=("--instrument", "laser"))


@pytest.mark.parametrize(
    "holders",
    [
        "Müller *,ana\nBEN@example.org,@ben\nGuest,nobody\n",
        "Who is who\r\n\r\nUsername;Title;E-mail\r\n@Ana;Müller *;\r\nben;;ben@example.org\r\nnobody;Guest;\r\n",
        "title\tusername\nMüller *\tana\nben@example.org\tben\nGuest\tnobody\n".encode("utf-16"),
        "Müller *;ana\r\nben@example.org;ben\r\nGuest;nobody\r\n".encode("cp1252"),
        "title or e-mail,username,phone\nMüller *,ana,12\nben@example.org,ben,13\nGuest,nobody,14\n",
        "\ufefftitle,member\nMüller *,ana\nben@example.org,ben\nGuest,nobody\nGuest,\n",
    ],
)
def test_holders_get_their_bookings_and_each_stranger_is_named(talk, bring, holders):
    bring(
        timed(*TUESDAY, title="Müller (imaging)"),
        timed(*FRIDAY, "ORGANIZER:mailto:lab@example.org", "ATTENDEE;CN=B:MAILTO:Ben@example.org", uid="two"),
        timed("20270109T0900", "20270109T1000", uid="three", title="Guest"),
        holders=holders,
    )
    assert holders_of(talk) == ["id-ana", "id-ben", "Guest"]
    assert "@nobody has not written" in bring.said
    assert "R1" in talk.say("ana", "mine").text


def test_a_later_list_of_holders_claims_a_block_once(talk, bring):
    bring(timed(*TUESDAY))
    assert fates(bring(timed(*TUESDAY), holders="Ana,ana")) == ["R1"]
    assert fates(bring(timed(*TUESDAY), holders="Ana,ben")) == ["already imported as R1"]
    assert (holders_of(talk), talk.booked()) == (["id-ana"], [("R1", span("Tue 09:00-10:00"))])


def test_a_title_with_two_holders_stops_the_import(talk, bring):
    with talk.nothing_recorded(), pytest.raises(ConfigError, match="row 2"):
        bring(timed(*TUESDAY), holders="Ana,ana\nANA,ben")


def test_a_cancelled_block_is_not_booked_again_for_a_holder(talk, bring):
    bring(timed(*TUESDAY))
    talk.tell_desk("cancel R1 not needed")
    talk.decide()
    assert (fates(bring(timed(*TUESDAY), holders="Ana,ana")), talk.booked()) == (["already imported as R1"], [])


@pytest.mark.parametrize("free", ["TRANSP:TRANSPARENT", "X-MICROSOFT-CDO-BUSYSTATUS:FREE"])
def test_what_is_marked_free_never_takes_the_time_of_a_run(bring, free):
    note = event("DTSTART;VALUE=DATE:20270105", "RRULE:FREQ=DAILY;COUNT=2", free, uid="note", title="Contract renews")
    why = "it is marked as free, not busy; --include-free takes it"
    assert fates(bring(note, timed(*TUESDAY), options=("--instrument", "confocal", "--dry-run"))) == [why, "R1", why]
    both = bring(note, timed(*TUESDAY), options=("--instrument", "confocal", "--include-free"))
    assert fates(both) == ["R1", "it overlaps R1, Tue 2027-01-05 09:00-10:00 CET", "R2"]


@pytest.mark.parametrize(("title", "encoding"), [("Inès 20 µm", "cp1252"), ("李明 成像", "gbk")])
def test_a_calendar_that_is_not_unicode_is_refused_until_its_encoding_is_named(talk, bring, tmp_path, title, encoding):
    (path := tmp_path / "old.ics").write_bytes(calendar(timed(*TUESDAY, title=title)).encode(encoding))
    with talk.nothing_recorded(), pytest.raises(shared.Refused, match=r"not iCalendar text.*SUMMARY:.*--encoding"):
        bring(file=path)
    assert (bring(file=path, options=("--encoding", "base64")), bring.status) == ([], 2)
    assert bring(file=path, options=("--instrument", "confocal", "--encoding", encoding))[0]["title"] == title


def test_a_lost_byte_garbles_no_title(talk, bring, tmp_path):
    whole = calendar(timed(*TUESDAY, title="Jörg"), timed(*FRIDAY, uid="two", title="Inès")).encode()
    (path := tmp_path / "cut.ics").write_bytes(whole.replace(b"\xa8", b""))
    with talk.nothing_recorded(), pytest.raises(shared.Refused, match=r"SUMMARY:In\\xc3.*damaged"):
        bring(file=path)


@pytest.mark.parametrize("title", ["Cancelled: Ana", "Canceled: Ana", "已取消: 李明", "已取消：李明", "Annulé : Inès"])
def test_a_meeting_that_outlook_keeps_as_cancelled_is_listed(bring, title):
    records = bring(timed(*TUESDAY, title=title), timed(*TUESDAY, uid="two", title="Cancelled run: second try"))
    assert fates(records) == ["it is cancelled", "R1"]


@pytest.mark.parametrize("kind", ["PRIVATE", "confidential"])
def test_a_private_title_names_no_holder(talk, bring, kind):
    series = timed(*TUESDAY, f"CLASS:{kind}", "RRULE:FREQ=DAILY;COUNT=2", title="Patent run")
    moved = timed(*FRIDAY, "RECURRENCE-ID;TZID=Europe/Berlin:20270106T090000", title="Patent run")
    bring(series, moved, timed("20270109T0900", "20270109T1000", "CLASS:PUBLIC", uid="two"))
    assert holders_of(talk) == ["(private)", "(private)", "Ana"]
    for question in ("week confocal", "show R1", "is the confocal free tomorrow 9-10?", "book confocal tomorrow 9-10"):
        assert "Patent" not in talk.say("ben", question).text
    assert fates(bring(series, moved, holders="Patent run,ana")) == ["R1", "R2"]
    assert holders_of(talk) == ["id-ana", "id-ana", "Ana"]


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("RRULE:FREQ=DAILY", "it repeats more than 20000 times; narrow --from and --to"),
        ("RRULE:FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30", "its rule for repeating never gives a date"),
        ("RRULE:FREQ=HOURLY;BYSETPOS=2", "its RRULE cannot be read"),
        ("EXDATE:" + "20270106T080000Z," * 40_000, "its EXDATE cannot be read"),
    ],
    ids=lambda value: value[:25],
)
def test_an_event_that_would_take_too_long_is_skipped_alone(bring, line, why):
    options = ("--instrument", "confocal", "--from", "0001-01-01", "--to", "2990-01-01")
    assert fates(bring(timed(*TUESDAY, line), timed(*FRIDAY, uid="two"), options=options)) == [why, "R1"]


def test_a_calendar_that_holds_too_much_is_refused_whole(talk, bring):
    for parts, advice in [
        ([timed(*TUESDAY, "RRULE:FREQ=DAILY;COUNT=17000", uid=each) for each in "abc"], "--from and --to"),
        ([timed(*TUESDAY, "EXDATE:" + "1," * 80_000)], "too long to work out"),
        (["BEGIN:VEVENT"] * 100_000, "more than 100,000 events"),
        (["BEGIN:VTIMEZONE\nTZID:Ours\nEND:VTIMEZONE"] * 101, "too many time zones"),
    ]:
        with talk.nothing_recorded(), pytest.raises(shared.Refused, match=advice):
            bring(timed(*FRIDAY, uid="good"), *parts)


def test_a_zone_whose_clocks_change_every_minute_is_unknown(bring):
    zone = INVENTED_ZONE.replace("YEARLY;BYDAY=1SU;BYMONTH=11", "MINUTELY")
    [why] = fates(bring(zone, timed(*TUESDAY).replace("Europe/Berlin", "Customized Time Zone")))
    assert "is unknown" in why


def test_enormous_lines_spoil_nothing_around_them(bring):
    folded = "DESCRIPTION:" + ("🔬" * 18 + "\n ") * 30_000
    first, second = bring(timed(*TUESDAY, folded, title="x" * 3_000_000), timed(*FRIDAY, folded, uid="two"))
    assert (first["title"], second["title"], fates([first, second])) == ("x" * 500, "Ana", ["R1", "R2"])


def test_events_outside_the_period_are_counted(bring):
    bring(timed(*TUESDAY), timed(*FRIDAY, uid="two"), options=("--instrument", "confocal", "--from", "2027-01-06"))
    assert "Events outside that period: 1." in bring.said


def test_a_holder_that_matches_nothing_is_named_with_the_encoding(talk, bring):
    bring(timed(*TUESDAY, title="Hélène"), holders="Hélène;ana\nFrançois;ben\n".encode("cp1252"))
    assert holders_of(talk) == ["id-ana"]
    assert 'row 2: "françois" matches no event. The file was read as Windows-1252' in bring.said
    assert "row 1" not in bring.said


def test_nothing_is_said_of_the_encoding_of_plain_ascii(bring):
    bring(timed(*TUESDAY), holders="Ana,ana\nBen,ben\n")
    assert '"ben" matches no event.\n' in bring.said


@pytest.mark.parametrize(
    ("holders", "named"),
    [
        ("title,username,until\nAna,ana,2026-01-01", 'column 3 ."until"'),
        ("title,username,approved\nAna,ana,no", 'column 3 ."approved"'),
        ("title,username,event cancelled\nAna,ana,x", 'column 3 ."event cancelled"'),
        ("entry,username,note\nAna,ana,not hers", 'column 3 ."note"'),
        ("title,username\nBen,ben\nNo longer theirs\nAna,ana", "row 3"),
    ],
)
def test_what_may_limit_holders_stops_the_import(talk, bring, holders, named):
    with talk.nothing_recorded(), pytest.raises(ConfigError, match=named):
        bring(timed(*TUESDAY), holders=holders)


def test_someone_who_declined_is_no_holder(talk, bring):
    bring(timed(*TUESDAY, "ATTENDEE;PARTSTAT=DECLINED:mailto:ben@example.org"), holders="ben@example.org,ben")
    assert holders_of(talk) == ["Ana"]


async def test_it_works_on_a_ledger_that_never_ran_whatever_the_computers_zone(tmp_path):
    floating = timed(*TUESDAY, title="HPLC \x1b[2J").replace(";TZID=Europe/Berlin", "")
    (tmp_path / "lab.ics").write_text(calendar(floating), encoding="utf-8")
    home = {"LQ_HOME": str(tmp_path), "TZ": "Asia/Tokyo"}
    await lq("init", **home)
    assert "Imported 1 " in (await lq("import", "calendar", tmp_path / "lab.ics", **home)).out
    again = await lq("import", "calendar", tmp_path / "lab.ics", **home)
    assert 'skipped  Tue 2027-01-05 09:00-10:00 EST  "HPLC \\x1b[2J": already imported as R1' in again.out
    assert "iCalendar" in (await lq("import", "calendar", tmp_path / "lab.toml", **home)).complaint()
