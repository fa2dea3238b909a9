"""One consistent view of the ledger, and the only way to add an event to it."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, TypeVar

import sqlalchemy as sa

from ledger.events import Event, body_of, digest
from ledger.lab import Lab
from ledger.state.setup import Pins, Setup, read_setup
from ledger.storage.statements import Database
from ledger.storage.tables import counters, events, head
from ledger.tools import Caller, Level

E = TypeVar("E", bound=Event)
T = TypeVar("T")
Known = dict[Callable[[Database], Any], Any]

_APPEND = events.insert()
_MOVE_HEAD = head.update()
_LAST = sa.select(counters.c.last).where(counters.c.prefix == sa.bindparam("prefix"))


class Transaction:
    def __init__(
        self, db: Database, now: datetime, locked_head: tuple[int, str] | None = None, known: Known | None = None
    ) -> None:
        self.db = db
        self.now = now.astimezone(UTC).replace(microsecond=0)
        self.head = locked_head  # None when only reading.
        self.recorded: list[Event] = []
        self.level = Level.OBSERVE
        self._acting: tuple[Caller, str] | None = None
        self.known = dict(known or {})

    def once(self, query: Callable[[Database], T]) -> T:
        """Read state that only an event which is not `routine` can change, so never requests, bookings or cards.

        The answer is handed on to this process's next writer, if the chain's head is still where this one left it.
        """
        if query not in self.known:
            self.known[query] = query(self.db)
        known: T = self.known[query]
        return known

    @property
    def setup(self) -> Setup:
        return self.once(read_setup)

    @property
    def minute(self) -> datetime:
        """Now, as far as time that is used or given up is concerned."""
        return self.now.replace(second=0)

    @property
    def actor(self) -> Caller:
        assert self._acting is not None
        return self._acting[0]

    @property
    def lab(self) -> Lab:
        return self.setup.lab

    @property
    def pins(self) -> Pins | None:
        return self.setup.pins

    def act_as(self, caller: Caller, level: Level, basis: str) -> None:
        """Set who the following events are by, at what level, and on what grounds."""
        self._acting, self.level = (caller, basis), level

    def record(self, event: E) -> E:
        if self.head is None or self._acting is None or self.level is Level.OBSERVE:
            raise RuntimeError(f"{event.kind} cannot be recorded while observing")
        seq, previous = self.head
        caller, basis = self._acting
        body = body_of(event, seq + 1, previous, self.now, caller, self.level, basis)
        self.head = (seq + 1, digest(body))
        event.apply(self.db)
        self.db.execute(_APPEND, {"seq": seq + 1, "hash": self.head[1], "body": body})
        self.db.execute(_MOVE_HEAD, {"seq": seq + 1, "hash": self.head[1]})
        self.recorded.append(event)
        if not event.routine:
            self.known.clear()
        return event

    def last_number(self, prefix: str) -> int:
        return int(self.db.scalar(_LAST, {"prefix": prefix}) or 0)

    def next_name(self, prefix: str) -> str:
        return f"{prefix}{self.last_number(prefix) + 1}"
