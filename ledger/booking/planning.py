"""Fetches the facts that the rules need, and finds slots with them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from ledger.booking import calendar
from ledger.booking.outages.state import unended_outages
from ledger.booking.quotas import shares_of
from ledger.booking.requests.state import Revision, Waivable, find_request, known_request
from ledger.booking.rules import Case, TooLong, TooShort, reasons_against
from ledger.booking.search import first_fit, why_nothing_fits
from ledger.core.lab import Instrument
from ledger.core.refusals import Refusal
from ledger.core.tools import Result
from ledger.core.transaction import Transaction
from ledger.core.values import Entry, RequestId, Slot, UserId, UserText
from ledger.people.roster.state import former_members, has_left
from ledger.people.training import trainings_of

# The nearest slot is nearly always within a day or two, so the search looks there before it reads more.
_REACHES = (timedelta(days=3), timedelta(days=21), timedelta(days=180))


@dataclass(frozen=True)
class Placed:
    slot: Slot
    searched: bool = False
    passed_bookings: tuple[Entry, ...] = ()  # Why a search did not take an earlier slot.
    passed_asks: tuple[Entry, ...] = ()


class Unavailable(Result):
    """The time cannot be had. `nearest` is the next slot that could."""

    instrument: Instrument
    wanted: Slot
    reasons: tuple[Refusal, ...]
    nearest: Slot | None
    moving: RequestId | None = None
    purpose: UserText | None = None
    starting: datetime | None = None  # Which date of `moving`.
    account: str | None = None
    instead: Instrument | None = None  # `nearest` is on this one, of the same pool.
    keeps: bool = False  # `nearest` would be a booking of its own, beside `moving`.
    length: timedelta | None = None  # What was looked for in `wanted`, if that is longer.


class Planner:
    """One person's view of one instrument. A request never stands in its own way."""

    def __init__(
        self,
        tx: Transaction,
        instrument: Instrument,
        user: UserId | None,
        request: RequestId | None = None,
        waived: tuple[Waivable, ...] = (),
        beside: Sequence[Revision] = (),
    ) -> None:
        training = trainings_of(tx.db, user).get(instrument.id) if instrument.training_required else None
        outages = tuple(each for each in unended_outages(tx.db) if each.instrument == instrument.id)
        self.case = Case(tx.lab, instrument, tx.now, training, outages, waived)  # Without the quotas.
        self._user, self._beside = user, beside
        self._tx, self._instrument, self._request = tx, instrument, request

    def bookings(self, near: Slot) -> list[Entry]:
        found = calendar.booked_on(self._tx.db, self._instrument.id, near.padded(self._instrument.cleaning))
        replaced = {self._request, *(each.request for each in self._beside)}
        here = (each for each in self._beside if each.instrument == self._instrument.id)
        coming = [Entry(each.request, each.instrument, slot, each.holder) for each in here for slot in each.slots]
        return [each for each in found if each.request not in replaced] + coming

    def rivals(self, near: Slot) -> list[Entry]:
        return _rivals(self._tx, self._instrument, near, self._request)

    def case_in(self, during: Slot) -> Case:
        """For judging time in that period."""
        quotas = [each for each in self._tx.lab.quotas if each.covers(self._instrument)]
        shares = shares_of(self._tx, self._user, quotas, during, self._request, self._beside) if quotas else ()
        return replace(self.case, shares=tuple(shares))

    def case_of(self, slots: Sequence[Slot], kept: tuple[Slot, ...] = (), **more: Any) -> Case:
        near = dict.fromkeys(each for slot in slots for each in self.bookings(slot))
        ends = [end for each in (*slots, *kept) for end in (each.start, each.end)] or [self.case.now]
        return replace(
            self.case_in(Slot(min(ends), max(ends))), slots=tuple(slots), kept=kept, bookings=tuple(near), **more
        )

    def broken_by(self, slot: Slot, *, under_way: bool = False) -> tuple[Refusal, ...]:
        return reasons_against(self.case_of([slot], under_way=under_way))

    def place(self, wanted: Slot, minutes: int | None, *, under_way: bool = False) -> Placed | Unavailable:
        """Take the exact slot, or with `minutes` search it as a window."""
        if minutes is None or timedelta(minutes=minutes) == wanted.length:
            reasons = self.broken_by(wanted, under_way=under_way)
            return self._unavailable(wanted, wanted.length, reasons) if reasons else Placed(wanted)
        length = timedelta(minutes=minutes)
        bookings, asks = self.bookings(wanted), self.rivals(wanted)
        case = self.case_in(wanted.padded(length))
        slot = first_fit(case, wanted, length, bookings, asks)
        if slot is None:
            return self._unavailable(wanted, length, why_nothing_fits(case, wanted, length, bookings))
        skipped = Slot(max(wanted.start, self.case.now), slot.start)
        if skipped.end <= skipped.start:
            return Placed(slot, searched=True)
        avoided = [each for each in self.case.clashes(skipped, asks) if not self.case.clashes(slot, [each])]
        return Placed(slot, True, tuple(self.case.clashes(skipped, bookings)), tuple(avoided))

    def nearest(self, start: datetime, length: timedelta) -> Slot | None:
        """The first slot from `start` on that breaks no rule."""
        start = max(start, self.case.now)
        reasons = reasons_against(replace(self.case, slots=(Slot(start, start + length),)))
        if length <= timedelta() or any(isinstance(each, TooLong | TooShort) for each in reasons):
            return None
        for reach in _REACHES:
            window = Slot(start, start + reach + length)
            if slot := first_fit(self.case_in(window), window, length, self.bookings(window), self.rivals(window)):
                return slot
        return None

    def _unavailable(self, wanted: Slot, length: timedelta, reasons: tuple[Refusal, ...]) -> Unavailable:
        nearest, sought = self.nearest(wanted.start, length), length if length < wanted.length else None
        return Unavailable(self._instrument, wanted, reasons, nearest, self._request, length=sought)


def planner_for(tx: Transaction, revision: Revision, parts: Sequence[Revision] = ()) -> Planner:
    instrument = tx.lab.instrument_or_retired(revision.instrument)
    waived = revision.waiver.rules if revision.waiver else ()
    beside = [each for each in parts if each.request != revision.request]
    return Planner(tx, instrument, revision.holder.user, revision.request, waived, beside)


def new_slots(tx: Transaction, revision: Revision) -> tuple[Slot, ...]:
    """What approving it would add. The dates of a series that it leaves alone are not judged again."""
    request = find_request(tx.db, revision.request) if revision.revision > 1 else None
    return request.new_in(revision) if request else revision.slots


def rivals_of(tx: Transaction, revision: Revision) -> list[Entry]:
    instrument = tx.lab.instrument_or_retired(revision.instrument)
    return [rival for slot in revision.slots for rival in _rivals(tx, instrument, slot, revision.request)]


def _rivals(tx: Transaction, instrument: Instrument, near: Slot, own: RequestId | None) -> list[Entry]:
    found = calendar.asked_on(tx.db, instrument.id, near.padded(instrument.cleaning))
    return of_members(tx, [each for each in found if each.request != own and each.slot.end > tx.now])


def of_members(tx: Transaction, asks: list[Entry]) -> list[Entry]:
    """A former member's requests rest until they come back."""
    former = former_members(tx.db) if asks else {}
    return [each for each in asks if each.holder.user not in former]


def obstacles_to(tx: Transaction, revision: Revision) -> tuple[Refusal, ...]:
    """Every rule that approving this revision now would break."""
    return reasons_against(case_of(tx, revision))


def case_of(tx: Transaction, revision: Revision, parts: Sequence[Revision] = ()) -> Case:
    """`parts` go together with it. Time that passes from one member to another is judged anew."""
    booked = known_request(tx.db, revision.request).booking if revision.revision > 1 else None
    changes_hands = booked is not None and booked.holder.user != revision.holder.user
    is_passed_on = bool(changes_hands and booked and booked.holder.user)
    new = revision.slots if is_passed_on else new_slots(tx, revision)
    return planner_for(tx, revision, parts).case_of(
        new,
        kept=tuple(slot for slot in revision.slots if slot not in new),
        under_way=True,
        changes_hands=changes_hands,
        takes_over=booked if booked and (is_passed_on or booked.instrument != revision.instrument) else None,
        leaver=revision.holder if has_left(tx, revision.holder.user) else None,
    )
