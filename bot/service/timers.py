"""Does what the passing of time calls for. What is due is read from the ledger, so nothing is lost in a restart."""

import asyncio
from collections.abc import Sequence
from datetime import datetime, timedelta
from time import monotonic, thread_time, time
from typing import Any, NoReturn

import structlog

from bot.service.service import Service
from ledger.audit.chain import head_of
from ledger.core import notes
from ledger.core.callers import TIMER
from ledger.core.tools import Action, Result, Tool
from ledger.core.transaction import Transaction
from ledger.core.values import stamp
from ledger.gate import TIMERS, due, perform, tool_of
from ledger.hub.tools.pausing import SHORTEST_OUTAGE, NoteUptime, note_uptime
from ledger.mail import inbox

_GLANCE_EVERY_SECONDS = 1.0
_LOOK_EVERY_SECONDS = 5  # While nothing is written, and the clock does not jump.
_NOTE_EVERY = timedelta(minutes=1)
_LONG_LOOK_SECONDS, _SHARE_OF_A_CORE = 0.005, 0.001
_LONGEST_REST_SECONDS, _LONGEST_REST_AFTER_A_CHANGE_SECONDS = 120, 10
_REST_AFTER_FAILURE_SECONDS = 60
_LONGEST_WAIT_FOR_INBOX_SECONDS = 120  # One post that is stuck must not stop everyone's reminders.

log = structlog.get_logger()


async def run_timers(service: Service) -> NoReturn:
    timers = Timers(service)
    await timers.note_uptime()
    while True:
        await asyncio.sleep(_GLANCE_EVERY_SECONDS)
        try:
            await timers.fire()
        except Exception:
            log.exception("timer_failed")
            await asyncio.sleep(_REST_AFTER_FAILURE_SECONDS)


class Timers:
    def __init__(self, service: Service) -> None:
        self._service, self._health = service, service.health
        self._failed_at: dict[str, float] = {}  # By a timer's name, or by one action.
        self._took: dict[str, float] = {}
        self._rests_until: dict[str, float] = {}
        self._inbox_clear_at = monotonic()
        self._up_at: tuple[float, datetime] | None = None  # By the computer's clock, and by the ledger's.
        self._was_behind = True
        self._last_look: tuple[object, datetime, float] | None = None

    async def note_uptime(self) -> None:
        """A stop, a computer that slept and a database that was away all leave a gap between two notes."""

        def note(tx: Transaction) -> Result:
            was_down = self._up_at is None or time() - self._up_at[0] > SHORTEST_OUTAGE.total_seconds()
            self._was_behind |= was_down
            return perform(tx, TIMER, NoteUptime(was_down=was_down))

        clock = self._service.ledger.clock
        if self._up_at is None or abs(clock() - self._up_at[1]) >= _NOTE_EVERY:
            try:
                await self._service.write(note)
            except Exception:
                log.exception("timer_failed", tool=note_uptime.name)
            self._up_at = time(), clock()

    async def fire(self) -> None:
        """What people wrote during an outage comes first: it may cancel what would be due."""
        await self.note_uptime()
        self._was_behind |= bool(self._health.problems)
        if self._health.holds_timers:
            self._inbox_clear_at = monotonic()
            return
        rested = monotonic() - _REST_AFTER_FAILURE_SECONDS
        self._failed_at = {key: at for key, at in self._failed_at.items() if at > rested}
        if not await self._service.read(self._should_look):
            return
        if self._was_behind:
            self._was_behind = False
            await self._service.keep(lambda tx: notes.leave(tx, notes.CAUGHT_UP, stamp(tx.now)))
        for action in await self._due([each for each in TIMERS if self._has_rested(each)]):
            if repr(action) not in self._failed_at and not self._health.holds_timers:
                await self._perform(action)

    def _should_look(self, tx: Transaction) -> bool:
        if not inbox.backlog(tx)[0]:
            self._inbox_clear_at = monotonic()
        elif monotonic() - self._inbox_clear_at < _LONGEST_WAIT_FOR_INBOX_SECONDS:
            return False
        else:
            self._was_behind = True
        head = head_of(tx)
        if self._last_look:
            seen, then, at = self._last_look
            passed = max(abs(tx.now - then), timedelta(seconds=monotonic() - at))
            if head == seen and passed.total_seconds() < _LOOK_EVERY_SECONDS:
                return False
        if self._last_look and head != self._last_look[0]:
            soon = monotonic() + _LONGEST_REST_AFTER_A_CHANGE_SECONDS
            self._rests_until = {name: min(until, soon) for name, until in self._rests_until.items()}
        self._last_look = (head, tx.now, monotonic())
        return True

    def _has_rested(self, timer: Tool[Any]) -> bool:
        return timer.name not in self._failed_at and monotonic() >= self._rests_until.get(timer.name, 0)

    def _ask(self, tx: Transaction, timer: Tool[Any]) -> list[Action]:
        """One that keeps taking long to find nothing, as with thousands of waits, rests, most while nothing changes."""
        began = thread_time()
        actions, before = due(tx, [timer]), self._took.get(timer.name, 0)
        self._took[timer.name] = took = thread_time() - began
        if not actions and (usual := min(took, before)) > _LONG_LOOK_SECONDS:
            self._rests_until[timer.name] = monotonic() + min(usual / _SHARE_OF_A_CORE, _LONGEST_REST_SECONDS)
        return actions

    async def _due(self, timers: Sequence[Tool[Any]]) -> list[Action]:
        """If one fails, each gets a transaction of its own: on PostgreSQL a failed statement spoils the rest."""
        try:
            return await self._service.read(lambda tx: [action for each in timers for action in self._ask(tx, each)])
        except Exception:
            if len(timers) == 1:
                self._failed_at[timers[0].name] = monotonic()
                log.exception("timer_failed", tool=timers[0].name)
                return []
        return [action for timer in timers for action in await self._due([timer])]

    async def _perform(self, action: Action) -> None:
        try:
            await self._service.execute(TIMER, action)
        except Exception:
            self._failed_at[repr(action)] = monotonic()
            log.exception("timer_failed", tool=tool_of(action).name)
        else:
            log.info("timer_fired", tool=tool_of(action).name)
