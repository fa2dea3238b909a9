from datetime import datetime

import pytest

from bot.chat.grammar.reading import Memory, Offer
from ledger.booking.requests.tools import ProposeBooking
from ledger.core.values import UserText

MONDAY = "ProposeBooking INS-01 11-09 14:00 11-09 15:30"


@pytest.fixture
def offered(chat):
    start, end = (datetime(2026, 11, 7, hour, 45, tzinfo=chat.scene.lab.zone) for hour in (15, 16))
    action = ProposeBooking(instrument="INS-01", start=start, end=end, purpose=UserText("cells"))
    return chat.given(memory=Memory(offer=Offer.of(action)))


@pytest.mark.parametrize(
    "texts",
    [
        ["book the confocal monday at 2", "90 min"],
        ["book the confocal monday at 2", "90"],
        ["book the confocal monday at 2", "3:30pm"],
        ["book the confocal monday at 2", "2", "until 3:30", "yes"],
        ["book the confocal monday at 2", "thanks", "an hour and a half"],
        ["book the confocal tuesday at 2", "sorry, monday", "1.5h"],
        ["book", "confocal", "monday", "2", "90 minutes"],
        ["book monday 2-3:30", "confocal"],
        ["confocal next week 2-3:30", "monday"],
        ["confocal monday 2-3 for 90 min", "90 min"],
        ["confocal sunday nov 9 2-3:30", "the 9th"],
        ["book the hplc tuesday at 9", "confocal monday 2-3:30"],
        ["我想约共聚焦，下周", "周一", "下午两点", "一个半小时"],
    ],
)
def test_answers_complete_the_request(chat, texts):
    assert chat.say(*texts) == MONDAY
    assert not chat.reading.memory.awaits_answer


@pytest.mark.parametrize(
    ("answer", "day"),
    [
        ("today", 6),
        ("the first", 6),
        ("this one", 6),
        ("next week", 13),
        ("the 13th", 13),
        ("the latter", 13),
        ("第二个", 13),
    ],
)
def test_a_choice_of_days_takes_natural_answers(chat, answer, day):
    assert chat.say("hplc friday 2-4", answer) == f"ProposeBooking INS-02 11-{day:02} 14:00 11-{day:02} 16:00"


@pytest.mark.parametrize("answer", ["pm", "in the afternoon", "14:00", "2pm", "下午"])
def test_a_choice_of_hours_takes_natural_answers(chat, answer):
    assert chat.in_lab(hours=None).say("confocal monday 2-3:30", answer) == MONDAY


def test_a_purpose_survives_the_questions(chat):
    assert chat.say("confocal monday at 2 purpose: Live cells", "90") == f"{MONDAY} Live cells"


def test_a_doubt_survives_the_questions(chat):
    assert chat.say("book confocal for Maria monday at 2", "90") == "ask.confirm"


@pytest.mark.parametrize("text", ["never mind", "cancel", "算了"])
def test_a_question_can_be_dropped(member, text):
    assert member.given(memory=Memory(request="R12")).say("confocal monday at 2", text) == "ask.dropped"
    assert not member.reading.memory.awaits_answer


def test_another_request_is_not_taken_for_an_answer(chat):
    assert chat.say("confocal monday at 2", "who has the hplc tomorrow").startswith("CheckAvailability INS-02")


@pytest.mark.parametrize("draft", [{"wish": 3}, {"wish": {"intent": "gone"}, "about": "length"}])
def test_a_draft_that_no_longer_parses_is_ignored(chat, draft):
    assert chat.given(memory=Memory(draft=draft)).say("confocal monday 2-3:30") == MONDAY


@pytest.mark.parametrize("text", ["yes", "Yes please!", "ok", "book it", "👍", "好", "好的，就这个吧"])
def test_yes_takes_the_offer(offered, text):
    assert offered.say(text) == "ProposeBooking INS-01 11-07 15:45 11-07 16:45 cells"
    assert not offered.reading.memory.awaits_answer


@pytest.mark.parametrize("text", ["no", "no thanks", "not ok", "不用了"])
def test_no_drops_the_offer(offered, text):
    assert offered.say(text) == "ask.dropped"
    assert not offered.reading.memory.awaits_answer


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("ok thanks", "ask.yes_or_no"),
        ("ok?", "ask.yes_or_no"),
        ("ok let me check", "ask.confirm"),
        ("yes if maria agrees", "ask.confirm"),
        ("no 4pm", "ask.confirm"),
    ],
)
def test_half_a_yes_takes_nothing(offered, text, meaning):
    assert offered.say(text) == meaning


@pytest.mark.parametrize("text", ["make it 4pm", "yes but at 4", "no, 4pm", "改成下午4点"])
def test_an_offer_can_be_adjusted(offered, text):
    assert offered.say(text) == "ProposeBooking INS-01 11-07 16:00 11-07 17:00 cells"


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("make it 3pm", "MoveRequest R12 11-10 15:00 11-10 17:00"),
        ("make it 3 hours", "MoveRequest R12 11-10 14:00 11-10 17:00"),
        ("wednesday instead", "MoveRequest R12 11-11 14:00 11-11 16:00"),
        ("cancel that", "CancelMyProposal R12"),
        ("any news?", "RequestStatus R12"),
        ("hplc monday 2-4, make that 3-5", "ProposeBooking INS-02 11-09 15:00 11-09 17:00"),
    ],
)
def test_it_is_the_last_request(member, text, meaning):
    assert member.given(memory=Memory(request="R12", last="change")).say(text) == meaning


def test_a_request_is_picked_by_describing_it(member):
    assert member.say("cancel my booking", "the thursday one") == "ReleaseBooking R13"


@pytest.mark.parametrize(
    "text", ["thanks", "lunch at 1?", "see you at 4", "we should move the meeting to 3pm", "help", "哈哈"]
)
def test_overheard_chatter_gets_no_reply_and_changes_nothing(member, text):
    member.given(memory=Memory(request="R12")).say("book the hplc monday at 2")
    memory = member.scene.memory
    assert member.given(overheard=True).say(text) == "silence"
    assert member.reading.memory == memory


def test_an_overheard_answer_counts(chat):
    chat.say("confocal monday at 2")
    assert chat.given(overheard=True).say("90 min") == MONDAY


def test_an_overheard_question_about_ones_request_counts(member):
    assert member.given(memory=Memory(request="R12"), overheard=True).say("is it approved yet?") == "RequestStatus R12"


@pytest.mark.parametrize("overheard", [False, True])
@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("book the confocal", "when"),
        ("ok, book the hplc", "when"),
        ("I need the confocal on monday", "what_time"),
        ("book the confocal monday at 4", "how_long"),
        ("book the hplc for 2 hours", "when"),
        ("帮我约共聚焦", "when"),
    ],
)
def test_a_new_request_inherits_nothing_from_an_offer(offered, text, question, overheard):
    assert offered.given(overheard=overheard).say(text) == f"ask.{question}"
    assert offered.reading.memory.offer is None


@pytest.mark.parametrize(
    ("text", "question"),
    [("hplc", "when"), ("hplc monday", "what_time"), ("book monday", "which_instrument")],
)
def test_nor_does_one_in_fewer_words(offered, text, question):
    assert offered.say(text) == f"ask.{question}"


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("book it at 4", "INS-01 11-07 16:00 11-07 17:00"),
        ("yes, the confocal", "INS-01 11-07 15:45 11-07 16:45"),
        ("the hplc instead", "INS-02 11-07 15:45 11-07 16:45"),
    ],
)
def test_a_message_that_points_at_the_offer_keeps_the_rest_of_it(offered, text, meaning):
    assert offered.say(text) == f"ProposeBooking {meaning} cells"


@pytest.mark.parametrize(
    "texts",
    [
        ["book the confocal monday at 2", "book the hplc for 2 hours"],
        ["book the confocal monday at 2", "book the confocal tuesday for 2 hours"],
        ["book monday 2-4", "book the hplc on tuesday"],
    ],
)
def test_a_new_request_inherits_nothing_from_an_open_question(chat, texts):
    assert chat.say(*texts) in ("ask.when", "ask.what_time")


@pytest.mark.parametrize(("text", "meaning"), [("hplc", "ask.when"), ("move my thursday one", "ask.move_where")])
def test_a_new_request_inherits_nothing_from_an_offered_move(member, text, meaning):
    assert member.say("maybe move R12 to monday 9-10") == "ask.confirm"
    assert member.say(text) == meaning


@pytest.mark.parametrize("texts", [["hplc monday 6-7pm, sorry, 8-9"], ["hplc monday at 7pm", "make it 8-9"]])
def test_a_corrected_hour_stays_in_the_evening(chat, texts):
    assert chat.say(*texts) == "ProposeBooking INS-02 11-09 20:00 11-09 21:00"


@pytest.mark.parametrize("text", ["make it 3pm", "wednesday instead", "cancel that"])
def test_after_other_talk_it_is_read_back(member, text):
    assert member.given(memory=Memory(request="R12", last="change")).say("instruments", text) == "ask.confirm"
