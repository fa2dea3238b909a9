"""What would be booked or given up at once is read back if it leaves out something that the message names."""

import pytest

from tests.support.facility import last_reply, last_turn

FRIDAY = "cryostat friday 2-4pm"  # ken has a standing approval for it.


@pytest.mark.parametrize(
    "texts",
    [
        [f"{FRIDAY}, I also need it next week"],
        [f"{FRIDAY} for me and lucy wants it 4-5"],
        ["周五下午2点到4点约Cryostat，下周五也一样"],
        [FRIDAY, "hood friday 4-5pm", "cancel the cryostat, same for the hood"],
        [FRIDAY, "hood friday 4-5pm", "move both to monday"],
        [FRIDAY, "cryostat friday 5-6pm", "move my booking on friday an hour later"],
        [FRIDAY, "cryostat friday 5-6pm", "cancel my cryostat on friday"],
        [FRIDAY, "hood friday 4-5pm", "周五的实验整体推迟一个小时"],
        [FRIDAY, "move my thursday cryostat to 2pm"],
        [FRIDAY, "cryostat thursday 1-3pm", "cancel R14", "please put my thursday cryostat slot back"],
        [FRIDAY, "hood friday 4-5pm", "mine", "周五的推迟一个小时", ("hao", "give R6 to @ken"), "两个都要改"],
    ],
)
async def test_a_part_that_would_be_lost_stops_it(texts):
    turn = await last_turn("ken", *texts)
    assert turn.answer.outcome == "question"
    assert not turn.events


@pytest.mark.parametrize(
    "text",
    [FRIDAY, "cryostat Friday 15 Jan from 2pm for 2 hours", f"{FRIDAY} for 24 sections", "cryostat the 15th 14-16"],
)
async def test_a_plain_request_is_booked_at_once(text):
    assert (await last_reply("ken", text)).startswith("**Booked.**")


@pytest.mark.parametrize(
    ("text", "hours"),
    [
        ("extend it by an hour, I'll come earlier", "13:00–16:00"),
        ("add an hour before", "13:00–16:00"),
        ("前面再加一个小时", "13:00–16:00"),
        ("make it 1 hour, same end", "15:00–16:00"),
        ("缩短到一个小时，我晚点来", "15:00–16:00"),
        ("extend it by an hour, I'm starting late", "14:00–17:00"),
    ],
)
async def test_a_new_length_changes_the_end_that_was_meant(text, hours):
    assert f"Fri 15 Jan {hours}" in await last_reply("ken", FRIDAY, text, "yes", "status R13")


async def test_an_extension_that_is_declined_is_no_other_request_of_theirs():
    asked = (("dana", "extend R3 by 30 min"), ("dana", "hood friday 2-4pm"), "approve dana's hood")
    assert "**Declined.** **R3**" in await last_reply("nora>desk", *asked, "decline dana's extension", "yes")


async def test_a_second_try_now_keeps_the_day_that_was_asked_for():
    refused = ("need the leica on friday afternoon, 2 hrs or so", ("nora>desk", "train @dana STEL"))
    assert "Fri 15 Jan" in await last_reply("dana", *refused, "ok try again now?")


async def test_a_yes_to_one_of_two_offers_is_read_back():
    booked = ("cryostat thursday 4-8pm", "cryostat friday 9-12")
    outage = [("nora>desk", each) for each in ("outage CRYO 2027-01-14 08:00 to 2027-01-15 13:00", "A16 1")]
    turn = await last_turn("ken", *booked, *outage, "yes to the first one")
    assert "Shall I request Cryostat" in turn.answer.text
    assert not turn.events


async def test_a_stranger_called_tom_is_not_tomorrow():
    assert not (await last_turn("ken", "cryostat friday 1-4pm", "tom can have this week's cryostat")).events


async def test_calling_off_a_change_does_not_cancel_a_new_booking():
    assert not (await last_turn("ken", FRIDAY, "算了不换了")).events


@pytest.mark.parametrize("instrument", ["qpcr", "hood"])
async def test_a_corrected_day_is_that_of_the_instrument_that_is_named(instrument):
    booked = (f"{instrument} friday 1-3pm", "cryostat thursday 2-3:30pm")
    reply = await last_reply("ken", *booked, f"oops i meant thursday not friday for the {instrument}", "1", "mine")
    assert "Cryostat (CRYO), Thu 14 Jan 14:00–15:30" in reply
    assert "Thu 14 Jan 13:00–15:00" in reply
    assert "15 Jan" not in reply


BOTH = "cryostat friday 9-10 then the hood 10-11"


@pytest.mark.parametrize(
    ("texts", "is_done"),
    [
        ([BOTH], True),
        ([f"{BOTH}, I also need them on Monday"], False),
        (["cryostat friday 9-10, I also need it next week, then the hood 10-11"], False),
        ([BOTH, "move R13 and R14 an hour later"], True),
        ([BOTH, "move R13 and R14 an hour later if Lucy agrees"], False),
        ([BOTH, "move R13 and R14 an hour later, I also need them next week"], False),
    ],
)
async def test_what_is_booked_or_moved_together_is_checked_as_each_part_would_be(texts, is_done):
    granted = [("nora>desk", each) for each in ("grant @ken HOOD until 2027-06-30", "A16 1")]
    assert bool((await last_turn("ken", *granted, *texts)).events) is is_done
