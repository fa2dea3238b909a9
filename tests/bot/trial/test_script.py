"""`lq try --script`, as a user runs it."""

import pytest

from config.lab_file import starter_text
from tests.support.processes import lq

BOOK = "sam: book INS-02 2026-11-09 14:00-15:00"


@pytest.fixture
def play(tmp_path):
    (tmp_path / "lab.toml").write_text(starter_text(), encoding="utf-8")

    async def played(*lines, flags=("--json",), end="\n"):
        script = "".join(line + end for line in lines)
        return await lq("try", "--script", "--now", "2026-11-06T10:00", *flags, stdin=script, LQ_HOME=str(tmp_path))

    return played


async def test_a_story_with_a_card_a_rival_a_timer_and_a_fresh_start(play, tmp_path):
    story = (BOOK, "ana: INS-02 monday 2-3pm", "rao>desk: A1 1", "ana: yes", "now: 2026-11-09T13:10", "---", BOOK)
    asked, rival, approved, again, later, reset, afresh = (await play(*story)).records

    assert (asked["outcome"], asked["request"], asked["events"]) == ("pending", "R1", ["proposed", "card_issued"])
    assert [(each["to"], each["from"], each["card"]) for each in asked["told"]] == [("rao", "desk", "A1")]
    assert (rival["request"], rival["bookings"]) == ("R2", [])
    times = {"start": "2026-11-09T19:00:00Z", "end": "2026-11-09T20:00:00Z"}
    assert approved["bookings"] == [{"request": "R1", "instrument": "INS-02", "username": "sam", **times}]
    assert {(each["to"], each["outcome"]) for each in approved["told"]} == {("sam", "booked"), ("ana", "declined")}
    assert (again["request"], again["start"]) == ("R3", times["end"])
    assert ("reminded" in later["events"], "text" in later) == (True, False)
    assert reset == {"events": [], "bookings": [], "told": []}
    assert afresh == asked
    assert [each.name for each in tmp_path.iterdir()] == ["lab.toml"]


async def test_only_the_pi_answers_a_card_and_only_at_the_desk(play):
    _, *refused, last = (
        await play(BOOK, "sam>desk: A1 1", "rao: A1 1", "sam>desk: queue", "rao>desk: A1 2 no gas")
    ).records

    assert [each["code"] for each in refused] == ["not_owner", "wrong_channel", "not_owner"]
    assert (last["outcome"], last["bookings"]) == ("declined", [])


async def test_whoever_is_named_is_a_member_with_no_training(play):
    book = "mei: book INS-03 2026-11-09 14:00-15:00"
    untrained, trained, _, pending = (
        await play(book, "rao>desk: train @ben INS-03", "rao>desk: train @mei INS-03", book)
    ).records

    assert (untrained["code"], trained["events"], pending["outcome"]) == (
        "training_required",
        ["training_recorded"],
        "pending",
    )


async def test_a_script_as_people_save_it(play):
    lines = ("\ufeff# A note", "", " Sam ：book INS-02 2026-11-09 14:00-15:00", "@rao > pi-desk : A1 1")
    records = (await play(*lines, end="\r\n")).records

    assert [each.get("outcome") for each in records] == [None, None, "pending", "booked"]


async def test_a_long_story_meets_no_rate_limit(play):
    assert {each["outcome"] for each in (await play(*["sam: my bookings"] * 40)).records} == {"info"}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("book INS-02", "NAME: TEXT"),
        ("sam>ana: hi", "NAME>desk"),
        ("now: soon", "2026-11-06T10:00"),
        ("now: 2026-11-01T10:00", "already"),
    ],
)
async def test_a_line_that_is_none_stops_it_by_its_number(play, line, cause):
    complaint = (await play(BOOK, line, BOOK)).complaint()
    assert (complaint.startswith("Line 2:"), cause in complaint) == (True, True)


async def test_without_json_it_prints_who_is_told_what(play):
    printed = (await play(BOOK, flags=())).out
    assert (
        printed.index(BOOK)
        < printed.index("labops to sam:")
        < printed.index("pi-desk to rao:")
        < printed.index("Card A1")
    )


async def test_time_that_is_skipped_is_time_in_which_the_bot_was_up(play):
    *_, later = (await play(BOOK, "rao>desk: A1 1", "now: 2026-11-12T16:00")).records
    assert "reminded" in later["events"]
