"""Each booking rule, at the last value that it allows and the first that it does not."""

from datetime import UTC, date, datetime, timedelta

import pytest
from pydantic import ValidationError

from ledger.booking.requests.card import Booked
from ledger.booking.requests.proposals import Pending
from ledger.booking.requests.tools import ProposeBooking
from ledger.core.lab import WEEKDAYS, Closure
from ledger.people.training import RevokeTraining
from tests.support.ledgers import BERLIN, at, between, codes, span

OFFICE_HOURS = dict.fromkeys(WEEKDAYS[:5], ((8 * 60, 12 * 60), (13 * 60, 20 * 60)))


def test_a_slot_must_lie_within_opening_hours(story):
    story.configure(hours=OFFICE_HOURS)
    for when in ("Tue 07:59-09:00", "Tue 19:00-20:01", "Tue 11:00-14:00", "Sat 10:00-11:00"):
        assert codes(story.ask("ana", "furnace", when)) == ["outside_hours"], when
    for when in ("Tue 08:00-12:00", "Tue 13:00-20:00"):
        assert isinstance(story.ask("ana", "furnace", when), Pending), when


def test_a_refusal_gives_that_days_hours_and_the_next_opening(story):
    story.configure(hours=OFFICE_HOURS)
    refused = story.ask("ana", "furnace", "Fri 19:30-20:30")
    assert refused.reasons[0].open == (span("Fri 08:00-12:00"), span("Fri 13:00-20:00"))
    assert refused.nearest == span("2027-01-11 08:00-09:00")


def test_an_instruments_own_hours_replace_the_labs(story):
    story.configure(hours=OFFICE_HOURS)
    story.configure_instrument("furnace", hours={"sat": ((600, 720),)})
    assert isinstance(story.ask("ana", "furnace", "Sat 10:00-12:00"), Pending)
    assert codes(story.ask("ana", "furnace", "Tue 10:00-12:00")) == ["outside_hours"]
    assert codes(story.ask("ana", "confocal", "Sat 10:00-12:00")) == ["outside_hours"]


def test_hours_may_run_past_midnight_and_join_the_next_days(story):
    story.configure(hours={"tue": ((22 * 60, 30 * 60),), "wed": ((6 * 60, 7 * 60),)})
    assert isinstance(story.ask("ana", "furnace", "Wed 01:00-02:00"), Pending)
    assert isinstance(story.ask("ana", "furnace", "Tue 22:00 to Wed 07:00"), Pending)
    assert codes(story.ask("ana", "furnace", "Tue 22:00 to Wed 07:01")) == ["outside_hours"]
    assert codes(story.ask("ana", "furnace", "Tue 01:00-02:00")) == ["outside_hours"]


@pytest.mark.parametrize(("day", "hours"), [("2027-03-28", 7), ("2027-10-31", 9)])
def test_hours_follow_the_wall_clock_on_the_night_that_it_changes(story, day, hours):
    story.configure(hours={"sun": ((0, 8 * 60),)})
    assert codes(story.ask("ana", "furnace", f"{day} 00:00-08:01")) == ["outside_hours"]
    assert story.ask("ana", "furnace", f"{day} 00:00-08:00").placed.slot.length == timedelta(hours=hours)


def test_nine_on_monday_is_an_hour_earlier_in_utc_once_summer_time_begins(story):
    for day in ("2027-03-22", "2027-03-29"):
        times = {"instrument": "furnace", "start": f"{day}T09:00", "end": f"{day}T10:00"}
        story.member("ana", ProposeBooking.model_validate(times, context={"zone": BERLIN}))
    starts = [each["data"]["content"]["slots"][0]["start"] for each in story.events("proposed")]
    assert starts == ["2027-03-22T08:00:00Z", "2027-03-29T07:00:00Z"]


@pytest.mark.parametrize(
    ("start", "why"),
    [("2027-03-28T02:30", "clocks change"), ("2027-10-31T02:30", "clocks change"), ("9999-12-31T23:00", "the year")],
)
def test_a_time_that_is_missing_doubled_or_absurd_is_no_argument(start, why):
    with pytest.raises(ValidationError, match=why):
        ProposeBooking.model_validate(
            {"instrument": "furnace", "start": start, "end": "2027-11-01T09:00"}, context={"zone": BERLIN}
        )


def test_a_time_without_a_zone_is_never_taken_for_the_machines():
    with pytest.raises(ValidationError, match="needs a zone"):
        ProposeBooking(instrument="furnace", start=datetime(2027, 1, 5, 9), end=datetime(2027, 1, 5, 10, tzinfo=UTC))


def test_a_closure_covers_its_first_and_last_day(story):
    closure = Closure(first=date(2027, 1, 6), last=date(2027, 1, 7), reason="Power cut")
    story.configure(closures=(closure,))
    for when in ("Tue 23:00 to Wed 00:01", "Thu 23:59 to Fri 01:00", "Tue 12:00 to Fri 12:00"):
        assert [each.closure for each in story.ask("ana", "furnace", when).reasons] == [closure], when
    assert story.ask("ana", "furnace", "Wed 10:00-11:00").nearest == span("Fri 00:00-01:00")
    assert isinstance(story.ask("ana", "furnace", "Tue 23:00 to Wed 00:00"), Pending)


def test_cleaning_is_needed_on_both_sides_of_a_booking(story):
    story.book("ben", "confocal", "Tue 14:00-15:00")
    for when in ("Tue 13:00-13:46", "Tue 15:14-16:00", "Tue 14:15-14:30", "Tue 13:00-16:00"):
        assert codes(story.ask("ana", "confocal", when)) == ["conflict"], when
    story.book("ana", "confocal", "Tue 13:00-13:45")
    story.book("ana", "confocal", "Tue 15:15-16:00")


def test_without_cleaning_bookings_may_touch_and_other_instruments_do_not_count(story):
    story.book("ben", "furnace", "Tue 14:00-15:00")
    story.book("ana", "furnace", "Tue 15:00-16:00")
    story.book("ana", "furnace", "Tue 13:00-14:00")
    story.book("ana", "confocal", "Tue 14:00-15:00")
    assert len(story.bookings()) == 4


def test_the_longest_block(story):
    refused = story.ask("ana", "confocal", "Tue 09:00-13:01")
    assert (codes(refused), refused.reasons[0].longest, refused.nearest) == (["too_long"], timedelta(hours=4), None)
    assert isinstance(story.ask("ana", "confocal", "Tue 09:00-13:00"), Pending)
    assert codes(story.ask("ana", "furnace", "Tue 09:00 to 2999-01-01 09:00")) == ["too_long"]


def test_the_horizon_counts_the_labs_days(story):
    story.it_is("Mon 00:30")  # Still Sunday in UTC.
    assert isinstance(story.ask("ana", "confocal", "2027-01-18 23:30 to 2027-01-19 00:30"), Pending)
    refused = story.ask("ana", "confocal", "2027-01-19 00:00-01:00")
    assert (codes(refused), refused.reasons[0].last) == (["beyond_horizon"], date(2027, 1, 18))


def test_training_is_of_one_person_on_one_instrument(story):
    story.train("ben")
    story.train("ana", "furnace")
    refused = story.ask("ana", "sem", "Tue 09:00-10:00")
    assert (codes(refused), refused.nearest) == (["training_required"], None)
    assert isinstance(story.ask("ben", "sem", "Tue 09:00-10:00"), Pending)


def test_training_counts_to_the_end_of_its_last_day_and_can_be_renewed(story):
    story.train("ana", until=date(2027, 1, 5))
    assert isinstance(story.ask("ana", "sem", "Tue 23:00 to Wed 00:00"), Pending)
    assert story.ask("ana", "sem", "Tue 23:00 to Wed 00:01").reasons[0].until == date(2027, 1, 5)
    story.train("ana")
    assert isinstance(story.ask("ana", "sem", "Fri 09:00-10:00"), Pending)


def test_revoking_a_training_leaves_bookings_standing(story):
    story.train("ana")
    booked = story.book("ana", "sem", "Tue 09:00-10:00")
    story.desk(RevokeTraining(username="ana", instrument="sem"))
    assert codes(story.ask("ana", "sem", "Wed 09:00-10:00")) == ["training_required"]
    assert story.states(booked) == ["booked"]
    assert story.desk(RevokeTraining(username="ana", instrument="sem")).code == "unknown_training"


def test_a_training_that_is_already_over_is_not_recorded(story):
    with story.nothing_recorded():
        assert story.train("ana", until=date(2027, 1, 3)).code == "in_the_past"
        assert story.train("ana", "laser").code == "unknown_instrument"


def test_a_request_may_start_up_to_fifteen_minutes_ago(story):
    story.it_is("Tue 10:15")
    assert codes(story.ask("ana", "furnace", "Tue 09:59-11:00")) == ["in_the_past"]
    assert codes(story.ask("ana", "furnace", "Tue 10:05-10:15")) == ["in_the_past"]
    assert isinstance(story.ask("ana", "furnace", "Tue 10:00-11:00"), Pending)


def test_a_request_can_be_approved_until_it_ends(story):
    first, second = (story.pending("ana", each, "Tue 10:00-12:00") for each in ("furnace", "confocal"))
    story.it_is("Tue 11:59")
    assert isinstance(story.approve(first), Booked)
    story.it_is("Tue 12:00")
    assert codes(story.approve(second)) == ["in_the_past"]


def test_a_slot_must_end_after_it_starts(story):
    for when in ("Tue 10:00-10:00", "Tue 11:00-10:00"):
        assert codes(story.ask("ana", "furnace", when)) == ["invalid_time"]
        assert codes(story.ask("ana", "furnace", when, minutes=30)) == ["invalid_time"]


def test_a_whole_day_leaves_the_next_midnight_free(story):
    story.book("ana", "furnace", "2027-01-10 00:00 to 2027-01-11 00:00")
    story.book("ben", "furnace", "2027-01-11 00:00-01:00")
    assert story.bookings()[0].slot.length == timedelta(minutes=1440)


def test_a_weekend_run_is_one_booking(story):
    story.book("ana", "furnace", "Fri 18:00 to 2027-01-11 08:00")
    assert [each.slot.length for each in story.bookings()] == [timedelta(hours=62)]


def test_an_unknown_instrument_is_refused_with_the_known_ones(story):
    refused = story.member("ana", ProposeBooking(instrument="laser", **between("Tue 09:00-10:00")))
    assert [each.id for each in refused.known] == ["confocal", "furnace", "sem"]
    assert story.ask("ana", "FURNACE", "Tue 09:00-10:00").revision.instrument == "furnace"


def test_a_clock_in_another_zone_gives_the_same_grace(story):
    story.clock.now = at("2027-03-28 03:05").astimezone(BERLIN)  # Ten minutes after 01:55.
    assert isinstance(story.ask("ana", "furnace", "2027-03-28 01:55-04:00"), Pending)
