"""A change that is approved late, or beside another, leaves true what has already happened."""

from datetime import date
from decimal import Decimal

import pytest

from ledger.booking.attendance.check_in import CheckIn
from ledger.booking.attendance.no_shows import MarkAsNoShow
from ledger.booking.changes import FinishBooking
from ledger.booking.exchanges import AcceptExchange, GiveBooking, SwapBookings
from ledger.booking.overrides.tools import BookFor, HandOver
from ledger.booking.requests.state import find_request
from ledger.booking.requests.tools import ProposeBooking
from ledger.booking.series import ProposeSeries
from ledger.booking.use.corrections import CorrectUse
from ledger.booking.use.hours import GroupHours
from ledger.booking.use.recharge import ExportCharges
from ledger.core.lab import Group, Instrument, Quota
from ledger.operating.offboarding import Offboard
from tests.support.ledgers import at, between

MONDAY = date(2027, 1, 4)


def groups(one, other):
    return (
        Group(name="A", lead="la", members=one, accounts=("a1", "a2")),
        Group(name="B", lead="lb", members=other, accounts=("b1",)),
    )


@pytest.fixture
def core(story):
    pool = {"pool": "qpcr", "check_in_minutes": 15, "cancel_notice_hours": 24}
    instruments = (
        Instrument(id="q1", name="Q one", rate=Decimal(100), **pool),
        Instrument(id="q2", name="Q two", rate=Decimal(10), **pool),
        Instrument(id="f", name="Furnace", rate=Decimal(60)),
    )
    story.configure(currency="EUR", groups=groups(("ana",), ("ben",)), instruments=instruments)
    story.enrol("ana", "ben", "la", "lb")
    return story


def at_each(story, *times):
    for time in times:
        story.it_is(time)
        story.run_timers()


def charges(story):
    found = story.desk(ExportCharges(future=True)).charges
    return [(each.line.instrument, each.payer.account, each.amount, each.line.mark) for each in found]


@pytest.mark.parametrize("change", ["gift", "switch"])
def test_time_that_was_used_goes_to_no_other_person_or_instrument(core, change):
    request = core.book("ana", "q1", "Mon 10:00-12:00")
    if change == "gift":
        core.member("ana", GiveBooking(request=request, username="ben"))
        core.member("ben", AcceptExchange(request=request))
    else:
        core.move("ana", request, "Mon 10:00-12:00", instrument="q2")
    at_each(core, "Mon 10:00")
    core.member("ana", CheckIn())
    at_each(core, "Mon 11:30")
    assert [each.code for each in core.approve(request).reasons] == ["under_way"]
    assert charges(core) == [("q1", "a1", 200, "")]


def test_a_check_in_lasts_through_a_change(core):
    request = core.book("ana", "q1", "Mon 10:00-12:00")
    at_each(core, "Mon 10:00")
    core.member("ana", CheckIn())
    at_each(core, "Mon 10:30")
    core.move("ana", request, "Mon 10:30-13:00")
    core.approve(request)
    at_each(core, "Mon 10:31", "Mon 10:50")
    assert charges(core) == [("q1", "a1", 50, ""), ("q1", "a1", 250, "")]


def test_the_time_to_check_in_starts_again_when_a_switch_is_approved(core):
    request = core.book("ana", "q1", "Mon 10:00-12:00")
    at_each(core, "Mon 10:00", "Mon 10:05")
    core.move("ana", request, "Mon 10:00-12:00", instrument="q2")
    at_each(core, "Mon 10:14")
    core.approve(request)
    at_each(core, "Mon 10:28")
    assert charges(core) == [("q2", "a1", 20, "")]
    at_each(core, "Mon 10:29")
    assert charges(core) == [("q2", "a1", 0, "no_show")]


def test_an_outsiders_booking_passes_no_quota_when_it_is_handed_over(core):
    core.configure(quotas=(Quota(per="person", hours_a_week=2),))
    core.by_card(BookFor(instrument="f", outsider="Dr Visitor", **between("Wed 09:00-17:00")))
    assert [each.code for each in core.by_card(HandOver(request="R1", username="ana")).reasons] == ["over_quota"]


def test_hours_stay_with_the_group_in_which_they_were_used(core):
    core.configure(quotas=(Quota(per="group", hours_a_week=4),))
    core.book("ana", "f", "Mon 09:00-13:00")
    at_each(core, "Tue 08:00")
    core.configure(groups=groups((), ("ben", "ana")))
    hours = [core.member(lead, GroupHours(first=MONDAY, last=MONDAY)).members for lead in ("la", "lb")]
    assert [sum(used.seconds for _, used, _ in each) / 3600 for each in hours] == [4, 0]
    assert [each.code for each in core.ask("la", "f", "Thu 09:00-10:00").reasons] == ["over_quota"]
    assert core.states(core.pending("ben", "f", "Wed 09:00-13:00")) == ["pending"]


def test_two_corrections_of_one_booking_both_hold(core):
    request = core.book("ana", "f", "Mon 10:00-12:00")
    at_each(core, "Mon 13:00")
    core.member("ana", CorrectUse(name=request, **between("Mon 10:00-11:00")))
    core.member("ana", CorrectUse(name=request, account="a2"))
    for _ in range(3):  # The second card is replaced by one that shows both.
        core.answer(core.click(core.open_cards()[0].handle))
    assert charges(core) == [("f", "a2", 60, "corrected")]
    assert core.desk(MarkAsNoShow(request=request)).code == "counts_already"


def test_a_no_show_stays_one_on_another_account(core):
    request = core.book("ana", "q1", "Mon 10:00-12:00")
    at_each(core, "Mon 10:00", "Mon 10:15", "Mon 13:00")
    core.by_card(CorrectUse(name=request, account="a2"))
    assert charges(core) == [("q1", "a2", 0, "no_show")]


def test_to_be_done_before_any_use_is_to_cancel_late(core):
    core.book("ana", "q1", "Mon 10:00-16:00")
    at_each(core, "Mon 10:00")
    core.member("ana", FinishBooking())
    assert charges(core) == [("q1", "a1", 0, "late_cancellation")]


def test_a_past_date_can_be_marked_as_missed_after_a_later_one_has_moved(core):
    days = (MONDAY, date(2027, 1, 5))
    core.member("ana", ProposeSeries(instrument="f", days=days, **between("Mon 10:00-12:00")))
    core.approve("R1")
    at_each(core, "Mon 13:00")
    core.move("ana", "R1", "Tue 11:00-13:00", starting=at("Tue 10:00"))
    core.approve("R1")
    core.by_card(MarkAsNoShow(request="R1"))
    assert charges(core) == [("f", "a1", 0, "no_show"), ("f", "a1", 120, "")]


def test_offboarding_ends_what_was_offered_to_that_person(core):
    request = core.book("ben", "f", "Tue 10:00-12:00")
    core.member("ben", GiveBooking(request=request, username="ana"))
    core.by_card(Offboard(username="ana"))
    assert core.member("ana", AcceptExchange(request=request)).code == "no_offer"


def test_a_gift_goes_on_the_account_that_its_taker_names(core):
    request = core.book("ben", "q1", "Mon 10:00-12:00")
    core.member("ben", GiveBooking(request=request, username="ana"))
    assert core.member("ana", AcceptExchange(request=request, account="b1")).code == "unknown_account"
    core.member("ana", AcceptExchange(request=request, account="a2"))
    core.approve(request)
    at_each(core, "Mon 10:00")
    core.member("ana", CheckIn())
    at_each(core, "Mon 12:00")
    assert [account for _, account, *_ in charges(core)] == ["a2"]


def test_in_a_swap_each_keeps_the_account_and_the_purpose_that_they_gave(core):
    core.member("ana", ProposeBooking(instrument="f", account="a2", purpose="beads", **between("Mon 10:00-12:00")))
    core.approve("R1")
    other = core.book("ben", "f", "Mon 13:00-14:00")
    core.member("ana", SwapBookings(request="R1", other=other))
    core.member("ben", AcceptExchange(request="R1", in_return=other))
    core.approve("R1")
    at_each(core, "Tue 08:00")
    assert [account for _, account, *_ in charges(core)] == ["b1", "a2"]
    held = [core.read(lambda tx, each=each: find_request(tx.db, each)).booking for each in ("R1", other)]
    assert [each.purpose and each.purpose.raw for each in held] == [None, "beads"]
