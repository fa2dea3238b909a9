from datetime import date, timedelta

import pytest

from ledger.booking.changes import ReleaseBooking
from ledger.booking.exchanges import GiveBooking
from ledger.booking.grants.tools import RequestGrant
from ledger.booking.overrides.tools import HandOver, WaiveRules
from ledger.booking.requests.proposals import Pending
from ledger.booking.series import ProposeSeries
from ledger.booking.undo import Undo
from ledger.booking.use.hours import GroupHours
from ledger.core.lab import Group, Quota
from ledger.operating.rule_changes import SetQuota
from tests.support.ledgers import at, between, codes


@pytest.fixture
def shared(story):
    quota = Quota(instruments=("furnace",), per="group", hours_a_week=4)
    story.configure(groups=(Group(name="Optics", lead="ana", members=("ben",)),), quotas=(quota,))
    story.enrol("ana", "ben", "cho")
    return story


def series(story, *days):
    dates = tuple(date(2027, 1, each) for each in days)
    return story.member("ana", ProposeSeries(instrument="furnace", days=dates, **between("Tue 09:00-11:00")))


def test_every_date_of_a_series_counts_in_its_own_week(shared):
    [(day, reason)] = series(shared, 5, 6, 7, 12).refused
    assert (day, reason.code, reason.group, reason.left) == (date(2027, 1, 7), "over_quota", "Optics", timedelta())


def test_it_is_checked_again_at_approval_and_can_be_waived(shared):
    late = shared.pending("ana", "furnace", "Tue 09:00-12:00")
    shared.book("ben", "furnace", "Wed 09:00-11:00")
    assert codes(shared.approve(late)) == ["over_quota"]
    shared.by_card(WaiveRules(request=late, waive=("quota",), reason="Thesis"))
    week = GroupHours(first=date(2027, 1, 4), last=date(2027, 1, 10))
    assert [each.taken for each in shared.member("ana", week).allowances] == [timedelta(hours=5)]
    assert shared.member("ben", week).code == "not_owner"


def test_a_gift_counts_for_whoever_gets_it_but_not_twice_within_a_group(shared):
    own, outside = shared.book("ana", "furnace", "Tue 09:00-13:00"), shared.book("cho", "furnace", "Wed 09:00-10:00")
    assert codes(shared.member("cho", GiveBooking(request=outside, username="ben"))) == ["over_quota"]
    assert shared.member("ana", GiveBooking(request=own, username="ben")).exchange.to.user == "id-ben"


def test_undo_counts_the_other_dates_of_a_series(shared):
    shared.approve(request := series(shared, 5, 6).revision.request)
    shared.member("ana", ReleaseBooking(request=request, starting=at("Wed 09:00")))
    shared.book("ben", "furnace", "Thu 09:00-11:00")
    assert shared.member("ana", Undo()).why.code == "over_quota"


def test_a_standing_approval_does_not_book_pending_dates_that_no_longer_fit(shared):
    request = series(shared, 5, 12).revision.request
    shared.book("ben", "furnace", "2027-01-13 09:00-13:00")
    shared.by_card(RequestGrant(instruments=("furnace",), until=date(2027, 2, 1)))
    assert isinstance(shared.move("ana", request, "Tue 10:00-12:00", starting=at("Tue 09:00")), Pending)
    assert codes(shared.approve(request)) == ["over_quota"]


def test_a_new_quotas_card_lists_a_series_that_passes_it_only_as_a_whole(shared):
    shared.approve(series(shared, 5, 6, 12).revision.request)
    heard = shared.listen()
    assert shared.by_card(SetQuota(instruments=("furnace",), per="group", hours_a_week=3)).affected == 2
    assert [each.slot.start for each in dict(heard)["ana"].affected] == [at("Tue 09:00"), at("Wed 09:00")]
    assert len(shared.bookings()) == 3


def test_an_outsiders_booking_counts_in_its_own_week_for_whoever_is_handed_it(shared):
    shared.book("ben", "furnace", "2027-01-12 09:00-13:00")
    visitors = shared.enter("Visitor", "furnace", "2027-01-13 09:00-12:00")
    assert codes(shared.by_card(HandOver(request=visitors, username="ana"))) == ["over_quota"]
