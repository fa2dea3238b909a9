"""A request lapses once it can no longer be approved, and its requester is told."""

from ledger.booking.series import ProposeSeries
from ledger.cards.terms import Option
from tests.support.ledgers import between, span


def test_it_can_be_approved_until_it_ends_and_lapses_then(talk):
    talk.pending("sam", "furnace", "Mon 09:00-10:00")
    talk.tick("Mon 09:59")
    assert talk.states("R1") == ["pending"]

    talk.tick("Mon 10:00")

    [notice] = talk.told("sam")
    assert (notice.outcome, notice.request, talk.states("R1")) == ("declined", "R1", ["lapsed"])
    assert (talk.card("A1").state, talk.shown("A1").outgoing.buttons) == ("lapsed", ())
    assert talk.tick("Mon 10:01") == []
    assert talk.say("sam", "yes").outcome == "pending"


def test_one_that_was_put_off_lapses_too(talk):
    talk.pending("sam", "furnace", "Mon 09:00-10:00")
    talk.decide(Option.LATER)
    assert [each.reader for each in talk.tick("Mon 10:00")] == ["sam"]


def test_a_lapsed_move_leaves_the_booking_standing(talk):
    talk.book("sam", "furnace", "Fri 09:00-10:00")
    talk.move("sam", "R1", "Tue 09:00-10:00")
    talk.tick("Tue 10:00")
    assert (talk.states("R1"), talk.booked()) == (["booked", "lapsed"], [("R1", span("Fri 09:00-10:00"))])
    assert talk.told("sam")[0].text.count("09:00–10:00") == 2


def test_a_series_lapses_with_its_first_date_and_the_rest_is_offered(talk):
    talk.member(
        "sam",
        ProposeSeries(
            instrument="furnace", **between("Tue 09:00-10:00"), days=("2027-01-05", "2027-01-12", "2027-01-19")
        ),
    )
    talk.tick("Tue 10:00")
    again = talk.say("sam", "yes")
    assert (talk.states("R1"), again.start, again.dates) == (["lapsed"], "2027-01-12T08:00:00Z", "2")


def test_a_date_that_is_kept_does_not_lapse_the_move_of_another(talk):
    talk.member(
        "sam", ProposeSeries(instrument="furnace", **between("Tue 09:00-10:00"), days=("2027-01-05", "2027-01-12"))
    )
    talk.decide()
    talk.move("sam", "R1", "2027-01-13 09:00-10:00", starting=span("2027-01-12 09:00-10:00").start)
    talk.tick("Tue 12:00")
    assert talk.states("R1") == ["booked", "pending"]


def test_the_rivals_card_no_longer_names_it(talk):
    talk.pending("sam", "furnace", "Mon 09:00-10:00")
    talk.pending("ana", "furnace", "Mon 09:30-12:00")
    assert "R1" in talk.shown("A2").text
    talk.tick("Mon 10:00")
    assert "R1" not in talk.shown("A2").text


def test_a_week_offline_brings_each_requester_one_message_and_nothing_else(talk):
    for day in ("Tue", "Wed", "Thu"):
        talk.pending("sam", "furnace", f"{day} 09:00-10:00")
        talk.pending("ana", "furnace", f"{day} 11:00-12:00")
        talk.book("ben", "furnace", f"{day} 13:00-14:00")
    posted = [each for each in talk.tick("2027-01-11 12:00") if not each.outgoing.rewrite]
    assert ([each.reader for each in posted], talk.open_cards()) == (["sam", "ana"], [])
    assert all(request in posted[0].text for request in ("R1", "R4", "R7"))
