"""Cases that other booking products got wrong, as a lab would meet them. Each cites its public report."""

from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

from ledger.booking.grants.tools import RequestGrant
from ledger.booking.requests.card import Booked
from ledger.cards.state import CardIssued
from ledger.core.values import stamp
from tests.support.ledgers import empty_database, span
from tests.support.talk import open_talk


def slots(talk):
    return [each.slot for each in talk.bookings()]


def book(talk, name, text):
    assert talk.say(name, text).outcome == "pending", talk.reply.text
    talk.decide()


def test_an_extension_that_is_too_long_and_runs_into_another_booking(talk):
    """https://github.com/elabftw/elabftw/issues/6240"""
    talk.configure_instrument("furnace", max_minutes=240)
    book(talk, "sam", "furnace tuesday 09:00-12:00")
    book(talk, "ana", "furnace tuesday 12:00-14:00")
    reply = talk.say("sam", "extend R1 until 13:30")
    assert (reply.outcome, [each.code for each in talk.result.reasons]) == ("refused", ["too_long", "conflict"])
    assert ("4 h" in reply.text, "ana" in reply.text) == (True, True)
    assert (slots(talk), talk.open_cards()) == ([span("Tue 09:00-12:00"), span("Tue 12:00-14:00")], [])


def test_a_booking_that_moves_does_not_count_against_itself(talk):
    """https://github.com/elabftw/elabftw/issues/4679"""
    talk.desk(RequestGrant(instruments=("furnace",), until=date(2027, 1, 31), weekly_minutes=120))
    talk.decide()
    assert talk.say("sam", "furnace tuesday 09:00-11:00").outcome == "booked"
    assert talk.say("sam", "move R1 an hour later").outcome == "booked"
    assert (slots(talk), talk.open_cards()) == ([span("Tue 10:00-12:00")], [])
    assert talk.say("sam", "furnace friday 09:00-09:30").outcome == "pending"


def test_a_whole_day_and_a_weekend(talk):
    """https://github.com/elabftw/elabftw/issues/2211"""
    book(talk, "sam", "furnace all day 2027-01-10")
    book(talk, "ana", "furnace 2027-01-11 00:00-01:00")
    book(talk, "ben", "confocal tuesday 09:00-10:00")
    talk.it_is("2027-01-12 12:00")
    book(talk, "mei", "furnace Friday 18:00 to Monday 08:00")
    booked = dict(talk.booked())
    assert (booked["R1"], booked["R1"].length) == (span("Sun 00:00 to 2027-01-11 00:00"), timedelta(minutes=1440))
    assert booked["R2"].start == booked["R1"].end
    assert (booked["R4"], len(talk.bookings())) == (span("2027-01-15 18:00 to 2027-01-18 08:00"), 4)
    assert booked["R4"].length == timedelta(hours=62)


def test_done_frees_the_rest_with_no_card(talk):
    """https://github.com/elabftw/elabftw/issues/3802"""
    book(talk, "sam", "furnace today 10:00-12:00")
    talk.it_is("Mon 10:30")
    talk.say("sam", "done")
    assert (slots(talk), talk.open_cards()) == ([span("Mon 10:00-10:30")], [])
    book(talk, "ana", "furnace today 10:30-12:00")


def test_a_moved_booking_needs_approval_again(talk):
    """https://github.com/indico/indico/issues/3387"""
    book(talk, "sam", "furnace tuesday 09:00-10:00")
    assert talk.say("sam", "move it to Friday").outcome == "pending"
    assert (slots(talk), len(talk.open_cards())) == ([span("Tue 09:00-10:00")], 1)
    assert talk.say("ana", "furnace tuesday 09:00-10:00").code == "conflict"
    talk.decide()
    assert slots(talk) == [span("Fri 09:00-10:00")]


def test_rivals_are_named_on_both_cards_and_only_one_is_booked(talk):
    """https://github.com/indico/indico/issues/4129"""
    talk.say("sam", "furnace tuesday 14:00-15:00")
    talk.say("ana", "furnace tuesday 14:30-15:30")
    first, second = talk.card_for("R1"), talk.card_for("R2")
    assert ("R2" in talk.shown(first).text, "R1" in talk.shown(second).text) == (True, True)
    talk.decide(card=first)
    assert [each.outcome for each in talk.told("ana")] == ["declined"]
    talk.decide(card=second)
    assert talk.booked() == [("R1", span("Tue 14:00-15:00"))]


def test_a_series_that_overlaps_itself(talk):
    """https://github.com/meeting-room-booking-system/mrbs-code/issues/670"""
    reply = talk.say("sam", "book the furnace for an 8-day run from Tuesday 09:00, weekly, three times")
    assert (reply.outcome, type(talk.result).__name__, talk.open_cards()) == ("refused", "OverlapsItself", [])


def test_a_series_keeps_local_time_across_a_clock_change(talk):
    """https://github.com/calcom/cal.diy/issues/1092"""
    assert talk.say("sam", "furnace Mondays 09:00 from 2027-03-22").outcome == "question"
    assert talk.say("sam", "2 hours").outcome == "question"
    book(talk, "sam", "twice")
    assert [stamp(slot.start) for slot in slots(talk)] == ["2027-03-22T08:00:00Z", "2027-03-29T07:00:00Z"]


def test_questions_bring_no_card(talk):
    """https://github.com/mattermost/mattermost-plugin-agents/issues/529"""
    questions = (
        *("is the furnace free tomorrow 2-4pm?", "and the confocal, is it free tomorrow?", "what's free on friday?"),
        *("who has the confocal?", "is the furnace available to book wednesday 09:00-11:00?", "free furnace"),
        *("anyone using the furnace tonight?", "when is the confocal free next week?", "furnace明天下午有空吗"),
        "现在谁在用confocal",
    )
    with talk.nothing_recorded():
        assert [talk.say("sam", each).outcome for each in questions] == ["info"] * 10
    assert (talk.open_cards(), talk.events(CardIssued.kind)) == ([], [])


def test_two_approvals_of_one_hour_at_once(tmp_path):
    """https://github.com/LibreBooking/librebooking/issues/147

    Two connections race here; tests/ledger/cards/test_races.py does the same from two processes.
    """
    with empty_database("sqlite", tmp_path) as url, open_talk(url=url) as talk:
        for name in ("sam", "ana"):
            talk.say(name, "furnace tuesday 14:00-15:00")
        clicks = [talk.click(card.handle) for card in talk.open_cards()]
        with ThreadPoolExecutor(2) as pool:
            results = list(pool.map(talk.answer, clicks))
        [won] = talk.bookings()
        assert sum(isinstance(each, Booked) for each in results) == 1
        [lost] = [each for each in talk.heard if each.outcome == "declined" and each.reader in ("sam", "ana")]
        assert lost.reader != won.holder.name.raw
        assert won.holder.name.raw in lost.text
        assert "The next free slot is Tue 5 Jan 15:00–16:00" in lost.text


def test_nothing_runs_that_the_approver_did_not_see(talk):
    """https://github.com/pydantic/pydantic-ai/issues/6968"""
    talk.say("sam", "furnace tuesday 14:00-15:00")
    seen = talk.click(talk.card_for("R1"))
    talk.say("sam", "extend R1 by 3 hours")
    talk.answer(seen)
    assert talk.bookings() == []
    assert "14:00–18:00" in talk.shown(talk.card_for("R1")).text

    edit = "UPDATE request_revisions SET content = replace(content, :old, :new)"
    talk.by_hand(edit, old="T17:00", new="T21:00")
    assert (type(talk.decide()).__name__, talk.bookings()) == ("Altered", [])
    talk.by_hand(edit, old="T21:00", new="T17:00")
