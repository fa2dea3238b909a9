"""An approver's orders, from the words to the ledger and back."""

import pytest

from ledger.booking.overrides.tools import OnlyPending
from ledger.core.lab import Quota
from tests.support.ledgers import span
from tests.support.talk import open_talk


def test_the_next_message_supplies_a_missing_reason(talk):
    talk.book("sam", "furnace", "Tue 09:00-10:00")
    assert talk.tell_desk("cancel R1").outcome == "question"
    assert "the furnace is down" in talk.tell_desk("because the furnace is down").text
    talk.decide()
    assert talk.booked() == []
    assert "the furnace is down" in talk.told("sam")[0].text


def test_another_order_or_a_no_is_no_reason(talk):
    talk.book("sam", "furnace", "Tue 09:00-10:00")
    for text in ("queue", "no", "never mind", "yes", "approve all", "算了"):
        talk.tell_desk("cancel R1")
        talk.tell_desk(text)
        assert talk.open_cards() == [], text


def test_a_pending_request_is_declined_and_not_cancelled(talk):
    talk.pending("sam", "furnace", "Tue 09:00-10:00")
    talk.tell_desk("cancel R1")
    assert talk.result == OnlyPending("R1")
    assert talk.states("R1") == ["pending"]


def test_a_day_picks_the_date_to_cancel(talk):
    talk.book("sam", "furnace", "Tue 09:00-10:00")
    assert (talk.tell_desk("cancel R1 on Wednesday: repair").outcome, talk.open_cards()) == ("question", [])
    assert talk.tell_desk("cancel R1 on Tuesday: repair").outcome == "card"


def test_a_first_session_is_booked_with_a_waiver_and_its_reason(talk):
    assert "`waive training: REASON`" in talk.tell_desk("book sem tomorrow 14:00-15:00 for @sam").text
    assert talk.tell_desk("book sem tomorrow 14:00-15:00 for @sam waive training").outcome == "question"
    assert "First session" in talk.tell_desk("First session").text
    talk.decide()
    assert talk.booked() == [("R1", span("Tue 14:00-15:00"))]


def test_a_second_waiver_keeps_the_first(talk):
    talk.tell_desk("book sem tomorrow 14:00-15:00 for @sam waive training: first session")
    talk.tell_desk("waive R1 length: it may run long")
    assert talk.request("R1").pending.of.waiver.rules == ("length", "training")


def test_an_imported_booking_is_handed_over(talk):
    talk.enter("S. Lee", "furnace", "Tue 09:00-10:00")
    talk.tell_desk("hand R1 to @sam")
    talk.decide()
    assert [each.holder.user for each in talk.bookings()] == ["id-sam"]


def test_removing_someone_by_name_removes_nobody_else(talk):
    talk.tell_desk("Ana manages the confocal")
    talk.decide()
    with talk.nothing_recorded():
        assert "@ana" in talk.tell_desk("Ben no longer manages the confocal").text
    talk.tell_desk("Ana no longer manages the confocal")
    assert "ana" not in talk.say("sam", "approvers").text


def test_being_back_calls_off_no_planned_outage(talk):
    for text in ("outage furnace Friday 08:00-12:00: service", "the furnace is down until Tuesday"):
        talk.tell_desk(text)
        talk.decide()
    assert "X2 is over" in talk.tell_desk("the furnace is back").text
    with talk.nothing_recorded():
        assert "`end X1`" in talk.tell_desk("the furnace is back").text


@pytest.mark.parametrize(
    ("whose", "declined"), [("user0005", ["R2"]), ("j2.smith", ["R3"]), ("bob", []), ("the chemistry student", [])]
)
def test_a_request_that_is_named_by_its_holder_is_never_the_one_that_was_last_shown(whose, declined):
    with open_talk() as talk:
        names = ("sam", "user0005", "j2.smith")
        talk.enrol(*names)
        for name, day in zip(names, ("Tue", "Wed", "Thu"), strict=True):
            talk.pending(name, "furnace", f"{day} 09:00-10:00")
        talk.tell_desk("show R1")
        talk.tell_desk(f"decline the request from {whose}")
        assert [each["data"]["request"] for each in talk.events("declined")] == declined


def test_hours_that_are_left_are_not_given_in_days():
    with open_talk() as talk:
        talk.configure(quotas=(Quota(per="person", hours_a_week=100),))
        talk.book("sam", "furnace", "Tue 09:00-13:00")
        assert "**96 h left**" in talk.say("sam", "my hours").text
        assert "**96 h left** in the week of Mon 4 Jan" in talk.say("sam", "my hours last month").text


def test_a_member_hears_when_a_move_in_their_name_is_taken_back():
    with open_talk() as talk:
        talk.book("sam", "furnace", "Tue 09:00-10:00")
        talk.tell_desk("move R1 to 2027-01-06 09:00-10:00")
        assert "Your booking" not in talk.tell_desk("undo").text
        [notice] = talk.told("sam")
        assert ("taken back" in notice.text, notice.outcome, notice.start) == (True, "booked", "2027-01-05T08:00:00Z")


def test_a_reason_belongs_to_its_own_order():
    with open_talk() as talk:
        for instrument, day in (("furnace", "Tue"), ("confocal", "Tue"), ("furnace", "Wed")):
            talk.pending("sam", instrument, f"{day} 09:00-10:00")
        assert talk.tell_desk("decline the Tuesday request: no staff").outcome == "question"
        talk.tell_desk("decline all for the furnace")
        talk.tell_desk("yes")
        assert [(each["data"]["request"], each["data"].get("reason")) for each in talk.events("declined")] == [
            ("R1", None),
            ("R3", None),
        ]
        talk.tell_desk("decline all of Tuesday's requests, building shut")
        assert {each.subject.kind for each in talk.open_cards()} <= {"request"}


@pytest.fixture
def four_wait():
    with open_talk() as talk:
        for who, instrument, day in (
            ("sam", "furnace", "Tue"),
            ("ana", "confocal", "Tue"),
            ("sam", "furnace", "Wed"),
            ("ben", "confocal", "Thu"),
        ):
            talk.pending(who, instrument, f"{day} 09:00-10:00")
        yield talk


def tell(talk, conversation):
    return [talk.tell_desk(each) for each in conversation.split(" → ")][-1]


@pytest.mark.parametrize(
    ("conversation", "booked"),
    [
        ("queue for furnace → approve all", "R1 R3"),
        ("queue Tuesday → approve them", "R1 R2"),
        ("queue confocal → 全部批准", "R2 R4"),
        ("queue for sam → decline R1 → approve the rest", "R3"),
        ("queue for sam → decline all → yes → approve the rest", "R2 R4"),
        ("queue for sam → approve the whole queue", "R1 R2 R3 R4"),
        ("queue for sam → queue → approve all", "R1 R2 R3 R4"),
        ("queue for sam → what's on tomorrow? → approve all", "R1 R2 R3 R4"),
    ],
)
def test_all_is_all_that_the_queue_has_just_shown(four_wait, conversation, booked):
    tell(four_wait, conversation)
    four_wait.decide()
    assert sorted(request for request, _ in four_wait.booked()) == booked.split()


@pytest.mark.parametrize(
    ("conversation", "declined"),
    [
        ("queue for sam → decline all: no staff → yes", {"R1": "no staff", "R3": "no staff"}),
        ("queue confocal → decline them → yes", {"R2": None, "R4": None}),
        ("decline all Tuesday's → yes", {"R1": None, "R2": None}),
        ("decline all Tuesday requests: no staff → yes", {"R1": "no staff", "R2": "no staff"}),
        ("decline the Tuesday request: no staff → the furnace one", {"R1": "no staff"}),
        ("decline the Tuesday request: no staff → decline R1", {"R1": "no staff"}),
        ("decline the Tuesday request: no staff → decline R4", {"R4": None}),
        ("decline the Tuesday request: no staff → decline ben's request", {"R4": None}),
        ("decline the Tuesday request: no staff → decline the furnace request → 2", {"R3": None}),
    ],
)
def test_a_decline_and_its_reason_go_to_those_that_were_meant(four_wait, conversation, declined):
    tell(four_wait, conversation)
    assert {each["data"]["request"]: each["data"].get("reason") for each in four_wait.events("declined")} == declined


@pytest.mark.parametrize("text", ["what did I decline today?", "show declined requests", "我今天驳回了哪些"])
def test_a_question_about_past_decisions_gets_no_other_list(four_wait, text):
    assert four_wait.tell_desk(text).code == "cannot"
