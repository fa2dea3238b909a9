"""Recorded facts, and the exact text by which each is chained to the one before."""

import hashlib
from collections.abc import Mapping
from datetime import datetime
from typing import Any, ClassVar

import rfc8785

from ledger.core.callers import Caller, Level
from ledger.core.storage.database import Database
from ledger.core.storage.tables import counters
from ledger.core.values import Record, stamp

GENESIS = "0" * 64


class Event(Record):
    """A fact in the past tense. Once released, its kind and fields only ever gain optional fields."""

    kind: ClassVar[str]
    version: ClassVar[int] = 1

    def apply(self, db: Database) -> None:
        """Write the fact into the state tables, live and in replay. It runs no rules and reads no clock."""
        raise NotImplementedError


def canonical(value: Any) -> str:
    """JSON in its one spelling (RFC 8785), so that equal values have equal hashes."""
    return rfc8785.dumps(value).decode()


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


def text_of(record: Record) -> str:
    """The one spelling of a record, as it is stored and hashed."""
    return canonical(_fields_of(record))


def _fields_of(record: Record) -> Mapping[str, Any]:
    # Leaving out what is unset keeps old hashes true when a later version adds an optional field.
    return record.model_dump(mode="json", exclude_none=True)


def body_of(
    event: Event, seq: int, previous: str, at: datetime, caller: Caller, level: Level, basis: str, step: int = 0
) -> str:
    """`step` counts the events before it in its transaction."""
    actor = {"role": caller.role, "user": caller.user, "username": caller.username}
    return canonical(
        {
            "seq": seq,
            "previous": previous,
            "at": stamp(at),
            "type": event.kind,
            "version": event.version,
            "actor": actor | {name: each for name, each in (("agent", caller.agent), ("proof", caller.proof)) if each},
            "level": level,
            "basis": basis,
            "data": _fields_of(event),
            **({"step": step} if step else {}),
        }
    )


def count_off(db: Database, name: str) -> None:
    """Note that a name such as `R12` or `A7` has been given out."""
    db.upsert(counters, prefix=name[0], last=int(name[1:]))
