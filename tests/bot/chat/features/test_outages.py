"""Faults and outages."""

from ledger.booking.faults import CloseFault, ListFaults, ReportFault
from ledger.booking.outages.tools import ChangeOutage, EndOutage, RequestOutage
from ledger.booking.overrides.tools import BookFor
from ledger.booking.schedule import CheckAvailability
from tests.support.ledgers import at, between, span


def test_a_fault_reaches_the_approver_and_warns_those_who_ask_until_it_is_closed(talk):
    talk.member("ana", ReportFault(instrument="furnace", description="door sticks"))
    assert "door sticks" in talk.told("rao")[0].text
    for asking in (CheckAvailability(instrument="furnace", **between("Tue 09:00-10:00")), ListFaults()):
        talk.member("sam", asking)
        assert "door sticks" in talk.reply.text
    talk.desk(CloseFault(instrument="furnace"))
    assert len(talk.told("ana")) == 1
    talk.pending("sam", "furnace", "Tue 09:00-10:00")
    assert "door sticks" not in talk.reply.text


def test_an_outage_takes_a_card_and_each_holder_is_offered_the_nearest_slot(talk):
    talk.book("sam", "furnace", "Tue 09:00-10:00")
    talk.book("ana", "furnace", "Wed 09:00-10:00")
    talk.pending("ben", "furnace", "Tue 11:00-12:00")
    talk.desk(RequestOutage(instrument="furnace", **between("Tue 08:00-18:00"), reason="new element"))
    assert ("R1" in talk.reply.text, "R2" in talk.reply.text, len(talk.bookings())) == (True, False, 2)

    talk.decide()

    assert ([each.request for each in talk.bookings()], talk.open_cards()) == (["R2"], [])
    assert [each.outcome for each in talk.told("sam") + talk.told("ben")] == ["cancelled", "declined"]
    assert talk.say("sam", "yes").start == "2027-01-05T17:00:00Z"
    talk.ask("mei", "furnace", "Tue 12:00-13:00")
    assert talk.reply.code == "out_of_service"
    talk.desk(BookFor(username="mei", instrument="furnace", **between("Tue 12:00-13:00"), waive=("hours",), reason="x"))
    assert talk.reply.code == "out_of_service"
    assert sorted(each.reader for each in talk.tick("Tue 18:00") if "X1" in each.text) == ["ben", "sam"]
    assert talk.tick("Tue 18:01") == []


def test_a_booking_made_since_the_card_was_shown_brings_a_new_card(talk):
    card = talk.desk(RequestOutage(instrument="furnace")).card
    talk.book("sam", "furnace", "Tue 09:00-10:00")
    talk.decide(card=card)
    assert (talk.reply.outcome, "R1" in talk.reply.text, len(talk.bookings())) == ("card", True, 1)
    talk.decide()
    assert talk.bookings() == []


def test_an_open_ended_outage_keeps_used_time_and_ends_when_told(talk):
    talk.book("sam", "furnace", "Mon 09:00-12:00")
    talk.it_is("Mon 10:00")
    talk.desk(RequestOutage(instrument="furnace"))
    talk.decide()
    assert talk.booked() == [("R1", span("Mon 09:00-10:00"))]
    assert talk.ask("ana", "furnace", "2027-06-01 09:00-10:00").nearest is None
    talk.member("ana", CheckAvailability(instrument="furnace", **between("Tue 09:00-10:00")))
    talk.desk(EndOutage(instrument="furnace"))
    assert len(talk.told("sam")) == 1
    talk.pending("ana", "furnace", "Mon 10:00-11:00")


def test_extending_takes_a_card_and_ending_early_does_not(talk):
    talk.book("sam", "furnace", "Wed 09:00-10:00")
    talk.desk(RequestOutage(instrument="furnace", **between("Tue 08:00-18:00")))
    talk.decide()
    talk.desk(ChangeOutage(outage="X1", end=at("Tue 12:00")))
    assert talk.open_cards() == []
    talk.desk(ChangeOutage(outage="X1", end=at("Thu 12:00")))
    assert (talk.reply.outcome, "R1" in talk.reply.text, len(talk.bookings())) == ("card", True, 1)
    talk.decide()
    assert (talk.bookings(), talk.desk(ListFaults()).outages[0].slot) == ([], span("Tue 08:00 to Thu 12:00"))
