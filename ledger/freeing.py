"""Giving up booked time, whoever causes it. What has been used stays on record."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from ledger.approvals import end_pending, known_revision, time_used
from ledger.lab import without
from ledger.proposals import next_revision, put_to_approver
from ledger.refusals import Refusal
from ledger.state.requests import Released, Request, Revision, Shortened, Withdrawn
from ledger.tools import Result
from ledger.transaction import Transaction
from ledger.values import FOREVER, RequestId, Slot


@dataclass(frozen=True)
class NotBooked(Refusal):
    code = "not_booked"
    request: Request


@dataclass(frozen=True)
class Over(Refusal):
    code = "in_the_past"
    request: RequestId


@dataclass(frozen=True)
class WhichDate(Refusal):
    code = "which_date"
    asks = True
    request: RequestId
    slots: tuple[Slot, ...]


@dataclass(frozen=True)
class GivenUp(Result):
    revision: Revision
    used: tuple[Slot, ...]


@dataclass(frozen=True)
class PartGivenUp(Result):
    revision: Revision  # With the slots that are left.
    freed: tuple[Slot, ...]
    move_withdrawn: bool


def unfinished(tx: Transaction, revision: Revision) -> tuple[Slot, ...]:
    return tuple(slot for slot in revision.slots if slot.end > tx.now)


def running_booking(tx: Transaction, request: Request) -> Revision | Refusal:
    if request.booked is None:
        return NotBooked(request)
    return request.booked.of if unfinished(tx, request.booked.of) else Over(request.id)


def date_meant(tx: Transaction, revision: Revision, starting: datetime | None) -> Slot | Refusal:
    slots = unfinished(tx, revision) or revision.slots
    fitting = [slot for slot in slots if starting in (None, slot.start)]
    return fitting[0] if len(fitting) == 1 else WhichDate(revision.request, slots)


def still_ahead(tx: Transaction, slots: Sequence[Slot]) -> tuple[Slot, ...]:
    ahead = Slot(tx.minute, FOREVER)
    return tuple(slot.within(ahead) for slot in slots if slot.overlaps(ahead))


def withdraw(tx: Transaction, pending: Revision) -> None:
    end_pending(tx, Withdrawn(request=pending.request, revision=pending.revision), "withdrawn")


def release(tx: Transaction, request: Request, booked: Revision, *, keep_move: bool = False) -> GivenUp:
    if request.pending and not keep_move:
        withdraw(tx, request.pending.of)
    used = time_used(tx, request.id)
    tx.record(Released(request=request.id, revision=booked.revision, used=used))
    return GivenUp(booked, used)


def free_time(
    tx: Transaction, request: Request, booked: Revision, unwanted: Sequence[Slot], *, keep_move: bool = False
) -> GivenUp | PartGivenUp:
    """A pending move of that very time is withdrawn with it, unless `keep_move`."""
    freed = still_ahead(tx, unwanted)
    if not without(list(booked.slots), list(freed)):
        return release(tx, request, booked, keep_move=keep_move)
    tx.record(Shortened(request=request.id, revision=booked.revision, freed=freed))
    pending, withdrawn = request.pending.of if request.pending else None, False
    if pending:
        moved = request.new_in(pending)
        carried = [slot for slot in pending.slots if slot not in moved]
        left = without(carried, list(freed))
        if left != carried and (moved or left):
            # The move is of another date, and approving it must not bring this time back.
            put_to_approver(tx, next_revision(request, slots=tuple(sorted([*moved, *left])), agent=pending.agent))
        elif withdrawn := not keep_move:
            withdraw(tx, pending)
    after = known_revision(tx, request.id, booked.revision)
    return PartGivenUp(after, freed, withdrawn)
