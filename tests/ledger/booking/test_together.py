from datetime import date

import pytest

from ledger.booking.batches import RequestBatch
from ledger.booking.exchanges import AcceptExchange, GiveBooking, SwapBookings
from ledger.booking.experiments import ProposeExperiment, Step
from ledger.booking.grants.tools import RequestGrant
from ledger.booking.overrides.tools import WaiveRules
from ledger.booking.requests.together import AllBooked, AllPending, FellThrough
from ledger.booking.undo import Undo
from ledger.cards.terms import CardIsClosed, Option
from ledger.people.approvers.tools import NameManager
from tests.support.ledgers import PI, between, codes, span


def experiment(story):
    steps = (
        Step(instrument="furnace", **between("Tue 09:00-11:00")),
        Step(instrument="confocal", **between("Tue 11:00-13:00")),
    )
    return story.member("ana", ProposeExperiment(steps=steps))


@pytest.fixture
def managed(story):
    story.by_card(NameManager(username="dee", instrument="furnace"))
    return story


def test_each_part_of_an_experiment_rests_on_its_own_approvers_card(managed):
    assert [each.user for each in experiment(managed).approvers] == ["id-dee", f"id-{PI}"]
    cards = [managed.card_for(each) for each in ("R1", "R2")]
    assert (type(managed.approve("R1", "dee")), managed.booked()) == (AllPending, [])
    assert isinstance(managed.approve("R2"), AllBooked)
    assert [each["data"]["card"] for each in managed.events("committed")] == cards


def test_declining_one_part_ends_a_part_that_was_approved(managed):
    experiment(managed)
    managed.approve("R1", "dee")
    heard = managed.listen()
    managed.answer(managed.click(managed.card_for("R2"), Option.DECLINE))
    assert (managed.states("R1"), managed.states("R2"), managed.booked()) == (["withdrawn"], ["declined"], [])
    assert [(who, view.because_of) for who, view in heard if isinstance(view, FellThrough)] == [("ana", "R2")]


def test_a_card_decides_no_waiver_that_came_after_it(story):
    experiment(story)
    older = story.click(story.card_for("R1"))
    story.desk(WaiveRules(request="R2", waive=("length",), reason="Long run"))
    assert isinstance(story.answer(older), CardIsClosed)
    assert [each.request for each in story.approve("R2").parts] == ["R1", "R2"]


def test_a_batch_books_no_part_whose_partner_it_found_taken(story):
    experiment(story)
    card = story.desk(RequestBatch()).card
    story.enter("Dr Visitor", "furnace", "Tue 09:00-10:00")
    assert story.answer(story.click(card)).booked == ()
    assert (story.states("R1"), story.states("R2")) == (["lost"], ["withdrawn"])


def test_a_swap_checks_both_new_holders_again_at_approval(story):
    story.train("ana")
    mine, theirs = story.book("ana", "sem", "Tue 09:00-10:00"), story.book("ben", "furnace", "Wed 09:00-10:00")
    swap = SwapBookings(request=mine, other=theirs)
    assert codes(story.member("ana", swap)) == ["training_required"]
    story.train("ben")
    story.member("ana", swap)
    assert story.member("ana", AcceptExchange(request=mine, in_return=theirs)).code == "no_offer"
    story.member("ben", AcceptExchange(request=mine, in_return=theirs))
    story.train("ben", until=date(2027, 1, 4))
    assert codes(story.approve(mine)) == ["training_required"]
    assert [each.holder.user for each in story.bookings()] == ["id-ana", "id-ben"]


def test_undoing_a_move_that_replaced_a_gift_moves_the_booking_back(story):
    request = story.book("ana", "furnace", "Tue 09:00-10:00")
    story.member("ana", GiveBooking(request=request, username="ben"))
    story.member("ben", AcceptExchange(request=request))
    story.by_card(RequestGrant(instruments=("furnace",), until=date(2027, 2, 1)))
    story.move("ana", request, "Tue 14:00-15:00")
    story.member("ana", Undo())
    assert [(each.holder.user, each.slot) for each in story.bookings()] == [("id-ana", span("Tue 09:00-10:00"))]
