"""A change reaches the dates of a series that were meant, and no others."""

import pytest

from bot.chat.wording.bots import Bot
from tests.support.facility import facility, last_posts, last_reply, last_turn

TWICE_A_WEEK = "book cryostat every Monday and Thursday 3-4pm for 3 weeks"


@pytest.mark.parametrize(
    ("texts", "left"),
    [
        (
            ["drop the Mondays from the 25th, keep Thursdays", "yes"],
            "Thu 14 Jan, Mon 18 Jan, Thu 21 Jan, Thu 28 Jan",
        ),
        (["drop the thursdays, keep mondays", "yes"], "Mon 18 Jan, Mon 25 Jan, Mon 1 Feb"),
        (["only keep the mondays", "yes"], "Mon 18 Jan, Mon 25 Jan, Mon 1 Feb"),
        (["cancel all except the thursdays", "yes"], "Thu 14 Jan, Thu 21 Jan, Thu 28 Jan"),
        (["cancel all but the first two", "yes"], "Thu 14 Jan, Mon 18 Jan"),
        (["cancel the last two mondays", "yes"], "Thu 14 Jan, Mon 18 Jan, Thu 21 Jan, Thu 28 Jan"),
        (
            ["move the mondays to tuesdays from the 25th", "yes"],
            "Thu 14 Jan, Mon 18 Jan, Thu 21 Jan, Tue 26 Jan, Thu 28 Jan, Tue 2 Feb",
        ),
        (
            ["move the mondays to tuesdays for one week", "yes"],
            "Thu 14 Jan, Tue 19 Jan, Thu 21 Jan, Mon 25 Jan, Thu 28 Jan, Mon 1 Feb",
        ),
        (
            ["move all but the mondays to fridays", "yes"],
            "Fri 15 Jan, Mon 18 Jan, Fri 22 Jan, Mon 25 Jan, Fri 29 Jan, Mon 1 Feb",
        ),
        (["cancel the last three", "yes"], "Thu 14 Jan, Mon 18 Jan, Thu 21 Jan"),
        (
            ["move the mondays to tuesdays", "yes"],
            "Thu 14 Jan, Tue 19 Jan, Thu 21 Jan, Tue 26 Jan, Thu 28 Jan, Tue 2 Feb",
        ),
        (["move them to fridays", "1", "yes"], "Fri 15 Jan, Mon 18 Jan, Fri 22 Jan, Mon 25 Jan, Fri 29 Jan, Mon 1 Feb"),
    ],
)
@pytest.mark.parametrize("who", ["ken", "dana"], ids=["booked", "pending"])
async def test_dates_are_picked_by_their_weekday_or_their_place(who, texts, left):
    assert f"15:00–16:00 on {left}." in await last_reply(who, TWICE_A_WEEK, *texts, "status R13")


@pytest.mark.parametrize(
    "text",
    [
        "from the 26th on, move them to Thursdays",
        "from the 26th on make it thursdays instead",
        "move my hood series to Thursdays from the 26th on",
    ],
)
async def test_the_rest_goes_to_another_weekday(text):
    assert "09:00–10:00 on Tue 19 Jan, Thu 28 Jan, Thu 4 Feb, Thu 11 Feb." in await last_reply("dana", text, "yes")


async def test_several_withdrawn_dates_make_one_answer_and_one_new_card():
    turn = await last_turn("dana", TWICE_A_WEEK.replace("3-4pm", "4-5pm"), "cancel the last three", "yes")
    assert turn.answer.text.count("Pending, not booked") == 1
    assert sum(each.text.startswith("#### Card") for each in turn.posts) == 2  # The old one is marked as outdated.


@pytest.mark.parametrize("text", ["19号取消26号改到27号", "cancel the 19th move the 26th to the 27th"])
async def test_a_cancellation_and_a_move_need_no_mark_between_them(text):
    reply = await last_reply("dana", text, "yes", "status R9")
    assert "Tue 26 Jan, Tue 2 Feb, Tue 9 Feb" in reply
    assert "Wed 27 Jan" in reply
    assert "19 Jan" not in reply


@pytest.mark.parametrize(
    ("texts", "now"),
    [
        (["26号那次只要后面半个小时", "status R9"], "Tue 26 Jan 09:30–10:00"),
        (["26号只要前半个小时", "status R9"], "Tue 26 Jan 09:00–09:30"),
        (["I only need the last half hour of my hood on the 26th"], "Tue 26 Jan 09:30–10:00"),
        (
            ["cryostat every thursday 10am-1pm for 4 weeks", "this thursday I'll start at 11 instead, same end"],
            "11:00–13:00",
        ),
    ],
)
async def test_one_date_keeps_a_part_of_its_time(texts, now):
    assert now in await last_reply("dana", *texts)


@pytest.mark.parametrize("rest", ["skip the 21st", "except the 21st, I'm at a conference"])
async def test_an_exception_is_neither_a_second_order_nor_a_purpose(rest):
    posts = await last_posts("dana", f"book cryostat every thursday 2-4pm for 4 weeks, {rest}")
    assert "Thu 14 Jan, Thu 28 Jan, Thu 4 Feb" in posts
    assert "If you also" not in posts
    assert "conference" not in posts


@pytest.mark.parametrize("text", ["put my cryostat on the 21st on BBSRC-22", "move the 21st to 5pm, on BBSRC-22"])
async def test_an_account_for_one_date_does_not_reach_the_others_unasked(text):
    asked = await last_turn("ken", TWICE_A_WEEK, text)
    assert "all of them" in asked.answer.text
    assert not asked.events
    assert "Account: BBSRC-22" in await last_reply("ken", TWICE_A_WEEK, text, "yes")


@pytest.mark.parametrize(
    ("texts", "dates"),
    [
        (
            ["move R9 from the 26th onwards to 10-11"],
            "Tue 19 Jan 09:00–10:00; 10:00–11:00 on Tue 26 Jan, Tue 2 Feb,",
        ),
        (["move R9 a week later", "all"], "09:00–10:00 on Tue 26 Jan, Tue 2 Feb, Tue 9 Feb, Tue 16 Feb"),
        (["move R9 on the 19th to 8am", "move R9 on the 26th to 8am"], "08:00–09:00 on Tue 19 Jan, Tue 26 Jan;"),
    ],
)
async def test_an_approver_moves_several_dates_on_one_card(texts, dates):
    assert dates in await last_reply("nora>desk", *texts, "status R9")


async def test_an_approver_cannot_move_one_date_onto_another():
    turn = await last_turn("nora>desk", "move R9 on the 19th to 26 Jan 9-10")
    assert turn.answer.outcome == "refused"
    assert "went wrong" not in turn.answer.text


@pytest.mark.parametrize(
    ("texts", "dates"),
    [
        (["cryostat every friday 10-11am until 12 Feb except the week of 1 Feb"], "Fri 29 Jan, Fri 12 Feb"),
        (["每周五上午10点到11点用Cryostat，到2月12号，2月5号那周除外", "status R13"], "Fri 29 Jan, Fri 12 Feb"),
        (["cryostat every friday 10-11am for 3 weeks", "not on the 22nd, that's a holiday", "yes"], "15 Jan, Fri 29"),
        (
            [TWICE_A_WEEK, "make the thursdays 5-6pm", "yes"],
            "Thu 14 Jan 17:00–18:00; Mon 18 Jan 15:00–16:00; Thu 21 Jan 17",
        ),
    ],
)
async def test_some_dates_differ_from_the_rest(texts, dates):
    assert dates in await last_reply("dana", *texts)


@pytest.mark.parametrize("who", ["dana", "nora>desk"])
async def test_a_date_that_is_moved_again_leaves_the_other_moves(who):
    moves = (f"move R9 on the {old}th to January {new}" for old, new in ((19, 20), (26, 27), (19, 21)))
    assert "09:00–10:00 on Thu 21 Jan, Wed 27 Jan, Tue 2 Feb" in await last_reply(who, *moves, "status R9")


async def test_a_series_in_a_menu_shows_as_one_and_is_not_cancelled_by_picking_it():
    asked = (TWICE_A_WEEK, "cancel my booking on the 20th")
    assert "5 later dates" in await last_reply("ken", *asked)
    assert not (await last_turn("ken", *asked, "1")).events


THURSDAYS = "hood every thursday 2-3 until the end of February"


@pytest.mark.parametrize(
    "text",
    [
        f"{THURSDAYS}, 11 Feb off",
        f"{THURSDAYS}, I'm away on 11 Feb",
        f"11 Feb is a holiday, {THURSDAYS}",
        "每周四下午2点到3点用超净台，到2月底，2月11号放假",
    ],
)
async def test_a_day_beside_a_series_is_neither_its_start_nor_booked_unasked(text):
    assert not (await last_turn("dana", text)).events
    mine = await last_reply("dana", text, "1", "mine")
    assert ("14 Jan" in mine or "1月14日" in mine, "11 Feb" in mine or "2月11日" in mine) == (True, False)


async def test_a_day_that_is_none_of_a_series_is_only_its_reason():
    assert (await last_turn("dana", f"{THURSDAYS}, the paper is due on 12 Feb")).events


async def test_to_stop_sessions_adds_none():
    assert "Which date of R9?" in await last_reply("dana", "stop my Tuesday sessions")
    assert not (await last_turn("dana", "stop my Thursday hood sessions but keep Tuesdays")).events


@pytest.mark.parametrize(
    ("text", "week"),
    [
        ("what's free on the SEM the first week of Feb", "Mon 1 Feb – Sun 7 Feb"),
        ("is the SEM free the last week in February", "Mon 22 Feb – Sun 28 Feb"),
        ("is the SEM free the second week of next month", "Mon 8 Feb – Sun 14 Feb"),
        ("SEM 二月第一周有空吗", "2月1日（周一） 至 2月7日"),
        ("SEM 下个月最后一周有空吗", "2月22日（周一） 至 2月28日"),
    ],
)
async def test_a_week_of_a_month_is_that_week(text, week):
    assert week in await last_reply("dana", text)


async def test_a_day_that_is_not_wanted_is_left_out():
    reply = await last_reply("dana", "从这周四开始每周四下午3点到5点用超净台，一共四次，28号那次不要")
    assert ("1月21日" in reply, "1月28日" in reply) == (True, False)


async def test_an_order_about_an_account_picks_no_choice():
    assert not (await last_turn("dana", f"{THURSDAYS}, 11 Feb off", "put the last one on ERC-7")).events


async def test_a_no_show_card_outlasts_a_move_of_another_date():
    lab = await facility()
    await lab.say("dana", "move R9 on 2 Feb to 2-3pm")
    await lab.set_clock(lab.now.replace(day=19, hour=10, minute=30))
    for text in ("no-show R9", "A16 1"):
        await lab.say("nora", text, Bot.DESK)
    assert "no_show" in (await lab.say("nora", "A17 1", Bot.DESK)).events
