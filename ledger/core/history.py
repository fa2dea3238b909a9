"""What no state table keeps, and so is read from the events: when the ledger began, and what happened when."""

import json
import sys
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

_LAST = sa.select(events.c.body).order_by(events.c.seq.desc()).limit(1)


def began_at(db: Database) -> datetime:
    return datetime.fromisoformat(json.loads(db.select(events, seq=1)[0].body)["at"])


def last_event_at(db: Database) -> datetime | None:
    body = db.scalar(_LAST)
    return datetime.fromisoformat(json.loads(body)["at"]) if body else None


def ledger_id(db: Database) -> str:
    """The first event holds the lab's description and the second in which its ledger was made."""
    return str(db.select(events, seq=1)[0].hash)[:20]


def past_events(db: Database, *kinds: type[E], since: datetime | None = None) -> Iterator[tuple[datetime, Role, E]]:
    """Newest first, each with when and in what role it was recorded.

    It has no index to go by, so it is for an action, and not for a timer's `due`.
    """
    by_name, before = {each.kind: each for each in kinds}, sys.maxsize
    while rows := db.execute(_page_of(*by_name), {"before": before}):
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


def is_named_in_events(db: Database, user: str, but: tuple[type[Event], ...]) -> bool:
    others = (~events.c.body.contains(f'"type":"{each.kind}"') for each in but)
    return bool(db.first(sa.select(events.c.seq).where(events.c.body.contains(f'"{user}"'), *others).limit(1)))


@cache
def _page_of(*kinds: str) -> sa.Executable:
    # Quotation marks in people's text are escaped, so nothing that they wrote can match.
    wanted = sa.or_(*(events.c.body.contains(f'"type":"{kind}"') for kind in kinds))
    return sa.select(events).where(wanted, events.c.seq < sa.bindparam("before")).order_by(sa.desc("seq")).limit(20)
