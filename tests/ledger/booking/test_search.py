"""Windows, offers, rivals and availability."""

from datetime import date

from ledger.booking.desk import PolicyCheck
from ledger.booking.requests.tools import MyRequests
from ledger.booking.schedule import CheckAvailability
from ledger.core.lab import Closure
from tests.support.ledgers import between, codes, span


def requests(entries):
    return [each.request for each in entries]


def test_a_window_gives_the_first_hour_after_the_clash_and_its_cleaning(story):
    story.enter("Dr. Lena Okafor", "confocal", "Tue 14:00-15:30")
    placed = story.ask("sam", "confocal", "Tue 14:00-17:00", minutes=60).placed
    assert placed.slot == span("Tue 15:45-16:45")
    assert [each.holder.name.raw for each in placed.passed_bookings] == ["Dr. Lena Okafor"]


def test_a_gap_must_hold_the_cleaning_on_both_sides(story):
    for when in ("Tue 09:00-10:00", "Tue 11:29-12:00", "Tue 13:30-14:00"):
        story.book("ben", "confocal", when)
    assert story.ask("ana", "confocal", "Tue 09:00-18:00", minutes=60).placed.slot == span("Tue 12:15-13:15")


def test_a_window_that_has_begun_is_searched_from_the_next_five_minutes(story):
    story.it_is("Tue 10:02")
    assert story.ask("ana", "furnace", "Tue 08:00-18:00", minutes=30).placed.slot == span("Tue 10:05-10:35")
    long_ago = story.ask("ana", "confocal", "2020-01-01 08:00 to Tue 18:00", minutes=30)
    assert long_ago.placed.slot == span("Tue 10:05-10:35")


def test_a_window_skips_closed_hours_and_days(story):
    closed = Closure(first=date(2027, 1, 6), last=date(2027, 1, 6))
    story.configure(hours=dict.fromkeys(("tue", "wed", "thu"), ((540, 1020),)), closures=(closed,))
    assert story.ask("ana", "furnace", "Tue 16:30 to Fri 00:00", minutes=60).placed.slot == span("Thu 09:00-10:00")


def test_a_window_with_no_fit_says_why(story):
    story.book("ben", "confocal", "Tue 14:00-16:00")
    with story.nothing_recorded():
        full = story.ask("ana", "confocal", "Tue 14:00-17:00", minutes=60)
        assert (codes(full), full.nearest) == (["conflict"], span("Tue 16:15-17:15"))
        assert codes(story.ask("ana", "confocal", "Wed 14:00-14:30", minutes=60)) == ["no_room"]
        assert codes(story.ask("ana", "confocal", "Wed 08:00-18:00", minutes=300)) == ["too_long"]
        assert codes(story.ask("ana", "confocal", "2027-02-01 08:00-18:00", minutes=60)) == ["beyond_horizon"]
        assert codes(story.ask("ana", "confocal", "Mon 05:00-07:00", minutes=60)) == ["in_the_past"]
        assert codes(story.ask("ana", "sem", "Wed 08:00-18:00", minutes=60)) == ["training_required"]
    story.configure(hours={"tue": ((540, 1020),)})
    assert codes(story.ask("ana", "furnace", "Wed 08:00-18:00", minutes=60)) == ["outside_hours"]


def test_a_taken_slot_is_refused_with_an_offer_that_can_be_had(story):
    winner = story.book("ben", "confocal", "Tue 14:00-15:00")
    refused = story.ask("ana", "confocal", "Tue 14:30-15:30")
    assert (refused.reasons[0].clash.request, refused.nearest) == (winner, span("Tue 15:15-16:15"))
    story.book("ana", "confocal", refused.nearest)


def test_the_offer_reaches_past_a_run_of_weeks(story):
    story.book("ben", "furnace", "Mon 08:00 to 2027-02-26 18:00")
    assert story.ask("ana", "furnace", "Tue 09:00-10:00").nearest == span("2027-02-26 18:00-19:00")


def test_there_is_no_offer_beyond_the_horizon(story):
    story.enter("Service", "confocal", "Mon 08:00 to 2027-02-26 18:00")
    assert story.ask("ana", "confocal", "Tue 09:00-10:00").nearest is None


def test_the_search_avoids_what_others_asked_for_while_a_clear_slot_fits(story):
    bens = story.pending("ben", "confocal", "Tue 14:00-15:00")
    clear = story.ask("ana", "confocal", "Tue 14:00-16:15", minutes=60)
    assert (clear.placed.slot, clear.rivals) == (span("Tue 15:15-16:15"), ())
    assert requests(clear.placed.passed_asks) == [bens]

    crowded = story.ask("cho", "confocal", "Tue 14:00-16:15", minutes=60)
    assert (crowded.placed.slot, requests(crowded.rivals)) == (span("Tue 14:00-15:00"), [bens])


def test_rivals_name_each_other_and_only_one_is_booked(story):
    anas = story.pending("ana", "furnace", "Tue 14:00-15:00")
    bens = story.pending("ben", "furnace", "Tue 14:30-15:30")
    bystander = story.pending("cho", "furnace", "Tue 15:30-16:30")
    assert requests(story.desk(PolicyCheck(request=anas)).rivals) == [bens]
    assert requests(story.desk(PolicyCheck(request=bens)).rivals) == [anas]
    bens_click = story.click(story.card_for(bens))

    assert story.approve(anas).losers == (bens,)

    assert story.answer(bens_click).card.state == "lost"
    assert [story.states(each) for each in (anas, bens, bystander)] == [["booked"], ["lost"], ["pending"]]
    assert story.events("lost")[0]["data"] == {"request": bens, "revision": 1, "winner": anas}


def test_a_request_within_the_cleaning_gap_is_a_rival(story):
    anas = story.pending("ana", "confocal", "Tue 14:00-15:00")
    bens = story.pending("ben", "confocal", "Tue 15:10-16:00")
    assert story.approve(bens).losers == (anas,)


def test_availability_tells_booked_from_asked_for_and_free(story):
    booked = story.book("ben", "confocal", "Tue 10:00-11:00")
    asked = story.pending("cho", "confocal", "Tue 12:00-13:00")
    confocal, furnace, _ = story.member("ana", CheckAvailability(**between("Tue 09:00-14:00"))).instruments.items
    assert confocal.free == (span("Tue 09:00-09:45"), span("Tue 11:15-14:00"))
    assert (requests(confocal.booked), requests(confocal.asked)) == ([booked], [asked])
    assert furnace.free == (span("Tue 09:00-14:00"),)


def test_a_long_run_shows_in_a_week_in_its_middle(story):
    run = story.book("ana", "furnace", "2027-01-04 08:00 to 2027-02-26 18:00")
    week = between("2027-01-25 00:00 to 2027-02-01 00:00")
    [furnace] = story.member("ben", CheckAvailability(instrument="furnace", **week)).instruments.items
    assert (requests(furnace.booked), furnace.free) == ([run], ())
    assert requests(story.member("ana", MyRequests(**week)).booked) == [run]


def test_a_look_at_a_backwards_span_or_an_unknown_instrument_is_refused(story):
    assert story.member("ana", CheckAvailability(**between("Tue 14:00-09:00"))).code == "invalid_time"
    assert story.member("ana", MyRequests(**between("Tue 14:00-09:00"))).code == "invalid_time"
    unknown = CheckAvailability(instrument="laser", **between("Tue 09:00-14:00"))
    assert story.member("ana", unknown).code == "unknown_instrument"
