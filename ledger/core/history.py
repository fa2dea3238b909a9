"""What no state table keeps, and so is read from the events: when the ledger began, and what happened when."""

import json
from datetime import datetime

import sqlalchemy as sa

from ledger.core.lab import Lab
from ledger.core.storage.database import Database
from ledger.core.storage.tables import events

_FIRST = sa.select(events).where(events.c.seq == 1)
_LAST = sa.select(events.c.body).order_by(events.c.seq.desc()).limit(1)
_LABS = sa.select(events.c.body).where(events.c.body.contains('"type":"lab_configured"')).order_by(events.c.seq)


def began_at(db: Database) -> datetime:
    return datetime.fromisoformat(json.loads(db.execute(_FIRST)[0].body)["at"])


def last_event_at(db: Database) -> datetime | None:
    body = db.scalar(_LAST)
    return datetime.fromisoformat(json.loads(body)["at"]) if body else None


def ledger_id(db: Database) -> str:
    """The first event holds the lab's description and the second in which its ledger was made."""
    return str(db.execute(_FIRST)[0].hash)[:20]


def earlier_labs(db: Database) -> list[Lab]:
    """Every lab file that was recorded, oldest first."""
    return [Lab.model_validate(json.loads(body)["data"]["lab"]) for body in db.scalars(_LABS)]
