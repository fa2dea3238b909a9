"""The file that comes with a confirmation, and the feeds."""

import re
from datetime import date

import pytest
import sqlalchemy as sa
from icalendar import Calendar

from bot.chat.features.feeds.replies import feed_file
from bot.chat.wording.voice import Voice
from ledger.booking.changes import FinishBooking, ReleaseBooking
from ledger.booking.feeds.appointments import appointments_in, entries_in
from ledger.booking.feeds.tools import MOST_FEEDS, GiveFeed, feed_at
from ledger.booking.outages.tools import RequestOutage
from ledger.booking.overrides.tools import CancelBooking
from ledger.booking.series import ProposeSeries
from ledger.core import notes
from ledger.core.storage.tables import metadata
from ledger.core.store import Ledger
from ledger.core.values import Slot, UserText
from ledger.operating.binding import BindLab
from ledger.operating.lab_file import ConfigureLab
from ledger.overview import LabView
from tests.support.ledgers import BINDING, LAB, Story, at, between, span
from tests.support.talk import Talk

PURPOSE = "活细胞成像，" * 9 + "甲,乙;\n丙"


def events_in(content):
    return Calendar.from_ical(content).walk("VEVENT")


def files_to(talk, name):
    return [events_in(file.content) for each in talk.heard if each.reader == name for file in each.outgoing.files]


def state(events):
    """By UID, up to the lab's part of it."""
    return {
        each["UID"].partition("@")[0]: Slot(each.start, each.end) if each["STATUS"] == "CONFIRMED" else "cancelled"
        for each in events
    }


@pytest.fixture
def public(talk):
    talk.write(lambda tx: notes.leave(tx, notes.PUBLIC_URL, "https://lab.example.org"))
    return talk


def link(talk, name, text="feed"):
    return re.search(r"\nhttps://lab\.example\.org/feeds/(\w{40})\.ics\n", talk.say(name, text).text)[1]


def feed(talk, secret):
    def look(tx):
        if found := feed_at(tx, secret):
            listed = appointments_in(tx, entries_in(tx, found))
            return events_in(feed_file(Voice(LabView.of(tx), found.user), found, listed))
        return None

    return talk.read(look)


def test_book_move_move_cancel_is_one_event(talk):
    request = talk.book("sam", "confocal", "Tue 09:00-10:00")
    for when in ("Wed 09:00-10:00", "Thu 09:00-10:00"):
        talk.move("sam", request, "Sat 09:00-10:00")  # Thought better of before it was approved.
        talk.move("sam", request, when)
        talk.decide()
    talk.member("sam", ReleaseBooking(request=request))

    sent = [only for [only] in files_to(talk, "sam")]
    assert len({each["UID"] for each in sent}) == 1
    assert [(each["SEQUENCE"], each["STATUS"], each.start) for each in sent] == [
        (0, "CONFIRMED", at("Tue 09:00")),
        (1, "CONFIRMED", at("Wed 09:00")),
        (2, "CONFIRMED", at("Thu 09:00")),
        (3, "CANCELLED", at("Thu 09:00")),
    ]
    assert [each.outcome for each in talk.heard if each.outgoing.files] == ["booked"] * 3 + ["cancelled"]
    assert files_to(talk, "rao") == []


def test_another_labs_first_booking_is_another_event(talk):
    with Ledger.in_memory(talk.clock) as ledger:
        Story(ledger, "").operator(ConfigureLab(lab=LAB.model_copy(update={"name": "Next door"})))
        other = Talk(ledger, "")
        other.operator(BindLab(binding=BINDING))
        for lab in (talk, other):
            lab.book("sam", "confocal", "Tue 09:00-10:00")
        assert files_to(talk, "sam")[0][0]["UID"] != files_to(other, "sam")[0][0]["UID"]


def test_what_was_never_booked_gets_no_file(talk):
    talk.say("sam", f"cancel {talk.pending('sam', 'confocal', 'Tue 09:00-10:00')}")
    assert (talk.reply.outcome, files_to(talk, "sam")) == ("cancelled", [])


def test_each_date_of_a_series_keeps_its_uid(talk):
    days = tuple(date(2027, 1, day) for day in (5, 6, 7, 8))
    talk.member("sam", ProposeSeries(instrument="furnace", **between("Tue 09:00-10:00"), days=days))
    talk.decide()
    expected = {f"R1-{n}": span(f"{day} 09:00-10:00") for n, day in enumerate(("Tue", "Wed", "Thu", "Fri"), 1)}
    assert state(files_to(talk, "sam")[-1]) == expected

    talk.member("sam", ReleaseBooking(request="R1", starting=at("Fri 09:00")))
    expected["R1-4"] = "cancelled"
    assert state(files_to(talk, "sam")[-1]) == expected

    talk.it_is("Tue 12:00")
    talk.move("sam", "R1", "Fri 09:00-10:00", starting=at("Wed 09:00"))
    talk.decide()
    expected["R1-2"] = span("Fri 09:00-10:00")
    assert state(files_to(talk, "sam")[-1]) == expected

    talk.member("sam", ReleaseBooking(request="R1"))
    assert state(files_to(talk, "sam")[-1]) == expected | {"R1-2": "cancelled", "R1-3": "cancelled"}
    assert [{each["SEQUENCE"] for each in file} for file in files_to(talk, "sam")] == [{0}, {1}, {2}, {3}]


@pytest.mark.parametrize("ending", [FinishBooking(), ReleaseBooking(request="R1")])
def test_time_that_was_used_stays_in_the_calendar(talk, ending):
    talk.book("sam", "confocal", "Tue 10:00-12:00")
    talk.it_is("Tue 10:30")
    talk.member("sam", ending)
    last = files_to(talk, "sam")[-1]
    assert (state(last), last[0]["SEQUENCE"]) == ({"R1-1": span("Tue 10:00-10:30")}, 1)


@pytest.mark.parametrize(
    "action",
    [
        RequestOutage(instrument="confocal", **between("Tue 08:00-18:00")),
        CancelBooking(request="R1", reason=UserText("service")),
    ],
)
def test_a_booking_that_is_taken_away_is_cancelled_in_the_calendar(talk, action):
    talk.book("sam", "confocal", "Tue 10:00-12:00")
    talk.desk(action)
    talk.decide()
    assert [state(each) for each in files_to(talk, "sam")[1:]] == [{"R1-1": "cancelled"}]


@pytest.mark.parametrize("purpose", [PURPOSE, "a\nEND:VEVENT\nBEGIN:VEVENT", r"C:\New\new, 50%2C; <b>x</b>"])
def test_a_purpose_survives_the_feed_and_is_its_holders_alone(public, purpose):
    public.book("sam", "confocal", "Tue 09:00-10:00", purpose=UserText(purpose))
    public.book("ana", "furnace", "Tue 09:00-10:00")
    [own], [shared] = feed(public, link(public, "sam")), feed(public, link(public, "ana", "feed confocal"))
    assert (own["DESCRIPTION"], own["UID"]) == (purpose, files_to(public, "sam")[0][0]["UID"])
    assert (shared["SUMMARY"][:3], "DESCRIPTION" in shared) == ("sam", False)


def test_a_feed_lists_what_stands_and_not_the_distant_past(public):
    public.enter("Long ago", "confocal", "2020-01-06 09:00-10:00")
    kept, dropped = (public.book("sam", "confocal", f"{day} 09:00-10:00") for day in ("Tue", "Wed"))
    public.pending("sam", "confocal", "Thu 09:00-10:00")
    public.member("sam", ReleaseBooking(request=dropped))
    assert state(feed(public, link(public, "ana", "feed confocal"))) == {f"{kept}-1": span("Tue 09:00-10:00")}


def test_links_work_until_their_owner_or_the_pi_revokes_them(public):
    links = [link(public, "sam"), link(public, "sam"), link(public, "sam", "订阅日历 sem"), link(public, "ana")]

    def working():
        return [feed(public, each) is not None for each in links]

    public.say("sam", "撤销订阅 sem")
    assert working() == [True, True, False, True]
    public.say("sam", "revoke feeds")
    assert public.tell_desk("revoke feeds @ana", by="ben").outcome == "refused"
    assert working() == [False, False, False, True]
    public.tell_desk("revoke feeds @ana")
    assert working() == [False] * 4
    assert (len(public.events("feed_given")), len(public.events("feeds_revoked"))) == (4, 3)
    with public.nothing_recorded():
        assert public.say("sam", "revoke feeds").outcome == public.tell_desk("revoke feeds @ana").outcome == "info"


def test_the_secret_is_in_no_table_once_it_is_delivered(public):
    secret = link(public, "sam")
    stored = public.read(lambda tx: [tx.db.execute(sa.select(table)) for table in metadata.sorted_tables])
    assert secret not in repr([[tuple(row) for row in rows] for rows in stored]) + repr(public.result)


def test_without_a_public_address_the_reply_says_what_is_needed(talk):
    with talk.nothing_recorded():
        reply = talk.say("sam", "feed")
    assert (reply.code, "LQ_PUBLIC_URL" in reply.text) == ("no_public_url", True)


def test_one_person_cannot_pile_up_links(public):
    for _ in range(MOST_FEEDS + 1):
        public.member("sam", GiveFeed())
    assert (public.reply.code, len(public.events("feed_given"))) == ("too_many_feeds", MOST_FEEDS)
