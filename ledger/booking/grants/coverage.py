"""Whether a standing approval covers a revision. Ledger code decides that, never an agent."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice
from typing import Literal

from ledger.booking import calendar
from ledger.booking.faults import open_faults
from ledger.booking.grants.state import Grant, Scope, grants_in_force
from ledger.booking.planning import new_slots, rivals_of
from ledger.booking.requests.approvals import time_used
from ledger.booking.requests.state import Revision
from ledger.core.transaction import Transaction
from ledger.core.values import InstrumentId, Slot, UserId
from ledger.people.groups import group_of
from ledger.people.training import trainings_of

Miss = Literal[
    "people",
    "peak",
    "agent",
    "training",
    "ends",
    "horizon",
    "length",
    "adjoining",
    "weekly",
    "fault",
    "vetoed",
    "rival",
]

# A pause shorter than this, beyond the cleaning, does not make two bookings out of one.
_ADJOINING = timedelta(minutes=15)


@dataclass(frozen=True, slots=True)
class Shortfall:
    """Why the standing approval that came closest does not apply."""

    grant: Grant
    why: Miss


def coverage(tx: Transaction, revision: Revision) -> Grant | Shortfall | None:
    """None if no standing approval is about this instrument, or if an approver made the revision."""
    if revision.holder.user is None or revision.waiver or revision.entered_by:
        return None
    relevant = [each for each in grants_in_force(tx.db, tx.now) if revision.instrument in each.scope.instruments]
    if not relevant:
        return None
    most = 1 if len(relevant) == 1 else None  # Only a choice between grants needs every miss.
    tried = [(grant, list(islice(_misses(tx, revision, grant.scope), most))) for grant in relevant]
    grant, misses = min(tried, key=lambda each: ("people" in each[1], len(each[1])))
    return Shortfall(grant, misses[0]) if misses else grant


def instruments_granted(tx: Transaction, user: UserId) -> set[InstrumentId]:
    """Those on which a request of theirs may be booked at once."""
    scopes = (each.scope for each in grants_in_force(tx.db, tx.now))
    return {each for scope in scopes if _is_for(tx, scope, user) for each in scope.instruments}


def _is_for(tx: Transaction, scope: Scope, user: UserId | None) -> bool:
    is_in_group = scope.group and (group := tx.lab.group(scope.group)) and group == group_of(tx, user)
    return bool(is_in_group) or any(it.user == user for it in scope.people) or not (scope.people or scope.group)


def _misses(tx: Transaction, revision: Revision, scope: Scope) -> Iterator[Miss]:
    # The grant would be the basis of every date, so those that a move leaves alone must be in its scope too.
    lab, slots = tx.lab, tuple(slot for slot in revision.slots if slot.end > tx.now) or revision.slots
    if not _is_for(tx, scope, revision.holder.user):
        yield "people"
    if scope.outside and any(lab.spans_of(scope.outside, slot) for slot in slots):
        yield "peak"
    if revision.agent and not scope.agents:
        yield "agent"
    if scope.trained_only:
        training = trainings_of(tx.db, revision.holder.user).get(revision.instrument)
        if training is None or not training.lasts(lab, slots[-1].end):
            yield "training"
    if slots[-1].end > scope.until:
        yield "ends"
    if scope.horizon_days is not None and (lab.day_of(slots[-1].start) - lab.day_of(tx.now)).days > scope.horizon_days:
        yield "horizon"
    if scope.max_minutes or scope.weekly_minutes:
        yield from _too_much(tx, revision, scope, slots)
    if any(each.instrument == revision.instrument for each in open_faults(tx.db)):
        yield "fault"
    if any(calendar.was_vetoed(tx.db, revision.instrument, slot) for slot in new_slots(tx, revision)):
        yield "vetoed"
    if rivals_of(tx, revision):
        yield "rival"


def _too_much(tx: Transaction, revision: Revision, scope: Scope, slots: Sequence[Slot]) -> Iterator[Miss]:
    """A booking that is being moved does not count against itself, but for the time that it has used."""
    assert revision.holder.user is not None
    since = tx.lab.week_of(slots[0].start).start - timedelta(minutes=2 * (scope.max_minutes or 0), days=1)
    user, replaced = revision.holder.user, (revision.request, *revision.together)
    others = [each for each in calendar.booked_by(tx.db, user, since) if each.request not in replaced]
    parts = (it for each in revision.together if each != revision.request for it in calendar.asked_for(tx.db, each))
    others += [each for each in parts if each.holder.user == user]
    own = [*revision.slots, *time_used(tx, revision.request, apart_from=revision.slots)]
    if scope.max_minutes:
        longest = timedelta(minutes=scope.max_minutes)
        gap = tx.lab.instrument_or_retired(revision.instrument).cleaning + _ADJOINING
        runs = _runs([*own, *(each.slot for each in others if each.instrument == revision.instrument)], gap)
        if any(slot.length > longest for slot in slots):
            yield "length"
        elif any(_total(run) > longest for run in runs if any(slot in run for slot in slots)):
            yield "adjoining"
    if scope.weekly_minutes:
        counted = [*own, *(each.slot for each in others if each.instrument in scope.instruments)]
        weeks = (week for slot in slots for week in tx.lab.weeks_of(slot))
        totals = (_total([each.within(week) for each in counted if each.overlaps(week)]) for week in weeks)
        if any(total > timedelta(minutes=scope.weekly_minutes) for total in totals):
            yield "weekly"


def _runs(slots: Sequence[Slot], gap: timedelta) -> list[list[Slot]]:
    runs: list[list[Slot]] = []
    for slot in sorted(slots):
        if runs and slot.start - runs[-1][-1].end < gap:
            runs[-1].append(slot)
        else:
            runs.append([slot])
    return runs


def _total(slots: Sequence[Slot]) -> timedelta:
    return sum((slot.length for slot in slots), timedelta())
