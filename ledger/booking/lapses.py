"""A request that can no longer be approved lapses."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from ledger.booking.calendar import asks, bookings
from ledger.booking.offers import Offered, instead_of
from ledger.booking.requests.approvals import booking_of, end_pending, known_revision
from ledger.booking.requests.events import Lapsed
from ledger.booking.requests.news import rivals_changed
from ledger.booking.requests.state import Revision, known_request
from ledger.core.callers import Caller, Level, Role
from ledger.core.feature import Feature, News, Notice
from ledger.core.storage.database import Database
from ledger.core.tools import Action, Result, tool
from ledger.core.transaction import Transaction
from ledger.core.values import RequestId, UserId

sa.Index("requested_slots_by_end", asks.c.end)

_NOW = sa.bindparam("now", type_=asks.c.end.type)
_LATER = asks.alias("later")
_HELD_ALREADY = sa.exists().where(
    *(bookings.c[name] == asks.c[name] for name in ("request", "start", "end", "instrument"))
)
_MORE_TO_COME = sa.exists().where(_LATER.c.request == asks.c.request, _LATER.c.end > _NOW)
_RUN_OUT = (
    sa.select(asks.c.holder, asks.c.request)
    .where(asks.c.end <= _NOW, ~sa.and_(_HELD_ALREADY, _MORE_TO_COME))
    .order_by(asks.c.end)
)


def run_out(db: Database, now: datetime) -> list[tuple[UserId | None, RequestId]]:
    """Each request, with its holder, of which a slot that approval would add has ended."""
    return list(dict.fromkeys((row.holder, row.request) for row in db.execute(_RUN_OUT, {"now": now})))


class LapseRequests(Action):
    """End all of one person's pending requests whose time has passed, so that they can be told at once."""

    user: UserId | None  # None: outsiders.


def due(tx: Transaction) -> Iterator[Action]:
    return (LapseRequests(user=user) for user in dict.fromkeys(user for user, _ in run_out(tx.db, tx.now)))


@tool(Level.OWN, Role.TIMER, due=due)
def lapse_requests(tx: Transaction, caller: Caller, action: LapseRequests) -> Result:
    for user, request in run_out(tx.db, tx.now):
        if user == action.user and (pending := known_request(tx.db, request).pending):
            end_pending(tx, Lapsed(request=request, revision=pending.of.revision), "lapsed")
    return Result()


@dataclass(frozen=True, slots=True)
class Lapse:
    revision: Revision
    was_a_move: bool
    keeps: Revision | None  # What is still to come of its booking.


class RanOut(Result):
    lapses: tuple[Lapse, ...]
    offer: Offered | None


def on_lapsed(tx: Transaction, event: Lapsed) -> Iterator[News]:
    """One notice for each person, however many of their requests lapse at once."""
    revision = known_revision(tx, event.request, event.revision)
    lapsed = (known_revision(tx, each.request, each.revision) for each in tx.recorded if isinstance(each, Lapsed))
    reader, is_own = _requester(revision), revision.holder.user is not None
    together = [each for each in lapsed if _requester(each) == reader]
    if together[0] == revision:
        alone = is_own and len(together) == 1
        offered = instead_of(tx, revision, None) if alone and not booking_of(tx, event.request) else None
        view = RanOut(tuple(_lapse(tx, each) for each in together), offered)
        yield Notice(reader, view, event.request if alone else None, as_approver=not is_own)
    yield from rivals_changed(tx, revision)


def _requester(revision: Revision) -> UserId | None:
    """For an outsider, the approver who asked."""
    return revision.holder.user or (revision.entered_by.user if revision.entered_by else None)


def _lapse(tx: Transaction, revision: Revision) -> Lapse:
    booked = booking_of(tx, revision.request)
    left = booked.unfinished(tx.now) if booked else ()
    was_a_move = booked is not None and booked.holder.user == revision.holder.user  # Not so a hand-over.
    return Lapse(revision, was_a_move, booked.only(left) if booked and left else None)


FEATURE = Feature(tools=(lapse_requests,), news={Lapsed: on_lapsed})
