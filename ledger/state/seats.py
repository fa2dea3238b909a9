"""Who decides beside the PI: one deputy, and one manager for each instrument."""

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from ledger.events import Event
from ledger.storage.statements import Database
from ledger.storage.tables import Time, column, state_table, upsert
from ledger.values import Holder, InstrumentId, UserId, holder_of

seats = state_table(
    "seats", column("instrument", key=True), column("user_id"), column("username"), column("until", Time, null=True)
)

_DEPUTY = ""  # In place of an instrument.

_ALL = sa.select(seats).order_by(seats.c.instrument)
_SET = upsert(seats, "user_id", "username", "until")
_DROP = seats.delete().where(seats.c.instrument == sa.bindparam("of"))


@dataclass(frozen=True, slots=True)
class Seat:
    instrument: InstrumentId | None  # None: the deputy's.
    holder: Holder
    until: datetime | None


class _AboutSeat(Event):
    instrument: InstrumentId | None = None
    user: UserId
    username: str


class Named(_AboutSeat):
    kind = "approver_named"
    until: datetime | None = None

    def apply(self, db: Database) -> None:
        who = {"user_id": self.user, "username": self.username}
        db.execute(_SET, who | {"instrument": self.instrument or _DEPUTY, "until": self.until})


class Unseated(_AboutSeat):
    kind = "approver_removed"

    def apply(self, db: Database) -> None:
        db.execute(_DROP, {"of": self.instrument or _DEPUTY})


def all_seats(db: Database) -> tuple[Seat, ...]:
    """Including one whose end has passed and has not been recorded yet."""
    rows = db.execute(_ALL)
    return tuple(Seat(row.instrument or None, holder_of(row.user_id, row.username), row.until) for row in rows)


EVENTS = (Named, Unseated)
