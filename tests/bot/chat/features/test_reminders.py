"""Reminders before a booking, and nudges for a card left waiting."""

import pytest

from ledger.booking.changes import ReleaseBooking
from ledger.booking.grants.tools import RequestGrant
from ledger.booking.nudges import Nudge
from ledger.booking.reminders import Remind
from ledger.booking.series import ProposeSeries
from ledger.cards.terms import Option
from ledger.core.callers import TIMER
from tests.support.ledgers import PI, between


def heard_at(talk, *times):
    """Who is written to at each of those times, if anyone is."""
    return {time: readers for time in times if (readers := [each.reader for each in talk.tick(time) if not each.card])}


def test_one_reminder_comes_an_hour_before(talk):
    talk.book("sam", "furnace", "Tue 09:00-10:00")
    assert heard_at(talk, "Tue 07:59", "Tue 08:00") == {"Tue 08:00": ["sam"]}
    [reminder] = talk.latest
    assert (reminder.outcome, reminder.request, reminder.outgoing.to.direct) == ("info", "R1", True)
    talk.perform(TIMER, Remind(user="id-sam"))
    assert (heard_at(talk, "Tue 08:01", "Tue 09:00"), len(talk.events("reminded"))) == ({}, 1)


def test_each_date_of_a_series_has_its_own(talk):
    talk.member(
        "sam", ProposeSeries(instrument="furnace", **between("Tue 09:00-10:00"), days=("2027-01-05", "2027-01-12"))
    )
    talk.decide()
    starts = [each.start for time in ("Tue 08:00", "2027-01-12 08:00") for each in talk.tick(time)]
    assert starts == ["2027-01-05T08:00:00Z", "2027-01-12T08:00:00Z"]


@pytest.mark.parametrize(("to", "again"), [("Tue 15:00-16:00", {"Tue 14:00": ["sam"]}), ("Tue 09:00-11:00", {})])
def test_a_move_brings_another_and_an_extension_does_not(talk, to, again):
    talk.book("sam", "furnace", "Tue 09:00-10:00")
    talk.tick("Tue 08:00")
    talk.move("sam", "R1", to)
    talk.decide()
    assert heard_at(talk, "Tue 08:30", "Tue 14:00") == again


def test_none_for_an_outsider_or_for_what_is_cancelled_begun_or_just_booked(talk):
    talk.enter("Dr. Okafor", "furnace", "Tue 09:00-10:00")
    talk.member("sam", ReleaseBooking(request=talk.book("sam", "confocal", "Tue 09:00-10:00")))
    talk.book("ana", "furnace", "Tue 12:00-14:00")
    talk.book("ben", "furnace", "Mon 08:20-09:00")
    talk.book("mei", "furnace", "Mon 09:05-10:00")
    assert heard_at(talk, "Mon 08:00", "Mon 08:05", "Tue 08:00", "Tue 12:00") == {}


def test_those_that_fell_due_offline_come_late_and_as_one(talk):
    talk.book("sam", "furnace", "Tue 09:00-10:00")
    talk.book("sam", "confocal", "Tue 09:30-10:00")
    [reminder] = talk.tick("Tue 08:55")
    assert "R1" in reminder.text
    assert "R2" in reminder.text


@pytest.mark.parametrize(
    ("off", "on"),
    [
        ("reminders off", "reminders on"),
        ("please stop reminding me", "turn my reminders back on"),
        ("别再提醒我了", "开启提醒"),
    ],
)
def test_people_turn_their_own_off_and_on(talk, off, on):
    for name, when in (("sam", "Tue 09:00-10:00"), ("ana", "Tue 10:00-11:00"), ("sam", "Wed 09:00-10:00")):
        talk.book(name, "furnace", when)
    assert talk.say("sam", off).outcome == "info"
    assert heard_at(talk, "Tue 08:00", "Tue 09:00") == {"Tue 09:00": ["ana"]}
    talk.say("sam", on)
    assert heard_at(talk, "Wed 08:00") == {"Wed 08:00": ["sam"]}
    assert [each["data"]["on"] for each in talk.events("reminders_set")] == [False, True]


def test_words_that_do_not_ask_for_it_turn_nothing_off(talk):
    with talk.nothing_recorded():
        for text in ("don't turn off reminders", "no reminders for R1", "reminders", "are my reminders off?"):
            talk.say("sam", text)


def test_one_nudge_names_all_the_cards_that_wait(talk):
    talk.pending("sam", "furnace", "Thu 09:00-10:00")
    talk.it_is("Mon 10:00")
    talk.pending("ana", "furnace", "Fri 09:00-10:00")
    talk.desk(RequestGrant(instruments=("furnace",), until="2027-01-31"))
    assert heard_at(talk, "Mon 11:59", "Mon 12:00") == {"Mon 12:00": [PI]}
    [nudge] = talk.latest
    assert (nudge.outcome, nudge.card, nudge.outgoing.to.bot) == ("info", None, "desk")
    assert all(f"**{handle}**" in nudge.text for handle in ("A1", "A2", "A3"))
    talk.perform(TIMER, Nudge(user=f"id-{PI}"))
    assert (heard_at(talk, "Mon 14:00", "Tue 12:00"), len(talk.events("nudged"))) == ({}, 1)


@pytest.mark.parametrize(
    ("asked", "wanted", "nudges"),
    [
        ("Mon 09:00", "Mon 10:00-23:00", ["Mon 09:15"]),
        ("Mon 08:00", "Mon 16:00-23:00", ["Mon 12:00", "Mon 14:15"]),
        ("Mon 17:00", "Fri 09:00-10:00", ["Tue 08:00"]),
        ("Mon 17:00", "Tue 07:00-23:00", ["Mon 19:00"]),
        ("Mon 22:00", "Tue 09:00-23:00", ["Tue 08:00"]),
        ("Mon 22:00", "Tue 06:00-23:00", ["Tue 04:15"]),
    ],
    ids=["near", "again when near", "not at night", "the evening before", "it can wait", "it cannot"],
)
def test_when_a_nudge_comes(talk, asked, wanted, nudges):
    talk.it_is(asked)
    talk.pending("sam", "furnace", wanted)
    times = [f"{day} {hour:02}:{minute}" for day in ("Mon", "Tue") for hour in range(24) for minute in ("00", "15")]
    heard = heard_at(talk, *(time for time in times if asked <= time <= "Tue 12:00"))
    assert [time for time, readers in heard.items() if PI in readers] == nudges


def test_a_card_that_was_put_off_brings_no_nudge(talk):
    talk.pending("sam", "furnace", "Tue 12:00-13:00")
    talk.decide(Option.LATER)
    assert heard_at(talk, "Mon 15:00", "Tue 11:00") == {}
