"""What an open question may take for its answer, and what it may not."""

import pytest

from bot.chat.grammar.reading import Memory
from ledger.core.callers import Role
from ledger.gate import tools_for
from tests.bot.chat.reader.catalogues import catalogue
from tests.bot.chat.reader.test_examples import LANGUAGES, forms

HELP = {each: catalogue(each, "help", "tool") for each in LANGUAGES}
ORDERS = [
    *(form for each in LANGUAGES for tool in tools_for(Role.DESK) for form in forms(HELP[each][tool.name])[:1]),
    *("queue please", "ok approve R12", "what's waiting?", "show me R14", "cancel R15"),
]


def asked(desk, opening):
    desk.holding("R7", "INS-03", "2026-11-11T09:00", 1, booked=True).say(opening)
    assert desk.scene.memory.awaits_answer
    return desk.scene.memory


def after(chat, memory, texts):
    return {text: chat.given(memory=memory).say(text) for text in texts}


@pytest.mark.parametrize(
    "opening", ["cancel R7", "hand R1 over", "extend X1", "grant @ana facs", "approve", "train @ana"]
)
def test_a_whole_order_runs_whatever_the_desk_has_asked(desk, opening):
    memory = asked(desk, opening)
    orders = [each for each in ORDERS if each not in ("undo", "撤销", "today", "今天")]  # These drop it, or answer it.
    assert after(desk, memory, orders) == after(desk, Memory(), orders)


def test_a_reason_with_an_orders_words_is_still_the_reason(desk):
    why = asked(desk, "cancel R7")
    reasons = [
        *("facs is broken", "the confocal is down until Monday", "clashes with R14", "conflict", "R14 has priority"),
        *("waiting for parts", "pending repair", "not trained", "maintenance", "液相坏了", "和R14冲突"),
    ]
    assert after(desk, why, reasons) == {each: f"CancelBooking R7 {each}" for each in reasons}
    assert desk.given(memory=why).say("because queue") == "CancelBooking R7 queue"


def test_a_name_in_answer_shows_no_language(desk):
    assert desk.given(memory=asked(desk, "把 R1 转给"), language="zh").say("ben") == "HandOver ben R1"
    assert desk.reading.language == "zh"


@pytest.mark.parametrize("opening", ["hello", "move R12", "book hplc monday"])
@pytest.mark.parametrize("text", ["facs is making a weird noise", "facs makes odd noises", "流式噪音很大"])
def test_a_fault_answers_no_question(member, opening, text):
    assert member.say(opening, text) == f"ReportFault INS-03 {text}"


@pytest.fixture
def moving(chat):
    """R1 is booked for 9-11, and its move to 13-15 is pending."""
    return chat.holding("R1", "INS-02", "2026-11-12T09:00", 2, booked=True).holding(
        "R1", "INS-02", "2026-11-12T13:00", 2
    )


@pytest.mark.parametrize("answer", ["the move", "the pending move", "cancel the move", "改期", "取消改期"])
def test_the_move_is_the_pending_one(moving, answer):
    assert moving.say("cancel R1", answer) == "CancelMyProposal R1"


@pytest.mark.parametrize(
    "text",
    ["cancel the move of R1", "cancel R1's move", "withdraw the R1 move", "取消R1的改期"],
)
def test_a_move_is_cancelled_in_one_message(moving, text):
    assert moving.holding("R2", "INS-01", "2026-11-10T09:00", 1).say(text) == "CancelMyProposal R1"


@pytest.mark.parametrize("text", ["cancel the move of R12", "cancel the change to R12", "取消R12的改期"])
def test_cancelling_a_move_is_read_back_if_the_whole_request_would_go(member, text):
    assert member.say(text) == "ask.never_booked"


@pytest.mark.parametrize("text", ["cancel R12 move R13 to monday", "cancel R12 move it to monday", "取消R12改期到周三"])
def test_a_move_is_not_taken_for_a_reason_to_cancel(member, text):
    assert member.say(text) == "ask.confirm"


@pytest.mark.parametrize(
    ("texts", "meaning"),
    [
        (("status R12", "done"), "ask.confirm"),
        (("is the hplc free on monday?", "done, thanks"), "ask.confirm"),
        (("status R12", "done with the facs"), "FinishBooking R4"),
        (("status R4", "done"), "FinishBooking R4"),
    ],
)
def test_a_bare_done_is_read_back_after_talk_of_something_else(member, texts, meaning):
    assert member.holding("R4", "INS-03", "2026-11-06T09:00", 2, booked=True).say(*texts) == meaning


@pytest.mark.parametrize("answer", ["move it to 3pm", "改期到下午3点", "not the move", "keep the move"])
def test_other_talk_of_a_move_cancels_nothing(moving, answer):
    assert not moving.say("cancel R1", answer).startswith(("Cancel", "Release"))


@pytest.mark.parametrize(
    ("end", "meaning"),
    [
        ("10:00", "MoveRequest R1 11-12 09:00 11-12 10:00"),
        ("14:00", "MoveRequest R1 11-12 13:00 11-12 14:00"),
        ("12:00", "ask.move_where"),
    ],
)
def test_a_new_end_shortens_the_slot_in_which_it_lies(moving, end, meaning):
    assert moving.say(f"shorten R1 to {end}") == meaning
