"""The waitlist makes an offer when time frees up, and never a booking."""

import pytest

from ledger.booking.changes import FinishBooking, ReleaseBooking
from ledger.booking.grants.tools import RequestGrant
from ledger.booking.outages.tools import EndOutage, RequestOutage
from ledger.booking.waitlist.tools import MOST_WAITS, JoinWaitlist, MyWaitlist
from ledger.cards.terms import Option
from ledger.core.lab import Closure, Group
from tests.support.ledgers import between, span

WANTED = "Tue 11:00-12:00"


@pytest.fixture
def taken(talk):
    """Ben has the furnace on Tuesday from 10 to 12, as R1, and wants no reminders."""
    talk.book("ben", "furnace", "Tue 10:00-12:00")
    talk.say("ben", "reminders off")
    return talk


def wait(talk, name, when=WANTED, instrument="furnace", **more):
    talk.member(name, JoinWaitlist(instrument=instrument, **between(when), **more))
    return talk.reply


def release(talk):
    talk.member("ben", ReleaseBooking(request="R1"))


def offered(talk, time=None):
    return [each.reader for each in talk.tick(time) if each.outgoing.to.bot == "proposer"]


def waiting(talk, name):
    return [each.slot for each in talk.member(name, MyWaitlist()).waits]


@pytest.mark.parametrize(
    "text",
    [
        "tell me if it frees up",
        "no thanks, let me know when it opens up",
        "put me on the waitlist",
        "如果空出来了就通知我",
    ],
)
def test_after_a_refusal_it_means_the_time_that_was_refused(taken, text):
    assert taken.say("sam", "book furnace tomorrow 11:00-12:00 purpose: annealing").code == "conflict"
    assert taken.say("sam", text).wait == "W1"
    assert (waiting(taken, "sam"), taken.tick()) == ([span(WANTED)], [])
    release(taken)
    assert offered(taken) == ["sam"]
    assert (taken.say("sam", "yes").start, taken.result.revision.purpose.raw) == ("2027-01-05T10:00:00Z", "annealing")


@pytest.mark.parametrize(
    "text",
    [
        "waitlist furnace 2027-01-05 11:00-12:00",
        "ping me if the furnace frees up tomorrow 11am-12pm",
        "明天上午11点到12点的furnace空出来告诉我",
    ],
)
def test_the_time_may_be_spelled_out(taken, text):
    taken.say("sam", text)
    assert waiting(taken, "sam") == [span(WANTED)]


def test_words_that_ask_for_something_else_join_nothing(taken):
    with taken.nothing_recorded():
        for text in (
            "don't tell me if it frees up",
            "I hope it frees up",
            "yes, and tell me if it frees up",
            "waitlist",
        ):
            taken.say("sam", "book furnace tomorrow 11:00-12:00")
            taken.say("sam", text)
        taken.say("ana", "tell me if it frees up")
        assert taken.reply.outcome == "question"


@pytest.mark.parametrize("route", ["cancel", "shorten", "move", "done"])
def test_every_way_of_freeing_it_brings_one_offer(taken, route):
    wait(taken, "sam")
    taken.it_is("Tue 10:30" if route == "done" else "Mon 09:00")
    if route == "move":
        taken.move("ben", "R1", "Wed 10:00-12:00")
        assert offered(taken) == []
        taken.decide()
    elif route == "shorten":
        taken.move("ben", "R1", "Tue 10:00-11:00")
    else:
        taken.member("ben", FinishBooking() if route == "done" else ReleaseBooking(request="R1"))
    [offer] = taken.tick()
    assert (offer.reader, offer.outcome, offer.start) == ("sam", "info", "2027-01-05T10:00:00Z")
    assert (taken.tick(), waiting(taken, "sam")) == ([], [])


def test_so_does_the_end_of_an_outage(talk):
    talk.desk(RequestOutage(instrument="furnace"))
    talk.decide()
    wait(talk, "sam")
    assert offered(talk) == []
    talk.desk(EndOutage(outage="X1"))
    assert offered(talk) == ["sam"]


def test_even_under_a_standing_approval_only_the_yes_books(taken):
    taken.desk(RequestGrant(instruments=("furnace",), until="2027-01-31"))
    taken.decide()
    wait(taken, "sam")
    release(taken)
    assert (offered(taken), taken.bookings()) == (["sam"], [])
    assert taken.say("sam", "yes").outcome == "booked"


def test_of_a_slot_that_has_begun_the_rest_is_offered_after_the_cleaning(talk):
    talk.book("ben", "confocal", "Tue 10:00-12:00")
    wait(talk, "sam", "Tue 10:00-12:00", "confocal")
    talk.it_is("Tue 10:30")
    talk.member("ben", FinishBooking())
    assert offered(talk) == ["sam"]
    talk.say("sam", "yes")
    assert talk.result.revision.slots == (span("Tue 10:45-12:00"),)


def test_a_refused_search_waits_for_any_fit_in_its_window(taken):
    taken.ask("sam", "furnace", "Tue 10:00-12:00", minutes=60)
    taken.say("sam", "tell me if it frees up")
    taken.move("ben", "R1", "Tue 10:00-11:00")
    assert [each.start for each in taken.tick()] == ["2027-01-05T10:00:00Z"]


def test_a_refused_extension_is_offered_as_one(taken):
    taken.book("sam", "furnace", "Tue 09:00-10:00")
    taken.say("sam", "extend R2 by 1 hour")
    taken.say("sam", "tell me if it frees up")
    release(taken)
    taken.tick()
    again = taken.say("sam", "yes")
    assert (again.request, again.revision, again.end) == ("R2", "2", "2027-01-05T10:00:00Z")


def test_the_first_is_told_first_and_the_next_after_a_head_start(taken):
    for name in ("sam", "ana", "mei"):
        wait(taken, name)
    release(taken)
    assert [offered(taken, f"Mon 08:{minute}") for minute in ("00", "14", "15")] == [["sam"], [], ["ana"]]
    taken.say("ana", "yes")
    assert offered(taken, "Mon 10:00") == []
    taken.decide(Option.DECLINE)
    assert offered(taken) == ["mei"]


def test_what_frees_up_at_once_is_one_message_and_yes_takes_the_soonest(taken):
    wait(taken, "sam")
    wait(taken, "sam", "Tue 10:00-11:00")
    release(taken)
    assert (offered(taken), taken.say("sam", "yes").start) == (["sam"], "2027-01-05T09:00:00Z")


def test_someone_who_got_there_unprompted_is_not_told(taken):
    wait(taken, "sam")
    release(taken)
    taken.book("sam", "furnace", WANTED)
    assert (offered(taken), waiting(taken, "sam")) == ([], [])


def test_an_entry_expires_with_its_time(taken):
    wait(taken, "sam")
    release(taken)
    assert (taken.tick("Tue 12:00"), waiting(taken, "sam")) == ([], [])


def test_nobody_waits_for_what_is_free_their_own_or_against_the_rules(taken):
    with taken.nothing_recorded():
        assert wait(taken, "sam", instrument="sem").code == "training_required"
        assert wait(taken, "sam", "Mon 06:00-07:00").code == "in_the_past"
        assert wait(taken, "sam", "Tue 12:00-11:00").code == "invalid_time"
        assert wait(taken, "sam", moving="R1").code == "not_owner"
        assert wait(taken, "ben").request == "R1"
        assert wait(taken, "sam", "Wed 11:00-12:00").outcome == "question"
    assert taken.say("sam", "yes").outcome == "pending"


def test_entries_are_limited_and_a_repeat_is_no_new_one(taken):
    replies = [wait(taken, "sam", f"Tue 11:{minute:02}-12:00") for minute in (0, *range(MOST_WAITS + 1))]
    assert [replies[0].wait, replies[1].wait, replies[-2].wait, replies[-1].code] == [
        "W1",
        "W1",
        "W10",
        "too_many_waits",
    ]


@pytest.mark.parametrize(
    ("one", "everything"), [("leave waitlist W1", "take me off the waitlist"), ("退出候补 W1", "不等了")]
)
def test_people_list_and_leave_their_own(taken, one, everything):
    wait(taken, "sam")
    wait(taken, "sam", "Tue 10:00-11:00")
    assert taken.say("ana", one).code == "not_waiting"
    taken.say("sam", one)
    assert [entry in taken.say("sam", "waitlist").text for entry in ("W1", "W2")] == [False, True]
    taken.say("sam", everything)
    release(taken)
    assert offered(taken) == []


def test_whoever_lost_to_a_rival_can_wait_for_that_time(talk):
    talk.pending("sam", "furnace", "Tue 09:00-10:00")
    talk.book("ana", "furnace", "Tue 09:00-10:00")
    talk.say("sam", "tell me if it frees up")
    talk.say("ana", "cancel R2")
    talk.tick()
    assert talk.say("sam", "yes").start == "2027-01-05T08:00:00Z"


def test_what_is_offered_in_place_of_a_wait_keeps_its_account(talk):
    talk.configure(
        groups=(Group(name="Patel lab", members=("sam",), accounts=("55012", "55013")),),
        closures=(Closure(first="2027-01-05", last="2027-01-05"),),
    )
    assert wait(talk, "sam", account="55013").code == "closed"
    assert "55013" in talk.say("sam", "yes").text
