"""What no state table keeps, and so is read from the events: when the ledger began, and what happened when."""

import json
import sys
from bisect import bisect_left
from collections.abc import Collection, Generator, Iterator
from contextlib import closing
from datetime import datetime
from functools import cache
from typing import Any, TypeVar

import sqlalchemy as sa

from ledger.core.callers import Role
from ledger.core.events import Event
from ledger.core.storage.database import Database
from ledger.core.storage.tables import events

E = TypeVar("E", bound=Event)

_NEWEST = sa.select(sa.func.max(events.c.seq))
_LAST = sa.select(events.c.body).order_by(events.c.seq.desc()).limit(1)


def began_at(db: Database) -> datetime:
    return _time_of(db.select(events, seq=1)[0].body)


def last_event_at(db: Database) -> datetime | None:
    body = db.scalar(_LAST)
    return _time_of(body) if body else None


def ledger_id(db: Database) -> str:
    """The first event holds the lab's description and the second in which its ledger was made."""
    return str(db.select(events, seq=1)[0].hash)[:20]


def last_before(db: Database, moment: datetime) -> int:
    """The number of the last event before that time, or 0. Events are in the order of their times."""
    newest = db.scalar(_NEWEST) or 0
    return bisect_left(range(1, newest + 1), moment, key=lambda seq: _time_of(db.select(events, seq=seq)[0].body))


def _time_of(body: str) -> datetime:
    return datetime.fromisoformat(json.loads(body)["at"])


def past_events(db: Database, *kinds: type[E], since: datetime | None = None) -> Iterator[tuple[datetime, Role, E]]:
    """Newest first, each with when and in what role it was recorded.

    It searches the text of every event since then, so it is for an action, and not for a timer's `due`.
    """
    by_name, before = {each.kind: each for each in kinds}, sys.maxsize
    after = last_before(db, since) if since else 0
    while rows := db.execute(_page_of(*by_name), {"after": after, "before": before}):
        for row in rows:
            body = json.loads(row.body)
            at = datetime.fromisoformat(body["at"])
            if since and at < since:
                return
            yield at, Role(body["actor"]["role"]), by_name[body["type"]].model_validate(body["data"])
        before = rows[-1].seq


def changes_by(
    db: Database, user: str, roles: Collection[Role], since: datetime
) -> Generator[list[dict[str, Any]], None, None]:
    """What this person did in one of those roles: the transactions, newest first, each with its events in order."""
    found: list[dict[str, Any]] = []
    with closing(db.stream(sa.select(events.c.body).order_by(events.c.seq.desc()))) as rows:
        for body in (json.loads(row.body) for row in rows):
            if datetime.fromisoformat(body["at"]) < since:
                return
            if found or (body["actor"]["user"] == user and body["actor"]["role"] in roles):
                found.append(body)
                if not body.get("step"):
                    yield found[::-1]
                    found = []


def named_in_events(db: Database, users: set[str], but: tuple[type[Event], ...]) -> set[str]:
    """Those of the ids that some event holds. It reads the whole chain, once."""
    others = (~events.c.body.contains(f'"type":"{each.kind}"') for each in but)
    rows = db.stream(sa.select(events.c.body).where(*others)) if users else ()
    return {each for (body,) in rows for each in users.intersection(body.split('"'))}


@cache
def _page_of(*kinds: str) -> sa.Executable:
    # Quotation marks in people's text are escaped, so nothing that they wrote can match.
    wanted = sa.or_(*(events.c.body.contains(f'"type":"{kind}"') for kind in kinds))
    between = (events.c.seq > sa.bindparam("after"), events.c.seq < sa.bindparam("before"))
    return sa.select(events).where(wanted, *between).order_by(sa.desc("seq")).limit(20)
