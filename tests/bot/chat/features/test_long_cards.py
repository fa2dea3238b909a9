"""Everyday cards fit a phone and take one answer. Any kind that does not takes two."""

import pytest

from bot.chat.wording.folding import fits_a_phone
from ledger.cards.terms import SecondStep
from tests.ledger.hub.hubs import Hub


def several_requests(talk, count):
    for number in range(count):
        talk.pending("sam", "furnace", f"Tue {number:02}:00-{number:02}:30", purpose="pilot")


def a_busy_day(talk, count):
    for number in range(count):
        talk.book("sam", "furnace", f"Tue {number:02}:00-{number:02}:30")


def a_topic(talk, count):
    hub = Hub(talk)
    for agent in ("aider", "cline"):
        hub.add(agent, "lab")
    hub.ok("aider", "open_topic", title="Cache", proposal="Keep it in SQLite.\n" * count, undo="Revert it")


KINDS = {
    "batch": (several_requests, "approve all"),
    "outage": (a_busy_day, "outage furnace 2027-01-05 00:00-23:00: repair"),
    "topic": (a_topic, "decide T1"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_small_subject_takes_one_answer(talk, kind):
    prepare, order = KINDS[kind]
    prepare(talk, 3)
    talk.decide(card=talk.tell_desk(order).card)
    assert talk.reply.outcome == "booked"


@pytest.mark.parametrize("kind", KINDS)
def test_a_large_one_is_decided_only_on_a_second_card_that_fits(talk, kind):
    prepare, order = KINDS[kind]
    prepare(talk, 20)
    first, booked = talk.tell_desk(order).card, talk.booked()

    step = talk.decide(card=first)
    assert isinstance(step, SecondStep)
    assert (talk.booked(), talk.events("topic_resolved")) == (booked, [])
    assert fits_a_phone(talk.shown(step.card).text)

    talk.decide(card=step.card)
    assert (talk.reply.outcome, talk.card(first).state) == ("booked", "approved")


@pytest.mark.parametrize(
    "order",
    [
        "grant trained confocal up to 3 hours, 14 days ahead, 10 hours a week, until 2027-03-31",
        "grant everyone confocal until 2027-03-31",
        "manager @sam confocal",
        "deputy @sam until 2027-01-15",
        "book sem 2027-01-07 14:00-15:00 for @sam waive training: first session",
    ],
)
def test_everyday_orders_take_one_answer(talk, order):
    talk.decide(card=talk.tell_desk(order).card)
    assert talk.reply.outcome == "booked"


def test_a_batch_takes_no_more_than_its_post_can_hold(talk):
    for number in range(20):
        talk.say("sam", f"book furnace every Tuesday {number:02}:00-{number:02}:30 for 50 weeks purpose: {'x' * 400}")
    card = talk.tell_desk("approve all")
    talk.decide(card=talk.decide(card=card.card).card)

    booked = {request for request, _ in talk.booked()}
    assert booked
    assert [request for request in booked if f"**{request}**" not in card.text] == []
    assert f"{card.card} 1" in card.text.splitlines()[-1]


def test_the_second_card_of_a_batch_counts_only_what_is_still_pending(talk):
    several_requests(talk, 20)
    card = talk.tell_desk("approve all").card
    talk.say("sam", "cancel R1")
    talk.decide(card=card)
    assert "19 requests" in talk.shown(talk.result.card).text


def test_a_batch_warns_of_a_fault_as_each_of_its_cards_would(talk):
    several_requests(talk, 2)
    talk.say("ana", "fault furnace: it leaks")
    assert "F1" in talk.tell_desk("approve all").text
