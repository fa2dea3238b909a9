"""An outcome, a sentence and a calendar file say what is true."""

import pytest
from icalendar import Calendar

from tests.support.ledgers import span


def in_the_file(reply):
    [file] = reply.outgoing.files
    calendar = Calendar.from_ical(file.content)
    assert "METHOD" not in calendar
    return [(each.start, each.end, str(each["status"])) for each in calendar.walk("VEVENT")]


def event(when, status):
    return span(when).start, span(when).end, status


def test_a_shortened_booking_is_booked_and_its_cancellation_has_its_last_times(talk):
    request = talk.book("sam", "furnace", "Tue 09:00-12:00")
    shortened = talk.say("sam", f"shorten {request} by 60 min")
    assert (shortened.outcome, shortened.end) == ("booked", "2027-01-05T10:00:00Z")

    cancelled = talk.say("sam", f"cancel {request}")
    assert (cancelled.outcome, in_the_file(cancelled)) == ("cancelled", [event("Tue 09:00-11:00", "CANCELLED")])


def test_a_date_that_was_shortened_and_then_cancelled_keeps_its_last_times_in_every_later_file(talk):
    request = talk.say("sam", "book furnace every Tuesday 09:00-12:00 for 3 weeks").request
    talk.decide()
    talk.move("sam", request, "Tue 09:00-10:00", starting=span("Tue 09:00-10:00").start)
    gone = event("Tue 09:00-10:00", "CANCELLED")

    one_date = talk.say("sam", f"cancel {request} on 2027-01-05")
    assert (one_date.outcome, in_the_file(one_date)[0]) == ("booked", gone)
    assert in_the_file(talk.say("sam", f"cancel all of {request}"))[0] == gone


@pytest.mark.parametrize("text", ["cancel R1", "取消 R1", "cancel R1 on 2027-01-05", "cancel all of R1"])
def test_cancelling_a_booking_that_is_over_says_that_it_is_over(talk, text):
    talk.book("sam", "furnace", "Tue 09:00-12:00")
    talk.it_is("Wed 09:00")
    with talk.nothing_recorded():
        assert talk.say("sam", text).code == "in_the_past"
        assert talk.tell_desk("cancel R1 a mistake").code == "in_the_past"


def test_a_series_that_loses_one_date_to_the_desk_is_still_booked(talk):
    request = talk.say("sam", "book furnace every Tuesday 09:00-12:00 for 3 weeks").request
    talk.decide()
    for order, left in (
        (f"cancel {request} on 2027-01-12 visitor", "2"),
        ("outage furnace 2027-01-19 08:00-13:00: repair", None),
    ):
        talk.decide(card=talk.tell_desk(order).card)
        [told] = talk.told("sam")
        assert (talk.reply.outcome, told.outcome, told.start, told.dates) == (
            "booked",
            "booked",
            "2027-01-05T08:00:00Z",
            left,
        )


def test_a_booking_whose_move_is_withdrawn_is_still_booked(talk):
    request = talk.book("sam", "furnace", "Tue 09:00-12:00")
    talk.say("sam", f"move {request} to 2027-01-06 09:00-10:00")
    reply = talk.say("sam", f"cancel the move of {request}")
    assert (reply.outcome, reply.revision, reply.start) == ("booked", "1", "2027-01-05T08:00:00Z")
