from ledger.booking.outages.card import OutageSet
from ledger.booking.outages.tools import RequestOutage
from ledger.booking.overrides.tools import CancelBooking
from ledger.booking.use.corrections import CountsAlready, ReportUse, UseOnRecord
from ledger.cards.terms import Option, Replaced
from ledger.core.callers import Role
from ledger.people.approvers.authority import authority
from ledger.people.approvers.tools import NameManager
from tests.support.ledgers import PI, between, caller


def test_several_cancellations_take_one_card(story):
    requests = [story.book("ana", "furnace", f"{day} 09:00-10:00") for day in ("Tue", "Wed", "Thu")]
    order = [CancelBooking(request=each, reason="Service") for each in requests[:2]]
    story.answer(story.click(story.perform(caller(Role.DESK, PI), *order).card, Option.DECLINE))
    assert len(story.bookings()) == 3
    story.by_card(*order)
    assert [each.request for each in story.bookings()] == requests[2:]


def test_one_order_names_a_manager_for_several_instruments(story):
    story.by_card(*(NameManager(username="dee", instrument=each) for each in ("furnace", "sem")))
    deciding = story.read(authority)
    assert [deciding.approver(each).user for each in ("furnace", "sem", "confocal")] == ["id-dee", "id-dee", "id-rao"]


def test_repeated_maintenance_displaces_nothing_that_its_card_did_not_show(story):
    order = [RequestOutage(instrument="furnace", **between(f"{day} 08:00-10:00")) for day in ("Tue", "Wed")]
    card = story.perform(caller(Role.DESK, PI), *order).card
    story.book("ana", "furnace", "Wed 09:00-10:00")
    newer = story.answer(story.click(card))
    assert (type(newer), story.events("outage_declared"), len(story.bookings())) == (Replaced, [], 1)
    assert [type(each) for each in story.answer(story.click(newer.card)).results] == [OutageSet] * 2
    assert story.bookings() == []


def test_a_part_that_an_earlier_one_blocks_does_not_hide_what_was_done(story):
    order = (ReportUse(instrument="furnace", username="ana", **between(f"Mon 0{hour}:00-07:00")) for hour in (5, 6))
    assert [type(each) for each in story.by_card(*order).results] == [UseOnRecord, CountsAlready]
    assert story.card("A1").state == "approved"
