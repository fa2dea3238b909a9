"""Neither part of a message is dropped in silence, or takes its meaning from older talk."""

from contextlib import closing

import pytest

from benchmarks.talk.labs import open_lab, speaker
from tests.support.facility import last_reply


@pytest.mark.parametrize("rest", ["again Friday same time", "book it Friday 9-11 too"])
async def test_the_second_repeats_the_first_and_no_older_booking(rest):
    reply = await last_reply("lucy", "cryostat Tuesday 2-5pm", f"hood Thursday 9-11 and {rest}")
    assert "Fri 15 Jan" in reply
    assert "Cryostat" not in reply
    assert "14:00" not in reply


@pytest.mark.parametrize(
    ("who", "text", "other"),
    [
        ("nora>desk", "the sorter is out until Monday noon, engineer is coming. decline Felix's request", "take an"),
        ("nora>desk", "LSM down from 1pm today through tomorrow for the laser, and approve Omar's", "take an"),
        ("lucy", "finished early, the 488 laser is flickering btw", "report a fault"),
        ("lucy", "the plate reader is broken, cancel R12", "report a fault"),
        ("dana", "on the 26th I can only start at 9:30, same end. and drop the last one", "cancel"),
    ],
)
async def test_what_was_not_done_is_named(who, text, other):
    assert f"If you also want to {other}" in await last_reply(who, text)


@pytest.mark.parametrize("text", ["cancel R4, my cells died", "cancel R4, I need to redo the staining on Friday"])
async def test_a_plain_reason_asks_for_nothing(text):
    assert (await last_reply("lucy", text)).startswith("**Cancelled.**")


@pytest.mark.parametrize(
    ("who", "texts", "said"),
    [
        ("nora>desk", ["take the cryostat off the standing approval"], "**Revoked.** Standing approval G1"),
        ("nora>desk", ["let Bob and Alice book the hood on their own until March"], "Whom do you mean?"),
        ("nora>desk", ["let Lucy and Bob book the hood on their own until March"], "Whom do you mean?"),
        ("lucy", ["give R4 to Omar", "actually I can make it after all, I'm keeping it"], "The offer of R4 is off"),
        ("lucy", ["LSM tomorrow 2-4", "put me on the list for it"], "On the waitlist"),
    ],
)
async def test_words_that_resemble_another_order(who, texts, said):
    assert said in await last_reply(who, *texts)


@pytest.mark.parametrize("cap", [" up to 2h without asking me", " without asking me, 2h max"])
async def test_a_standing_approval_keeps_its_longest_booking(cap):
    name, desk = speaker("nora>desk")
    with closing(await open_lab("facility")) as lab:
        texts = (f"anyone can use the plate reader{cap}, till end of Feb", "yes")
        [card] = [post for each in texts for post in (await lab.say(name, each, desk)).posts if post.card]
        assert "2 h" in card.text


@pytest.mark.parametrize(
    ("who", "texts", "said"),
    [
        ("dana", ["qpcr friday 1-2pm", "qpcr thursday 10-11 and the same the week after", "yes"], "14 Jan, Thu 21 Jan"),
        ("dana", ["qpcr friday 1-2pm, and same again the friday after", "yes"], "Fri 15 Jan, Fri 22 Jan"),
        ("dana", ["move my SEM an hour later and put it on ERC-7", "yes"], "13:00–15:00.\nAccount: ERC-7"),
        ("lucy", ["done with the plate reader, and I won't need the confocal after all", "yes"], "10:00–10:05"),
    ],
)
async def test_both_parts_are_done(who, texts, said):
    assert said in await last_reply(who, *texts)


async def test_an_account_for_both_reaches_both():
    reply = await last_reply("dana", "hood thursday 10-12 and plate reader 2-3pm, both on ERC-7")
    assert reply.count("Account: ERC-7") == 2


async def test_an_account_that_may_be_for_both_is_read_back():
    assert "Nothing has changed yet" in await last_reply("dana", "hood thursday 10-12 and plate reader 2-3pm on ERC-7")


async def test_a_yes_beside_a_cancellation_takes_the_offer_too():
    outage = [("nora>desk", each) for each in ("outage LSM thursday 9-12", "A16 1")]
    offered = (*outage, "hood saturday 10-11", ("nora>desk", "end X2"))
    reply = await last_reply("lucy", *offered, "好，周四的还要，周六那个就不要了", "yes", "mine")
    assert "Thu 14 Jan 09:00–11:00" in reply
    assert "16 Jan" not in reply


async def test_only_a_part_that_is_still_booked_is_said_to_stay():
    booked = ("cryostat friday 1-2pm, then the hood 2-3pm", ("nora>desk", "A16 1"), "cancel R13")
    assert "together with R14" in await last_reply("dana", *booked)
    assert "together with" not in await last_reply("dana", *booked, "cancel R14")


async def test_an_undo_that_is_only_partly_possible_says_which_part_stays():
    reply = await last_reply(
        "ken", "cryostat friday 1-2pm and the hood saturday 2-3pm", ("nora>desk", "decline R14 no"), "undo"
    )
    assert "R14 stays as it is" in reply
    assert "Fri 15 Jan 13:00–14:00" in reply
