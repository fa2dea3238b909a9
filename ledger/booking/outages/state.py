"""When instruments are out of service, and whom that has displaced."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

import sqlalchemy as sa

from ledger.booking.requests.events import Ended
from ledger.core.events import Event, count_off
from ledger.core.storage.database import Database, Row
from ledger.core.storage.stamps import stamped, until_changed
from ledger.core.storage.tables import Time, column, state_table
from ledger.core.values import FOREVER, UNLESS_EMPTY, Handle, InstrumentId, RequestId, Slot, UserId, UserText


@dataclass(frozen=True, slots=True)
class Outage:
    id: str
    instrument: InstrumentId
    slot: Slot  # It ends at FOREVER while it is open-ended.
    reason: UserText | None


outages = stamped(
    state_table(
        "outages",
        column("id", key=True),
        column("instrument"),
        column("start", Time),
        column("end", Time),
        column("reason", null=True),
        column("ended", sa.Boolean),
        sa.Index("outages_by_ended", "ended"),
    )
)
displaced = state_table("displaced", column("outage", key=True), column("user_id", key=True))

_IN_ORDER = sa.select(outages).order_by(outages.c.start, outages.c.id)
_UNENDED = _IN_ORDER.where(outages.c.ended == sa.false())
_DURING = _IN_ORDER.where(
    outages.c.end > sa.bindparam("after"), outages.c.start < sa.bindparam("before"), outages.c.start < outages.c.end
)


class OutageDeclared(Event):
    kind = "outage_declared"
    outage: str
    instrument: InstrumentId
    start: datetime
    end: datetime | None = None
    reason: UserText | None = None
    card: Handle

    def apply(self, db: Database) -> None:
        count_off(db, self.outage)
        when = {"start": self.start, "end": self.end or FOREVER, "ended": False}
        reason = self.reason.raw if self.reason else None
        db.insert(outages, id=self.outage, instrument=self.instrument, reason=reason, **when)


class OutageChanged(Event):
    kind = "outage_changed"
    outage: str
    end: datetime | None = None
    start: Annotated[datetime | None, UNLESS_EMPTY] = None  # If it was moved.

    def apply(self, db: Database) -> None:
        moved = {"start": self.start} if self.start else {}
        db.update(outages, {"id": self.outage}, end=self.end or FOREVER, **moved)


class OutageEnded(Event):
    """One that is called off before it began ends at its start."""

    kind = "outage_ended"
    outage: str
    end: datetime

    def apply(self, db: Database) -> None:
        db.update(outages, {"id": self.outage}, end=self.end, ended=True)


class Displaced(Event):
    """An outage takes booked time. The event that frees it follows."""

    kind = "displaced"
    outage: str
    request: RequestId
    revision: int
    user: UserId | None = None
    slots: tuple[Slot, ...]

    def apply(self, db: Database) -> None:
        if self.user:
            db.upsert(displaced, outage=self.outage, user_id=self.user)


class Blocked(Ended):
    """A pending request for time that an outage has taken."""

    kind = state = "blocked"
    outage: str
    user: UserId | None = None

    def apply(self, db: Database) -> None:
        super().apply(db)
        if self.user:
            db.upsert(displaced, outage=self.outage, user_id=self.user)


@until_changed(outages)
def unended_outages(db: Database) -> tuple[Outage, ...]:
    """Including one whose end has passed and has not been recorded yet."""
    return tuple(map(_outage, db.execute(_UNENDED)))


def outages_during(db: Database, during: Slot) -> tuple[Outage, ...]:
    return tuple(map(_outage, db.execute(_DURING, {"after": during.start, "before": during.end})))


def known_outage(db: Database, outage: str) -> Outage:
    return _outage(db.select(outages, id=outage)[0])


def displaced_by(db: Database, outage: str) -> list[UserId]:
    return [row.user_id for row in db.select(displaced, outage=outage, order_by="user_id")]


def _outage(row: Row) -> Outage:
    reason = None if row.reason is None else UserText(row.reason)
    return Outage(row.id, row.instrument, Slot(row.start, row.end), reason)
