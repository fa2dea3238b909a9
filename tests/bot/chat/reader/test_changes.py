import pytest

from bot.chat.grammar.reading import Memory


@pytest.fixture
def busy(member):
    """Also has R11 under way on the confocal until noon, and R5 on three Wednesdays."""
    for day in (11, 18, 25):
        member.holding("R5", "INS-03", f"2026-11-{day}T09:00", 2, booked=True)
    return member.holding("R11", "INS-01", "2026-11-06T09:00", 3, booked=True)


@pytest.mark.parametrize(
    ("texts", "meaning"),
    [
        (
            ["done", "done for today", "I'm done with the confocal", "done R11", "all finished, thanks", "R11 用完了"],
            "FinishBooking R11",
        ),
        (
            [
                "done, the samples look great",
                "用完了，激光有点弱",
                "done with my thesis",
                "done?",
                "cancel R5 on 18 nov?",
            ],
            "ask.confirm",
        ),
        (["almost done", "are you done?", "when I'm done"], "ask.unread"),
        (["done with the hplc"], "refusal.nothing_under_way"),
        (["R12 one hour less"], "MoveRequest R12 11-10 14:00 11-10 15:00"),
        (["done R13"], "FinishBooking R13"),
        (
            ["another hour", "one more hour please", "extend it until 1", "再加一小时"],
            "MoveRequest R11 11-06 09:00 11-06 13:00",
        ),
        (["another hour on R13", "R13 until 11", "end R13 at 11"], "MoveRequest R13 11-12 09:00 11-12 11:00"),
        (["book another hour on the confocal monday at 2"], "ProposeBooking INS-01 11-09 14:00 11-09 15:00"),
        (["extend R11 until 11", "shorten R11 to 4 hours"], "ask.move_where"),
        (["R11 until 11"], "MoveRequest R11 11-06 09:00 11-06 11:00"),
        (["cancel R5", "cancel R5 on wednesday", "cancel R5 on 19 nov"], "ask.cancel_which_date"),
        (["cancel R5 from 18 nov"], "ReleaseBooking R5 11-18 09:00 + ReleaseBooking R5 11-25 09:00"),
        (["move R5 to 2pm", "extend R5 by an hour", "move R5 to 20 nov 2-4"], "ask.move_which_date"),
        (
            ["extend R5 on 18 nov by an hour", "extend R5 on 18 nov until noon"],
            "MoveRequest R5 11-18 09:00 11-18 12:00 11-18 09:00",
        ),
        (["cancel all"], "ask.confirm_each"),
        (["cancel all my facs bookings"], "ReleaseBooking R5"),
    ],
)
def test_a_change_is_read(busy, texts, meaning):
    assert {text: busy.given(memory=Memory()).say(text) for text in texts} == dict.fromkeys(texts, meaning)


@pytest.mark.parametrize(
    ("answers", "meaning"),
    [
        (["all", "all of them", "cancel all", "the whole series", "全部", "都取消"], "ReleaseBooking R5"),
        (["18 nov", "the 18th", "18", "2", "the second", "just the 18th", "11月18日"], "ReleaseBooking R5 11-18 09:00"),
        (["the next one", "next week"], "ReleaseBooking R5 11-11 09:00"),
        (["from the 18th"], "ReleaseBooking R5 11-18 09:00 + ReleaseBooking R5 11-25 09:00"),
        (["the 11th and the 18th"], "ReleaseBooking R5 11-11 09:00 + ReleaseBooking R5 11-18 09:00"),
        (["wednesday", "19 nov", "not the 18th"], "ask.cancel_which_date"),
        (["not all"], "ask.confirm"),
        (["no", "cancel"], "ask.dropped"),
    ],
)
def test_the_answer_says_which_date_to_cancel(busy, answers, meaning):
    said = {each: busy.afresh().say("cancel R5", each) for each in answers}
    assert said == dict.fromkeys(answers, meaning)


@pytest.mark.parametrize(
    ("answer", "days"),
    [("all except the 18th", (11, 25)), ("all but 18 nov", (11, 25)), ("all but the next one", (18, 25))],
)
def test_what_an_exception_leaves_is_read_back(busy, answer, days):
    assert busy.say("cancel R5", answer) == "ask.confirm_each"
    assert busy.say("yes") == " + ".join(f"ReleaseBooking R5 11-{day} 09:00" for day in days)


@pytest.mark.parametrize(
    ("texts", "meaning"),
    [
        (("move R5 to 2pm", "18 nov"), "MoveRequest R5 11-18 14:00 11-18 16:00 11-18 09:00"),
        (("move R5", "the last", "27 nov 9-10"), "MoveRequest R5 11-27 09:00 11-27 10:00 11-25 09:00"),
        (("extend R13", "30"), "MoveRequest R13 11-12 09:00 11-12 10:30"),
        (("extend R13", "until 11"), "MoveRequest R13 11-12 09:00 11-12 11:00"),
        (("shorten R12", "到下午3点"), "MoveRequest R12 11-10 14:00 11-10 15:00"),
    ],
)
def test_the_answer_completes_a_move(busy, texts, meaning):
    assert busy.say(*texts) == meaning


@pytest.mark.parametrize(
    ("texts", "meaning"),
    [
        (("cancel R5",), "ask.cancel_which"),
        (("cancel R5", "the pending one"), "CancelMyProposal R5"),
        (("cancel R5", "19 nov"), "CancelMyProposal R5"),
        (("move R5 on 19 nov to 3pm",), "MoveRequest R5 11-19 15:00 11-19 17:00 11-19 09:00"),
        (("cancel R5", "all"), "ReleaseBooking R5"),
        (("cancel R5", "25 nov"), "ReleaseBooking R5 11-25 09:00"),
        (("cancel R5", "cancel the booking"), "ask.cancel_which_date"),
        (("cancel R5 on 18 nov",), "ReleaseBooking R5 11-18 09:00"),
        (("move R5 on 18 nov to 3pm",), "MoveRequest R5 11-18 15:00 11-18 17:00 11-18 09:00"),
    ],
)
def test_a_series_with_one_date_being_moved(busy, texts, meaning):
    assert busy.holding("R5", "INS-03", "2026-11-19T09:00", 2).say(*texts) == meaning


def test_done_asks_which_of_two_under_way(busy):
    assert busy.holding("R7", "INS-02", "2026-11-06T08:00", 4, booked=True).say("done") == "ask.which_request"
    assert busy.say("the hplc") == "FinishBooking R7"


def test_done_is_checked_where_it_may_mean_agreed(busy):
    assert busy.say("maybe hplc monday 2-4", "done!") == "ask.confirm"


def test_an_overheard_done_must_name_the_booking(busy):
    assert busy.given(overheard=True).say("done") == "silence"
    assert busy.say("done with the confocal") == "FinishBooking R11"
