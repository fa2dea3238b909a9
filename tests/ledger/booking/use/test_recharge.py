"""A facility's month. What each account owes is worked out here from the script alone, in whole minutes."""

import random
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import partial

import pytest

from ledger.booking.attendance.check_in import CheckIn
from ledger.booking.attendance.no_shows import MarkAsNoShow
from ledger.booking.changes import FinishBooking, ReleaseBooking
from ledger.booking.exchanges import AcceptExchange, GiveBooking
from ledger.booking.grants.tools import RequestGrant
from ledger.booking.requests.proposals import BookedAtOnce
from ledger.booking.requests.tools import ProposeBooking
from ledger.booking.use.corrections import CorrectUse, ReportUse
from ledger.booking.use.recharge import ExportCharges, ListMissed
from ledger.core.lab import Group, Instrument
from ledger.operating.rule_changes import SetLimit
from tests.support.ledgers import BERLIN, at, between, open_story

MINUTE, HOUR = timedelta(minutes=1), timedelta(hours=1)
RATES = {"scope": "42.50", "sorter": "95", "qpcr": "7.33", "spinner": "3.10"}
NEW_RATE, REGROUPED = at("2027-03-20 06:00"), at("2027-03-24 06:00")  # The clocks go forward on the 28th.
ACCOUNTS = {"Optics": ("OPT-1", "OPT-2"), "Cells": ("CELL-1",)}
GROUP_OF = {"ana": "Optics", "ben": "Optics", "cho": "Cells", "dee": "Cells", "eve": None}
FATES = ("used", "no_show", "late", "in time", "early", "corrected", "unbooked", "given", "marked", "unused")
MONTHS = {"March": (date(2027, 3, 1), date(2027, 3, 31)), "April": (date(2027, 4, 1), date(2027, 4, 30))}


def group_at(name, moment):
    return "Cells" if name == "ben" and moment >= REGROUPED else GROUP_OF[name]


def groups_at(moment):
    return tuple(
        Group(
            name=group, members=tuple(each for each in GROUP_OF if group_at(each, moment) == group), accounts=accounts
        )
        for group, accounts in ACCOUNTS.items()
    )


@dataclass
class Session:
    who: str
    on: str
    start: datetime
    end: datetime
    fate: str
    account: str | None = None
    request: str = field(init=False)

    @property
    def asked_at(self):
        return self.start - 50 * HOUR

    @property
    def used(self):
        return {
            **dict.fromkeys(("used", "unbooked", "given"), (self.start, self.end)),
            "early": (self.start, self.start + 35 * MINUTE),
            "corrected": (self.start + 10 * MINUTE, self.end + 25 * MINUTE),
        }.get(self.fate)

    @property
    def payer(self):
        """As of the day on which it was booked, or else used."""
        name, moment = ("cho", self.start) if self.fate == "given" else (self.who, self.asked_at)
        group = group_at(name, self.start if self.fate == "unbooked" else moment)
        return group and (group, self.account if self.account and self.fate != "given" else ACCOUNTS[group][0])


def script():
    draw, sessions = random.Random(1), []
    for day in (date(2027, 3, 4) + timedelta(days=each) for each in range(31)):
        for on in ("scope", "sorter", "qpcr"):
            start = at(f"{day} 09:00") + draw.randrange(0, 480, 15) * MINUTE
            who, fate = draw.choice(["ana", "ben", "dee", "eve"]), FATES[len(sessions) % len(FATES)]
            account = draw.choice([None, "OPT-2"]) if who == "ana" else None
            sessions.append(Session(who, on, start, start + draw.randrange(50, 200, 5) * MINUTE, fate, account))
    return [
        *sessions,
        Session("ben", "spinner", at("2027-03-23 20:00"), at("2027-03-23 22:00"), "unbooked"),
        Session("ana", "spinner", at("2027-03-27 20:00"), at("2027-03-28 08:00"), "used"),
        Session("ben", "spinner", at("2027-03-31 21:00"), at("2027-04-01 07:30"), "used", "CELL-1"),
    ]


def steps_of(story, it):
    def book():
        result = story.member(it.who, ProposeBooking(instrument=it.on, start=it.start, end=it.end, account=it.account))
        it.request = result.revision.request
        if not isinstance(result, BookedAtOnce):
            story.approve(it.request)

    def says(action, who=it.who, **more):
        return lambda: story.member(who, action(request=it.request, **more))

    def asks(make):
        story.member(it.who, make())
        story.answer(story.click(story.open_cards()[-1].handle))

    times, later = dict(zip(("start", "end"), it.used or (), strict=False)), it.end + 20 * HOUR
    if it.fate == "unbooked":
        yield later, partial(asks, lambda: ReportUse(instrument=it.on, account=it.account, **times))
        return
    yield it.asked_at, book
    yield it.start, story.run_timers
    yield it.start + 15 * MINUTE, story.run_timers
    if it.fate not in ("no_show", "late", "in time"):
        yield it.start + 5 * MINUTE, says(CheckIn, "cho" if it.fate == "given" else it.who)
    match it.fate:
        case "late" | "in time":
            yield it.start - (23 if it.fate == "late" else 24) * HOUR, says(ReleaseBooking)
        case "early":
            yield it.used[1], says(FinishBooking)
        case "corrected" | "unused":
            yield later, partial(asks, lambda: CorrectUse(name=it.request, **times))
        case "marked":
            yield later, lambda: story.by_card(MarkAsNoShow(request=it.request))
        case "given":
            yield it.start - 3 * HOUR, says(GiveBooking, username="cho")
            yield it.start - 2 * HOUR, says(AcceptExchange, "cho")
            yield it.start - HOUR, lambda: it.on == "qpcr" or story.approve(it.request)


def owed(sessions, first, last):
    """For each account: minutes used, cents, no-shows and late cancellations."""
    totals = defaultdict(Counter)
    for it in sessions:
        if it.used:
            moments = (it.used[0] + each * MINUTE for each in range((it.used[1] - it.used[0]) // MINUTE))
            minutes = sum(first <= each.astimezone(BERLIN).date() <= last for each in moments)
            rate = Fraction("51.25" if it.on == "scope" and it.used[0] >= NEW_RATE else RATES[it.on])
            totals[it.payer].update(minutes=minutes, cents=int(rate * 100 * minutes / 60 + Fraction(1, 2)))
        elif first <= it.start.astimezone(BERLIN).date() <= last:
            totals[it.payer].update(no_shows=it.fate in ("no_show", "marked"), late=it.fate == "late")
    return {payer: +each for payer, each in totals.items() if +each}


@pytest.fixture(scope="module")
def month():
    sessions = script()
    with open_story("sqlite://") as story:
        rules = {"cancel_notice_hours": 24, "check_in_minutes": 15}
        instruments = tuple(Instrument(id=on, name=on, rate=rate, **rules) for on, rate in RATES.items())
        story.configure(instruments=instruments, currency="EUR", groups=groups_at(story.clock.now))
        story.enrol(*GROUP_OF)
        story.by_card(RequestGrant(instruments=("qpcr",), until=date(2027, 5, 1)))
        steps = [
            (NEW_RATE, lambda: story.by_card(SetLimit(instrument="scope", limit="rate", value="51.25"))),
            (REGROUPED, lambda: story.configure(groups=groups_at(REGROUPED))),
            *(step for each in sessions for step in steps_of(story, each)),
        ]
        for story.clock.now, step in sorted(steps, key=lambda each: each[0]):
            step()
        story.it_is("2027-05-01 09:00")
        yield story, sessions


@pytest.mark.parametrize(("first", "last"), MONTHS.values(), ids=MONTHS)
def test_each_account_owes_what_the_script_says(month, first, last):
    story, sessions = month
    found = {
        payer and (payer.group, payer.account): +Counter(
            minutes=it.used // MINUTE, cents=it.amount * 100, no_shows=it.no_shows, late=it.late_cancellations
        )
        for payer, _, it in story.desk(ExportCharges(first=first, last=last)).accounts
    }
    assert {payer: each for payer, each in found.items() if each} == owed(sessions, first, last)


def test_nights_are_charged_by_real_hours_and_split_at_the_months_end(month):
    story, _ = month
    march, april = (story.desk(ExportCharges(first=a, last=b, instrument="spinner")) for a, b in MONTHS.values())
    assert [(each.payer.account, each.used / HOUR, each.amount) for each in march.charges + april.charges] == [
        ("OPT-1", 2, Decimal("6.20")),
        ("OPT-1", 11, Decimal("34.10")),
        ("CELL-1", 3, Decimal("9.30")),
        ("CELL-1", 7.5, Decimal("23.25")),
    ]
    [(_, was_open, total)] = march.instruments
    assert (was_open / HOUR, total.used / HOUR) == (31 * 24 - 1, 16)


def test_every_no_show_and_late_cancellation_is_listed_and_the_month_replays(month):
    story, sessions = month
    marks = {"no_show": "no_show", "marked": "no_show", "late": "late_cancellation"}
    listed = {each.line.name: each.line.mark for each in story.desk(ListMissed()).charges}
    assert listed == {each.request: marks[each.fate] for each in sessions if each.fate in marks}
    story.verify()


def test_what_is_to_come_is_left_out_unless_asked_for(story):
    story.configure_instrument("furnace", rate=Decimal(10))
    story.book("ana", "furnace", "Mon 09:00-12:00")
    story.it_is("Mon 10:00")
    assert [story.desk(ExportCharges(future=each)).accounts[0][2].amount for each in (None, True)] == [10, 30]


def test_a_correction_leaves_the_booking_on_record_and_needs_both_times(story):
    request = story.book("ana", "furnace", "Mon 09:00-12:00")
    story.it_is("Mon 13:00")
    assert story.member("ana", CorrectUse(name=request, end=at("Mon 10:00"))).code == "invalid_time"
    assert story.member("ben", CorrectUse(name=request)).code == "not_owner"
    story.by_card(CorrectUse(name=request, **between("Mon 09:00-10:00")))
    [charge] = story.desk(ExportCharges()).charges
    assert (charge.line.mark, charge.booked, charge.used, charge.amount) == ("corrected", 3 * HOUR, HOUR, None)
    assert story.bookings()[0].slot.length == 3 * HOUR


def test_a_first_rate_and_the_currency_hold_for_earlier_use_unless_that_was_on_record(story):
    story.configure_instrument("furnace", rate=Decimal(10))
    story.book("ana", "furnace", "Mon 09:00-10:00")
    story.book("ana", "confocal", "Mon 10:00-11:00")
    story.it_is("Mon 15:00")
    for instrument in ("confocal", "sem"):
        story.configure_instrument(instrument, rate=Decimal(60))
    story.it_is("Mon 16:00")
    story.configure_instrument("sem", rate=Decimal(90))
    story.configure(currency="EUR")
    story.by_card(ReportUse(instrument="sem", username="ana", **between("Mon 12:00-13:00")))
    charged = [(each.line.instrument, each.amount, each.currency) for each in story.desk(ExportCharges()).charges]
    assert charged == [("furnace", 10, "EUR"), ("confocal", None, "EUR"), ("sem", 60, "EUR")]
