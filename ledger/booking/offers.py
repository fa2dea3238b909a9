"""What can be had in place of time that was refused or lost. An offer is the action that a "yes" would run."""

from collections.abc import Sequence
from datetime import datetime

from ledger.booking.changes import MoveRequest
from ledger.booking.planning import Unavailable, new_slots, planner_for
from ledger.booking.requests.state import Revision
from ledger.booking.requests.tools import ProposeBooking
from ledger.booking.series import ChangeSeries, ProposeSeries
from ledger.core.lab import Lab
from ledger.core.transaction import Transaction
from ledger.core.values import InstrumentId, RequestId, Slot, UserText

Offered = ProposeBooking | MoveRequest | ProposeSeries | ChangeSeries


def offer(
    instrument: InstrumentId,
    slot: Slot | None,
    purpose: UserText | None,
    moving: RequestId | None = None,
    starting: datetime | None = None,
    account: str | None = None,
) -> Offered | None:
    if slot is None:
        return None
    wanted = ProposeBooking(instrument=instrument, start=slot.start, end=slot.end, purpose=purpose, account=account)
    return MoveRequest(request=moving, starting=starting, **dict(wanted)) if moving else wanted


def offer_for(refused: Unavailable) -> Offered | None:
    moving = None if refused.keeps else refused.moving
    where = refused.instead or refused.instrument
    return offer(where.id, refused.nearest, refused.purpose, moving, refused.starting, refused.account)


def instead_of(tx: Transaction, revision: Revision, booking: Revision | None) -> Offered | None:
    """The nearest slot, or for a series the dates that are left. `booking` is what the revision would have moved."""
    planner, wanted = planner_for(tx, revision.model_copy(update={"waiver": None})), new_slots(tx, revision)
    if not wanted or tx.lab.instrument(revision.instrument) is None:
        return None
    if len(wanted) > 1:
        return _series(tx.lab, revision, [] if booking else [slot for slot in wanted if not planner.broken_by(slot)])
    nearest = planner.nearest(wanted[0].start, wanted[0].length)
    if booking is None:
        return offer(revision.instrument, nearest, revision.purpose, account=revision.account)
    moved = next((slot.start for slot in booking.unfinished(tx.now) if slot not in revision.slots), None)
    return offer(revision.instrument, nearest, revision.purpose, booking.request, moved)


def _series(lab: Lab, revision: Revision, slots: Sequence[Slot]) -> ProposeSeries | None:
    """Of those that are at the first one's time of day, as a series is."""
    if not slots:
        return None
    hours = {slot: [each.astimezone(lab.zone).time() for each in (slot.start, slot.end)] for slot in slots}
    first, days = slots[0], tuple(lab.day_of(slot.start) for slot in slots if hours[slot] == hours[slots[0]])
    return ProposeSeries(
        instrument=revision.instrument,
        start=first.start,
        end=first.end,
        days=days,
        purpose=revision.purpose,
        account=revision.account,
    )
