"""With two bookings, the one that was last spoken of is taken only where the words point at it."""

import pytest

from tests.support.facility import last_reply, last_turn

TWO = ("cryostat tomorrow 2-4", "cryostat friday 9-11")  # R13 and R14, booked at once by a standing approval.


@pytest.mark.parametrize(
    "text",
    [
        "drop the earlier one",
        "make both an hour longer",
        "extend the earlier one by an hour",
        "cancel the one with the mouse brains",
        "cancel the duplicate",
        "cancel the original",
        "cancel them",
        "把第一个取消",
        "前面那个改到10点",
        "取消多余的那个",
    ],
)
async def test_a_description_that_is_not_understood_brings_both_to_choose_from(text):
    turn = await last_turn("ken", *TWO, text)
    assert not turn.events
    assert "1. **R13**" in turn.answer.text
    assert "2. **R14**" in turn.answer.text


@pytest.mark.parametrize("text", ["cancel the other one", "另一个取消"])
async def test_the_other_one_is_not_the_last(text):
    turn = await last_turn("ken", *TWO, text)
    assert not turn.events
    assert "R13" in turn.answer.text
    assert "R14" not in turn.answer.text


@pytest.mark.parametrize("text", ["cancel it", "cancel that one", "cancel it my cells died"])
async def test_it_is_the_last(text):
    assert "**Cancelled.** Booking **R14**" in await last_reply("ken", *TWO, text)


@pytest.mark.parametrize(
    ("text", "hours"),
    [
        ("and I'll need the cryostat right after that for 90 min", "17:00–18:30"),
        ("then the cryostat until 7", "17:00–19:00"),
        ("cryostat for an hour before that", "14:00–15:00"),
        ("然后cryostat一个小时", "17:00–18:00"),
    ],
)
async def test_a_booking_next_to_the_last_does_not_take_its_start(text, hours):
    assert hours in await last_reply("ken", "hood friday 3-5pm", text)


@pytest.mark.parametrize("text", ["also saturday", "saturday as well", "周六也要"])
async def test_another_day_too_is_another_booking(text):
    first = await last_turn("ken", "cryostat friday 3-5pm", text)
    reply = first.answer.text if first.events else await last_reply("ken", "cryostat friday 3-5pm", text, "yes")
    assert "R14" in reply
    assert "15:00–17:00" in reply


async def test_talk_of_other_plans_books_nothing():
    assert not (await last_turn("ken", "cryostat friday 3-5pm", "great, I'll prep my samples friday 1-3")).events


async def test_my_slots_are_changed_and_none_is_added():
    series = "cryostat every Thursday 14-16 for 4 weeks"
    reply = await last_reply("ken", series, "from the 28th on can my cryostat slots be in the evening, 6-8?", "yes")
    assert "R14" not in reply
    assert "Thu 4 Feb" in reply
    assert "18:00–20:00" in reply


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("drop the morning one, and make the afternoon one half an hour longer", "**Cancelled.** Booking **R13**"),
        ("drop the other thingy, and make the afternoon one half an hour longer", "`drop the other thingy`"),
        ("make the afternoon one half an hour longer and ditch the early one", "ditch the early one`"),
    ],
)
async def test_the_other_half_of_a_message_is_done_or_named(text, said):
    reply = await last_reply("ken", "cryostat tomorrow 9-10 and again 3-4", text)
    assert said in reply
    assert "15:00–16:30" in reply


async def test_that_one_is_on_the_day_that_was_just_named():
    reply = await last_reply("dana", "LSM friday 1-4pm", "the 19th is closed. move that one to the 21st", "yes")
    assert "**R9**" in reply
    assert "Thu 21 Jan" in reply


@pytest.mark.parametrize("text", ["omar asked first so no", "不批，omar要用", "omar needs it on monday, so decline"])
async def test_someone_who_is_named_only_in_the_reason_is_not_declined_unasked(text):
    assert not (await last_turn("nora>desk", ("lucy", "cryostat monday 14-16"), text)).events


async def test_a_whole_move_is_no_answer_to_a_question_about_another_booking():
    asked = ("hood 20 jan 9-11", "LSM tomorrow 17-19", "move it", "move the 20 January one to the 21st, same time")
    assert "**R13**" in await last_reply("ken", *asked)


@pytest.mark.parametrize(("text", "left"), [("keep only the first two", 2), ("cancel all but the first", 1)])
async def test_the_first_dates_are_the_ones_that_are_kept(text, left):
    listed = await last_reply("ken", "cryostat every Thursday 14-16 for 5 weeks", text, "yes", "mine")
    assert listed.count("R13") == left
    assert "Thu 14 Jan" in listed


async def test_the_day_before_counts_from_the_booking_that_moves():
    said = ("cryostat every Thursday 2-4pm for 3 weeks", "cancel my cryostat tomorrow")
    assert "Wed 20 Jan" in await last_reply("ken", *said, "move the 21 January one to the day before please")


@pytest.mark.parametrize("text", ["不用了，周四的就够了", "no need, the Thursday one is enough"])
async def test_the_one_that_is_enough_is_not_given_up(text):
    assert not (await last_turn("ken", "cryostat thursday 2-4", text)).events


async def test_a_question_after_ok_books_nothing():
    asked = "ok what's the earliest I can get 3 hours on it on Friday"
    assert not (await last_turn("ken", "cryostat tomorrow 9-10", asked)).events


async def test_an_offer_is_taken_beside_a_cancellation():
    desk = "nora>desk"
    lost = ("hood friday 9-12", (desk, "A16 1"), (desk, "outage HOOD 2027-01-15 08:00-20:00"), (desk, "A17 1"))
    asked = "oh good, I want my old friday slot back and forget the saturday one"
    reply = await last_reply("ken", *lost, "hood saturday 9-12", (desk, "end X2"), asked)
    assert "Fri 15 Jan 09:00–12:00" in reply
    assert "Sat 16 Jan 09:00–12:00" in reply


@pytest.mark.parametrize(
    ("answers", "hood", "cryostat"),
    [
        (["A17 1"], "10:00–12:00", "12:00–14:00"),
        (["A17 2"], "09:00–11:00", "11:00–13:00"),
        ([], "09:00–11:00", "11:00–13:00"),
    ],
)
async def test_an_experiment_moves_whole_although_one_part_needs_no_card(answers, hood, cryostat):
    booked = ("hood friday 9-11, then the cryostat 11-1", ("nora>desk", "A16 1"))
    moved = ("shift both of my bookings an hour later", "yes", *(("nora>desk", each) for each in answers))
    listed = (await last_reply("ken", *booked, *moved, "mine")).split("Pending")[0]
    assert f"(HOOD), Fri 15 Jan {hood}" in listed
    assert f"(CRYO), Fri 15 Jan {cryostat}" in listed


async def test_a_correction_is_of_the_request_whose_day_it_names():
    said = ("hood Saturday 10-1", "hood Friday 9-12", "Saturday's hood should be 2 to 5 not 10 to 1", "yes", "mine")
    listed = await last_reply("hao", *said)
    assert "Fri 15 Jan 09:00–12:00" in listed
    assert "Sat 16 Jan 14:00–17:00" in listed


async def test_a_weekday_is_not_next_weeks_because_that_was_booked_last():
    turn = await last_turn("ken", "周四9点到11点用CRYO", "下周四10点到11点半用CRYO", "我周四那个CRYO想多用一个小时")
    assert (turn.events, "R13" in turn.answer.text, "R14" in turn.answer.text) == ([], True, True)


ENTERED = [("nora>desk", each) for each in ("@ken used the cryostat yesterday 8:00-8:20", "A16 1")]


@pytest.mark.parametrize("text", ["delete U1, wrong person", "cancel U1", "undo U1", "删除U1"])
async def test_entered_use_is_struck_and_the_last_request_stays(text):
    texts = (*ENTERED, "hood friday 2-3pm", text, ("nora>desk", "A18 1"))
    assert "**R13**" in await last_reply("ken", *texts, "mine")
    assert "Nothing was used" in await last_reply("ken", *texts, ("nora>desk", "usage for ken"))


async def test_entered_use_is_not_handed_over_as_a_booking():
    assert not (await last_turn("nora>desk", *ENTERED, "bookings @lucy", "hand U1 to @omar")).events
