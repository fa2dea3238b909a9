"""Use that was not booked, and corrections to past hours."""

from datetime import timedelta
from itertools import combinations

from hypothesis import strategies as st
from hypothesis.stateful import rule

from ledger.booking.use.corrections import CorrectUse, ReportUse
from ledger.booking.use.lines import lines_in
from ledger.core.values import DAWN, Slot
from tests.ledger.machine import Machine, people
from tests.ledger.machine.requests import instruments, picks


class Rules(Machine):
    MUST_MEET = ("use entered", "use corrected")

    def _use_so_far(self):
        return self.story.read(lambda tx: [each for each in lines_in(tx, Slot(DAWN, tx.now)) if each.used])

    def _enter(self, action):
        """Whether it was entered. Only the card changes the record, and nobody's time counts twice."""
        bookings, before = self.story.bookings(), self._use_so_far()
        self.story.desk(action)
        assert self._use_so_far() == before
        is_entered = type(self._by_card(action)).__name__ == "UseOnRecord"
        after = self._use_so_far()
        assert self.story.bookings() == bookings
        assert is_entered or after == before
        for one, two in combinations(after, 2):
            if (one.entered or two.entered) and (one.holder.user, one.instrument) == (two.holder.user, two.instrument):
                assert not one.used.overlaps(two.used), (one, two)
        return is_entered

    @rule(name=people, on=instruments, ago=st.integers(1, 6), pick=picks)
    def enter_use_and_correct_some(self, name, on, ago, pick):
        end = self.story.clock.now - timedelta(minutes=20 * ago)
        if self._enter(ReportUse(instrument=on, username=name, start=end - timedelta(hours=1), end=end)):
            assert Slot(end - timedelta(hours=1), end) in [each.used for each in self._use_so_far()]
            self._met["use entered"] += 1
        if lines := self._use_so_far():
            line = lines[pick % len(lines)]
            longer = Slot(line.used.start - timedelta(minutes=25), line.used.end)
            if self._enter(CorrectUse(name=line.name, start=longer.start, end=longer.end)):
                assert longer in [each.used for each in self._use_so_far() if each.name == line.name]
                self._met["use corrected"] += 1
