"""A booking that was released as a no-show, although its holder was there."""

import asyncio
from datetime import datetime

import pytest

from benchmarks.talk.scoring import say
from ledger.cards.state import all_open_cards
from tests.bot.chat.talking import Talking


@pytest.mark.parametrize(
    "text",
    [
        "correct R2 to 10:30-12:00",
        "I used the SEM on Wednesday 10:30-12",
        "I did use the SEM on Wednesday, from 10:30 to 12, I just forgot to check in",
    ],
)
def test_its_use_goes_on_its_own_day_and_takes_the_mark_away(text):
    lab = Talking("facility")

    def reply(who, words):
        return asyncio.run(say(lab.trial, who, words)).text

    for time in ("2027-01-13T10:06", "2027-01-13T10:50", "2027-01-15T16:00"):
        lab.it_is(time)
    assert "R2" in reply("nora>desk", "no-shows this month")
    assert "Wed 13 Jan 10:30–12:00" in reply("omar", text)
    with lab.trial.ledger.read() as tx:
        card = all_open_cards(tx.db)[-1].handle
    reply("ivan>desk", f"{card} 1")
    assert "R2" not in reply("nora>desk", "no-shows this month")
    for question in ("status R2", "history SEM"):
        assert "Wed 13 Jan 10:30–12:00" in reply("omar", question)


@pytest.mark.parametrize(
    "text",
    ["my hood on the 19th and 26th should have been on ERC-7", "I used the cryostat on the 19th and 26th, 2-3pm"],
)
def test_two_days_are_two_entries(text):
    lab = Talking("facility")
    lab.it_is("2027-01-28T10:00")
    reply = [asyncio.run(say(lab.trial, "dana", each)).text for each in (text, "yes")][-1]
    assert reply.count("Pending, not on record yet") == 2
    assert "Tue 19 Jan" in reply
    assert "Tue 26 Jan" in reply


def test_of_two_bookings_on_one_day_it_is_the_one_with_those_hours():
    lab = Talking("facility")
    for who, text in (("hao", "book PLATE 2027-01-13 12:00-13:00"), ("nora>desk", "A16 1")):
        asyncio.run(say(lab.trial, who, text))
    lab.it_is("2027-01-13T15:00")
    assert "R11" in asyncio.run(say(lab.trial, "hao", "my plate reader today 8-10 should have been on ERC-7")).text


@pytest.mark.parametrize("text", ["I'm here", "start R2", "running late, sorry"])
def test_whoever_arrives_just_after_the_release_is_offered_the_rest(text):
    lab = Talking("facility")
    for who, words in (("omar", "move R2 to 10:00-11:55 account: BBSRC-22 purpose: grids"), ("ivan>desk", "A16 1")):
        asyncio.run(say(lab.trial, who, words))
    for time in ("2027-01-13T10:06", "2027-01-13T10:50"):
        lab.it_is(time)
    offer, asked = (asyncio.run(say(lab.trial, "omar", each)).text for each in (text, "yes"))
    assert "released as a no-show" in offer
    assert "(SEM), Wed 13 Jan 10:50–11:55" in asked
    assert "BBSRC-22" in asked
    assert "`grids`" in asked


def test_a_nudge_names_an_experiment_once():
    lab = Talking("facility")
    asyncio.run(say(lab.trial, "hao", "the hood on Friday 13-14, then the plate reader 14-15"))
    asyncio.run(say(lab.trial, "nora>desk", "approve R13"))
    posts = asyncio.run(lab.trial.set_clock(datetime.fromisoformat("2027-01-13T15:00Z"))).posts
    [nudge] = [each.text for each in posts if "waiting for you" in each.text and "@hao" in each.text]
    assert nudge.count("@hao") == 1
