"""The service's first two verbs, query and execute. The third, answering a card, is in `answering`."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from typing import Protocol, TypeVar

import structlog
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_exponential_jitter

from bot.service.citations import look_up
from bot.service.health import Health
from bot.service.workers import Effort, Worker
from ledger.audit.chain import hash_of, head_of
from ledger.core.callers import Caller
from ledger.core.errors import StorageFault
from ledger.core.feature import News
from ledger.core.store import Ledger
from ledger.core.tools import Action, Result
from ledger.core.transaction import Transaction
from ledger.features import news_of
from ledger.gate import perform, tool_of
from ledger.hub.tools.repositories import repositories_for, to_look_up
from ledger.mail import outbox
from ledger.overview import LabView

T = TypeVar("T")
Step = Callable[[Transaction], Result]
Actions = Action | Sequence[Action]
Announce = Callable[[Transaction, Iterable[News]], None]

LARGE = 5000  # Events. With fewer, no rendering takes long enough to be worth a process.
_CLOCK_PAUSE = 0.5
_STORAGE_PAUSE = wait_exponential_jitter(multiplier=0.2, max=5, jitter=0.2)

log = structlog.get_logger()


class Source(Protocol):
    """A door's input. Its door marks it handled, and answers it, in the transaction that carries it out."""

    def begin(self, tx: Transaction) -> Result | None:
        """A result here is the end of it, as for an input that was handled before."""

    def finish(self, tx: Transaction, result: Result, news: Iterable[News]) -> Iterable[News]:
        """Returns the news that it has not told itself."""


def transact(tx: Transaction, step: Step, announce: Announce, source: Source | None = None) -> Result:
    """The one way to record events: do the step, and queue all that must be said of it."""
    if source and (earlier := source.begin(tx)):
        return earlier
    result = step(tx)
    announce(tx, source.finish(tx, result, news_of(tx)) if source else news_of(tx))
    return result


def _listed(actions: Actions) -> Sequence[Action]:
    return [actions] if isinstance(actions, Action) else actions


def _shown(
    caller: Caller,
    actions: Actions,
    show: Callable[[LabView, Result], T],
    first: Callable[[Transaction], Result | None] | None,
    tx: Transaction,
) -> T:
    return show(LabView.of(tx), (first(tx) if first else None) or perform(tx, caller, *_listed(actions)))


class _WrongClock(Exception):
    pass


_PASSING = (StorageFault, _WrongClock)


class Service:
    """No SQL runs on the event loop. Every call waits while the database is away."""

    def __init__(
        self,
        ledger: Ledger,
        announce: Announce,
        clock_fault: Callable[[Transaction], str | None] = lambda tx: None,
        workers: Mapping[Effort, Worker] | None = None,
    ) -> None:
        self._workers, self._is_large = workers, False
        self.ledger, self._announce, self.clock_fault = ledger, announce, clock_fault
        self.health = Health()
        self.is_open = asyncio.Event()  # Until it is set, the ledger may be an old copy.
        self.after_write: list[
            Callable[[Sequence[str]], None]
        ] = []  # Each is given the outbox's lanes that have posts.
        # Writers queue here, in order, rather than poll the database's lock.
        self._writer = ThreadPoolExecutor(1, "ledger-write")
        self._readers = ThreadPoolExecutor(4, "ledger-read")

    def close(self) -> None:
        for pool in (self._writer, self._readers):
            pool.shutdown(cancel_futures=True)

    async def query(
        self,
        caller: Caller,
        action: Actions,
        show: Callable[[LabView, Result], T],
        first: Callable[[Transaction], Result | None] | None = None,
    ) -> T:
        """Run a tool that only reads, and render its view. A result from `first` stands in the tool's place."""
        is_slow = any(tool_of(each).is_slow for each in _listed(action))
        work = partial(_shown, caller, action, show, first)
        return await self.render(work, Effort.REPORT if is_slow else Effort.GLANCE, on_time=True)

    async def render(
        self, work: Callable[[Transaction], T], effort: Effort = Effort.GLANCE, *, on_time: bool = False
    ) -> T:
        """Like `read`, for work that nobody else should wait for. In a large lab it is pickled for a worker."""
        if self._workers and not self._is_large:
            self._is_large = (await self.read(head_of)).seq >= LARGE
        if self._workers and self._is_large:
            worker = self._workers[effort]
            worker.start()
            if worker.is_ready or effort is not Effort.GLANCE:  # A glance is over before a worker has started.

                async def send() -> T:
                    now = await self.read(self.on_time(lambda tx: tx.now)) if on_time else self.ledger.clock()
                    return await worker.do(work, now)

                return await self._patiently(send, "ledger reads")
        return await self.read(self.on_time(work) if on_time else work)

    async def execute(self, caller: Caller, action: Actions, source: Source | None = None) -> Result:
        """Run a tool, or several, in one write transaction."""
        for each in _listed(action):
            paths = await self.read(partial(repositories_for, caller=caller, action=each)) if to_look_up(each) else ()
            if paths:
                caller = replace(caller, found=caller.found | await asyncio.to_thread(look_up, paths, to_look_up(each)))
        return await self.write(lambda tx: perform(tx, caller, *_listed(action)), source)

    async def write(self, step: Step, source: Source | None = None) -> Result:
        """For an input that runs no tool, or does more than that."""
        result, lanes = await self.keep(
            self.on_time(lambda tx: (transact(tx, step, self._announce, source), outbox.lanes(tx)))
        )
        for wake in self.after_write:
            wake(lanes)
        return result

    async def read(self, look: Callable[[Transaction], T]) -> T:
        return await self._run(self._readers, self.ledger.read, look, "ledger reads")

    async def keep(self, bookkeeping: Callable[[Transaction], T]) -> T:
        """For a door's own tables, such as the inbox and the outbox."""
        return await self._run(self._writer, self.ledger.write, bookkeeping, "ledger writes")

    def on_time(self, work: Callable[[Transaction], T]) -> Callable[[Transaction], T]:
        """For work that depends on the time. It waits while the clock is wrong."""

        def checked(tx: Transaction) -> T:
            if self.clock_fault(tx):
                raise _WrongClock
            return work(tx)

        return checked

    async def _run(
        self,
        pool: Executor,
        begin: Callable[[], AbstractContextManager[Transaction]],
        work: Callable[[Transaction], T],
        part: str,
    ) -> T:
        attempted: dict[tuple[int, str], T] = {}  # Each result, by the last event that was recorded with it.

        def run() -> T:
            with begin() as tx:
                # A COMMIT may take effect though its answer is lost, and the work must not be done twice.
                for (seq, event_hash), result in attempted.items():
                    if hash_of(tx, seq) == event_hash:
                        return result
                result = work(tx)
                if tx.recorded and tx.head:
                    attempted[tx.head] = result
                return result

        return await self._patiently(lambda: asyncio.get_running_loop().run_in_executor(pool, run), part)

    async def _patiently(self, work: Callable[[], Awaitable[T]], part: str) -> T:
        def pause(state: RetryCallState) -> float:
            fault = state.outcome and state.outcome.exception()
            if isinstance(fault, StorageFault) and self.health.trouble(part, str(fault)):
                log.error("storage_fault", reason=str(fault))
            return _STORAGE_PAUSE(state) if isinstance(fault, StorageFault) else _CLOCK_PAUSE

        try:
            result = await work()
        except _PASSING:  # Only now, as setting up the retries takes as long as a short transaction.
            async for attempt in AsyncRetrying(retry=retry_if_exception_type(_PASSING), wait=pause):
                with attempt:
                    result = await work()
        if self.health.well(part):
            log.info("storage_recovered")
        return result
