"""Fetches the facts that the rules need, and finds slots with them."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from ledger.lab import Instrument
from ledger.refusals import HasLeft, Refusal, UnknownInstrument
from ledger.rules import WAIVED_BY, Rules, Waivable
from ledger.state import calendar
from ledger.state.members import has_left
from ledger.state.outages import unended_outages
from ledger.state.requests import Revision, find_request, known_request
from ledger.state.trainings import trainings_of
from ledger.tools import Result
from ledger.transaction import Transaction
from ledger.values import Entry, RequestId, Slot, UserId, UserText

# The nearest slot is nearly always within a day or two, so the search looks there before it reads more.
_REACHES = (timedelta(days=3), timedelta(days=21), timedelta(days=180))


@dataclass(frozen=True)
class Placed:
    slot: Slot
    searched: bool = False
    passed_bookings: tuple[Entry, ...] = ()  # Why a search did not take an earlier slot.
    passed_asks: tuple[Entry, ...] = ()


@dataclass(frozen=True)
class Unavailable(Result):
    """The time cannot be had. `nearest` is the next slot that could."""

    instrument: Instrument
    wanted: Slot
    reasons: tuple[Refusal, ...]
    nearest: Slot | None
    moving: RequestId | None = None
    purpose: UserText | None = None
    starting: datetime | None = None  # Which date of `moving`.


def instrument_named(tx: Transaction, name: str) -> Instrument | UnknownInstrument:
    return tx.lab.instrument(name) or UnknownInstrument(UserText(name), tx.lab.instruments)


class Planner:
    """One person's view of one instrument. A request never stands in its own way."""

    def __init__(
        self,
        tx: Transaction,
        instrument: Instrument,
        user: UserId | None,
        request: RequestId | None = None,
        waived: tuple[Waivable, ...] = (),
    ) -> None:
        training = trainings_of(tx.db, user).get(instrument.id) if instrument.training_required else None
        outages = tuple(each for each in tx.once(unended_outages) if each.instrument == instrument.id)
        self.rules = Rules(tx.lab, instrument, tx.now, training, outages, waived)
        self._tx, self._instrument, self._request = tx, instrument, request

    def bookings(self, near: Slot) -> list[Entry]:
        found = calendar.booked_on(self._tx.db, self._instrument.id, near.padded(self._instrument.cleaning))
        return [each for each in found if each.request != self._request]

    def rivals(self, near: Slot) -> list[Entry]:
        return _rivals(self._tx, self._instrument, near, self._request)

    def broken_by(self, slot: Slot, *, under_way: bool = False) -> tuple[Refusal, ...]:
        return self.rules.broken_by(slot, self.bookings(slot), under_way=under_way)

    def place(self, wanted: Slot, minutes: int | None, *, under_way: bool = False) -> Placed | Unavailable:
        """Take the exact slot, or with `minutes` search it as a window."""
        if minutes is None or timedelta(minutes=minutes) == wanted.length:
            reasons = self.broken_by(wanted, under_way=under_way)
            return self._unavailable(wanted, wanted.length, reasons) if reasons else Placed(wanted)
        length = timedelta(minutes=minutes)
        bookings, asks = self.bookings(wanted), self.rivals(wanted)
        slot = self.rules.first_fit(wanted, length, bookings, asks)
        if slot is None:
            return self._unavailable(wanted, length, self.rules.why_nothing_fits(wanted, length, bookings))
        skipped = Slot(max(wanted.start, self.rules.now), slot.start)
        if skipped.end <= skipped.start:
            return Placed(slot, searched=True)
        avoided = [each for each in self.rules.clashes(skipped, asks) if not self.rules.clashes(slot, [each])]
        return Placed(slot, True, tuple(self.rules.clashes(skipped, bookings)), tuple(avoided))

    def nearest(self, start: datetime, length: timedelta) -> Slot | None:
        """The first slot from `start` on that breaks no rule."""
        start = max(start, self.rules.now)
        if length <= timedelta() or any(self.rules.against_length(length)):
            return None
        for reach in _REACHES:
            window = Slot(start, start + reach + length)
            if slot := self.rules.first_fit(window, length, self.bookings(window), self.rivals(window)):
                return slot
        return None

    def _unavailable(self, wanted: Slot, length: timedelta, reasons: tuple[Refusal, ...]) -> Unavailable:
        return Unavailable(self._instrument, wanted, reasons, self.nearest(wanted.start, length), self._request)


def planner_for(tx: Transaction, revision: Revision) -> Planner:
    instrument = tx.lab.instrument_or_retired(revision.instrument)
    waived = revision.waiver.rules if revision.waiver else ()
    return Planner(tx, instrument, revision.holder.user, revision.request, waived)


def new_slots(tx: Transaction, revision: Revision) -> tuple[Slot, ...]:
    """What approving it would add. The dates of a series that it leaves alone are not judged again."""
    request = find_request(tx.db, revision.request) if revision.revision > 1 else None
    return request.new_in(revision) if request else revision.slots


def rivals_of(tx: Transaction, revision: Revision) -> list[Entry]:
    instrument = tx.lab.instrument_or_retired(revision.instrument)
    return [rival for slot in revision.slots for rival in _rivals(tx, instrument, slot, revision.request)]


def _rivals(tx: Transaction, instrument: Instrument, near: Slot, own: RequestId | None) -> list[Entry]:
    found = calendar.asked_on(tx.db, instrument.id, near.padded(instrument.cleaning))
    return [
        each for each in found if each.request != own and each.slot.end > tx.now and not has_left(tx, each.holder.user)
    ]


def obstacles_to(tx: Transaction, revision: Revision) -> tuple[Refusal, ...]:
    """Every rule that approving this revision now would break."""
    instrument = instrument_named(tx, revision.instrument)
    if isinstance(instrument, Refusal):
        return (instrument,)
    if has_left(tx, revision.holder.user):
        return (HasLeft(revision.holder),)
    planner, new = planner_for(tx, revision), new_slots(tx, revision)
    broken = [reason for slot in new for reason in planner.broken_by(slot, under_way=True)]
    booked = known_request(tx.db, revision.request).booked if new != revision.slots else None
    if booked and booked.of.holder.user != revision.holder.user:  # The time stays, but its new holder is judged.
        found = (reason for slot in revision.slots for reason in planner.broken_by(slot, under_way=True))
        broken += [each for each in found if WAIVED_BY.get(type(each)) == "training"][:1]
    return tuple(broken)
