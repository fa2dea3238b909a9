"""`undo` takes back one's own last change, and nothing more than that."""

from datetime import timedelta

import pytest

from ledger.booking.undo import Undo
from ledger.cards.terms import Option
from ledger.core.callers import Caller, Role
from ledger.core.refusals import NotPermitted
from ledger.gate import tools_for
from tests.support.ledgers import span

SLOT = "Tue 09:00-11:00"


@pytest.fixture
def released(talk):
    talk.book("sam", "furnace", SLOT)
    talk.say("sam", "cancel R1")
    return talk


@pytest.mark.parametrize("words", ["undo", "never mind", "撤销", "oops, put it back"])
def test_a_released_booking_comes_back_under_its_approval(released, words):
    assert released.say("sam", words).outcome == "booked"
    assert (released.booked(), released.open_cards()) == ([("R1", span(SLOT))], [])
    [event], [first] = released.events("reinstated"), released.events("committed")
    assert (event["data"]["card"], event["data"]["hash"]) == (first["data"]["card"], first["data"]["hash"])


def test_so_do_one_date_and_an_end_that_was_cut_off(talk):
    talk.say("sam", "book furnace every Tuesday 09:00-11:00 for 3 weeks")
    talk.decide()
    before = talk.booked()
    for change in (
        "cancel R1 on 12 Jan",
        "shorten R1 on 19 Jan by an hour",
        "cancel all of R1",
        "cancel R1 from 12 Jan",
    ):
        talk.say("sam", change)
        assert talk.booked() != before, change
        talk.say("sam", "undo")
        assert talk.booked() == before, change


def test_if_another_has_asked_for_the_time_it_only_asks_again(released):
    released.pending("ana", "furnace", "Tue 10:00-12:00")
    assert (released.say("sam", "undo").outcome, released.booked()) == ("pending", [])


def test_if_another_has_it_nothing_changes(released):
    released.book("ana", "furnace", "Tue 10:00-12:00")
    with released.nothing_recorded():
        assert released.say("sam", "undo").code == "conflict"


def test_the_rules_are_checked_again(talk):
    talk.train("sam")
    talk.book("sam", "sem", SLOT)
    talk.say("sam", "cancel R1")
    talk.tell_desk("untrain @sam sem")
    assert (talk.say("sam", "undo").code, talk.booked()) == ("training_required", [])


def test_an_approval_that_was_revoked_no_longer_stands(talk):
    talk.tell_desk("let everyone book the furnace until June")
    talk.decide()
    talk.say("sam", "book furnace 2027-01-05 09:00-11:00")
    talk.say("sam", "cancel R1")
    talk.tell_desk("revoke G1")
    assert (talk.say("sam", "undo").outcome, talk.booked()) == ("pending", [])


def test_nor_does_that_of_a_manager_who_was_removed(talk):
    talk.tell_desk("manager @ana furnace")
    talk.decide()
    talk.say("sam", "book furnace 2027-01-05 09:00-11:00")
    talk.decide()
    talk.say("sam", "cancel R1")
    talk.tell_desk("remove manager of furnace")
    assert (talk.say("sam", "undo").outcome, talk.booked()) == ("pending", [])


def test_it_lasts_half_an_hour_is_ones_own_and_works_once(released):
    assert released.say("ana", "undo").code == "nothing_to_undo"
    released.say("sam", "undo")
    assert released.say("sam", "undo").code == "nothing_to_undo"
    released.say("sam", "cancel R1")
    released.clock.now += timedelta(minutes=31)
    assert (released.say("sam", "undo").code, released.booked()) == ("nothing_to_undo", [])


def test_what_an_approver_cancelled_is_not_the_members_to_undo(talk):
    talk.book("sam", "furnace", SLOT)
    talk.tell_desk("cancel R1 a visitor needs it")
    talk.decide()
    assert (talk.say("sam", "undo").outcome, talk.booked()) == ("refused", [])


@pytest.mark.parametrize("words", ["undo", "never mind", "撤销"])
def test_with_a_draft_open_it_only_drops_that(released, words):
    released.say("sam", "book the confocal on Wednesday")
    with released.nothing_recorded():
        released.say("sam", words)


def test_a_request_is_withdrawn_and_a_move_leaves_the_booking(talk):
    talk.say("sam", "book furnace 2027-01-06 09:00-10:00")
    assert (talk.say("sam", "undo").outcome, talk.open_cards()) == ("cancelled", [])
    request = talk.book("sam", "furnace", SLOT)
    talk.say("sam", f"move {request} to 2027-01-07 09:00-10:00")
    talk.say("sam", "undo")
    assert (talk.booked(), talk.open_cards()) == ([(request, span(SLOT))], [])


@pytest.mark.parametrize("by_card", [False, True])
def test_a_decline_that_is_undone_is_pending_again_with_a_new_card(talk, by_card):
    talk.pending("sam", "furnace", SLOT)
    [old] = talk.open_cards()
    talk.decide(Option.DECLINE) if by_card else talk.tell_desk("decline R1 no gas")
    talk.tell_desk("undo")
    [new] = talk.open_cards()
    assert (new.handle != old.handle, new.subject.id, talk.booked()) == (True, "R1", [])
    assert [each.outcome for each in talk.told("sam")] == ["pending"]


@pytest.mark.parametrize("order", ["untrain @sam sem", "revoke G1", "remove deputy", None])
def test_it_restores_no_authority_and_takes_back_no_approve(talk, order):
    talk.train("sam")
    for card in ("let everyone book the furnace until June", "deputy @ben until 1 June"):
        talk.tell_desk(card)
        talk.decide()
    if order:
        talk.tell_desk(order)
    with talk.nothing_recorded():
        assert talk.tell_desk("undo").code == "cannot_undo"


def test_neither_an_outside_agent_nor_a_model_has_it(released):
    assert [role for role in Role if any(each.action is Undo for each in tools_for(role))] == [Role.PROPOSER, Role.DESK]
    assert released.perform(Caller(Role.PROPOSER, "id-sam", "sam", unconfirmed=True), Undo()) == NotPermitted()


def test_a_reason_that_follows_a_decline_on_the_card_reaches_the_requester(talk):
    talk.pending("sam", "furnace", SLOT)
    talk.decide(Option.DECLINE)
    talk.tell_desk("the furnace is down until Friday")
    assert ["the furnace is down until Friday" in each.text for each in talk.told("sam")] == [True]
    assert talk.open_cards() == []


def test_an_order_that_follows_it_is_no_reason(talk):
    talk.pending("sam", "furnace", SLOT)
    talk.decide(Option.DECLINE)
    with talk.nothing_recorded():
        talk.tell_desk("queue")
        talk.tell_desk("thanks")
