"""Giving up booked time, whoever causes it. What has been used stays on record."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from ledger.booking.requests.approvals import end_pending, known_revision, time_used
from ledger.booking.requests.events import Released, Shortened, Withdrawn
from ledger.booking.requests.proposals import next_revision, put_to_approver
from ledger.booking.requests.state import Request, Revision, Unused, known_request
from ledger.core.lab import without
from ledger.core.refusals import Refusal
from ledger.core.tools import Result
from ledger.core.transaction import Transaction
from ledger.core.values import FOREVER, RequestId, Slot


class NotBooked(Refusal):
    code = "not_booked"
    request: Request


class Over(Refusal):
    code = "in_the_past"
    request: RequestId


class WhichDate(Refusal):
    code = "which_date"
    asks = True
    request: RequestId
    slots: tuple[Slot, ...]


class GivenUp(Result):
    revision: Revision
    used: tuple[Slot, ...]
    is_late: bool = False
    partners: tuple[RequestId, ...] = ()  # Booked together with it, and still booked.


class PartGivenUp(Result):
    revision: Revision  # With the slots that are left.
    freed: tuple[Slot, ...]
    move_withdrawn: bool
    is_late: bool = False


def running_booking(tx: Transaction, request: Request) -> Revision | Refusal:
    if request.booked is None:
        return NotBooked(request)
    return request.booked.of if request.booked.of.unfinished(tx.now) else Over(request.id)


def date_meant(tx: Transaction, revision: Revision, starting: datetime | None) -> Slot | Refusal:
    slots = revision.unfinished(tx.now) or revision.slots
    fitting = [slot for slot in slots if starting in (None, slot.start)]
    return fitting[0] if len(fitting) == 1 else WhichDate(revision.request, slots)


def on_top_of(
    tx: Transaction, booked: Revision, waiting: Revision, starting: datetime | None
) -> tuple[Revision, datetime | None]:
    """What a further move builds on. A date that is being moved already may be named by where it is still booked."""
    was, will_be = booked.unfinished(tx.now), waiting.unfinished(tx.now)
    if starting is None or any(each.start == starting for each in will_be):
        return waiting, starting
    gone, new = ([each.start for each in one if each not in other] for one, other in ((was, will_be), (will_be, was)))
    if starting not in gone or len(gone) != len(new):
        return booked, starting
    # Which of several went where is plain only if they moved alike, by under a week. Otherwise the caller is asked.
    shifts = {tx.lab.day_of(after) - tx.lab.day_of(before) for before, after in zip(gone, new, strict=True)}
    is_plain = len(gone) == 1 or (len(shifts) == 1 and abs(min(shifts)) < timedelta(weeks=1))
    return waiting, new[gone.index(starting)] if is_plain else starting


def still_ahead(tx: Transaction, slots: Sequence[Slot]) -> tuple[Slot, ...]:
    ahead = Slot(tx.minute, FOREVER)
    return tuple(slot.within(ahead) for slot in slots if slot.overlaps(ahead))


def withdraw(tx: Transaction, pending: Revision) -> None:
    end_pending(tx, Withdrawn(request=pending.request, revision=pending.revision), "withdrawn")


def left_unused(
    tx: Transaction, booked: Revision, slots: Sequence[Slot], *, finished: bool = False
) -> tuple[Unused, ...]:
    """What goes on record when its own holder gives that time up."""
    if finished:
        return tuple(Unused(slot=each, why="finished_early") for each in still_ahead(tx, slots))
    hours = tx.lab.instrument_or_retired(booked.instrument).cancel_notice_hours
    late = (each for each in still_ahead(tx, slots) if hours and each.start - tx.now < timedelta(hours=hours))
    return tuple(Unused(slot=each, why="late_cancellation") for each in late)


def _is_late(unused: tuple[Unused, ...]) -> bool:
    return any(each.why == "late_cancellation" for each in unused)


def release(
    tx: Transaction, request: Request, booked: Revision, *, keep_move: bool = False, unused: tuple[Unused, ...] = ()
) -> GivenUp:
    if request.pending and not (keep_move and not request.pending.of.together):
        withdraw(tx, request.pending.of)
    used = time_used(tx, request.id, apart_from=tuple(each.slot for each in unused))
    tx.record(Released(request=request.id, revision=booked.revision, used=used, unused=unused))
    together = booked.together if booked.revision == 1 else ()
    partners = tuple(each for each in together if each != request.id and known_request(tx.db, each).booked)
    return GivenUp(booked, used, _is_late(unused), partners)


def free_time(
    tx: Transaction,
    request: Request,
    booked: Revision,
    unwanted: Sequence[Slot],
    *,
    keep_move: bool = False,
    unused: tuple[Unused, ...] = (),
) -> GivenUp | PartGivenUp:
    """A pending move of that very time is withdrawn with it, unless `keep_move`."""
    freed = tuple(each.slot for each in unused if each.why == "no_show") or still_ahead(tx, unwanted)
    if not without(list(booked.slots), list(freed)):
        return release(tx, request, booked, keep_move=keep_move, unused=unused)
    tx.record(Shortened(request=request.id, revision=booked.revision, freed=freed, unused=unused))
    pending, withdrawn = request.pending.of if request.pending else None, False
    if pending and (withdrawn := bool(pending.together)):  # It was agreed to as it stood.
        withdraw(tx, pending)
    elif pending:
        moved = request.new_in(pending)
        carried = [slot for slot in pending.slots if slot not in moved]
        left = without(carried, list(freed))
        if left != carried and (moved or left):
            # The move is of another date, and approving it must not bring this time back.
            put_to_approver(tx, next_revision(request, slots=tuple(sorted([*moved, *left])), agent=pending.agent))
        elif withdrawn := not keep_move:
            withdraw(tx, pending)
    after = known_revision(tx, request.id, booked.revision)
    return PartGivenUp(after, freed, withdrawn, _is_late(unused))
