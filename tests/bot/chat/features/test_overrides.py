"""An approver books, waives, hands over and cancels for others, each by card."""

from ledger.booking.changes import ReleaseBooking
from ledger.booking.overrides.tools import BookFor, CancelBooking, HandOver, WaiveRules
from ledger.people.training import RevokeTraining
from tests.support.ledgers import between, span

FIRST_SESSION = {"username": "sam", "instrument": "sem", **between("Tue 09:00-10:00")}


def test_a_waiver_needs_a_reason_and_is_part_of_the_hashed_revision(talk):
    talk.desk(BookFor(**FIRST_SESSION))
    assert talk.reply.code == "training_required"
    talk.desk(BookFor(**FIRST_SESSION, waive=("training",)))
    assert talk.reply.outcome == "question"

    talk.desk(BookFor(**FIRST_SESSION, waive=("training",), reason="first session"))

    assert (talk.reply.outcome, "first session" in talk.reply.text, talk.bookings()) == ("card", True, [])
    assert "first session" in talk.request("R1").pending.of.content
    talk.decide()
    assert [(each.holder.user, each.slot) for each in talk.bookings()] == [("id-sam", span("Tue 09:00-10:00"))]
    talk.move("sam", "R1", "Wed 09:00-10:00")
    assert talk.reply.code == "training_required"


def test_overlap_is_never_waived(talk):
    talk.book("ana", "confocal", "Tue 09:00-10:00")
    everything = {"waive": ("training", "hours", "length", "horizon"), "reason": "visit"}
    talk.desk(BookFor(outsider="Dr. Wu", instrument="confocal", **between("Tue 10:00-18:00"), **everything))
    assert talk.reply.code == "conflict"
    talk.desk(BookFor(outsider="Dr. Wu", instrument="confocal", **between("2027-06-01 10:00-18:00"), **everything))
    talk.decide()
    assert talk.bookings()[-1].holder.user is None


def test_waiving_a_pending_request_makes_a_new_revision(talk):
    talk.train("sam")
    talk.pending("sam", "sem", "Tue 09:00-10:00")
    talk.desk(RevokeTraining(username="sam", instrument="sem"))
    talk.desk(WaiveRules(request="R1", waive=("training",), reason="supervised"))
    talk.decide()
    assert talk.states("R1") == ["revised", "booked"]


def test_an_imported_booking_goes_to_an_untrained_member_only_with_a_waiver(talk):
    request = talk.enter("Group meeting", "sem", "Tue 09:00-10:00")
    assert "can't be booked" in talk.tell_desk(f"hand {request} to @sam").text
    talk.decide()
    assert (talk.reply.code, [each.holder.user for each in talk.bookings()]) == ("training_required", [None])

    talk.desk(WaiveRules(request=request, waive=("training",), reason="supervised"))
    talk.decide()
    assert [each.holder.user for each in talk.bookings()] == ["id-sam"]


def test_an_imported_booking_is_handed_over(talk):
    talk.train("sam")
    request = talk.enter("Group meeting", "sem", "Tue 09:00-10:00")
    talk.desk(HandOver(request=request, username="sam"))
    assert talk.member("sam", ReleaseBooking(request=request)).code == "not_owner"
    talk.decide()
    assert [each.holder.user for each in talk.bookings()] == ["id-sam"]
    talk.member("sam", ReleaseBooking(request=request))
    assert talk.bookings() == []


def test_cancelling_anothers_booking_takes_a_card_and_a_reason(talk):
    talk.book("sam", "furnace", "Tue 09:00-10:00")
    talk.desk(CancelBooking(request="R1"))
    assert talk.reply.outcome == "question"
    talk.desk(CancelBooking(request="R1", reason="safety audit"))
    assert len(talk.bookings()) == 1

    talk.decide()

    [notice] = talk.told("sam")
    assert (notice.outcome, "safety audit" in notice.text, talk.bookings()) == ("cancelled", True, [])


def test_a_booking_that_moved_since_the_card_is_not_cancelled(talk):
    talk.book("sam", "furnace", "Tue 09:00-10:00")
    card = talk.desk(CancelBooking(request="R1", reason="audit")).card
    talk.move("sam", "R1", "Wed 09:00-10:00")
    talk.approve("R1")
    assert talk.decide(card=card).code == "outdated"
    assert talk.booked() == [("R1", span("Wed 09:00-10:00"))]
