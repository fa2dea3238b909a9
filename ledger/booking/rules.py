"""The booking rules: one list of pure functions. Each is handed a whole revision, the facts and the time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from itertools import pairwise

from ledger.booking.outages.state import Outage
from ledger.booking.quotas import Share
from ledger.booking.requests.state import Revision, Waivable
from ledger.core.lab import Closure, Instrument, Lab, Quota, without
from ledger.core.refusals import Backwards, HasLeft, Past, Refusal, UnknownInstrument
from ledger.core.values import Entry, Holder, RequestId, Slot, UserText
from ledger.people.training import Training

GRACE = timedelta(minutes=15)  # "qPCR now" is typed after walking up to it.
LONGEST = timedelta(days=366)


class TooLong(Refusal):
    code = "too_long"
    longest: timedelta


class TooShort(Refusal):
    code = "too_short"
    shortest: timedelta


class OverQuota(Refusal):
    code = "over_quota"
    quota: Quota
    group: str | None
    week: date  # Its Monday.
    left: timedelta


class BeyondHorizon(Refusal):
    code = "beyond_horizon"
    days: int
    last: date


class Closed(Refusal):
    code = "closed"
    closure: Closure


class OutsideHours(Refusal):
    code = "outside_hours"
    day: date
    open: tuple[Slot, ...]


class Untrained(Refusal):
    code = "training_required"


class TrainingExpired(Refusal):
    code = "training_required"
    until: date


class Conflict(Refusal):
    code = "conflict"
    clash: Entry
    cleaning: timedelta


class OverlapsItself(Refusal):
    code = "conflict"


class OutOfService(Refusal):
    code = "out_of_service"
    outage: Outage


class HasBegun(Refusal):
    code = "under_way"
    request: RequestId


class NoRoom(Refusal):
    """A window that is shorter than the time wanted in it, or too little of which is still ahead."""

    code = "no_room"
    length: timedelta


@dataclass(frozen=True, slots=True)
class Case:
    """One person's wish for one instrument, and all that the rules need to know."""

    lab: Lab
    instrument: Instrument
    now: datetime
    training: Training | None = None
    outages: tuple[Outage, ...] = ()
    waived: tuple[Waivable, ...] = ()
    slots: tuple[Slot, ...] = ()  # The dates that would be added.
    kept: tuple[Slot, ...] = ()  # The dates that it holds already, which are not judged again.
    bookings: Sequence[Entry] = ()  # Those of other requests.
    under_way: bool = False  # A date may have begun, however long ago.
    changes_hands: bool = False  # The dates that are kept get another holder.
    takes_over: Revision | None = None  # The booking of another member, or on another instrument, that it replaces.
    shares: tuple[Share, ...] = ()
    leaver: Holder | None = None  # The holder, if they have left the lab.

    @property
    def new_to_its_holder(self) -> list[Slot]:
        return sorted([*self.slots, *(slot for slot in self.kept if self.changes_hands and slot.end > self.now)])

    def clashes(self, slot: Slot, entries: Sequence[Entry]) -> list[Entry]:
        """Cleaning follows every booking, so the gap is needed on both sides."""
        padded = slot.padded(self.instrument.cleaning)
        return [each for each in entries if each.slot.overlaps(padded)]


Breaches = Iterator[tuple[Slot, Refusal]]


@dataclass(frozen=True, slots=True)
class Rule:
    check: Callable[[Case], Breaches]
    waived_by: Waivable | None = None
    final: bool = False  # No later rule is asked about a date that breaks it.


def _instrument_exists(case: Case) -> Breaches:
    if case.lab.instrument(case.instrument.id) is None:
        unknown = UnknownInstrument(UserText(case.instrument.id), case.lab.instruments)
        yield from ((slot, unknown) for slot in case.slots or case.kept)


def _holder_is_a_member(case: Case) -> Breaches:
    if case.leaver:
        yield from ((slot, HasLeft(case.leaver)) for slot in case.slots or case.kept)


def _lies_ahead(case: Case) -> Breaches:
    for slot in case.slots:
        if slot.end <= slot.start:
            yield slot, Backwards()
        elif slot.end <= case.now or (slot.start < case.now - GRACE and not case.under_way):
            yield slot, Past(case.now)


def _rewrites_no_use(case: Case) -> Breaches:
    """Time that has been used stays with whoever used it, on the instrument that they used."""
    if old := case.takes_over:
        used = [each for each in old.slots if each.start < case.now - GRACE]
        begun = (slot for slot in case.slots if slot.start < case.now - GRACE and any(map(slot.overlaps, used)))
        yield from ((slot, HasBegun(old.request)) for slot in begun)


def _within_a_year(case: Case) -> Breaches:
    minutes = None if "length" in case.waived else case.instrument.max_minutes
    longest = min(timedelta(minutes=minutes), LONGEST) if minutes else LONGEST
    return ((slot, TooLong(longest)) for slot in case.slots if slot.length > LONGEST)


def _holder_is_trained(case: Case) -> Breaches:
    for slot in case.new_to_its_holder if case.instrument.training_required else ():
        if case.training is None:
            yield slot, Untrained()
        elif case.training.until and not case.training.lasts(case.lab, slot.end):
            yield slot, TrainingExpired(case.training.until)


def _not_too_long(case: Case) -> Breaches:
    if minutes := case.instrument.max_minutes:
        longest = timedelta(minutes=minutes)
        yield from ((slot, TooLong(longest)) for slot in case.slots if slot.length > longest)


def _not_too_short(case: Case) -> Breaches:
    shortest = timedelta(minutes=case.instrument.min_minutes or 0)
    return ((slot, TooShort(shortest)) for slot in case.slots if slot.length < shortest)


def _within_quota(case: Case) -> Breaches:
    """Date by date. A change that leaves a week with no more than it has breaks none."""
    lab, new = case.lab, case.new_to_its_holder
    for share in case.shares:
        kept = [slot for slot in case.kept if slot not in new]
        taken = [*share.others, *kept, *without(sorted(share.used), [*new, *kept])]
        for slot in new:
            for week in lab.weeks_of(slot):
                before, more = (share.counted(lab, each, week) for each in (taken, [slot]))
                if more and before + more > max(share.quota.limit, share.counted(lab, share.held, week)):
                    left = max(share.quota.limit - before, timedelta())
                    yield slot, OverQuota(share.quota, share.group, lab.day_of(week.start), left)
                    break
            else:
                taken.append(slot)


def _within_the_horizon(case: Case) -> Breaches:
    if (days := case.instrument.horizon_days) is not None:
        last = case.lab.day_of(case.now) + timedelta(days=days)
        yield from ((slot, BeyondHorizon(days, last)) for slot in case.slots if case.lab.day_of(slot.start) > last)


def _within_hours(case: Case) -> Breaches:
    lab = case.lab
    for slot in case.slots:
        if shut := without([slot], lab.open_spans(case.instrument, slot)):
            closure = None if case.instrument.exempt_from_closures else lab.closure_during(slot)
            day = lab.day_of(shut[0].start)
            open_that_day = tuple(lab.open_spans(case.instrument, lab.days(day)))
            yield slot, Closed(closure) if closure else OutsideHours(day, open_that_day)


def _in_service(case: Case) -> Breaches:
    return ((slot, OutOfService(each)) for slot in case.slots for each in case.outages if each.slot.overlaps(slot))


def _not_taken(case: Case) -> Breaches:
    cleaning = case.instrument.cleaning
    return ((slot, Conflict(each, cleaning)) for slot in case.slots for each in case.clashes(slot, case.bookings))


def _dates_are_apart(case: Case) -> Breaches:
    for earlier, later in pairwise(sorted((*case.slots, *case.kept))):
        if later.start < earlier.end + case.instrument.cleaning and (later in case.slots or earlier in case.slots):
            yield later if later in case.slots else earlier, OverlapsItself()


RULES = (
    Rule(_instrument_exists, final=True),
    Rule(_holder_is_a_member, final=True),
    Rule(_lies_ahead, final=True),
    Rule(_rewrites_no_use, final=True),
    Rule(_within_a_year, final=True),
    Rule(_holder_is_trained, "training"),
    Rule(_not_too_long, "length"),
    Rule(_not_too_short, "length"),
    Rule(_within_the_horizon, "horizon"),
    Rule(_within_hours, "hours"),
    Rule(_within_quota, "quota"),
    Rule(_in_service),
    Rule(_not_taken),
    Rule(_dates_are_apart),
)


@dataclass(frozen=True, slots=True)
class Breach:
    slot: Slot
    reason: Refusal
    waived_by: Waivable | None


def judge(case: Case) -> list[Breach]:
    """Every rule that is broken and not waived: date by date, and for each date in the order of the list."""
    found: list[Breach] = []
    for rule in (each for each in RULES if each.waived_by not in case.waived):
        broken = [Breach(slot, reason, rule.waived_by) for slot, reason in rule.check(case)]
        found += broken
        if rule.final and broken:
            case = replace(case, slots=tuple(slot for slot in case.slots if all(each.slot != slot for each in broken)))
    return sorted(found, key=lambda each: each.slot)


def reasons_against(case: Case) -> tuple[Refusal, ...]:
    """Each once, however many dates it is true of."""
    found = [each.reason for each in judge(case)]
    return tuple(each for index, each in enumerate(found) if each not in found[:index])
