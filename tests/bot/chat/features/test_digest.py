"""Once a day the PI hears what standing approvals booked."""

from ledger.booking.changes import ReleaseBooking
from ledger.booking.digest import SendDigest, ShowDigest
from ledger.booking.grants.tools import RequestGrant, RevokeGrant
from ledger.core.callers import TIMER
from ledger.core.refusals import NotApprover
from tests.support.ledgers import PI


def grant(talk):
    talk.desk(RequestGrant(instruments=("furnace",), until="2027-03-31"))
    talk.decide()


def test_it_comes_in_the_labs_morning_once_and_only_with_something_to_tell(talk):
    grant(talk)
    talk.ask("sam", "furnace", "Fri 12:00-13:00")
    talk.book("ana", "confocal", "Fri 12:00-13:00")
    assert talk.tick("Mon 23:00") == talk.tick("Tue 07:59") == []

    [digest] = talk.tick("Tue 08:00")

    assert (digest.reader, digest.outgoing.to.bot, digest.outcome) == (PI, "desk", "info")
    assert [word in digest.text for word in ("R1", "G1", "sam", "R2")] == [True, True, True, False]
    talk.ask("ben", "furnace", "Fri 14:00-15:00")
    talk.perform(TIMER, SendDigest())
    assert talk.latest == talk.tick("Tue 23:00") == []
    [digest] = talk.tick("Wed 08:00")
    assert ("R1" in digest.text, "R3" in digest.text, talk.tick("Thu 08:00")) == (False, True, [])


def test_a_week_offline_brings_one_that_misses_nothing(talk):
    grant(talk)
    for day in range(1, 26):
        talk.ask("sam", "furnace", f"2027-02-{day:02} 12:00-13:00")
    talk.move("sam", "R1", "Fri 12:00-13:00")
    talk.member("sam", ReleaseBooking(request="R2"))
    [digest] = talk.tick("2027-01-11 15:00")
    assert [digest.text.count(f"**R{number}**") for number in range(1, 26)] == [1] * 25


def test_the_last_bookings_of_a_revoked_grant_are_told_and_then_it_rests(talk):
    grant(talk)
    talk.it_is("Tue 09:00")
    talk.ask("sam", "furnace", "2027-02-01 12:00-13:00")
    talk.desk(RevokeGrant(grant="G1"))
    assert (len(talk.tick()), len(talk.tick("Wed 08:00"))) == (0, 1)
    with talk.nothing_recorded():
        talk.tick("Thu 08:00")
    grant(talk)
    talk.ask("sam", "furnace", "2027-02-02 12:00-13:00")
    talk.tick()
    assert "G2" in talk.tick("Fri 08:00")[0].text


def test_the_pi_may_ask_for_it_early(talk):
    grant(talk)
    assert talk.tell_desk("digest").outcome == "info"
    talk.ask("sam", "furnace", "Fri 12:00-13:00")
    assert all("R1" in talk.tell_desk(text).text for text in ("show me the daily digest", "每日汇总"))
    assert talk.desk(ShowDigest(), by="sam").code == NotApprover.code
    assert len(talk.tick("Tue 08:00")) == 1
