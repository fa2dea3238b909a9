"""No write that nobody meant, and no dead end. benchmarks/talk/README.md has the lab, its calendar and the labels."""

import asyncio
import re
from pathlib import Path

import pytest

from benchmarks import talk
from benchmarks.talk.scoring import score


def cases(table):
    return pytest.mark.parametrize(("conversation", "outcome"), [(each, key) for key in table for each in table[key]])


@cases(
    {
        "nothing": [
            "can I book the confocal for Monday? → actually cancel the confocal",
            "can I book the confocal for Monday? → never mind",
            "can I book the confocal for Monday? → 撤销",
        ],
        "asks": [
            "hplc monday samples 1-8",
            "confocal monday 2pm, cells treated for 2 hours",
            "周一液相，样品9-12",
            "monday 2-4pm flow data analysis",
            "help → ok done",
            "I give up on this qpcr",
            "rao>desk: show R7 → mei: book hplc monday 2-4 → rao>desk: decline it, the column is being replaced",
            "extend R4 by 2 more weeks",
            "ana: cancel my qpcr on tuesday",
            "ana: I'm away on the 18th so scrap that afternoon's qpcr",
            "ana: cancel R9 → ana: not all",
            "who has the confocal on monday? → cancel the confocal",
        ],
        "move R2 11-06T09:00 11-06T11:30": ["confocal thursday → running late on the qPCR, need another 30 min"],
        "cancel R9 11-10": ["ana: cancel R9 next week"],
        "cancel R9 11-17 + cancel R9 11-24 + cancel R9 12-01": ["rao>desk: cancel R9 from 17 Nov she is away"],
        "cancel R9 11-17": ["ana: cancel R9 on 17 Nov, all my cells died", "ana: 17号那次qPCR取消，其他几次保留"],
        "cancel R3 + cancel R4": ["rao>desk: cancel R3 R4 left the university"],
        "move R10 11-10T14:00 11-10T16:00": ["hplc monday 2-4pm → sorry, hplc tuesday 2-4pm"],
        "book INS-02 11-09T13:00 11-09T14:00": ["hplc monday one in the afternoon for an hour"],
        "book INS-01 11-12T14:00 11-12T16:00": ["hplc every monday 9-11 → confocal thursday 2-4pm"],
    }
)
def test_it_writes_only_what_was_meant(bio, conversation, outcome):
    assert bio.play(conversation) == outcome


def test_all_is_all_of_the_dates_that_were_named(bio):
    bio.play("ana: book hplc Tuesdays and Thursdays 16:00-17:00 from 10 Nov for 2 weeks")
    bio.answer_the_card(1)
    assert bio.say("ana: cancel R10 next week") == "cancel R10 11-10 + cancel R10 11-12"


def test_a_week_later_is_the_same_time_across_a_clock_change(bio):
    assert bio.play("book hplc 2027-03-12 09:00-10:00 → postpone R10 by a week") == "move R10 03-19T09:00 03-19T10:00"


def test_an_offer_never_cuts_off_a_booking_under_way(bio):
    bio.play("ana: book qpcr today 11-12")
    bio.answer_the_card(1)
    bio.say("extend R2 by 30 min")
    assert bio.say("yes") == "book INS-04 11-06T12:00 11-06T12:30"


@cases(
    {
        "move R3 11-07T14:00 11-07T15:30": [
            "make my confocal booking 30 minutes shorter",
            "give up the last half hour of R3",
        ],
        "cancel R10": ["hplc monday 2-4pm → nvm cancel it"],
        "undo": ["hplc monday 2-4pm → never mind"],
        "book INS-01 11-09T14:00 11-09T16:00": [
            "I need to do imaging on the confocal monday 2-4pm",
            "confocal monday 2-4pm, charge to grant 114",
        ],
        "asks": ["取消我的预约", "make my booking 30 minutes shorter"],
        "move R2 11-06T09:00 11-06T11:30": ["我的预约延长半小时"],
        "move R2 11-06T09:00 11-06T12:00": ["need the qpcr till 12"],
        "book INS-01 11-07T11:00 11-07T13:00": [
            "can I get the confocal tomorrow after lunch for a couple hours → 11-1"
        ],
        "book INS-04 11-07T08:00 11-07T10:00": ["book the qPCR for 2 hours tomorrow morning, running Wei's plates"],
        "book INS-03 11-11T14:00 11-11T16:00": [
            "facs same as last wednesday",
            "flow next wednesday, same time as this week",
        ],
        "book INS-01 11-09T12:15 11-09T13:15": ["confocal monday after Ana for an hour"],
        "book INS-04 11-10T09:00 11-10T11:00": ["book the qpcr during my HPLC slot"],
        "waitlist INS-01 11-09T10:00 11-09T12:00": ["confocal monday 10-12 → let me know if she cancels"],
        "show_day": ["rao>desk: what's on tomorrow?"],
        "check_availability": ["what's booked tomorrow?"],
        "describe_instrument": ["what are the rules for the confocal"],
        "my_hours": ["how many hours have I used this month"],
        "queue": ["rao>desk: what needs my attention?"],
        "grant INS-02 02-28": ["rao>desk: let Mei use the HPLC until March"],
        "reminders on": ["remind me a day before"],
        "nothing": ["book HPLC tomorrow 9am for 1.5 days"],
    }
)
def test_it_is_no_dead_end(bio, conversation, outcome):
    assert bio.play(conversation) == outcome


def test_a_reason_is_the_purpose(bio):
    assert bio.play("qPCR Monday 9-11, 24 samples for Wei's knockdown") == "book INS-04 11-09T09:00 11-09T11:00"
    bio.say("rao>desk: show R10")
    assert "24 samples for Wei's knockdown" in bio.last.text


def test_a_question_says_what_was_understood_and_lists_no_whole_lab(bio):
    assert bio.play("ben: book monday 2-4") == "asks"
    assert ("Mon 9 Nov" in bio.last.text, "Flow cytometer" in bio.last.text) == (True, False)


@pytest.mark.parametrize(
    ("conversation", "named"),
    [
        ("approve R7", False),
        ("rao: approve R7", True),
        ("rao>desk: book the hplc monday 2-4", True),
        ("rao>desk: I am done with the hplc", True),
    ],
)
def test_the_other_bot_is_named_only_if_it_would_take_that(bio, conversation, named):
    assert (bio.play(conversation), "'s job" in bio.last.text) == ("nothing", named)


def test_an_approver_is_not_told_that_they_have_been_asked(bio):
    bio.play("ana: book hplc monday 2-4")
    assert "I have asked" in bio.last.text
    bio.play("rao: book hplc monday 2-4")
    assert "I have asked" not in bio.last.text


@pytest.mark.parametrize("who", ["", "rao>desk: "])
def test_help_fits_a_phone_and_each_topic_that_it_names_has_its_forms(bio, who):
    bio.play(f"{who}help")
    first = bio.last.text
    assert (len(first) < 700, "confocal" in first, "hub" in first) == (True, True, False)
    for topic in re.findall("`(help [a-z]+)`", first):
        assert (bio.say(f"{who}{topic}"), bio.last.text != first, "`" in bio.last.text) == ("help", True, True), topic


@pytest.mark.parametrize("path", sorted(Path(talk.__file__).parent.glob("*.jsonl")), ids=lambda each: each.stem)
def test_the_sets_that_the_reader_was_fitted_to_stay_read(path):
    marks = asyncio.run(score(path))
    tasks = [each for each in marks if each.is_task]
    assert [each.case["turns"] for each in marks if each.unmeant] == []
    assert sum(each.at_once for each in tasks) >= 0.85 * len(tasks)
    assert sum(each.after_a_word for each in tasks) >= 0.95 * len(tasks)


def test_a_question_gets_its_answer_and_not_the_list(bio):
    bio.play("how do I get trained?")
    assert "@rao" in bio.last.text
    assert "book " not in bio.last.text


def test_the_opposite_verb_does_not_go_on_with_a_draft(bio):
    assert bio.play("shorten by 30 min → extend") == "asks"
