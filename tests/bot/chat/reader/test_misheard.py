"""Words that are only half understood change nothing else, and no reply lets them pass for done."""

from datetime import date

import pytest

from tests.support.facility import last_posts, last_reply, last_turn
from tests.support.talk import open_talk


@pytest.fixture
def talk():
    with open_talk() as talk:
        yield talk


def test_not_needing_it_any_more_after_a_wait_gives_up_no_request(talk):
    talk.book("ben", "furnace", "Tue 09:00-10:00")
    talk.pending("ana", "confocal", "Wed 09:00-10:00")
    for each in ("furnace Tuesday 9-10", "tell me if it frees up", "no thanks, don't need it any more", "yes"):
        talk.say("ana", each)
    assert not talk.events("withdrawn")
    assert "W1" not in talk.say("ana", "waitlist").text


def test_a_look_that_answers_no_question_says_that_nothing_changed(talk):
    talk.book("ben", "furnace", "Tue 09:00-10:00")
    assert talk.tell_desk("show me R1 and zap the flux for Thursday").text.startswith("**Nothing was changed.**")
    assert "Nothing was changed" not in talk.tell_desk("show R1").text


def test_an_undo_that_is_refused_names_the_card_that_was_approved(talk):
    talk.pending("ben", "furnace", "Tue 09:00-10:00")
    talk.tell_desk("make sam manager of the furnace")
    talk.decide(card="A1")
    assert "approve card A1" in talk.tell_desk("I didn't mean to make sam a manager, scrap that card").text


@pytest.mark.parametrize(
    "order",
    ["sam passed sem training today, expires end of march", "sam's sem training should only run to end of march"],
)
def test_a_training_keeps_the_end_that_was_given(talk, order):
    talk.tell_desk(order)
    assert talk.result.until == date(2027, 3, 31)


def test_needing_less_now_shortens_and_asks_for_nothing_new(talk):
    talk.book("ana", "furnace", "Tue 11:00-13:00")
    assert "11:00–12:00" in talk.say("ana", "only need the furnace till 12 now").text
    assert len(talk.events("proposed")) == 1


@pytest.mark.parametrize(
    ("words", "left"),
    [
        (["take me off the waitlist for the furnace"], ["W2"]),
        (["take me off the waitlist for Wednesday"], ["W1"]),
        (["退出周三的候补"], ["W1"]),
        (["don't need it any more", "yes"], ["W1"]),
        (["take me off the waitlist for Friday", "yes"], ["W1", "W2"]),
    ],
)
def test_leaving_the_waitlist_keeps_the_waits_that_were_not_meant(talk, words, left):
    for instrument, day in (("furnace", "Tue"), ("confocal", "Wed")):
        talk.book("ben", instrument, f"{day} 09:00-10:00")
        talk.say("ana", f"{instrument} {day} 9-10")
        talk.say("ana", "tell me if it frees up")
    for each in words:
        talk.say("ana", each)
    listed = talk.say("ana", "waitlist").text
    assert [each for each in ("W1", "W2") if each in listed] == left


@pytest.mark.parametrize(
    "text",
    ["cancel R1 and rebook for Wednesday 9-10", "cancel my furnace and book it Wednesday instead", "取消R1，改约周三"],
)
def test_cancelling_to_book_another_day_is_a_move(talk, text):
    talk.book("ben", "furnace", "Tue 09:00-10:00")
    assert talk.say("ben", text).outcome == "question"
    moved = talk.say("ben", "yes")
    assert (moved.outcome, "R1" in moved.text) == ("pending", True)
    assert "Wed" in moved.text or "周三" in moved.text


def test_a_second_order_that_leans_on_the_first_is_read_back_with_it(talk):
    talk.say("ben", "mine")
    asked = talk.tell_desk("train ben on the confocal and make him manager of the furnace").text
    assert "is trained on" in asked
    assert "the manager of" in asked
    assert "is trained on" in talk.tell_desk("yes").text


def test_a_second_order_is_not_passed_on_as_the_reason_for_the_first(talk):
    talk.pending("ana", "confocal", "Wed 09:00-10:00")
    asked = talk.tell_desk("decline R1 no operator and block the confocal on Wednesday").text
    assert "`no operator`" in asked
    assert "out of service" in asked


def test_a_second_order_that_is_not_whole_is_named(talk):
    talk.book("ben", "furnace", "Tue 09:00-10:00")
    asked = talk.tell_desk("cancel R1 it is down and book ben on the confocal")
    assert (asked.outcome, "If you also want to book for someone" in asked.text) == ("question", True)


@pytest.mark.parametrize("it", ["it", "R3"])
async def test_a_cancelled_booking_takes_no_other_account(it):
    assert (await last_turn("dana", "cancel R3", f"charge {it} to ERC-7")).answer.outcome == "refused"


@pytest.mark.parametrize(
    ("who", "text", "said"),
    [
        ("lucy", "move my LSM to Friday, same time but only half an hour", "Fri 15 Jan 09:00–09:30"),
        ("lucy", "明天的LSM不要了，改约周五同一时间的cryostat", "09:00–11:00（仪器：Cryostat"),
        ("lucy", "Monday's confocal should have gone on BBSRC-22", "Account: BBSRC-22"),
        ("lucy", "Monday's confocal should have gone on BBSRC-22", "So far it is charged to 44107"),
        ("lucy", "put all my plate reader bookings on BBSRC-22", "Nothing was changed"),
        ("omar", "Stellaris Thursday morning for 2 hrs", "2 h within Thu 14 Jan"),
        ("nora>desk", "take the cryostat down from Tuesday noon till Thursday", "Tue 19 Jan 12:00"),
        ("nora>desk", "take the cryostat down from Tuesday till Thursday noon", "Thu 21 Jan 12:00"),
    ],
)
async def test_what_is_said_shows_every_part_of_the_order(who, text, said):
    assert said in await last_posts(who, text)


@pytest.mark.parametrize(
    ("minutes", "answer", "outcome", "about"),
    [(5, "2", "pending", "**R2**"), (5, "yes", "pending", "15:00–17:00"), (120, "2", "question", "Shall I")],
)
def test_an_offer_does_not_take_the_answer_to_another_question(talk, minutes, answer, outcome, about):
    talk.it_is("Mon 10:00")
    talk.book("ben", "confocal", "Tue 15:00-17:00")
    for each in ("waitlist confocal Tuesday 3-5pm", "furnace every Thursday 10-11 for 3 weeks"):
        talk.say("ana", each)
    assert "Which date of R2?" in talk.say("ana", "move my furnace to 2pm").text
    talk.say("ben", "cancel R1")
    talk.tick(f"Mon {10 + minutes // 60}:{minutes % 60:02}")
    assert any("Free now" in each.text for each in talk.heard)
    reply = talk.say("ana", answer)
    assert (reply.outcome, about in reply.text) == (outcome, True)


@pytest.mark.parametrize(
    ("who", "texts", "said"),
    [
        ("lucy", ["I'll be done by 10:30", "yes"], "Wed 13 Jan 10:00–10:30"),
        ("lucy", ["make the thursday one 3 hours"], "Thu 14 Jan 09:00–12:00"),
        ("lucy", ["waitlist LSM thursday 2-4pm", "leave the waitlist, I'll take 4:15 to 6", "yes"], "W1"),
        ("dana", ["cancel lucy's confocal tomorrow"], "R4 is not yours"),
        ("nora>desk", ["move the friday engineer visit on the sorter to monday 25th"], "outage X1"),
        ("nora>desk", ["move the monday one to tuesday"], "Nothing has changed yet"),
        (
            "nora>desk",
            ["outage HOOD until 3pm", "A16 1", "outage HOOD today 10:05-12", "A17 1", "the hood is back in service"],
            "Outage X3 is over",
        ),
        ("felix", ["move R5 and R7 a week later"], "Fri 22 Jan 09:00–11:00"),
        ("lucy", ["shorten R4 to 1 hour, starting later", "yes"], "is now Thu 14 Jan 10:00–11:00"),
        ("lucy", ["knock the last half hour off thursday"], "is now Thu 14 Jan 09:00–10:30"),
        ("lucy", ["hood friday 9-10", "move R4 30 min", "undo"], "I have let that go"),
        (
            "dana",
            ["move R9 on the 19th to 8am", "move R9 from the 26th on to 10-11"],
            "10:00–11:00 on Tue 26 Jan, Tue 2",
        ),
        ("dana", ["move R9 on the 19th to 8am", "put my hood on the 19th on ERC-7"], "The 4 coming dates"),
        ("nora>desk", ["no! the sorter service on the 22nd, it's now 1-4pm"], "Fri 22 Jan 13:00–16:00"),
        ("ken", ["cryostat friday 1-3pm, BBSRC account"], "Account: BBSRC-22"),
        ("nora>desk", ["book dana on the cryostat friday 1-3pm, bill it to her ERC grant"], "Account: ERC-7"),
        ("nora>desk", ["cancel whatever is still booked on the 19th, building is closed"], "cancel this booking?"),
        ("nora>desk", ["zoe was on the hood monday for 45 min from 4:15pm, never booked it"], "Whom do you mean?"),
        ("nora>desk", ["give the morning qpcr on friday to dana"], "Shall I"),
        ("nora>desk", ["no to felix's sort, a whole day is too much"], "Reason: `a whole day is too much`"),
        ("dana", ["move R9 on the 26th to 3pm", "no, make it 4"], "Tue 26 Jan 16:00–17:00"),
        (
            "dana",
            ["skip the hood on the 19th", "wait no, it's the 26th that I'm away, not the 19th", "yes"],
            "is now 09:00–10:00 on Tue 19 Jan, Tue 2 Feb",
        ),
        ("nora>desk", ["ok felix, and omar's cryostat too"], "for R7"),
        (
            "nora>desk",
            ["the hood is out until the engineer has been, probably friday noon"],
            "10:05 – Fri 15 Jan 12:00",
        ),
        ("lucy", ["我这周一共用了几个小时？"], "1月17日"),
        ("lucy", ["Cryostat漏液了，压力一直报警，先别用"], "F2"),
        ("dana", [("hao", "give R6 to @dana"), "yes I will take the qpcr"], "It changes hands once"),
        (
            "nora>desk",
            ["the hood is broken, take it offline until friday lunchtime", "no, only until friday 1pm"],
            "Wed 13 Jan 10:05 – Fri 15 Jan 13:00",
        ),
        *(
            ("nora>desk", [each], "outage X1")
            for each in (
                "engineer just rang, he's coming on the 21st instead of friday, same hours",
                "no! the engineer visit, move that to the 21st",
            )
        ),
        ("nora>desk", ["cancel the sorter visit, no longer needed"], "Shall I end the outage"),
        (
            "ken",
            ["cryostat friday 2-5pm", "I only need the cryostat till 4", "put it back to 5pm", "1"],
            "Fri 15 Jan 14:00–17:00",
        ),
        (
            "ken",
            ["hood saturday 10-12", "cryostat thursday 9-10 and right after that the plate reader for 1 hour"],
            "Plate reader (PLATE), Thu 14 Jan 10:00–11:00",
        ),
        ("hao", ["今天的plate reader其实跑到了10点03分"], "08:00–10:03"),
        ("felix", ["cancel friday's sorter and move tomorrow's confocal to 4pm", "yes"], "Thu 14 Jan 16:00–18:00"),
        ("dana", ["cancel R9 on the 26th", "wait, I do need the 26th", "yes"], "Tue 19 Jan, Tue 26 Jan, Tue 2 Feb"),
        ("nora>desk", ["keep the sorter blocked till the 25th 5pm"], "Fri 22 Jan 08:00 – Mon 25 Jan 17:00"),
        ("nora>desk", ["plate reader down thursday, back friday morning"], "Thu 14 Jan 00:00 – Fri 15 Jan 08:00"),
        ("nora>desk", ["outage HOOD until 3pm: lamp", "A16 1", "hood down till friday 5pm"], "extend outage X2"),
    ],
)
async def test_it_is_about_what_is_there(who, texts, said):
    assert said in await last_posts(who, *texts)


@pytest.mark.parametrize(("who", "asks"), [("ken", True), ("dana", False)], ids=["standing approval", "card"])
async def test_a_move_in_doubt_is_read_back_where_nobody_else_would_check_it(who, asks):
    booked = {"ken": ["book cryostat friday 2-4pm"], "dana": []}[who]
    what = {"ken": "R13", "dana": "R3"}[who]
    assert ("Shall I" in await last_reply(who, *booked, f"move {what} to 5pm?")) == asks


async def test_one_who_is_late_is_not_offered_an_earlier_end():
    assert "10:00–10:30" not in await last_reply("lucy", "I'll be there by 10:30")
