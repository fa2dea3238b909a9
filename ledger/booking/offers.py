"""What can be had in place of time that was refused or lost. An offer is the action that a "yes" would run."""

from collections.abc import Sequence
from datetime import datetime

from ledger.booking.changes import MoveRequest
from ledger.booking.faults import open_faults
from ledger.booking.planning import Planner, Unavailable, new_slots, planner_for
from ledger.booking.pools import place_on_any
from ledger.booking.requests.state import Revision
from ledger.booking.requests.tools import ProposeBooking
from ledger.booking.series import ChangeSeries, ProposeSeries
from ledger.core.lab import Instrument, Lab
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
    where, nearest = nearest_to(tx, revision, wanted[0])
    if booking is None:
        return offer(where, nearest, revision.purpose, account=revision.account)
    moved = next((slot.start for slot in booking.unfinished(tx.now) if slot not in revision.slots), None)
    return offer(where, nearest, revision.purpose, booking.request, moved)


def nearest_to(tx: Transaction, revision: Revision, lost: Slot) -> tuple[InstrumentId, Slot | None]:
    """The same time on another of its pool, or else the nearest time on the same instrument."""
    own = tx.lab.instrument(revision.instrument)
    if own is None:
        return revision.instrument, None

    def planner(instrument: Instrument) -> Planner:
        return Planner(tx, instrument, revision.holder.user, revision.request)

    faulty = {each.instrument for each in open_faults(tx.db)} if own.pool else ()
    others = [each for each in tx.lab.pool(own.pool) if each != own and each.id not in faulty]
    if others and not isinstance(placed := place_on_any(tx, others, planner, lost, None), Unavailable):
        return placed[0].id, lost
    return own.id, planner(own).nearest(lost.start, lost.length)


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
