"""What people say next: an exception, a correction, a reason, or a wish to have something back."""

import pytest

MONDAY = "hplc monday 2-4pm → "
TAKEN = "ben: confocal tomorrow 2-4pm, live cells → ben: "
DESK = "rao>desk: "


@pytest.mark.parametrize(
    ("conversation", "done"),
    [
        ("cancel all but the confocal → yes", "cancel R2 + cancel R4"),
        ("除了共聚焦都取消 → 是", "cancel R2 + cancel R4"),
        ("cancel everything except R2 and R3 → yes", "cancel R4"),
        ("cancel my confocal but keep the hplc → yes", "cancel R3"),
        ("cancel everything apart from the facs → the confocal", "asks"),
        ("ana: cancel R9 except the 10th, the 17th and the 24th → ana: yes", "cancel R9 12-01"),
        (DESK + "decline everything except mei's: too busy → rao>desk: yes", "decline R7"),
        (DESK + "cancel R9 the last two dates, she is away", "asks"),
        (DESK + "cancel R9 for thanksgiving she is away", "asks"),
        (DESK + "cancel R9 on tuesdays, she is away", "asks"),
    ],
)
def test_what_is_spared_stays(bio, conversation, done):
    assert bio.play(conversation) == done


@pytest.mark.parametrize(
    ("conversation", "done"),
    [
        (MONDAY + "hplc tuesday 2-4pm instead", "move R10 11-10T14:00 11-10T16:00"),
        (MONDAY + "no I meant thursday", "move R10 11-12T14:00 11-12T16:00"),
        (MONDAY + "wait no, qpcr monday 2-4pm", "move R10 11-09T14:00 11-09T16:00 INS-04"),
        (MONDAY + "sorry, one more: qpcr wednesday 9-11", "book INS-04 11-11T09:00 11-11T11:00"),
        (TAKEN + "那10点到12点吧", "book INS-01 11-07T10:00 11-07T12:00"),
        (TAKEN + "no, too late", "nothing"),
        (TAKEN + "today", "show_day"),
        (TAKEN + "不行，太晚了", "nothing"),
        (TAKEN + "anything earlier?", "check_availability"),
        ("confocal monday 1-7pm → ok do 4 hours then", "book INS-01 11-09T13:00 11-09T17:00"),
        ("confocal monday 1-7pm → hplc tuesday", "asks"),
        ("move R3 to tomorrow 3-5pm → cancel R3 → make the confocal 3 hours", "move R3 11-07T15:00 11-07T18:00"),
        ("only need the confocal until 3 actually", "move R3 11-07T14:00 11-07T15:00"),
        ("running late, qpcr will go till 12:30", "move R2 11-06T09:00 11-06T12:30"),
        (
            DESK + "decline R7: full → ben: 20 Nov then, same time → ben: yes",
            "book INS-02 11-20T13:00 11-20T15:00",
        ),
    ],
)
def test_a_second_try_changes_what_was_just_said(bio, conversation, done):
    assert bio.play(conversation) == done


@pytest.mark.parametrize(
    "words",
    [
        "hplc monday 2pm using a 45 min gradient",
        "hplc monday 2pm with a 20 min run per sample",
        "hplc monday peptides 9-12",
        "hplc monday ph 2-4",
        "I'm so done with this qpcr",
    ],
)
def test_talk_about_the_work_is_no_order(bio, words):
    assert bio.play(words) == "asks"


@pytest.mark.parametrize(
    "conversation",
    [
        "cancel R3 → reinstate R8",
        "cancel R3 → cancel R4 → restore R3",
        "cancel R3 → cancel R4 → restore the confocal",
        "cancel R3 → hplc monday 2-4pm → I didn't mean to cancel that",
        DESK + "decline R8 → rao>desk: reinstate R7",
    ],
)
def test_undo_takes_back_nothing_else_than_was_described(bio, conversation):
    bio.play(conversation)
    assert (bio.last.wrote, "only your last change" in bio.last.text) == (False, True)


def test_an_unsure_undo_says_what_it_would_take_back(bio):
    assert bio.play(MONDAY + "my bookings → never mind") == "asks"
    assert "asked for **R10**" in bio.last.text
    assert bio.say("yes") == "undo"


def test_a_booking_that_another_waits_for_is_only_asked_for_again(bio):
    bio.play(TAKEN + "tell me if it frees up → cancel R3 → undo")
    assert "Pending, not booked" in bio.last.text


@pytest.mark.parametrize(
    "reason", ["ben is not trained on the hplc", "book the confocal instead", "改到周五下午吧", "too long"]
)
def test_a_reason_reaches_the_requester_and_the_decline_can_still_be_undone(bio, reason):
    bio.trial.start_again()
    bio.answer_the_card(2)
    bio.say(DESK + reason)
    bio.say("mei: why?")
    assert reason in bio.last.text
    assert bio.say(DESK + "undo") == "undo"


@pytest.mark.parametrize("reason", ["too long", "use the qpcr instead", "tomorrow is better", "friday we are closed"])
def test_so_does_one_that_runs_on_from_the_order(bio, reason):
    bio.play(f"{DESK}decline R7 {reason} → ben: status R7")
    assert reason in bio.last.text


@pytest.mark.parametrize(
    ("order", "is_named"),
    [
        ("approve R7", True),
        ("approve R8", False),
        ("close fault F1 on the facs", False),
        ("make @ana deputy", False),
    ],
)
def test_a_manager_is_sent_to_the_desk_only_with_what_it_would_take(bio, order, is_named):
    bio.play(DESK + "manager @mei hplc")
    bio.answer_the_card(1)
    bio.say(f"mei: {order}")
    assert ("pi-desk" in bio.last.text, "nothing was changed" in bio.last.text) == (is_named, True)


def test_a_nod_brings_no_second_card(bio):
    assert bio.play(DESK + "approve R7 → rao>desk: ok") == "nothing"


def test_a_corrected_order_takes_its_first_card_back(bio):
    bio.play(DESK + "block the confocal thursday 9-1 for service → rao>desk: make that friday 13 Nov")
    bio.say(DESK + "A12 1")
    assert not bio.last.wrote
    bio.say(DESK + "undo")
    bio.say(DESK + "A13 1")
    assert not bio.last.wrote


def test_an_open_question_does_not_swallow_a_new_request(bio):
    assert bio.play("ana: cancel R9 → ana: hplc thursday 9-10") == "book INS-02 11-12T09:00 11-12T10:00"


@pytest.mark.parametrize("words", ["last change → undo", "sorry wrong one, I meant the hplc → yes", "不用取消了 → 是"])
def test_an_offer_to_undo_can_be_taken(bio, words):
    assert bio.play(f"cancel R3 → {words}") == "undo"


def test_a_day_that_may_be_either_of_two_is_not_both(bio):
    bio.trial.start_again()
    bio.it_is("2026-11-09T10:00")
    assert bio.say("ana: cancel my qpcr next tuesday") == "asks"


@pytest.mark.parametrize("words", ["thursday's facs, can i start at 2 instead?", "facs thursday 2-4 instead"])
def test_a_booking_does_not_go_to_another_instrument_unasked(bio, words):
    assert bio.play(f"mei: qpcr wed 10-12 → mei: {words}") == "asks"


@pytest.mark.parametrize(
    ("words", "start"),
    [
        ("confocal needs servicing wed morning, block it till noon", "11-11T00:00"),
        ("block the confocal until wednesday noon", "now"),
        ("block the confocal till noon on wednesday", "now"),
    ],
)
def test_an_outage_begins_now_only_if_its_day_is_its_end(bio, words, start):
    assert bio.play(DESK + words) == f"outage INS-01 {start} 11-11T12:00"


@pytest.mark.parametrize("words", ["move the hplc to thursday", "液相改到周四吧"])
def test_an_open_question_about_one_booking_takes_no_order_about_another(bio, words):
    assert bio.play(f"move the confocal to 12/11 → {words}") == "move R4 11-12T09:00 11-12T11:00"


def test_a_wrong_instrument_is_corrected_and_not_added_to(bio):
    assert bio.play(MONDAY + "oops not hplc, qpcr") == "move R10 11-09T14:00 11-09T16:00 INS-04"


def test_so_is_the_day_on_a_card(bio):
    said = DESK + "confocal is down thursday all day → rao>desk: sorry wednesday not thursday"
    assert bio.play(said) == "outage INS-01 11-11T00:00 11-12T00:00"


@pytest.mark.parametrize(
    ("conversation", "done"),
    [
        (MONDAY + "sorry I meant the confocal on wednesday", "asks"),
        (MONDAY + "sorry I meant the confocal on wednesday → 1", "move R3 11-11T14:00 11-11T16:00"),
        (
            "ben: qpcr wed 9-11 → ben: flow thursday 2-4pm → ben: oops the qpcr one should be thursday",
            "move R10 11-12T09:00 11-12T11:00",
        ),
        ("ben: confocal tomorrow 12-4pm → ben: make it 8am", "book INS-01 11-07T08:00 11-07T12:00"),
        ("qpcr 16 nov and tuesday 10-12", "series INS-04 10:00 12:00 11-16,11-17"),
        (DESK + "take the hplc offline from thursday until 16 nov morning", "outage INS-02 11-12T00:00 11-16T08:00"),
    ],
)
def test_it_takes_neither_the_wrong_request_nor_the_wrong_day(bio, conversation, done):
    assert bio.play(conversation) == done


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (f"decline R7 please, tell him that the column is broken → {DESK}yes", "the column is broken"),
        ("decline R7 with the reason that the column is broken", "the column is broken"),
        ("turn down ben's hplc request, say the column is broken", "the column is broken"),
        ("decline ben's, too long", "too long"),
        ("拒绝R7，告诉他柱子坏了", "柱子坏了"),
        (
            f"make someone manager → {DESK}no, not a manager. decline ben's hplc request, it is full",
            "it is full",
        ),
    ],
)
def test_words_for_the_bot_are_no_part_of_a_reason(bio, words, reason):
    bio.play(f"{DESK}{words} → ben: status R7")
    assert f"`{reason}`" in bio.last.text


@pytest.mark.parametrize(
    ("answer", "done"),
    [
        ("I'd like it on Monday at 10:30 am.", "book INS-02 11-09T10:30 11-09T11:30"),
        ("I want to pop round Monday 10:30 am", "book INS-02 11-09T10:30 11-09T11:30"),
        ("Try half past ten on Monday", "book INS-02 11-09T10:30 11-09T11:30"),
        ("Book it for Monday. Do you have an opening at 10:30?", "book INS-02 11-09T10:30 11-09T11:30"),
        ("星期一上昼十点踏六", "book INS-02 11-09T10:30 11-09T11:30"),
        ("4 days after tomorrow at 10:30", "book INS-02 11-11T10:30 11-11T11:30"),
        ("再过三个小时", "book INS-02 11-06T13:00 11-06T14:00"),
        ("monday at twenty after 10", "book INS-02 11-09T10:20 11-09T11:20"),
        ("the confocal is leaking → monday at 10:30", "book INS-02 11-09T10:30 11-09T11:30"),
        ("Is anything free on Monday at 10:30?", "check_availability"),
        ("I have the dentist on Monday at 10:30", "asks"),
        ("I don't want Monday at 10:30", "asks"),
        ("I'd like Monday at 10:30 if Ana agrees", "asks"),
    ],
)
def test_asked_when_a_wish_is_an_answer_and_other_talk_is_not(bio, answer, done):
    assert bio.play(f"book the hplc for an hour → {answer}") == done


def test_with_nothing_to_repeat_it_says_so(bio):
    assert bio.play("hplc same as last week") == "asks"
    assert "no such booking of yours" in bio.last.text


@pytest.mark.parametrize(
    "words",
    [
        "scrap the move on R4, keep 9am",
        "withdraw the hplc change",
        "actually leave the tuesday hplc where it was → yes",
        "cancel the move and keep the original booking → 1",
        "不好意思，液相不用推迟了，还是原来的时间",
        "液相的改期申请撤回，保留原来的",
    ],
)
def test_a_move_that_is_taken_back_leaves_the_booking(bio, words):
    bio.play(f"push the hplc back an hour → {words} → mine")
    assert "09:00–11:00" in bio.last.text.partition("**R4**")[2]
    assert "10:00–12:00" not in bio.last.text


@pytest.mark.parametrize(
    "words", ["算了，还是等原来那个吧，有空位叫我", "算了，有空位叫我", "never mind, tell me if it frees up"]
)
def test_giving_up_on_an_offer_does_not_drop_the_wish_to_wait(bio, words):
    assert bio.play(TAKEN + words) == "waitlist INS-01 11-07T14:00 11-07T16:00"


def test_a_cap_after_its_length_limits_a_standing_approval(bio):
    bio.play(DESK + "let sam book qpcr without asking me, 2 hours max, through end of jan → rao>desk: yes")
    bio.answer_the_card(1)
    assert "2 h" in bio.last.text


def test_in_private_a_request_shows_what_was_taken_for_its_purpose(bio):
    bio.play("hplc monday 2-4pm for the caffeine standards")
    assert "caffeine standards" in bio.last.text


@pytest.mark.parametrize(
    "words", ["i never asked for the confocal, get rid of it", "get rid of it, i never asked for the confocal"]
)
def test_it_is_not_the_last_request_where_a_remark_names_another(bio, words):
    assert bio.play(MONDAY + words) == "asks"
    assert "R3" in bio.last.text


def test_the_same_time_as_an_answer_keeps_the_instrument_and_the_day(bio):
    assert bio.play("confocal wednesday → same time as it was → yes") == "book INS-01 11-11T09:00 11-11T11:00"


def test_a_decline_is_read_back_with_the_time_that_is_asked_for(bio):
    bio.play("keep the confocal til 5 tomorrow → rao>desk: decline R3?")
    assert "14:00–17:00" in bio.last.text
    assert "Shall I" in bio.last.text


def test_a_vague_report_is_no_question_and_a_repair_ends_the_outage_too(bio):
    assert bio.play("confocal 60x objective is cracked or smth, images all blurry").startswith("fault INS-01")
    bio.say("rao>desk: confocal is down until Wednesday noon")
    bio.answer_the_card(1)
    bio.say("rao>desk: lens is fixed, confocal is good to go")
    assert bio.say("confocal tuesday 6-7pm") == "book INS-01 11-10T18:00 11-10T19:00"
