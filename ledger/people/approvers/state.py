"""Who decides beside the PI: one deputy, and one manager for each instrument."""

from datetime import datetime

import sqlalchemy as sa

from ledger.core.events import Event
from ledger.core.storage.database import Database
from ledger.core.storage.tables import Time, column, flag, state_table, upsert
from ledger.core.values import Holder, InstrumentId, Record, UserId, holder_of

seats = state_table(
    "seats",
    column("instrument", key=True),
    column("user_id"),
    column("username"),
    column("until", Time, null=True),
    flag("waiting"),
)

_DEPUTY = ""  # In place of an instrument.

_ALL = sa.select(seats).order_by(seats.c.instrument)
_SET = upsert(seats, "user_id", "username", "until", "waiting")
_MARK = seats.update().where(seats.c.instrument == sa.bindparam("of"))
_DROP = seats.delete().where(seats.c.instrument == sa.bindparam("of"))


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
        who = {"user_id": self.user, "username": self.username}
        db.execute(_SET, who | {"instrument": self.instrument or _DEPUTY, "until": self.until, "waiting": False})


class Unseated(_AboutSeat):
    kind = "approver_removed"

    def apply(self, db: Database) -> None:
        db.execute(_DROP, {"of": self.instrument or _DEPUTY})


def mark_seat_waiting(db: Database, seat: Seat, *, waiting: bool) -> None:
    db.execute(_MARK, {"of": seat.instrument or _DEPUTY, "waiting": waiting})


def all_seats(db: Database) -> tuple[Seat, ...]:
    """Including one whose end has passed and has not been recorded yet."""
    rows = db.execute(_ALL)
    return tuple(
        Seat(
            instrument=row.instrument or None,
            holder=holder_of(row.user_id, row.username),
            until=row.until,
            waiting=row.waiting,
        )
        for row in rows
    )
