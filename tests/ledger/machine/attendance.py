"""Check-ins and no-shows, and what an approver does with other people's time."""

from datetime import datetime, timedelta

from hypothesis import strategies as st
from hypothesis.stateful import rule

from ledger.booking.attendance.check_in import CheckIn
from ledger.booking.attendance.no_shows import MarkAsNoShow
from ledger.booking.overrides.tools import MoveBooking
from ledger.booking.requests.card import Booked
from ledger.operating.offboarding import Offboard, OffboardCard
from tests.ledger.machine import Machine, people
from tests.ledger.machine.requests import instruments, picks, quarters
from tests.support.ledgers import PI


class Rules(Machine):
    MUST_MEET = ("Begun", "no-show", "Missed", "moved for another", "OffboardCard")

    @rule(name=people, comes=st.booleans())
    def book_for_now_and_come_or_not(self, name, comes):
        self._settle(self.story.ask(name, "qpcr", self._slot((0, 3))))
        self.story.run_timers()
        if comes:
            self.met(self.story.member(name, CheckIn()))
        for minutes in (10, 5):
            self.story.clock.advance(minutes=minutes)
            self.story.run_timers()

    @rule(pick=picks)
    def mark_a_no_show(self, pick):
        begun = [each.request for each in self.story.bookings() if each.slot.start <= self.story.clock.now] or ["R1"]
        self._by_card(MarkAsNoShow(request=begun[pick % len(begun)]))

    @rule(by=st.just(PI) | people, pick=picks, on=st.none() | instruments, when=quarters)
    def move_anothers(self, by, pick, on, when):
        (request, holder), slot = self._request(pick), self._slot(when)
        result = self._by_card(MoveBooking(request=request, start=slot.start, end=slot.end, instrument=on), by)
        if isinstance(result, Booked):
            assert (request, holder, slot) in [
                (it.request, it.holder.name.raw, it.slot) for it in self.story.bookings()
            ]
            self._met["moved for another"] += 1

    @rule(name=people)
    def offboard(self, name):
        others = [each for each in self.story.bookings() if each.holder.name.raw != name]
        assert isinstance(self._by_card(Offboard(username=name)), OffboardCard)
        left = self.story.bookings()
        assert [each for each in left if each.holder.name.raw != name] == others
        assert all(each.slot.end <= self.story.clock.now for each in left if each not in others)

    def teardown(self):
        try:
            self._the_rule_released_only_those_who_were_asked_and_had_their_time()
        finally:
            super().teardown()

    def _the_rule_released_only_those_who_were_asked_and_had_their_time(self):
        asked, came, approved = set(), set(), {}
        for event in self.events():
            data, now = event["data"], datetime.fromisoformat(event["at"])
            date = data.get("request"), data.get("slot", {}).get("start")
            if event["type"] == "committed":
                approved.setdefault(data["request"], now)
            elif event["type"] in ("asked_to_check_in", "checked_in"):
                (came if event["type"] == "checked_in" else asked).add(date)
            elif event["type"] == "no_show" and event["level"] != "L3":
                assert date in asked - came
                assert now >= max(datetime.fromisoformat(date[1]), approved[date[0]]) + timedelta(minutes=15)
                self._met["no-show"] += 1
