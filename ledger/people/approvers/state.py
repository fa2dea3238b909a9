"""Who decides beside the PI: one deputy, and one manager for each instrument."""

from datetime import datetime

from ledger.core.events import Event
from ledger.core.storage.database import Database
from ledger.core.storage.stamps import stamped, until_changed
from ledger.core.storage.tables import Time, column, flag, state_table
from ledger.core.values import Holder, InstrumentId, Record, UserId, holder_of

seats = stamped(
    state_table(
        "seats",
        column("instrument", key=True),
        column("user_id"),
        column("username"),
        column("until", Time, null=True),
        flag("waiting"),
    )
)

_DEPUTY = ""  # In place of an instrument.


class Seat(Record):
    instrument: InstrumentId | None = None  # None: the deputy's.
    holder: Holder
    until: datetime | None = None
    waiting: bool = False  # For the PI to confirm it after a restore.


class _AboutSeat(Event):
    instrument: InstrumentId | None = None
    user: UserId
    username: str


class Named(_AboutSeat):
    kind = "approver_named"
    until: datetime | None = None

    def apply(self, db: Database) -> None:
        seat = self.instrument or _DEPUTY
        db.upsert(seats, instrument=seat, user_id=self.user, username=self.username, until=self.until, waiting=False)


class Unseated(_AboutSeat):
    kind = "approver_removed"

    def apply(self, db: Database) -> None:
        db.delete(seats, instrument=self.instrument or _DEPUTY)


def mark_seat_waiting(db: Database, seat: Seat, *, waiting: bool) -> None:
    db.update(seats, {"instrument": seat.instrument or _DEPUTY}, waiting=waiting)


@until_changed(seats)
def all_seats(db: Database) -> tuple[Seat, ...]:
    """Including one whose end has passed and has not been recorded yet."""
    return tuple(
        Seat(instrument=instrument or None, holder=holder_of(user, username), until=until, waiting=waiting)
        for instrument, user, username, until, waiting in db.select(seats, order_by="instrument")
    )
