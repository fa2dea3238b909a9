"""Standing approvals book what is inside their scope, and nothing else."""

from dataclasses import replace
from datetime import date

import pytest

from ledger.booking.changes import MoveRequest
from ledger.booking.desk import DeclineRequest
from ledger.booking.faults import CloseFault, ReportFault
from ledger.booking.grants.tools import ListGrants, RequestGrant, RevokeGrant
from ledger.booking.requests.proposals import BookedAtOnce
from ledger.booking.requests.tools import ProposeBooking
from ledger.booking.series import ProposeSeries
from ledger.cards.terms import Option
from ledger.core.callers import Role
from tests.support.ledgers import between, caller, span

SCOPE = {"instruments": ("furnace", "confocal"), "until": date(2027, 1, 31), "max_minutes": 180, "horizon_days": 14}


def grant(talk, **changes):
    talk.desk(RequestGrant(**SCOPE | changes))
    talk.decide()


def why_a_card(talk, name, instrument, when):
    talk.pending(name, instrument, when)
    assert "G1" in talk.reply.text
    assert "G1" in talk.shown(talk.open_cards()[-1].handle).text
    return talk.result.shortfall.why


def test_the_words_grant_nothing_until_the_card_is_approved(talk):
    talk.desk(RequestGrant(**SCOPE, trained_only=True, weekly_minutes=600))
    assert (talk.reply.outcome, "2027-01-31 23:00" in talk.reply.text) == ("card", True)
    assert talk.desk(ListGrants()).grants == ()
    talk.decide(Option.DECLINE)
    assert talk.desk(ListGrants()).grants == ()


def test_a_request_inside_it_is_booked_at_once_and_names_the_grant(talk):
    grant(talk)
    talk.ask("sam", "furnace", "Tue 09:00-12:00")
    assert (talk.reply.outcome, "G1" in talk.reply.text, "@rao" in talk.reply.text) == ("booked", True, True)
    assert (talk.open_cards(), len(talk.latest)) == ([], 1)
    [commit] = talk.events("committed")
    assert (commit["level"], commit["basis"], commit["data"]["basis"]) == ("L2", "grant:G1", "grant")
    assert (commit["data"]["grant"], commit["data"]["granted_by"]["user"]) == ("G1", "id-rao")


@pytest.mark.parametrize(
    ("changes", "when", "why"),
    [
        ({}, "Tue 09:00-12:05", "length"),
        ({}, "2027-01-19 09:00-10:00", "horizon"),
        ({"until": date(2027, 1, 5)}, "Tue 23:00 to Wed 00:30", "ends"),
        ({"trained_only": True}, "Tue 09:00-10:00", "training"),
        ({"people": ("ana",)}, "Tue 09:00-10:00", "people"),
        ({"weekly_minutes": 60}, "Tue 09:00-10:05", "weekly"),
    ],
)
def test_outside_it_takes_a_card_that_says_why(talk, changes, when, why):
    grant(talk, **changes)
    assert why_a_card(talk, "sam", "furnace", when) == why
    assert talk.bookings() == []


def test_trained_means_a_record_that_lasts_through_the_slot(talk):
    grant(talk, trained_only=True)
    talk.train("sam", "furnace", until=date(2027, 1, 5))
    assert isinstance(talk.ask("sam", "furnace", "Tue 09:00-10:00"), BookedAtOnce)
    assert why_a_card(talk, "sam", "furnace", "Wed 09:00-10:00") == "training"


@pytest.mark.parametrize(("instrument", "when"), [("furnace", "Tue 11:00-12:30"), ("confocal", "Tue 11:15-12:45")])
def test_adjoining_bookings_count_as_one(talk, instrument, when):
    grant(talk)
    talk.ask("sam", instrument, "Tue 09:00-11:00")
    assert why_a_card(talk, "sam", instrument, when) == "adjoining"


def test_moving_a_running_booking_on_does_not_renew_its_allowance(talk):
    grant(talk)
    talk.ask("sam", "furnace", "Mon 09:00-12:00")
    talk.it_is("Mon 11:55")
    assert talk.move("sam", "R1", "Mon 12:00-15:00").shortfall.why == "adjoining"


def test_at_the_weekly_limit_a_booking_does_not_count_against_itself(talk):
    grant(talk, weekly_minutes=180)
    talk.ask("sam", "furnace", "Tue 09:00-12:00")
    assert isinstance(talk.move("sam", "R1", "Tue 10:00-13:00"), BookedAtOnce)
    assert why_a_card(talk, "sam", "confocal", "Sun 09:00-10:00") == "weekly"
    assert isinstance(talk.ask("sam", "confocal", "2027-01-11 09:00-10:00"), BookedAtOnce)


def test_a_slot_that_was_declined_or_that_another_asked_for_takes_a_card(talk):
    talk.desk(DeclineRequest(request=talk.pending("sam", "furnace", "Tue 09:00-10:00")))
    talk.pending("ana", "furnace", "Wed 09:00-10:00")
    grant(talk)
    assert why_a_card(talk, "sam", "furnace", "Tue 09:30-10:30") == "vetoed"
    assert why_a_card(talk, "sam", "furnace", "Wed 09:30-10:30") == "rival"


def test_an_open_fault_pauses_it(talk):
    grant(talk)
    talk.member("ana", ReportFault(instrument="furnace", description="smoke"))
    assert why_a_card(talk, "sam", "furnace", "Tue 09:00-10:00") == "fault"
    assert "smoke" in talk.reply.text
    talk.desk(CloseFault(fault="F1"))
    assert isinstance(talk.ask("sam", "furnace", "Wed 09:00-10:00"), BookedAtOnce)


def test_revoking_it_cancels_no_booking(talk):
    grant(talk)
    talk.ask("sam", "furnace", "Tue 09:00-10:00")
    talk.desk(ListGrants())
    talk.desk(RevokeGrant(grant="G1"))
    talk.pending("sam", "furnace", "Wed 09:00-10:00")
    assert talk.booked() == [("R1", span("Tue 09:00-10:00"))]


@pytest.mark.parametrize(("agents", "outcome"), [(False, "pending"), (True, "booked")])
def test_an_agents_request_is_covered_only_if_the_card_named_agents(talk, agents, outcome):
    grant(talk, agents=agents)
    agent = replace(caller(Role.AGENT, "sam"), agent="codex")
    talk.perform(agent, ProposeBooking(instrument="furnace", **between("Tue 09:00-10:00")))
    [notice] = talk.told("sam")
    assert (notice.outcome, "codex" in notice.text) == (outcome, True)


def test_what_a_model_chose_is_read_back_if_it_would_book_or_shorten(talk):
    grant(talk)
    model = replace(caller(Role.PROPOSER, "sam"), unconfirmed=True)
    with talk.nothing_recorded():
        asked = talk.perform(model, ProposeBooking(instrument="furnace", **between("Tue 09:00-17:00"), minutes=60))
    assert talk.reply.outcome == "question"
    talk.member("sam", asked.action)
    with talk.nothing_recorded():
        talk.perform(model, MoveRequest(request="R1", **between("Tue 09:00-09:30")))
    assert (talk.reply.outcome, talk.booked()) == ("question", [("R1", span("Tue 09:00-10:00"))])


def test_a_search_sent_twice_books_once(talk):
    grant(talk)
    for _ in range(2):
        talk.ask("sam", "furnace", "Tue 09:00-17:00", minutes=60)
    assert (len(talk.bookings()), talk.reply.request) == (1, "R1")


def test_terms_altered_after_the_card_was_shown_grant_nothing(talk):
    talk.desk(RequestGrant(**SCOPE))
    talk.by_hand("UPDATE cards SET terms = replace(terms, '180', '999')")
    assert talk.decide().code == "altered"
    assert talk.events("granted") == []
    talk.by_hand("UPDATE cards SET terms = replace(terms, '999', '180')")


def test_moving_one_date_puts_no_other_date_under_the_grant(talk):
    days = (date(2027, 1, 5), date(2027, 2, 2))
    talk.member("sam", ProposeSeries(instrument="furnace", days=days, **between("Tue 09:00-10:00")))
    talk.decide()
    grant(talk)
    moved = talk.move("sam", "R1", "Tue 11:00-12:00", starting=span("Tue 09:00-10:00").start)
    assert moved.shortfall.why == "ends"
