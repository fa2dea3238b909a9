"""Words for two or more never come down to one, and an experiment moves as a whole."""

import pytest

from tests.support.facility import facility, last_posts, last_reply, last_turn

DESK = "nora>desk"
TWO = ("hood friday 9-10", "cryostat friday 11-12")
THREE = ("cryostat thursday 9-11, then hood 11:30-1, then plate reader 2-5", (DESK, "A16 1"))
GRANTED = ((DESK, "grant @ken HOOD until 2027-06-30"), (DESK, "A16 1"), "cryostat friday 9-10 then the hood 10-11")
SWAPPED = (("lucy", "swap R4 for R5"), ("felix", "yes"))


def named_in(reply, *requests):
    return [each for each in requests if f"**{each}**" in reply]


@pytest.mark.parametrize(
    "texts",
    [
        ["cancel my Thursday booking", "all three"],
        ["on Thursday everything needs to start an hour later", "all three"],
        ["on Thursday everything needs to start an hour later", "all of them"],
        ["周四的实验推迟一小时", "三个都要"],
    ],
)
async def test_all_three_is_neither_the_third_nor_r3(texts):
    turn = await last_turn("dana", *THREE, *texts)
    assert (turn.events, named_in(turn.answer.text, "R3", "R13", "R14", "R15")) == ([], ["R13", "R14", "R15"])


@pytest.mark.parametrize(
    "texts",
    [["cancel both"], ["cancel the two"], ["两个都取消"], ["这两个取消"], ["cancel my friday booking", "两个都取消"]],
)
async def test_both_are_the_last_two(texts):
    turn = await last_turn("dana", *TWO, *texts)
    assert (turn.events, named_in(turn.answer.text, "R3", "R13", "R14")) == ([], ["R13", "R14"])


@pytest.mark.parametrize(
    "texts",
    [
        [*TWO, "mine", "cancel my friday booking", "3"],
        [*TWO, "取消后面两个小时"],
        ["cancel R9", "both"],
        ["R9两个都取消"],
    ],
)
async def test_a_count_that_fits_nothing_gives_up_nothing(texts):
    assert not (await last_turn("dana", *texts)).events


@pytest.mark.parametrize(
    "text", ["trade my Friday confocal for Felix's slot tomorrow", "swap my hood for Felix's confocal"]
)
async def test_a_swap_offers_no_booking_but_the_one_described(text):
    assert not (await last_turn("lucy", text)).events


async def test_each_side_of_a_swap_has_its_own_day():
    booked = ("LSM friday 9-10", ("ivan>desk", "A16 1"))
    reply = await last_reply("lucy", *booked, "trade my Friday confocal for Felix's slot tomorrow")
    assert named_in(reply, "R4", "R5", "R13") == ["R5", "R13"]


@pytest.mark.parametrize("texts", [["undo"], ["turn down R4"], ["call off the swap", "yes"]])
async def test_a_swap_can_be_called_off_until_it_is_approved(texts):
    assert "R4" in await last_reply("lucy", *SWAPPED, (DESK, "queue"))
    assert not named_in(await last_reply("lucy", *SWAPPED, *texts, (DESK, "queue")), "R4", "R5")


async def test_a_correction_just_after_an_experiment_moves_all_of_it():
    assert (await last_reply("ken", *GRANTED, "actually make it Monday", "yes", "mine")).count("Mon 18 Jan") == 2


async def test_undo_puts_back_all_that_moved_together():
    reply = await last_reply("ken", *GRANTED, "move R13 and R14 to Monday", "undo", "mine")
    assert ("Fri 15 Jan 09:00–10:00" in reply, "Fri 15 Jan 10:00–11:00" in reply) == (True, True)


@pytest.mark.parametrize(
    "order", [("ken", "move R13 and R14 3 hours later, account: BBSRC-22"), (DESK, "move R13 and R14 3 hours later")]
)
async def test_none_moves_if_one_cannot(order):
    turn = await last_turn("ken", *GRANTED, ("hao", "hood friday 1-2pm"), (DESK, "A17 1"), order)
    assert (turn.events, turn.answer.outcome) == ([], "refused")


async def test_an_approver_moves_an_experiment_on_one_card():
    order = (DESK, "move R13 and R14 an hour later because of the fire drill")
    assert "committed" not in (await last_turn("ken", *GRANTED, order)).events
    turn = await last_turn("ken", *GRANTED, order, (DESK, "A17 1"), (DESK, "A18 1"))  # A long card is confirmed.
    assert turn.events.count("committed") == 2
    assert "Reason: `the fire drill`" in turn.posts[-1].text


async def test_a_pending_experiment_moves_and_moves_back_on_one_card():
    asked = ("cryostat friday 9-10 then the hood 10-11", "move R13 and R14 to Monday")
    assert (await last_posts("dana", *asked)).count("approve this booking?") == 1
    assert (await last_reply("dana", *asked, (DESK, "A17 1"))).count("Mon 18 Jan") == 2
    assert "committed" not in (await last_turn("dana", *asked, (DESK, "A16 1"))).events
    assert (await last_reply("dana", *asked, "undo", (DESK, "A18 1"))).count("Fri 15 Jan") == 2


@pytest.mark.parametrize(
    ("texts", "outcome"),
    [
        (["cryostat today 11-12", (DESK, "A16 1"), "move R12 and R13 an hour later"], "pending"),
        (["cryostat today 11-12", (DESK, "A16 1"), "move R12 and R13 30 minutes earlier"], "refused"),
    ],
)
async def test_a_late_start_moves_both_but_not_into_the_past(texts, outcome):
    assert (await last_turn("lucy", *texts)).answer.outcome == outcome


async def test_a_joint_move_to_the_same_times_changes_nothing():
    assert not (await last_turn("ken", *GRANTED, "move R13 and R14 to Friday 9-10")).events


async def test_the_day_of_an_experiment_means_all_of_it():
    reply = await last_reply("dana", *THREE, "shift my whole thursday run half an hour later")
    assert named_in(reply, "R13", "R14", "R15") == ["R13", "R14", "R15"]


async def test_both_move_though_they_are_on_one_instrument():
    reply = await last_reply("dana", "qPCR thursday 1-3 and friday 1-3", "push both of those back an hour", "yes")
    assert reply.count("14:00–16:00") == 2


async def test_two_days_that_are_listed_are_no_from_and_to():
    reply = await last_reply(
        "dana", "qPCR thursday 1-3 and friday 1-3", "move my thursday and friday qPCRs an hour later"
    )
    assert named_in(reply, "R13", "R14") == ["R13", "R14"]


async def test_both_of_a_week_are_those_of_the_series_in_hand():
    booked = ("ultracentrifuge every Tue and Thu 2-4pm for the next 3 weeks", (DESK, "A16 1"))
    order = "I'm at a conference next week so scrap both of those, keep the rest"
    assert "**Released:** 14:00–16:00 on Tue 19 Jan, Thu 21 Jan." in await last_reply("dana", *booked, order, "yes")


@pytest.mark.parametrize(
    "text", ["Felix, I can swap my Friday confocal for your Thursday one", "no, I meant swap R13 with R5"]
)
async def test_a_swap_is_no_move(text):
    assert (await last_turn("lucy", "LSM friday 2-3:30", ("ivan>desk", "A16 1"), text)).events == ["exchange_offered"]


async def test_a_batch_posts_no_card_that_nobody_was_asked():
    posts = await last_posts("dana", THREE[0], (DESK, "approve all"), (DESK, "A17 1"))
    assert ("Card A17" in posts, "Card A18" in posts, "Card A19" in posts) == (True, False, False)


async def test_everything_is_all_of_the_experiment_that_was_just_approved():
    texts = (*THREE, "actually start everything an hour earlier", "yes")
    assert (await last_posts("dana", *texts)).count("**Replaces**") == 3


@pytest.mark.parametrize(
    "order",
    [
        "let the Li lab and the Okada lab book qPCR on their own till the end of April",
        "quota SEM 6 hours a week for the Li lab and the Okada lab",
    ],
)
async def test_each_group_that_is_named_gets_its_card(order):
    posts = await last_posts(DESK, order, "yes")
    assert ("Li lab" in posts, "Okada lab" in posts) == (True, True)


async def test_the_last_two_are_no_hours_from_two():
    assert "14:00–15:00 on Tue 2 Feb, Tue 9 Feb" in await last_reply("dana", "shift the last two to 2pm", "2")


async def test_the_hour_four_is_not_short_for_for():
    assert "14:00–16:00" in await last_reply("dana", "cryostat on Tuesday 9 to 11, then hood 2 to 4 the same day")


async def test_an_end_that_is_said_of_one_person_is_not_the_others():
    order = "Hao and Dana are trained on the Leica, Dana only until June 30"
    assert not (await last_turn(DESK, order)).events
    reply = await last_reply(DESK, order, "yes")
    assert (reply.count("with no expiry"), reply.index("@dana") < reply.index("30 Jun")) == (1, True)


async def test_a_whole_experiment_is_put_off_in_chinese():
    assert named_in(await last_reply("dana", *THREE, "整个实验往后推两天"), "R13", "R15") == ["R13", "R15"]


@pytest.mark.parametrize(
    "order",
    [
        "let the Li lab book the plate reader on their own, except Hao, until the end of April",
        "SEM is 70 an hour for Li lab from now on",
        "ken used the ultracentrifuge yesterday 2 to 4, no charge since the run failed",
    ],
)
async def test_a_condition_that_cannot_be_kept_is_not_dropped(order):
    assert not (await last_turn(DESK, order, "yes")).events
    assert not (await last_turn(DESK, order)).events


async def test_several_days_that_are_not_wanted_are_left_out():
    reply = await last_reply("dana", "约Cryostat，二月每周二下午3点到4点，16号和23号不要", "好", "mine")
    assert ("9 Feb" in reply or "2月9日" in reply, "16" in reply.replace("16:00", "")) == (True, False)


async def test_another_one_at_the_same_time_is_a_second_request():
    reply = await last_reply("dana", "book me a qPCR Friday 2-3pm, and another one at the same time")
    assert ("PCR1" in reply, "PCR2" in reply) == (True, True)


async def test_a_part_of_a_pending_experiment_is_not_dropped_without_naming_the_rest():
    turn = await last_turn("dana", THREE[0], "drop the plate reader part")
    assert (turn.events, named_in(turn.answer.text, "R13", "R14", "R15")) == ([], ["R13", "R14", "R15"])


async def test_someone_who_was_not_meant_is_not_trained():
    texts = ("@dana and @hao both passed Leica training today", "sorry, not Hao, only Dana", "yes")
    reply = await last_reply(DESK, *texts, "who's allowed on the Leica?")
    assert ("dana" in reply, "hao" in reply) == (True, False)


@pytest.mark.parametrize("asked", [TWO, (*TWO, (DESK, "A16 1"))])
async def test_an_undo_neither_withdraws_nor_ties_what_was_asked_for_apart(asked):
    turn = await last_turn("dana", *asked, "move R13 and R14 to Monday", "undo")
    assert (turn.events, turn.answer.outcome) == ([], "refused")


async def test_an_approvers_reassignment_is_no_offer_to_turn_down():
    assert not (await last_turn("lucy", (DESK, "hand R4 to @omar"), "turn down R4")).events


async def test_each_past_booking_that_is_listed_changes_its_account():
    lab = await facility()
    await lab.set_clock(lab.now.replace(day=14, hour=12))
    assert not (await lab.say("lucy", "put my LSM and plate reader on BBSRC-22")).events
    assert named_in((await lab.say("lucy", "yes")).answer.text.replace(":**", "**"), "R4", "R12") == ["R4", "R12"]
