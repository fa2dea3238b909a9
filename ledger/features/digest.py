"""The PI's daily digest of what standing approvals booked."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from ledger.authority import is_pi
from ledger.past_events import began_at, commits_since
from ledger.state.digest import Digested, UnderGrant, reach
from ledger.state.grants import grants_in_force
from ledger.tools import Action, Caller, Level, Result, Role, tool
from ledger.transaction import Transaction
from ledger.values import FOREVER, RequestId, Slot

_HOUR = 8  # In the lab's zone.


class ShowDigest(Action):
    """List what standing approvals have booked since the last daily digest."""


class SendDigest(Action):
    """Sum up what standing approvals booked until this morning."""


@dataclass(frozen=True)
class SoFar(Result):
    since: datetime
    bookings: tuple[UnderGrant, ...]


def due(tx: Transaction) -> Iterator[Action]:
    if _unreported(tx):
        yield SendDigest()


@tool(Level.OBSERVE, Role.DESK, admits=is_pi)
def show_digest(tx: Transaction, caller: Caller, action: ShowDigest) -> Result:
    last = reach(tx.db)
    since = last.until if last else began_at(tx.db)
    return SoFar(since, _booked(tx, Slot(since, FOREVER)))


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
    last = reach(tx.db)
    if last and not last.goes_on and last.grants_made == made:
        return None
    since = last.until if last else began_at(tx.db)
    return Slot(since, morning) if since < morning else None


def _booked(tx: Transaction, period: Slot) -> tuple[UnderGrant, ...]:
    """Oldest first. What was booked and then moved counts once."""
    latest: dict[RequestId, UnderGrant] = {}
    for at, each in commits_since(tx.db, period.start):
        if each.grant and at < period.end:
            latest.setdefault(each.request, UnderGrant(request=each.request, revision=each.revision, grant=each.grant))
    return tuple(reversed(latest.values()))


TOOLS = (show_digest, send_digest)
