"""What no state table keeps, and so is read from the events: when the ledger began, and what happened when."""

import json
from collections.abc import Iterator
from datetime import datetime

import sqlalchemy as sa

from ledger.lab import Lab
from ledger.state.requests import Committed
from ledger.state.trainings import TrainingRecorded, TrainingRevoked
from ledger.storage.statements import Database
from ledger.storage.tables import events
from ledger.tools import Role

_FIRST = sa.select(events).where(events.c.seq == 1)
_LAST = sa.select(events.c.body).order_by(events.c.seq.desc()).limit(1)
_LABS = sa.select(events.c.body).where(events.c.body.contains('"type":"lab_configured"')).order_by(events.c.seq)
_NEWEST = sa.select(sa.func.max(events.c.seq))
# Quotation marks in people's text are escaped, so nothing that they wrote can match.
_COMMITS = (
    sa.select(events)
    .where(events.c.seq <= sa.bindparam("upto"), events.c.body.contains(f'"type":"{Committed.kind}"'))
    .order_by(events.c.seq.desc())
    .limit(20)
)
_TRAINING_EVENTS: dict[str, type[TrainingRecorded | TrainingRevoked]] = {
    each.kind: each for each in (TrainingRecorded, TrainingRevoked)
}
_TRAININGS = (
    sa.select(events)
    .where(sa.or_(*(events.c.body.contains(f'"type":"{kind}"') for kind in _TRAINING_EVENTS)))
    .order_by(events.c.seq)
)


def began_at(db: Database) -> datetime:
    return datetime.fromisoformat(json.loads(db.execute(_FIRST).one().body)["at"])


def last_event_at(db: Database) -> datetime | None:
    body = db.scalar(_LAST)
    return datetime.fromisoformat(json.loads(body)["at"]) if body else None


def ledger_id(db: Database) -> str:
    """The first event holds the lab's description and the second in which its ledger was made."""
    return str(db.execute(_FIRST).one().hash)[:20]


def training_history(db: Database) -> Iterator[tuple[datetime, Role, TrainingRecorded | TrainingRevoked]]:
    """Oldest first, with who did it. It reads the whole chain."""
    for row in db.execute(_TRAININGS):
        body = json.loads(row.body)
        event = _TRAINING_EVENTS[body["type"]].model_validate(body["data"])
        yield datetime.fromisoformat(body["at"]), Role(body["actor"]["role"]), event


def commits_since(db: Database, moment: datetime) -> Iterator[tuple[datetime, Committed]]:
    """Newest first. It has no index to go by, so it is for an action, and not for a timer's `due`."""
    upto = db.scalar(_NEWEST)
    while rows := db.execute(_COMMITS, {"upto": upto}):
        for row in rows:
            body = json.loads(row.body)
            if (at := datetime.fromisoformat(body["at"])) < moment:
                return
            yield at, Committed.model_validate(body["data"])
        upto = rows[-1].seq - 1


def earlier_labs(db: Database) -> list[Lab]:
    """Every lab file that was recorded, oldest first."""
    return [Lab.model_validate(json.loads(body)["data"]["lab"]) for body in db.scalars(_LABS)]
