"""How far the PI's digests of standing approvals have reached."""

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from ledger.events import Event
from ledger.storage.statements import Database
from ledger.storage.tables import Time, column, state_table
from ledger.values import Record, RequestId

last_digest = state_table(
    "last_digest", column("until", Time, key=True), column("grants_made", sa.Integer), column("goes_on", sa.Boolean)
)

_READ, _CLEAR, _ADD = sa.select(last_digest), last_digest.delete(), last_digest.insert()


class UnderGrant(Record):
    request: RequestId
    revision: int
    grant: str


@dataclass(frozen=True, slots=True)
class Reach:
    until: datetime
    grants_made: int
    goes_on: bool


class Digested(Event):
    """A day of standing approvals was summed up. With no bookings, nobody was written to."""

    kind = "digested"
    since: datetime
    until: datetime
    bookings: tuple[UnderGrant, ...]
    # With these two, a lab without standing approvals has no daily event.
    grants_made: int
    goes_on: bool  # There may be more to report, even if no further grant is made.

    def apply(self, db: Database) -> None:
        db.execute(_CLEAR)
        db.execute(_ADD, {"until": self.until, "grants_made": self.grants_made, "goes_on": self.goes_on})


def reach(db: Database) -> Reach | None:
    row = db.execute(_READ).first()
    return None if row is None else Reach(row.until, row.grants_made, row.goes_on)


EVENTS = (Digested,)
