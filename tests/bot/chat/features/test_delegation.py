"""Managers and the deputy decide within their scope, and never widen it."""

from datetime import date

import pytest

from ledger.booking.batches import RequestBatch
from ledger.booking.desk import DeclineRequest, GetRequest, Queue, RequestCommit
from ledger.booking.grants.tools import RequestGrant
from ledger.booking.outages.tools import RequestOutage
from ledger.booking.overrides.tools import BookFor
from ledger.cards.terms import Option
from ledger.people.approvers.tools import ListApprovers, NameDeputy, NameManager, RemoveApprover
from ledger.people.training import RecordTraining
from tests.support.ledgers import between


@pytest.fixture
def named(talk):
    """Ana manages the furnace, and Ben is deputy through Wednesday."""
    for action in (
        NameManager(username="ana", instrument="furnace"),
        NameDeputy(username="ben", until=date(2027, 1, 6)),
    ):
        talk.desk(action)
        talk.decide()
        assert len(talk.told(action.username)) == 1
    return talk


def addressees(talk):
    return {card.subject.id: card.addressee.removeprefix("id-") for card in talk.open_cards()}


def test_the_words_name_nobody(talk):
    talk.desk(NameManager(username="ana", instrument="furnace"))
    talk.decide(Option.LATER)
    assert talk.desk(Queue(), by="ana").code == "not_owner"


def test_cards_go_to_the_manager_else_the_deputy_and_their_own_to_the_pi(named):
    for hour, (name, instrument) in enumerate(
        [("sam", "furnace"), ("sam", "confocal"), ("ana", "furnace"), ("ben", "confocal")]
    ):
        named.pending(name, instrument, f"Fri 1{hour}:00-1{hour}:30")
    assert addressees(named) == {"R1": "ana", "R2": "ben", "R3": "rao", "R4": "rao"}
    assert [each.request for each in named.desk(Queue(), by="ana").asks] == ["R1"]
    named.approve("R1", by="ana")
    assert "@ana" in named.told("sam")[0].text
    assert len(named.desk(ListApprovers()).authority.seats) == 2


@pytest.mark.parametrize("who", ["ana", "ben"])
def test_nobody_widens_their_own_authority(named, who):
    own = named.pending(who, "furnace", "Fri 09:00-10:00")
    attempts = [
        RequestCommit(request=own),
        RequestGrant(instruments=("furnace",), until=date(2027, 2, 1)),
        NameManager(username=who, instrument="confocal"),
        NameDeputy(username=who, until=date(2028, 1, 1)),
        RemoveApprover(instrument="furnace"),
        RecordTraining(username=who, instrument="furnace"),
        BookFor(username=who, instrument="furnace", **between("Sat 09:00-10:00")),
    ]
    with named.nothing_recorded():
        assert [named.desk(each, by=who).code for each in attempts] == ["not_owner"] * len(attempts)
        assert named.desk(RequestBatch(), by=who).rivals == ()


def test_a_manager_has_no_say_over_other_instruments(named):
    request = named.pending("sam", "confocal", "Fri 09:00-10:00")
    attempts = [
        GetRequest(request=request),
        DeclineRequest(request=request),
        RequestCommit(request=request),
        RecordTraining(username="sam", instrument="sem"),
        RequestOutage(instrument="confocal"),
    ]
    assert [named.desk(each, by="ana").code for each in attempts] == ["not_owner"] * len(attempts)


def test_when_the_deputys_time_ends_their_cards_decide_nothing_and_go_to_the_pi(named):
    named.pending("sam", "confocal", "Fri 09:00-10:00")
    named.desk(RequestOutage(instrument="sem"), by="ben")
    named.it_is("Thu 00:00")
    assert named.approve("R1", by="ben").code == "not_owner"
    named.tick()
    assert (addressees(named), len(named.told("ben"))) == ({"R1": "rao"}, 1)


def test_a_deputy_whose_time_ended_while_the_bot_was_down_is_not_nudged(named):
    named.it_is("Wed 12:00")
    named.pending("sam", "confocal", "Fri 09:00-10:00")
    named.tick("Thu 09:00")
    assert (addressees(named), named.events("nudged")) == ({"R1": "rao"}, [])


def test_a_removed_or_replaced_managers_requests_get_new_cards(named):
    named.pending("sam", "furnace", "Fri 09:00-10:00")
    named.desk(NameManager(username="mei", instrument="furnace"))
    named.decide()
    assert addressees(named) == {"R1": "mei"}
    named.desk(RemoveApprover(instrument="furnace"))
    assert addressees(named) == {"R1": "ben"}


def test_a_manager_who_loses_one_instrument_keeps_the_cards_of_another(named):
    named.desk(NameManager(username="ana", instrument="sem"))
    named.decide()
    cards = [named.desk(RequestOutage(instrument=each), by="ana").card for each in ("furnace", "sem")]
    named.desk(RemoveApprover(instrument="furnace"))
    assert [named.card(each).state for each in cards] == ["void", "open"]


def test_a_refusal_for_want_of_training_names_the_manager(talk):
    talk.desk(NameManager(username="ana", instrument="sem"))
    talk.decide()
    talk.ask("sam", "sem", "Tue 09:00-10:00")
    assert (talk.reply.code, "@ana" in talk.reply.text) == ("training_required", True)
