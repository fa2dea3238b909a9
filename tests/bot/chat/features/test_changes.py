"""Moving, extending, shortening and finishing, for one slot and for a series."""

from datetime import date, timedelta

import pytest

from ledger.booking.changes import FinishBooking, ReleaseBooking
from ledger.booking.desk import Queue
from ledger.booking.requests.tools import CancelMyProposal
from ledger.booking.series import ProposeSeries
from ledger.core.values import stamp
from tests.support.ledgers import at, between, codes, span

TUESDAYS = ["2027-01-05 09:00-11:00", "2027-01-12 09:00-11:00", "2027-01-19 09:00-11:00"]


def weekly(when, times, instrument="furnace"):
    first = date.fromisoformat(when[:10])
    return ProposeSeries(
        instrument=instrument, **between(when), days=[first + timedelta(weeks=n) for n in range(times)]
    )


def slots(talk):
    return [each.slot for each in talk.bookings()]


@pytest.fixture
def series(talk):
    talk.member("sam", weekly(TUESDAYS[0], 3))
    talk.decide()
    return talk


def test_an_extension_that_breaks_two_rules_names_both_and_the_booking_stands(talk):
    talk.book("sam", "confocal", "Tue 09:00-12:00")
    talk.book("ana", "confocal", "Tue 12:15-14:00")
    assert codes(talk.move("sam", "R1", "Tue 09:00-13:30")) == ["too_long", "conflict"]
    assert talk.booked()[0] == ("R1", span("Tue 09:00-12:00"))


def test_a_move_waits_for_a_card_and_the_old_slot_is_kept(talk):
    talk.book("sam", "furnace", "Tue 09:00-10:00")
    talk.move("sam", "R1", "Fri 09:00-10:00")
    assert (talk.reply.outcome, slots(talk)) == ("pending", [span("Tue 09:00-10:00")])
    talk.decide()
    assert slots(talk) == [span("Fri 09:00-10:00")]


def test_done_ends_it_now_with_no_card(talk):
    talk.book("sam", "furnace", "Mon 10:00-12:00")
    assert talk.member("sam", FinishBooking()).code == "not_under_way"
    talk.it_is("Mon 10:30")
    assert talk.member("ana", FinishBooking(request="R1")).code == "not_owner"
    talk.member("sam", FinishBooking())
    assert (slots(talk), talk.open_cards()) == ([span("Mon 10:00-10:30")], [])
    talk.pending("ana", "furnace", "Mon 10:30-12:00")


def test_shortening_counts_at_once_and_never_takes_used_time_off_the_record(talk):
    talk.book("sam", "furnace", "Mon 10:00-14:00")
    talk.move("sam", "R1", "Mon 10:00-13:00")
    assert (slots(talk), talk.open_cards()) == ([span("Mon 10:00-13:00")], [])
    talk.it_is("Mon 11:00")
    talk.move("sam", "R1", "Mon 10:00-10:15")
    assert slots(talk) == [span("Mon 10:00-11:00")]


def test_each_change_to_a_booking_is_counted(talk):
    talk.book("sam", "furnace", "Tue 09:00-10:00")
    counts = [talk.request("R1").current.changes]
    for day in ("Wed", "Thu"):
        talk.move("sam", "R1", f"{day} 09:00-10:00")
        talk.decide()
        counts.append(talk.request("R1").current.changes)
    talk.member("sam", ReleaseBooking(request="R1"))
    assert [*counts, talk.request("R1").current.changes] == [0, 1, 2, 3]


def test_a_series_is_one_request_and_one_card_and_keeps_local_time(talk):
    for _ in range(2):
        talk.member("sam", weekly("2027-03-22 09:00-11:00", 2))
    assert (len(talk.open_cards()), talk.reply.dates) == (1, "2")
    talk.desk(Queue())
    assert talk.reply.text.count("R1") == 1
    talk.decide()
    assert [stamp(slot.start) for slot in slots(talk)] == ["2027-03-22T08:00:00Z", "2027-03-29T07:00:00Z"]


def test_a_series_that_overlaps_itself_is_refused(talk):
    talk.member("sam", weekly("2027-01-05 09:00 to 2027-01-13 09:00", 3))
    assert (talk.reply.outcome, talk.reply.code, talk.open_cards()) == ("refused", "conflict", [])


def test_a_date_on_which_the_time_does_not_exist_is_not_guessed(talk):
    result = talk.member("sam", weekly("2027-03-21 02:30-04:00", 2))
    assert (talk.reply.code, result.rest.days) == ("invalid_time", (date(2027, 3, 21),))


def test_a_series_with_a_clash_is_refused_with_an_offer_of_the_rest(talk):
    talk.book("ana", "furnace", TUESDAYS[0])
    refused = talk.member("sam", weekly(TUESDAYS[0], 3))
    assert (talk.reply.code, talk.open_cards()) == ("conflict", [])
    assert talk.member("sam", refused.rest).revision.slots == tuple(map(span, TUESDAYS[1:]))


def test_a_series_that_loses_one_date_is_offered_the_others(talk):
    talk.member("sam", weekly(TUESDAYS[0], 3))
    talk.book("ana", "furnace", TUESDAYS[1])
    assert talk.told("sam")[0].outcome == "declined"
    assert talk.say("sam", "yes").dates == "2"


def test_one_date_is_moved_after_another_has_passed(series):
    series.it_is("Wed 08:00")
    series.move("sam", "R1", "2027-01-13 14:00-16:00")
    assert series.reply.outcome == "question"
    series.move("sam", "R1", "2027-01-19 10:00-12:00", starting=span(TUESDAYS[1]).start)
    assert series.reply.code == "conflict"
    series.move("sam", "R1", "2027-01-13 14:00-16:00", starting=span(TUESDAYS[1]).start)
    assert slots(series) == list(map(span, TUESDAYS))
    series.decide()
    assert slots(series) == list(map(span, [TUESDAYS[0], "2027-01-13 14:00-16:00", TUESDAYS[2]]))


def test_a_cancelled_date_does_not_come_back_with_a_pending_move_of_another(series):
    series.move("sam", "R1", "2027-01-13 14:00-16:00", starting=span(TUESDAYS[1]).start)
    series.member("sam", ReleaseBooking(request="R1", starting=span(TUESDAYS[2]).start))
    assert slots(series) == list(map(span, TUESDAYS[:2]))
    series.decide()
    assert slots(series) == list(map(span, [TUESDAYS[0], "2027-01-13 14:00-16:00"]))


def test_one_date_is_taken_out_of_a_pending_series(talk):
    talk.member("sam", weekly(TUESDAYS[0], 3))
    talk.member("sam", CancelMyProposal(request="R1", starting=at("Tue 09:00")))
    talk.decide()
    assert slots(talk) == list(map(span, TUESDAYS[1:]))
