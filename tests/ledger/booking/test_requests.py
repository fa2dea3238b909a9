"""The life of a request: asked for, repeated, moved, withdrawn, declined, booked and released."""

from datetime import timedelta

from ledger.booking.changes import ReleaseBooking
from ledger.booking.desk import DeclineRequest, GetRequest, PolicyCheck, Queue, RequestCommit
from ledger.booking.requests.card import Booked
from ledger.booking.requests.proposals import MAX_OPEN_REQUESTS, Pending
from ledger.booking.requests.tools import (
    AlreadyPending,
    CancelMyProposal,
    MyRequests,
    ProposeBooking,
    RequestStatus,
    Status,
)
from ledger.cards.terms import Option
from ledger.core.callers import Caller, Role
from ledger.core.refusals import MAX_NOTE
from ledger.core.values import UserText
from ledger.gate import perform
from tests.support.ledgers import at, between, caller, codes, span


def test_a_request_is_pending_with_one_card_and_takes_no_slot(story):
    revision = story.ask("ana", "confocal", "Tue 14:00-15:00").revision
    [card] = story.open_cards()
    assert (card.addressee, card.subject.id, card.subject.revision) == ("id-rao", revision.request, 1)
    assert card.subject.hash == story.request(revision.request).pending.hash_now
    assert (story.bookings(), story.events("committed")) == ([], [])


def test_repeating_an_open_request_returns_it_with_no_second_card(story):
    first = story.ask("ana", "confocal", "Tue 14:00-17:00", minutes=60).revision
    with story.nothing_recorded():
        assert story.ask("ana", "confocal", "Tue 14:00-17:00", minutes=60) == AlreadyPending(first, has_card=True)
        assert story.ask("ana", "confocal", "Tue 14:00-15:00") == AlreadyPending(first, has_card=True)
        assert story.move("ana", first.request, "Tue 14:00-15:00") == AlreadyPending(first, has_card=True)


def test_another_person_length_or_instrument_is_no_repeat(story):
    asks = [("ana", "confocal", "15:00"), ("ben", "confocal", "15:00"), ("ana", "confocal", "16:00")]
    made = [story.pending(who, what, f"Tue 14:00-{end}") for who, what, end in [*asks, ("ana", "furnace", "15:00")]]
    assert made == ["R1", "R2", "R3", "R4"]


def test_a_new_purpose_is_a_new_revision_with_another_hash(story):
    request = story.pending("ana", "confocal", "Tue 14:00-15:00", purpose="live cells")
    assert story.pending("ana", "confocal", "Tue 14:00-15:00", purpose="fixed cells") == request
    old, new = story.request(request).revisions
    assert old.hash != new.hash
    assert [card.subject.hash for card in story.open_cards()] == [new.hash]


def test_any_text_survives_as_a_purpose(story):
    text = "共聚焦, 活细胞; 第二行\n'\"\\ %s :name 🔬"
    request = story.book("ana", "confocal", "Tue 14:00-15:00", purpose=UserText(text + "\x00\ud800"))
    assert story.request(request).booked.of.purpose.raw == text + "\ufffd\ufffd"
    story.verify()


def test_moving_a_pending_request_replaces_its_revision_and_its_card(story):
    request = story.pending("ana", "confocal", "Tue 14:00-15:00", purpose="live cells")
    moved = story.move("ana", request, "Wed 09:00-10:00", instrument="furnace").revision
    assert (moved.revision, moved.instrument, moved.purpose.raw) == (2, "furnace", "live cells")
    assert (story.card("A1").state, story.card_for(request)) == ("revised", "A2")
    assert story.ask("ben", "confocal", "Tue 14:00-15:00").rivals == ()
    story.approve(request)
    assert story.states(request) == ["revised", "booked"]


def test_a_booking_keeps_tuesday_until_its_move_to_friday_is_approved(story):
    request = story.book("ana", "confocal", "Tue 14:00-15:00")
    assert story.move("ana", request, "Fri 14:00-15:00").keeps.span == span("Tue 14:00-15:00")
    assert story.booked() == [(request, span("Tue 14:00-15:00"))]
    assert codes(story.ask("ben", "confocal", "Tue 14:00-15:00")) == ["conflict"]
    story.approve(request)
    assert story.booked() == [(request, span("Fri 14:00-15:00"))]


def test_a_move_that_is_withdrawn_declined_or_lost_leaves_the_booking(story):
    request = story.book("ana", "confocal", "Tue 14:00-15:00")
    for ending in (
        lambda: story.member("ana", CancelMyProposal(request=request)),
        lambda: story.desk(DeclineRequest(request=request)),
        lambda: story.book("ben", "confocal", "Fri 14:00-15:00"),
    ):
        story.move("ana", request, "Fri 14:00-15:00")
        ending()
    assert story.states(request) == ["booked", "withdrawn", "declined", "lost"]
    assert story.booked()[0] == (request, span("Tue 14:00-15:00"))


def test_a_booking_does_not_stand_in_its_own_way(story):
    request = story.book("ana", "confocal", "Tue 14:00-15:00")
    with story.nothing_recorded():
        assert isinstance(story.move("ana", request, "Tue 14:00-15:00"), Status)
    story.move("ana", request, "Tue 14:30-15:30")
    story.approve(request)
    assert story.booked() == [(request, span("Tue 14:30-15:30"))]


def test_an_extension_is_refused_for_both_its_reasons(story):
    story.configure_instrument("furnace", max_minutes=240)
    anas = story.book("ana", "furnace", "Tue 09:00-12:00")
    story.book("ben", "furnace", "Tue 12:00-14:00")
    with story.nothing_recorded():
        assert codes(story.move("ana", anas, "Tue 09:00-13:30")) == ["too_long", "conflict"]
    assert story.booked()[0] == (anas, span("Tue 09:00-12:00"))


def test_a_booking_under_way_can_be_extended_but_not_backdated(story):
    request = story.book("ana", "furnace", "Tue 10:00-12:00")
    story.it_is("Tue 11:30")
    assert codes(story.move("ana", request, "Tue 09:00-13:00")) == ["in_the_past"]
    assert codes(story.move("ana", request, "Tue 10:00-13:00", instrument="confocal")) == ["in_the_past"]
    story.move("ana", request, "Tue 10:00-13:00")
    story.approve(request)
    assert story.booked() == [(request, span("Tue 10:00-13:00"))]


def test_moving_a_booking_under_way_keeps_the_time_used(story):
    request = story.book("ana", "furnace", "Tue 10:00-12:00")
    story.it_is("Tue 10:30")
    story.move("ana", request, "Wed 10:00-12:00")
    story.it_is("Tue 10:40")
    story.approve(request)
    assert story.booked() == [(request, span("Tue 10:00-10:40")), (request, span("Wed 10:00-12:00"))]
    story.member("ana", ReleaseBooking(request=request))
    assert story.booked() == [(request, span("Tue 10:00-10:40"))]
    story.verify()


def test_done_at_half_past_ten_frees_the_rest_with_no_card(story):
    request = story.book("ana", "furnace", "Tue 10:00-12:00")
    story.it_is("Tue 10:30:40")
    assert story.member("ana", ReleaseBooking(request=request)).used == (span("Tue 10:00-10:30"),)
    assert (story.booked(), story.open_cards()) == ([(request, span("Tue 10:00-10:30"))], [])
    story.book("ben", "furnace", "Tue 10:30-12:00")


def test_releasing_ahead_of_time_frees_all_of_it_and_ends_its_move(story):
    request = story.book("ana", "furnace", "Tue 10:00-12:00")
    story.move("ana", request, "Wed 10:00-12:00")
    story.member("ana", ReleaseBooking(request=request))
    assert (story.booked(), story.open_cards(), story.states(request)) == ([], [], ["released", "withdrawn"])
    assert story.request(request).current.state == "released"


def test_a_booking_that_is_over_stays_as_it_was(story):
    request = story.book("ana", "furnace", "Tue 10:00-12:00")
    story.it_is("Tue 12:00")
    with story.nothing_recorded():
        assert story.member("ana", ReleaseBooking(request=request)).code == "in_the_past"
        assert story.move("ana", request, "Wed 10:00-12:00").code == "in_the_past"


def test_a_withdrawn_request_is_closed_for_good(story):
    request = story.pending("ana", "furnace", "Tue 10:00-12:00")
    assert story.member("ana", ReleaseBooking(request=request)).code == "not_booked"
    story.member("ana", CancelMyProposal(request=request))
    assert story.card("A1").state == "withdrawn"
    with story.nothing_recorded():
        assert story.member("ana", CancelMyProposal(request=request)).code == "not_pending"
        assert story.move("ana", request, "Wed 10:00-12:00").code == "not_pending"
        for action in (RequestCommit, DeclineRequest, PolicyCheck):
            assert story.desk(action(request=request)).code == "not_pending"
    assert story.pending("ana", "furnace", "Tue 10:00-12:00") == "R2"


def test_nobody_changes_anothers_request_or_booking(story):
    pending = story.pending("ana", "furnace", "Tue 10:00-12:00")
    booked = story.book("ana", "furnace", "Wed 10:00-12:00")
    outsiders = story.enter("ben", "furnace", "Thu 10:00-12:00")
    took_her_name = Caller(Role.PROPOSER, "id-someone-else", "ana")
    with story.nothing_recorded():
        for request in (pending, booked, outsiders):
            for name in ("ben", "rao"):
                assert story.move(name, request, "Fri 10:00-12:00").code == "not_owner"
            for action in (CancelMyProposal(request=request), ReleaseBooking(request=request)):
                for who in (caller(Role.PROPOSER, "ben"), caller(Role.PROPOSER, "rao"), took_her_name):
                    assert story.perform(who, action).code == "not_owner"


def test_an_unknown_request_is_refused_by_every_tool_that_takes_one(story):
    results = [
        story.move("ana", "R9", "Tue 10:00-12:00"),
        *(story.member("ana", each(request="R9")) for each in (CancelMyProposal, ReleaseBooking, RequestStatus)),
        *(story.desk(each(request="R9")) for each in (GetRequest, PolicyCheck, DeclineRequest, RequestCommit)),
    ]
    assert {each.code for each in results} == {"unknown_request"}


def test_open_requests_are_limited_per_person(story):
    def ask_up_to_the_limit(tx):
        for hour in range(MAX_OPEN_REQUESTS):
            start = at("Tue 00:00") + timedelta(hours=hour)
            action = ProposeBooking(instrument="furnace", start=start, end=start + timedelta(hours=1))
            assert isinstance(perform(tx, caller(Role.PROPOSER, "ana"), action), Pending)

    story.write(ask_up_to_the_limit)
    assert story.ask("ana", "confocal", "Wed 10:00-11:00").code == "too_many_requests"
    assert isinstance(story.ask("ana", "furnace", "Tue 00:00-01:00"), AlreadyPending)
    assert isinstance(story.ask("ben", "confocal", "Wed 10:00-11:00"), Pending)
    story.it_is("Tue 01:00")
    assert isinstance(story.ask("ana", "confocal", "Wed 10:00-11:00"), Pending)


def test_a_purpose_or_reason_must_fit_on_a_card(story):
    request = story.pending("ana", "furnace", "Tue 10:00-12:00", purpose="x" * MAX_NOTE)
    long = UserText("x" * (MAX_NOTE + 1))
    with story.nothing_recorded():
        assert story.ask("ana", "furnace", "Wed 10:00-12:00", purpose=long).code == "text_too_long"
        assert story.move("ana", request, "Wed 10:00-12:00", purpose=long).code == "text_too_long"
        assert story.desk(DeclineRequest(request=request, reason=long)).code == "text_too_long"
        assert story.answer(story.typed("A1", Option.DECLINE, reason=long)).code == "text_too_long"


def test_the_desk_declines_with_a_reason(story):
    request = story.pending("ana", "furnace", "Tue 10:00-12:00")
    story.desk(DeclineRequest(request=request, reason="being relined"))
    stored = story.member("ana", RequestStatus(request=request)).request.current
    assert (stored.state, stored.reason.raw, story.card("A1").state) == ("declined", "being relined", "declined")


def test_approve_at_the_desk_only_brings_a_card(story):
    request = story.pending("ana", "furnace", "Tue 10:00-12:00")
    assert story.desk(RequestCommit(request=request)).card == "A2"
    assert (story.bookings(), story.desk(GetRequest(request=request)).card) == ([], "A2")
    assert isinstance(story.answer(story.typed("A1")), Booked)
    assert story.open_cards() == []


def test_the_queue_and_mine_list_what_is_still_to_come(story):
    story.pending("ana", "furnace", "Mon 09:00-10:00")
    story.book("ana", "furnace", "Mon 10:00-11:00")
    later = story.pending("ana", "furnace", "Thu 10:00-11:00")
    sooner = story.pending("ben", "furnace", "Wed 10:00-11:00")
    booked = story.book("ana", "furnace", "Fri 10:00-11:00")
    story.it_is("Tue 08:00")
    assert [each.request for each in story.desk(Queue()).asks] == [sooner, later]
    mine = story.member("ana", MyRequests())
    assert ([each.request for each in mine.booked], [each.request for each in mine.pending]) == ([booked], [later])
    monday = story.member("ana", MyRequests(**between("Mon 00:00 to Tue 00:00")))
    assert ([each.slot for each in monday.booked], monday.pending) == ([span("Mon 10:00-11:00")], ())
