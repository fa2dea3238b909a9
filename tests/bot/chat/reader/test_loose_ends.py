"""Messages of which a part was once lost: a reason, an end, a scope, or the half that was not carried out."""

from contextlib import closing

import pytest

from benchmarks.talk.labs import open_lab
from bot.chat.wording.bots import Bot
from tests.support.facility import facility, last_posts, last_reply, last_turn

DESK = "nora>desk"


@pytest.mark.parametrize(
    ("order", "reason"),
    [
        ("decline omar's, I need the cryostat myself", "I need the cryostat myself"),
        ("decline omar's, I need it myself", "I need it myself"),
    ],
)
async def test_the_holder_hears_an_approvers_reason(order, reason):
    assert (await last_posts(DESK, order)).count(f"Reason: `{reason}`") == 2  # On the card too.


async def test_the_reason_for_a_move_reaches_its_holder_only_once_it_is_approved():
    moved = "move lucy's LSM to friday 9-11 because the engineer needs it"
    assert (await last_posts(DESK, moved)).count("the engineer needs it") == 1  # The card.
    posts = (await last_turn(DESK, moved, "A16 1")).posts
    assert any("approved it" in each.text and "the engineer needs it" in each.text for each in posts)


async def test_a_members_next_change_does_not_carry_the_approvers_reason():
    moved = "move lucy's LSM to friday 9-11 because the engineer needs it"
    assert "engineer" not in await last_posts(DESK, moved, ("lucy", "move R4 to friday 12-14"), "approve R4")


async def test_what_was_left_undone_is_said_although_the_rest_only_brings_a_card():
    posts = await last_posts(DESK, ("omar", "book HOOD friday 9-10"), "omar can have the cryostat but not the hood")
    assert "If you also want to decline" in posts
    assert "**Cryostat (CRYO)** for `@omar`" in posts


@pytest.mark.parametrize(
    ("order", "released"),
    [
        ("cancel everything after the 20th", "09:00–10:00 on Tue 26 Jan, Tue 2 Feb, Tue 9 Feb."),
        ("cancel the last Tuesday of my hood series", "Tue 9 Feb 09:00–10:00."),
        ("skip the second one of my hood series", "Tue 26 Jan 09:00–10:00."),
        ("I'm away on the 19th so skip that one", "Tue 19 Jan 09:00–10:00."),
    ],
)
async def test_dates_that_are_only_described_are_shown_and_then_given_up(order, released):
    assert f"**Released:** {released}" in await last_reply("dana", "status R9", order, "yes")


async def test_the_middle_one_is_asked_about():
    assert "Which date of R9?" in await last_reply("dana", "cancel the middle one of the hood series")


@pytest.mark.parametrize(("end", "hour"), [("morning", "08:00"), ("afternoon", "12:00"), ("evening", "18:00")])
async def test_an_outage_ends_at_the_part_of_the_day_that_is_named(end, hour):
    assert f"Fri 15 Jan {hour}" in await last_posts(DESK, f"block the SEM until friday {end}, it leaks")


async def test_an_outage_ends_at_lunchtime():
    assert "Fri 15 Jan 12:00" in await last_posts(DESK, "the SEM is down until friday lunchtime")


async def test_those_days_are_the_ones_last_spoken_of():
    reply = await last_reply(DESK, "close the lab on 25 and 26 January", "who is booked on those two days?")
    assert "Mon 25 Jan – Tue 26 Jan" in reply


async def test_undo_after_an_order_that_came_to_nothing_asks_first():
    reply = await last_reply("lucy", "book the SEM tomorrow 9-10", "give R4 to @lucy", "undo")
    assert "R13" in reply
    assert "Undone" not in reply


async def test_undo_after_a_look_acts_at_once():
    assert "Undone" in await last_reply("lucy", "book the SEM tomorrow 9-10", "mine", "undo")


@pytest.mark.parametrize(
    ("who", "text", "said"),
    [
        ("ken", "cancel whatever I have", "You have nothing booked or pending"),
        ("hao", "我周五的qPCR还在吗", "**R6**"),
        ("lucy", "give my LSM to nobodyx", "Whom do you mean?"),
        ("dana", "put my SEM on ERC-7", "Its time stays booked."),
        (DESK, "who used the plate reader most this month?", "Most hours: `hao` (2 h)"),
    ],
)
async def test_the_reply_is_about_what_was_asked(who, text, said):
    assert said in await last_reply(who, text)


async def test_a_day_at_the_start_of_a_reason_stays_in_it():
    assert "周一下午要留给教学" in await last_posts(DESK, "omar 的 cryostat 不批，周一下午要留给教学")


async def test_a_corrected_outage_leaves_one_card():
    asked = ("block the LSM on Friday 8 to 10 for service", "no, I mean the LSM service on Friday is 1-3pm")
    assert "Open cards that are not about one request: A17." in await last_reply(DESK, *asked, "queue")


@pytest.mark.parametrize(("news", "is_warned"), [("is fixed and back in service", False), ("is back in service", True)])
async def test_the_end_of_an_outage_closes_its_fault_or_names_it(news, is_warned):
    said = ("block the ULTRA until Friday noon", "A16 1", f"good news, the ultracentrifuge {news}")
    assert "F1" in await last_reply(DESK, *said)
    assert ("F1" in await last_reply(DESK, *said, ("lucy", "ULTRA tomorrow 9-10"))) == is_warned


async def test_monday_week_is_a_week_on_monday():
    assert "Mon 25 Jan" in await last_reply("ken", "cryostat monday week 9-11")


async def test_an_approver_who_gives_the_instrument_to_one_of_two_rivals_approves_that_request():
    rival = ("lucy", "cryostat monday 14-16")
    assert "for R13" in await last_reply(DESK, rival, "give the cryostat to Lucy, Omar can go later")


@pytest.mark.parametrize(
    ("who", "text", "said"),
    [
        (DESK, "@lucy is my deputy on Thursday and Friday only", "a deputy cannot begin later"),
        (DESK, "the engineer just called, he's coming Monday instead, same hours", "Mon 18 Jan 08:00–12:00"),
        (DESK, "raise the cryostat to 22.50 an hour", "22.5"),
        (DESK, "raise the LSM to 5 hours", "5 h"),
        ("dana", "cancel my hood on Feb 2 and 9", "**Released:** 09:00–10:00 on Tue 2 Feb, Tue 9 Feb."),
        ("omar", "我已经在用了", "已签到"),
    ],
)
async def test_what_is_done_or_shown(who, text, said):
    assert said in await last_posts(who, text)


async def test_training_is_not_asked_for_on_an_instrument_that_was_merely_spoken_of():
    asked = ("hood friday 1-5pm", "yes please tell her I'd like the training")
    assert not (await last_turn("hao", *asked)).events
    assert "trained on Leica Stellaris 5" in await last_reply("hao", *asked, "1")


async def test_the_read_back_of_an_approval_shows_the_change_that_waits():
    reply = await last_reply(DESK, ("lucy", "extend R4 by 45 min"), "lucy's LSM is fine if she cleans up")
    assert "09:00–11:45" in reply


async def test_a_corrected_card_is_taken_back_once():
    asked = ("outage LSM until Friday 4pm", "no, don't do that. just make the Friday LSM service run until 4pm")
    assert "no change in the last half hour" not in await last_reply(DESK, *asked)


async def test_the_word_for_a_request_is_no_part_of_the_reason():
    posts = await last_posts(DESK, "turn down omar's cryostat run, the blade is out for inspection")
    assert "Reason: `the blade is out for inspection`" in posts


async def test_a_longer_visit_does_not_begin_now():
    assert "Fri 22 Jan 08:00–16:00" in await last_posts(
        DESK, "engineer now says he needs the sorter till 4 on the 22nd"
    )


async def test_a_request_that_goes_on_from_the_last_keeps_its_account():
    assert "BBSRC-22" in await last_reply("ken", "cryostat tomorrow 2-4 on BBSRC-22", "and friday 9-11")


async def test_a_second_try_keeps_its_purpose():
    said = (
        "leica friday 9-11, imaging T cells",
        (DESK, "train @hao STEL"),
        "林老师说已经登记了，再帮我约一下刚才那个时间",
    )
    assert "`imaging T cells`" in await last_reply("hao", *said)


@pytest.mark.parametrize("name", ["Jun", "May"])
async def test_a_member_who_is_named_like_a_month_is_not_left_out(name):
    with closing(await open_lab("facility")) as lab:
        lab.admit([name.lower()])
        reply = (await lab.say("nora", f"{name} and Omar both did leica training today", Bot.DESK)).answer.text
    assert f"`@{name.lower()}` is trained" in reply
    assert "`@omar` is trained" in reply


async def test_to_give_someone_the_slot_makes_no_manager():
    assert "**R8**" in await last_reply(DESK, "give the cryostat slot to Omar, he was waiting")


async def test_a_name_that_is_nobodys_is_not_left_out_in_silence():
    assert "no member called `Zoe`" in await last_reply(DESK, "Zoe and Omar both did leica training today")


async def test_a_cancellation_that_was_read_back_and_passed_over_is_said_not_to_have_happened():
    assert "I did **not** cancel" in await last_reply("dana", "cancel everything after the 20th", "LSM friday 1-3")


@pytest.mark.parametrize(
    ("who", "texts", "said"),
    [
        ("ken", ["hood friday 9-11", "ok then cryostat for 2 hours on friday evening"], "18:00–20:00"),
        ("ken", ["cryostat 9-11 Friday week 3 timepoint"], "Fri 15 Jan"),
        ("dana", ["status R9", "cancel the second to last one"], "Which date of R9?"),
        ("lucy", ["move R4 to 5pm", "no, move it back to 9am"], "09:00–11:00"),
        ("hao", ["cryostat every Monday 9-12", "the hood Thursday 9-11, then the cryostat 11-1"], "(HOOD)"),
        (DESK, ["hmm make that 70, not 75", "set the rate of LSM to 70"], "Card A16"),
        (DESK, ["plate reader rate is 30 per 60 min"], "I need one amount"),
        (DESK, ["raise the rate of the LSM", "set the rate of SEM to 70, not 75"], "Card A16"),
    ],
)
async def test_an_inferred_value_takes_the_place_of_none_that_was_stated(who, texts, said):
    assert said in await last_reply(who, *texts)


async def test_what_an_order_takes_care_of_is_not_called_left_out():
    order = "Omar has left the university, cancel all his bookings and remove his access"
    assert "left that part out" not in await last_posts(DESK, order)


async def test_a_date_among_pending_moves_that_cross_is_asked_for():
    moves = ("move R9 on 19 Jan to 4 Feb 9-10", "move R9 on 26 Jan to 28 Jan 9-10", "move R9 on 19 Jan to 20 Jan 9-10")
    turn = await last_turn("dana", *moves)
    assert not turn.events
    assert "Which date of R9" in turn.answer.text


async def test_a_no_after_a_yes_is_not_lost():
    order = "Omar's cryostat is ok but no to his hood, we're out of medium"
    posts = await last_posts(DESK, ("omar", "hood friday 9-10"), order, "yes")
    assert "R13" not in await last_reply(DESK, ("omar", "hood friday 9-10"), order, "yes", "queue"), posts


async def test_a_correction_reaches_all_that_was_read_back():
    said = ("book the hood monday 1-3pm, and the SEM at the same time on tuesday", "oops I meant 2-4pm", "yes", "mine")
    listed = await last_reply("hao", *said)
    assert "Mon 18 Jan 14:00–16:00" in listed
    assert "Tue 19 Jan 14:00–16:00" in listed


@pytest.mark.parametrize(
    ("who", "texts", "said"),
    [
        ("lucy", ["running behind, can I keep it another half hour?"], "10:00–11:30"),
        ("hao", ["leica today at 3 for an hour", "ok I'm trained now apparently, try that again"], "15:00–16:00"),
        (
            DESK,
            ["block the LSM on Monday 9-12", "A16 1", "move the Friday engineer visit to Thursday the 21st 2-5pm"],
            "move outage X1",
        ),
    ],
)
async def test_a_remark_hides_neither_a_length_nor_a_day(who, texts, said):
    assert said in await last_posts(who, *texts)


async def test_a_yes_with_another_day_keeps_the_offer_and_its_instrument():
    said = (
        "hood friday 9-12",
        (DESK, "A16 1"),
        "cryostat thursday 2-3pm",
        (DESK, "outage HOOD 2027-01-15 08:00-20:00"),
    )
    reply = await last_reply("hao", *said, (DESK, "A18 1"), (DESK, "end X2"), "yes, and the Saturday one too")
    assert "(HOOD), Fri 15 Jan 09:00–12:00" in reply
    assert "(HOOD), Sat 16 Jan 09:00–12:00" in reply


@pytest.mark.parametrize(
    ("who", "text", "said"),
    [
        ("hao", "hood Mondays 3-4pm until mid February", "Mon 18 Jan, Mon 25 Jan, Mon 1 Feb, Mon 8 Feb, Mon 15 Feb"),
        ("lucy", "I'll only need the second hour tomorrow", "to Thu 14 Jan 10:00–11:00"),
        (DESK, "The Zeiss engineer is coming Friday 9 to 1, block the LSM for that", "engineer"),
        (DESK, "yes to Felix, but Omar has to wait until the pump is fixed", "`@felix`"),
    ],
)
async def test_everyday_words(who, text, said):
    assert said in await last_posts(who, text)


@pytest.mark.parametrize("name", ["jun", "zoe"])
async def test_a_gift_in_chinese_cancels_nothing_whatever_the_name(name):
    with closing(await open_lab("facility")) as lab:
        lab.admit(["jun"])
        reply = (await lab.say("lucy", f"我明天的LSM不用了，让给{name}吧")).answer.text
    assert "已取消" not in reply
    assert ("`@jun`" in reply) == (name == "jun")


async def test_a_second_thought_is_not_taken_for_the_reason():
    assert not (await last_turn(DESK, "cancel R4", "wait, don't, we've unclogged it")).events


@pytest.mark.parametrize(
    "text", ["give the 12 o'clock SEM to Lucy", "give the SEM to Lucy", "give today's SEM to Lucy"]
)
async def test_to_give_an_instrument_to_someone_makes_no_manager(text):
    assert "manager" not in await last_posts(DESK, text)


@pytest.mark.parametrize(
    ("orders", "outcome"),
    [
        (["exempt ULTRA from closures, it does not need anyone"], "pending"),
        (["let the ultracentrifuge run during closures"], "pending"),
        (["ULTRA 关闭期间也可以预约", "ULTRA is no longer exempt from closures"], "refused"),
        (["ULTRA 不受关闭影响", "ULTRA 也受关闭影响"], "refused"),
    ],
)
async def test_an_instrument_is_exempted_from_closures_by_card(orders, outcome):
    cards = enumerate(["close lab 2027-02-06", *orders], 16)
    texts = [text for number, order in cards for text in (order, f"A{number} 1")]
    assert (await last_turn(DESK, *texts, ("dana", "book ULTRA 2027-02-06 09:00-10:00"))).answer.outcome == outcome


@pytest.mark.parametrize(
    ("end", "said"),
    [("30 Nov", "Tue 30 Nov"), ("30/11", "Tue 30 Nov"), ("10 Jan", "has passed"), ("30 Nov 2026", "has passed")],
)
async def test_an_end_with_no_year_lies_ahead(end, said):
    assert said in await last_reply(DESK, f"train @hao STEL until {end}")


async def test_what_is_kept_is_not_asked_for():
    texts = ("cryostat today 11-12", "hood today 1-2pm", "cancel the hood today, keep the cryostat", "yes")
    assert "**Withdrawn.** Request **R14**" in await last_reply("dana", *texts)


async def test_whether_it_is_still_mine_is_a_question_about_my_bookings():
    assert "**R3**" in await last_reply("dana", "is the SEM still mine this afternoon?")


@pytest.mark.parametrize(
    "again", ["ok I'm trained now, Leica friday 2-3pm", "老师已经登记培训了，再帮我约一下刚才那个"]
)
async def test_why_it_may_work_now_is_no_purpose(again):
    asked = ("hood thursday 9-10", "Leica friday 2-3pm", (DESK, "train @dana STEL"), (DESK, "A16 1"))
    reply = await last_reply("dana", *asked, again)
    assert "**R14**" in reply
    assert "`ok" not in reply
    assert "`老师" not in reply


async def test_a_new_time_for_what_was_declined_is_asked_for_anew():
    texts = ("cryostat friday 2-3:30pm for brains", (DESK, "A16 2"), "ok move it to Tuesday then", "yes")
    assert "Tue 19 Jan 14:00–15:30.\nPurpose: `brains`" in await last_reply("dana", *texts)


async def test_a_late_arrival_is_offered_the_rest_whatever_came_before():
    lab = await facility()
    for who, text in (("dana", "cryostat today 11-11:30"), ("nora", "A16 1")):
        await lab.say(who, text, Bot.DESK if who == "nora" else Bot.PROPOSER)
    await lab.set_clock(lab.now.replace(hour=12, minute=40))
    await lab.say("dana", "sorry, stuck in a meeting, I'm here now")
    assert "12:40–14:00" in (await lab.say("dana", "yes")).answer.text


@pytest.mark.parametrize(
    "text", ["SEM下个月起涨到每小时30", "SEM 明天起涨到每小时30", "the SEM goes up to 30 an hour from tomorrow"]
)
async def test_a_rate_from_a_later_day_is_not_set_now(text):
    turn = await last_turn(DESK, text)
    assert (turn.events, turn.answer.outcome) == ([], "refused")


@pytest.mark.parametrize(
    ("who", "texts", "said"),
    [
        (
            DESK,
            ["@ken used the cryostat yesterday 8-8:20", "A16 1", "Ken's cryostat use yesterday was really 8 to 9:15"],
            "U1",
        ),
        (DESK, ["上个月有哪些爽约和迟取消？"], "没有爽约"),
        (DESK, ["both qPCRs go up to 35 an hour", "A16 1"], "35"),
        ("omar", ["到了"], "已签到"),
        (
            "dana",
            [
                "hood friday 9-10",
                "I might not need the hood on Friday, cancel it?",
                "and move the other one 30 minutes later",
            ],
            "change",
        ),
    ],
)
async def test_it_is_not_answered_as_something_else(who, texts, said):
    assert said in await last_reply(who, *texts)


@pytest.mark.parametrize(
    "text", ["培训过了，再帮我约周五下午2点到3点的Leica", "I got trained yesterday, Leica friday 2-3pm"]
)
async def test_being_trained_is_no_purpose(text):
    turn = await last_turn("lucy", text)
    assert (turn.answer.outcome, turn.answer.about.purpose) == ("pending", None)


@pytest.mark.parametrize(
    ("texts", "said"),
    [
        (
            ["close lab 2027-01-14", "A16 1", "water shutoff is off, we're open tomorrow after all", "A17 1"],
            "is called off",
        ),
        (["close lab 2027-01-14", "A16 1", "close lab tomorrow"], "is closed then already"),
        (["reopen lab 2027-01-14"], "has no closure then"),
        (["SEM的价格改成每小时10美元", "A16 1"], "**10 GBP**"),
        (["SEM的价格改成10", "A16 1"], "**10 GBP**"),
        (
            ["no-show R10", "A16 1", "my mistake about felix's no-show today, he did run it, 8 to 9", "A17 1"],
            "08:00–09:00",
        ),
    ],
)
async def test_a_rule_or_a_record_is_changed_as_the_approver_says(texts, said):
    assert said in await last_reply(DESK, *texts)


@pytest.mark.parametrize("order", ["reopen on Friday", "we'll have power on Friday after all, so open up that day"])
async def test_a_day_that_another_closure_holds_is_said_to_stay_closed(order):
    closed = ("close lab 2027-01-14 to 2027-01-15", "A16 1", "close lab 2027-01-15 to 2027-01-16", "A17 1")
    opened = (*closed, order, "yes", "A18 1")
    assert "Fri 15 Jan – Sat 16 Jan" in (await last_reply(DESK, *opened)).partition("stays closed")[2]
    again = (*opened, "reopen the lab on 15 Jan", "A19 1")
    turns = [await last_turn(DESK, *again, ("dana", f"book HOOD 2027-01-{day} 09:00-10:00")) for day in (14, 15, 16)]
    assert [each.answer.outcome for each in turns] == ["refused", "pending", "refused"]


async def test_taking_a_no_show_off_records_none():
    assert not (await last_turn(DESK, "take Omar's SEM no-show off his record, he was only late")).events


async def test_the_word_for_an_account_is_no_purpose():
    reply = await last_reply("dana", "hood Friday 9 to 11, on the industry account ERC-7")
    assert ("Account: ERC-7" in reply, "Purpose" in reply) == (True, False)


async def test_the_day_that_opens_a_change_is_not_where_it_goes():
    assert not (await last_turn("hao", "cryostat tomorrow 9-11", "24号那次改成下午2点到4点")).events


async def test_a_check_in_that_names_another_instrument_offers_the_booking_that_begins():
    assert not (await last_turn("omar", "I'm at the Leica, starting now")).events
    assert (await last_turn("omar", "I'm at the Leica, starting now", "yes")).events == ["checked_in"]


async def test_another_time_after_an_outage_keeps_the_account():
    outage = [(DESK, each) for each in ("A16 1", "outage CRYO 2027-01-15 07:00-22:00", "A17 1")]
    texts = ("cryostat Friday 2-5pm on ERC-7", *outage, "Same time Tuesday 19 Jan then", "yes")
    assert "Account: ERC-7" in await last_reply("dana", *texts)
