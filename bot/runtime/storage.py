"""The ledger for asynchronous callers: one thread hop per transaction, and patience with a database that is away."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from typing import TypeVar

import structlog

from adapters.mattermost.errors import pause_before
from adapters.mattermost.rest import Server
from bot.runtime.health import Health
from bot.write_path import Origin, Step, Written, write
from bot.wrong_time import clock_fault
from ledger.checkpoints import SigningKey
from ledger.errors import StorageFault
from ledger.store import Ledger
from ledger.transaction import Transaction

T = TypeVar("T")

_LONGEST_PAUSE = 5.0
_CLOCK_PAUSE = 0.5
# Someone is waiting for the answer, and nobody for a card or a notice, which would only compete with it.
_ANSWERS_HEAD_START = 0.03

log = structlog.get_logger()


class _WrongClock(Exception):
    pass


class Storage:
    def __init__(self, ledger: Ledger, key: SigningKey, health: Health, server: Server) -> None:
        self.ledger, self._key, self._health, self._server = ledger, key, health, server
        # Writers queue here, in order, rather than poll the database's lock.
        self._writer = ThreadPoolExecutor(1, "ledger-write")
        self._readers = ThreadPoolExecutor(2, "ledger-read")
        self.on_letter: Callable[[str], None] = lambda lane: None

    def close(self) -> None:
        for pool in (self._writer, self._readers):
            pool.shutdown(cancel_futures=True)

    def clock_fault(self, tx: Transaction) -> str | None:
        return clock_fault(tx, self._server.now() if self._server.has_told_the_time else None)

    def on_time(self, work: Callable[[Transaction], T]) -> Callable[[Transaction], T]:
        """For work that depends on the time. Like every `write`, it waits while the clock is wrong."""

        def checked(tx: Transaction) -> T:
            if self.clock_fault(tx):
                raise _WrongClock
            return work(tx)

        return checked

    async def read(self, query: Callable[[Transaction], T]) -> T:
        def run() -> T:
            with self.ledger.read() as tx:
                return query(tx)

        return await self._patiently(self._readers, run, "ledger reads")

    async def peek(self, query: Callable[[Transaction], T]) -> T:
        """For a few rows. A local file never makes a reader wait, and they cost less than the hop to a thread."""
        if self.ledger.is_local:
            with suppress(StorageFault, _WrongClock), self.ledger.read() as tx:
                return query(tx)
        return await self.read(query)

    async def keep(self, bookkeeping: Callable[[Transaction], T]) -> T:
        """For the inbox, the outbox and the cursors. No event can be recorded this way."""

        def run() -> T:
            with self.ledger.write() as tx:
                return bookkeeping(tx)

        return await self._patiently(self._writer, run, "ledger writes")

    async def write(self, origin: Origin, step: Step) -> Written:
        written = await self._patiently(
            self._writer, lambda: write(self.ledger, self._key, origin, self.on_time(step)), "ledger writes"
        )
        answer = origin.to.lane if origin.to else None
        for lane in written.lanes:
            if answer in written.lanes and lane != answer:
                asyncio.get_running_loop().call_later(_ANSWERS_HEAD_START, self.on_letter, lane)
            else:
                self.on_letter(lane)
        return written

    async def _patiently(self, pool: Executor, work: Callable[[], T], part: str) -> T:
        for retry in count():
            try:
                result = await asyncio.get_running_loop().run_in_executor(pool, work)
                break
            except _WrongClock:
                await asyncio.sleep(_CLOCK_PAUSE)
            except StorageFault as fault:
                if self._health.trouble(part, str(fault)):
                    log.error("storage_fault", reason=str(fault))
                await asyncio.sleep(min(pause_before(retry), _LONGEST_PAUSE))
        if self._health.well(part):
            log.info("storage_recovered")
        return result
