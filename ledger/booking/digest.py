"""The PI's daily digest of what standing approvals booked."""

from collections.abc import Iterator, Sequence
from datetime import datetime

import sqlalchemy as sa

from ledger.booking.grants.state import grants_in_force
from ledger.booking.requests.events import Committed
from ledger.booking.requests.state import Stored, known_request
from ledger.core.callers import Caller, Level, Role
from ledger.core.events import Event
from ledger.core.feature import Feature, News, Notice
from ledger.core.history import began_at, past_events
from ledger.core.storage.database import Database
from ledger.core.storage.tables import Time, column, state_table
from ledger.core.tools import Action, Result, tool
from ledger.core.transaction import Transaction
from ledger.core.values import FOREVER, Record, RequestId, Slot
from ledger.people.approvers.authority import authority, is_pi

last_digest = state_table(
    "last_digest", column("until", Time, key=True), column("grants_made", sa.Integer), column("goes_on", sa.Boolean)
)


class UnderGrant(Record):
    request: RequestId
    revision: int
    grant: str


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
        db.delete(last_digest)
        db.insert(last_digest, until=self.until, grants_made=self.grants_made, goes_on=self.goes_on)


_HOUR = 8  # In the lab's zone.


class ShowDigest(Action):
    """List what standing approvals have booked since the last daily digest."""


class SendDigest(Action):
    """Sum up what standing approvals booked until this morning."""


class Digest(Result):
    since: datetime
    bookings: tuple[tuple[Stored, str], ...]  # Each with its standing approval.


def due(tx: Transaction) -> Iterator[Action]:
    if _unreported(tx):
        yield SendDigest()


@tool(Level.OBSERVE, Role.DESK, admits=is_pi)
def show_digest(tx: Transaction, caller: Caller, action: ShowDigest) -> Result:
    last = tx.db.find(last_digest)
    since = last.until if last else began_at(tx.db)
    return _digest(tx, since, _booked(tx, Slot(since, FOREVER)))


@tool(Level.OWN, Role.TIMER, due=due)
def send_digest(tx: Transaction, caller: Caller, action: SendDigest) -> Result:
    if period := _unreported(tx):
        tx.record(
            Digested(
                since=period.start,
                until=period.end,
                bookings=_booked(tx, period),
                grants_made=tx.last_number("G"),
                goes_on=bool(grants_in_force(tx.db, tx.now) or _booked(tx, Slot(period.end, FOREVER))),
            )
        )
    return Result()


def _unreported(tx: Transaction) -> Slot | None:
    """It ends this morning, however many days were missed."""
    morning = tx.lab.at(tx.lab.day_of(tx.now), _HOUR * 60)
    if tx.now < morning or not (made := tx.last_number("G")):
        return None
    last = tx.db.find(last_digest)
    if last and not last.goes_on and last.grants_made == made:
        return None
    since = last.until if last else began_at(tx.db)
    return Slot(since, morning) if since < morning else None


def _booked(tx: Transaction, period: Slot) -> tuple[UnderGrant, ...]:
    """Oldest first. What was booked and then moved counts once."""
    latest: dict[RequestId, UnderGrant] = {}
    for at, _, each in past_events(tx.db, Committed, since=period.start):
        if each.grant and at < period.end:
            latest.setdefault(each.request, UnderGrant(request=each.request, revision=each.revision, grant=each.grant))
    return tuple(reversed(latest.values()))


def on_digested(tx: Transaction, event: Digested) -> Iterator[News]:
    if event.bookings:
        yield Notice(authority(tx).pi.user, _digest(tx, event.since, event.bookings), as_approver=True)


def _digest(tx: Transaction, since: datetime, bookings: Sequence[UnderGrant]) -> Digest:
    return Digest(
        since, tuple((known_request(tx.db, each.request).revision(each.revision), each.grant) for each in bookings)
    )


FEATURE = Feature(tools=(show_digest, send_digest), events=(Digested,), news={Digested: on_digested})
