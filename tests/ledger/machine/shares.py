"""Pools, quotas and their waivers, series that change, and rules that change by card."""

from collections import Counter
from datetime import timedelta

from hypothesis import strategies as st
from hypothesis.stateful import rule

from ledger.booking import calendar
from ledger.booking.changes import ReleaseBooking
from ledger.booking.overrides.tools import BookFor
from ledger.booking.requests.approvals import known_revision
from ledger.booking.requests.events import Committed, Reinstated
from ledger.booking.series import ChangeSeries, ProposeSeries
from ledger.booking.undo import Undo
from ledger.core.lab import WEEKDAYS
from ledger.core.values import Slot
from ledger.operating.rule_changes import CloseLab, ReopenLab, SetLimit, SetQuota
from tests.ledger.machine import Machine, people
from tests.ledger.machine.requests import instruments, picks, quarters
from tests.support.ledgers import BERLIN

GROUPS = {"id-ana": "Optics", "id-ben": "Optics", "id-cho": "Cells"}
POOL = ("qpcr-a", "qpcr-b")


class Rules(Machine):
    MUST_MEET = ("OverQuota", "waived", "second of the pool", "series changed", "RulesChanged", "Undone")

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self._entries = self.story.bookings()
        self.story.watchers.append(self._no_quota_is_passed_without_a_waiver)

    def _no_quota_is_passed_without_a_waiver(self, tx):
        """A week that is over its quota, by a waiver or by a new rule, may only shrink."""
        old, self._entries = self._entries, list(calendar.all_bookings(tx.db))
        booked = (each for each in tx.recorded if isinstance(each, Committed | Reinstated))
        waivers = [known_revision(tx, each.request, each.revision).waiver for each in booked]
        for quota in tx.lab.quotas if old != self._entries else ():
            before = _minutes(quota, old)
            for key, minutes in _minutes(quota, self._entries).items():
                if minutes > max(quota.hours_a_week * 60, before[key]):
                    assert any(each and "quota" in each.rules for each in waivers), (quota, key, minutes)
                    self._met["waived"] += 1

    @rule(names=st.permutations(["ana", "ben", "cho"]), when=quarters)
    def everyone_wants_one_of_the_pool(self, names, when):
        slot = self._slot(when)
        for name in names:
            taken = {each.instrument for each in self.story.bookings() if each.slot.overlaps(slot)}
            result = self.story.ask(name, "qpcr", slot)
            self._settle(result)
            if hasattr(result, "placed"):
                assert result.revision.instrument in set(POOL) - taken
                self._met["second of the pool"] += POOL[0] in taken

    @rule(name=people, days=st.integers(0, 3), strict=st.booleans())
    def run_into_the_quota(self, name, days, strict):
        start = self.story.clock.now + timedelta(days=days, hours=5)
        first, second = (Slot(start + timedelta(hours=each), start + timedelta(hours=each + 2)) for each in (0, 2))
        for result in [self.story.ask(name, "qpcr", each) for each in (first, second)]:  # Each would fit alone.
            self._settle(result)
        for reason in getattr(self.story.ask(name, "qpcr-b", Slot(start, second.end)), "reasons", ()):
            self.met(reason)
        waiver = {} if strict else {"waive": ("quota",), "reason": "Deadline"}
        self._by_card(BookFor(instrument="qpcr-b", username=name, start=first.start, end=second.end, **waiver))

    @rule(name=people, on=instruments, when=quarters, replaced=st.integers(0, 2), waits=st.booleans())
    def change_a_series(self, name, on, when, replaced, waits):
        slot = self._slot(when)
        times = {"start": slot.start, "end": slot.end}
        asked = self.story.member(name, ProposeSeries(instrument=on, days=(self._day(1), self._day(2)), **times))
        if not hasattr(asked, "placed"):
            return
        if not waits:
            self._settle(asked)
        request, going = asked.revision.request, [each.start for each in asked.revision.slots[:replaced]]
        changed = self.story.member(name, ChangeSeries(request=request, days=(self._day(3),), replacing=going, **times))
        self._settle(changed)
        if hasattr(changed, "placed") and self.story.states(request)[-1] == "booked":
            days = [
                each.slot.start.astimezone(BERLIN).date() for each in self.story.bookings() if each.request == request
            ]
            assert days == [self._day(each) for each in (1, 2, 3)][replaced:]
            self._met["series changed"] += 1

    @rule(pick=picks, when=quarters)
    def give_up_a_date_and_undo_that(self, pick, when):
        request, holder = self._request(pick)
        starts = [each.slot.start for each in self.story.bookings() if each.request == request]
        self.story.member(holder, ReleaseBooking(request=request, starting=max(starts, default=None)))
        self._settle(self.story.ask("ben" if holder == "ana" else "ana", "furnace", self._slot(when)))
        self.met(self.story.member(holder, Undo()))

    @rule(on=instruments, pick=picks, number=st.integers(0, 4))
    def change_a_rule(self, on, pick, number):
        changes = (
            SetQuota(instruments=("qpcr" if on in POOL else on,), hours_a_week=number or None),
            SetLimit(instrument=on, limit="max_minutes", value=45 * number),
            SetLimit(instrument=on, limit="min_minutes", value=15 * number),
            CloseLab(first=self._day(number)),
            ReopenLab(day=self._day(number)),
        )
        before = self.story.bookings()
        self._by_card(changes[pick % len(changes)])
        assert self.story.bookings() == before


def _minutes(quota, entries):
    """For each person or group, and each week. Every time in the machine is a multiple of five minutes."""
    names, found = {it for each in quota.instruments for it in (POOL if each == "qpcr" else [each])}, Counter()
    for entry in (each for each in entries if not names or each.instrument in names):
        whose = entry.holder.user if quota.per == "person" else GROUPS[entry.holder.user]
        for step in range(entry.slot.length // timedelta(minutes=5)):
            local = (entry.slot.start + timedelta(minutes=5 * step)).astimezone(BERLIN)
            spans = quota.during.get(WEEKDAYS[local.weekday()], ()) if quota.during else [(0, 24 * 60)]
            found[whose, local.isocalendar().week] += 5 * any(a <= local.hour * 60 + local.minute < b for a, b in spans)
    return found
