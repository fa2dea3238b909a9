"""One consistent view of the ledger, and the only way to add an event to it."""

from datetime import UTC, datetime
from functools import cached_property
from typing import TypeVar

from ledger.core.callers import Caller, Level
from ledger.core.events import Event, body_of, digest
from ledger.core.lab import Lab
from ledger.core.setup import Binding, Bound, LabConfigured, Setup, read_setup
from ledger.core.storage.database import Database
from ledger.core.storage.tables import counters, events, head
from ledger.core.values import Holder, holder_of

E = TypeVar("E", bound=Event)


class Transaction:
    def __init__(self, db: Database, now: datetime, locked_head: tuple[int, str] | None = None) -> None:
        self.db = db
        self.now = now.astimezone(UTC).replace(microsecond=0)
        self.head = locked_head  # None when only reading.
        self.recorded: list[Event] = []
        self.level = Level.OBSERVE
        self._acting: tuple[Caller, str] | None = None

    @cached_property
    def setup(self) -> Setup:
        return read_setup(self.db)

    @property
    def lab(self) -> Lab:
        return self.setup.lab

    @property
    def binding(self) -> Binding | None:
        return self.setup.binding

    @property
    def pi(self) -> Holder | None:
        """None until the lab first runs."""
        return holder_of(self.binding.pi, self.binding.pi_name) if self.binding else None

    @property
    def minute(self) -> datetime:
        """Now, as far as time that is used or given up is concerned."""
        return self.now.replace(second=0)

    @property
    def actor(self) -> Caller:
        assert self._acting is not None
        return self._acting[0]

    def act_as(self, caller: Caller, level: Level, basis: str) -> None:
        """Set who the following events are by, at what level, and on what grounds."""
        self._acting, self.level = (caller, basis), level

    def record(self, event: E) -> E:
        if self.head is None or self._acting is None or self.level is Level.OBSERVE:
            raise RuntimeError(f"{event.kind} cannot be recorded while observing")
        seq, previous = self.head
        caller, basis = self._acting
        body = body_of(event, seq + 1, previous, self.now, caller, self.level, basis, len(self.recorded))
        self.head = (seq + 1, digest(body))
        event.apply(self.db)
        self.db.insert(events, seq=seq + 1, hash=self.head[1], body=body)
        self.db.update(head, {}, seq=seq + 1, hash=self.head[1])
        self.recorded.append(event)
        if isinstance(event, LabConfigured | Bound):
            self.setup = read_setup(self.db)
        return event

    def last_number(self, prefix: str) -> int:
        row = self.db.find(counters, prefix=prefix)
        return int(row.last) if row else 0

    def next_name(self, prefix: str) -> str:
        return f"{prefix}{self.last_number(prefix) + 1}"
