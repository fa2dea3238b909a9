"""`approve all`."""

import pytest

from ledger.booking.batches import RequestBatch
from ledger.cards.terms import Option
from ledger.people.training import RevokeTraining


def test_rivals_are_left_off_and_the_rest_are_booked_with_their_cards_closed(talk):
    for name, when in [("sam", "Tue 09:00-10:00"), ("ana", "Wed 09:00-10:00"), ("ben", "Wed 09:30-10:30")]:
        talk.pending(name, "furnace", when, purpose="annealing")
    talk.pending("mei", "confocal", "Thu 09:00-10:00")
    talk.desk(RequestBatch())
    assert all(talk.request(each).pending.hash[:12] in talk.reply.text for each in ("R1", "R4"))

    talk.decide()

    assert [each.request for each in talk.bookings()] == ["R1", "R4"]
    assert [card.subject.id for card in talk.open_cards()] == ["R2", "R3"]
    assert [each.outcome for each in talk.told("sam") + talk.told("mei")] == ["booked", "booked"]


def test_it_holds_twenty_at_most(talk):
    for hour in range(22):
        talk.pending("sam", "furnace", f"Tue {hour:02}:00-{hour:02}:30")
    talk.desk(RequestBatch())
    assert len(talk.decide(card=talk.decide().card).booked) == 20
    assert len(talk.open_cards()) == 2


def test_what_changed_or_fails_is_reported_and_stops_no_other(talk):
    talk.train("ana")
    for name, instrument in [("sam", "furnace"), ("ana", "sem"), ("ben", "confocal")]:
        talk.pending(name, instrument, "Tue 09:00-10:00")
    batch = talk.desk(RequestBatch()).card
    talk.move("sam", "R1", "Wed 09:00-10:00")
    talk.desk(RevokeTraining(username="ana", instrument="sem"))

    result = talk.decide(card=batch)

    assert ([each.request for each in talk.bookings()], [each.id for each, _ in result.failed]) == (
        ["R3"],
        ["R1", "R2"],
    )
    assert all(each in talk.reply.text for each in ("R1", "R2", "R3"))
    assert len(talk.told("ana")) == 1


@pytest.mark.parametrize("option", [Option.DECLINE, Option.LATER])
def test_the_other_options_decide_no_request(talk, option):
    talk.pending("sam", "furnace", "Tue 09:00-10:00")
    talk.desk(RequestBatch())
    talk.decide(option)
    assert (talk.states("R1"), [card.handle for card in talk.open_cards()]) == (["pending"], ["A1"])
