from datetime import timedelta

import pytest

from bot.service import timers
from bot.service.service import Service
from ledger.booking.attendance.check_in import Begun, CheckIn, NothingToBegin, PleaseCheckIn
from ledger.booking.attendance.neighbours import TellNeighbour
from ledger.booking.attendance.no_shows import YouMissed
from ledger.booking.changes import ReleaseBooking
from ledger.booking.overrides.tools import BookFor
from ledger.booking.reminders import AboutToEnd, AboutToStart, StartReminders, StopReminders
from ledger.booking.waitlist.tools import JoinWaitlist, TimeFreed
from ledger.core.values import UserText
from ledger.mail import inbox
from tests.support.ledgers import at, between, span


@pytest.fixture
def watched(story):
    story.configure_instrument("furnace", check_in_minutes=15)
    story.member("ana", StopReminders())
    return story


def look(story, *times):
    """Run the timers at each of those times on Monday, and count the no-shows."""
    for time in times:
        story.it_is(f"Mon {time}")
        story.run_timers()
    return len(story.events("no_show"))


def test_a_no_show_is_released_and_offered_to_the_waitlist(watched):
    watched.book("ana", "furnace", "Mon 10:00-12:00")
    watched.member("ben", JoinWaitlist(instrument="furnace", minutes=60, **between("Mon 10:00-12:00")))
    heard = watched.listen()
    assert (look(watched, "10:00", "10:14"), look(watched, "10:15"), watched.booked()) == (0, 1, [])
    assert [(who, type(view)) for who, view in heard] == [
        ("ana", PleaseCheckIn),
        ("ana", YouMissed),
        ("ben", TimeFreed),
    ]
    assert (heard[0][1].by, heard[2][1].opening.slot) == (at("Mon 10:15"), span("Mon 10:15-11:15"))


def test_whoever_checks_in_keeps_their_booking(watched):
    watched.book("ana", "furnace", "Mon 10:00-12:00")
    watched.it_is("Mon 09:44")
    assert watched.member("ana", CheckIn()) == NothingToBegin()
    watched.it_is("Mon 09:45")
    assert watched.member("ben", CheckIn(request="R1")).code == "not_owner"
    assert isinstance(watched.member("ana", CheckIn()), Begun)
    assert look(watched, "10:00", "11:00") == 0


def test_the_time_to_check_in_runs_from_a_late_approval(watched):
    request = watched.pending("ana", "furnace", "Mon 10:00-12:00")
    look(watched, "10:00", "10:40")
    watched.approve(request)
    assert (look(watched, "10:41", "10:54"), look(watched, "10:55")) == (0, 1)


@pytest.mark.parametrize(("rest", "no_shows"), [("Mon 10:20-12:00", 1), ("Mon 11:00-12:00", 2)])
def test_whoever_asks_for_the_rest_from_now_on_is_there(watched, rest, no_shows):
    watched.book("ana", "furnace", "Mon 10:00-12:00")
    assert look(watched, "10:00", "10:15", "10:20") == 1
    watched.book("ana", "furnace", rest)
    assert look(watched, "10:21", "11:00", "11:30") == no_shows


def test_the_rest_that_an_approver_books_needs_a_check_in(watched):
    watched.book("ana", "furnace", "Mon 10:00-12:00")
    assert look(watched, "10:00", "10:15", "10:20") == 1
    watched.by_card(BookFor(instrument="furnace", username="ana", **between("Mon 10:20-12:00")))
    assert look(watched, "10:21", "11:00") == 2


def test_an_outsider_is_never_a_no_show(watched):
    watched.enter("Dr Visitor", "furnace", "Mon 10:00-12:00")
    with watched.nothing_recorded():
        look(watched, "10:00", "11:00")


def test_a_rule_that_begins_during_a_booking_leaves_time_to_check_in(story):
    story.book("ana", "furnace", "Mon 10:00-12:00")
    story.it_is("Mon 11:00")
    story.configure_instrument("furnace", check_in_minutes=5)
    assert (look(story, "11:00", "11:02"), look(story, "11:03")) == (0, 1)


@pytest.mark.parametrize(("asked", "state"), [("Mon 14:00-16:00", "pending"), ("Mon 10:00-13:00", "withdrawn")])
def test_a_no_show_leaves_a_move_to_another_time_pending(watched, asked, state):
    request = watched.book("ana", "furnace", "Mon 10:00-12:00")
    watched.move("ana", request, asked)
    assert (look(watched, "10:00", "10:15"), watched.states(request)) == (1, ["released", state])


@pytest.mark.parametrize("trouble", ["restart", "sleep", "lost connection", "stuck post"])
async def test_time_in_which_the_service_is_down_or_behind_counts_against_nobody(watched, trouble, monkeypatch):
    watched.book("ana", "furnace", "Mon 10:00-12:00")
    for clock in ("time", "monotonic"):
        monkeypatch.setattr(timers, clock, lambda: watched.clock.now.timestamp())
    service = Service(watched.ledger, lambda tx, news: None)
    running, post = timers.Timers(service), inbox.Incoming("post", "id-ana", "channel", None, "", UserText("start"), 1)

    async def run(first, last):
        for minute in range(first, last + 1):
            watched.clock.now = at("Mon 10:00") + timedelta(minutes=minute)
            await running.fire()
        return len(watched.events("no_show"))

    try:
        await run(0, 2)
        if trouble == "restart":
            running = timers.Timers(service)
        elif trouble == "lost connection":
            service.health.trouble("socket", "It is closed.")
            assert await run(3, 29) == 0
            service.health.well("socket")
        elif trouble == "stuck post":
            watched.write(lambda tx: inbox.store(tx, post))
            assert await run(3, 30) == 0
            watched.write(lambda tx: inbox.mark_handled(tx, post, "info", None, counted=False))
        assert (await run(30, 44), await run(45, 45)) == (0, 1)
    finally:
        service.close()


def test_the_next_person_hears_of_an_overrun(story):
    story.book("ana", "furnace", "Mon 09:00-10:00")
    story.book("ben", "furnace", "Mon 10:00-11:00")
    story.it_is("Mon 10:02")
    heard = story.listen()
    story.member("ana", TellNeighbour(word="over", minutes=10))
    assert [(who, view.word, view.minutes) for who, view in heard] == [("ben", "over", 10)]


def test_reminders_come_when_each_person_wants_them(story):
    story.book("ana", "furnace", "Mon 12:00-14:00")
    story.book("ben", "confocal", "Mon 12:00-14:00")
    story.member("ana", StartReminders(before_start=120))
    story.member("ana", StartReminders(before_end=10))
    heard, told = story.listen(), []
    for time in ("09:59", "10:00", "10:59", "11:00", "13:49", "13:50", "13:55"):
        look(story, time)
        told += [(time, who, type(view)) for who, view in heard]
        heard.clear()
    assert told == [("10:00", "ana", AboutToStart), ("11:00", "ben", AboutToStart), ("13:50", "ana", AboutToEnd)]


def test_a_lab_with_none_of_the_facilitys_keys_records_nothing_of_them(story):
    story.book("ana", "furnace", "Mon 10:00-12:00")
    dropped = story.book("ana", "furnace", "Mon 13:00-14:00")
    look(story, "10:00", "11:00", "12:55")
    assert not story.member("ana", ReleaseBooking(request=dropped)).is_late
    events = story.events()
    assert {each["type"] for each in events} == {
        *("lab_configured", "pinned", "proposed", "card_issued", "committed", "card_closed", "reminded", "released")
    }
    assert set(events[2]["data"]["content"]) == {"request", "revision", "holder", "instrument", "slots"}
    assert not {"currency", "groups", "quotas"} & set(events[0]["data"]["lab"])
    assert set(events[0]["data"]["lab"]["instruments"][1]) == {
        *("id", "name", "aliases", "cleaning_minutes", "training_required")
    }
    assert "unused" not in events[-1]["data"]
