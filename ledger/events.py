"""Recorded facts, and the exact text by which each is chained to the one before."""

import hashlib
import json
import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any, ClassVar

import rfc8785

from ledger.storage.statements import Database
from ledger.storage.tables import counters, upsert
from ledger.tools import Caller, Level
from ledger.values import Record, stamp

GENESIS = "0" * 64

_COUNT = upsert(counters, "last")
_SORTED_JSON = json.JSONEncoder(ensure_ascii=False, check_circular=False, sort_keys=True, separators=(",", ":")).encode
# Where that may differ from RFC 8785: fractions, huge integers, and characters that UTF-16 sorts otherwise or lacks.
_ODD_NUMBER = re.compile(r"[:,\[]-?(?:[0-9]+[.e]|[0-9]{16}|NaN|Infinity)")
_ODD_CHARACTER = re.compile("[\ud800-\udfff\U00010000-\U0010ffff]")


class Event(Record):
    """A fact in the past tense. Once released, its kind and fields only ever gain optional fields."""

    kind: ClassVar[str]
    version: ClassVar[int] = 1
    # It writes only requests, bookings or cards, so other state need not be read again.
    routine: ClassVar[bool] = False

    def apply(self, db: Database) -> None:
        """Write the fact into the state tables, live and in replay. It runs no rules and reads no clock."""
        raise NotImplementedError


def canonical(value: Any) -> str:
    """RFC 8785. The standard library writes the same text many times faster, wherever it is sure to be the same."""
    text = _SORTED_JSON(value)
    may_differ = _ODD_NUMBER.search(f"[{text}") or (not text.isascii() and _ODD_CHARACTER.search(text))
    return rfc8785.dumps(value).decode() if may_differ else text


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


def fields_of(record: Record) -> Mapping[str, Any]:
    # Leaving out what is unset keeps old hashes true when a later version adds an optional field.
    return record.model_dump(mode="json", exclude_none=True)


def body_of(event: Event, seq: int, previous: str, at: datetime, caller: Caller, level: Level, basis: str) -> str:
    actor = {"role": caller.role, "user": caller.user, "username": caller.username}
    return canonical(
        {
            "seq": seq,
            "previous": previous,
            "at": stamp(at),
            "type": event.kind,
            "version": event.version,
            "actor": actor | {"agent": caller.agent} if caller.agent else actor,
            "level": level,
            "basis": basis,
            "data": fields_of(event),
        }
    )


def count_off(db: Database, name: str) -> None:
    """Note that a name such as `R12` or `A7` has been given out."""
    db.execute(_COUNT, {"prefix": name[0], "last": int(name[1:])})
