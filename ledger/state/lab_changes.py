"""What a change of the lab file bore on. Those bookings stand, so it has no table: it is there to be told."""

from typing import Literal

from ledger.events import Event
from ledger.storage.statements import Database
from ledger.values import Holder, InstrumentId, Record, Slot

Holding = Literal["booked", "pending", "waiting"]
Cause = Literal["removed", "zone", "closed", "hours"]


class Affected(Record):
    name: str  # A request's id, or a waitlist entry's.
    holding: Holding
    holder: Holder
    instrument: InstrumentId
    slot: Slot
    cause: Cause


class BookingsAffected(Event):
    kind = "bookings_affected"
    affected: tuple[Affected, ...]

    def apply(self, db: Database) -> None:
        pass


EVENTS = (BookingsAffected,)
