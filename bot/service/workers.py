"""Processes that draw pages and pictures and make files, so that a large lab's bookings do not wait for those.

Threads would not do: they share one interpreter lock, which a transaction must win again after each statement.
A worker is started when it is needed, runs at a low priority, and ends after a while without work.
"""

import asyncio
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from enum import Enum
from typing import Any, NoReturn, TypeVar

import structlog

from config.settings import Settings
from ledger.core.transaction import Transaction

T = TypeVar("T")
Job = tuple[Callable[[Transaction], Any], datetime]

SIZE_BYTES = 8  # Each message between the two processes begins with its size.
_IDLE_SECONDS = 120
_LAST_WORDS_SECONDS = 2
_REST_SECONDS = 10

log = structlog.get_logger()


class Effort(Enum):
    """Each has its own worker, so that none waits for a longer kind. The value is the seconds that a job may take."""

    GLANCE = 60  # A page, a list or a picture.
    REPORT = 600  # It may read every booking.
    AUDIT = 6 * 3600  # It may read every event.


class WorkerLost(Exception):
    """It ended in the middle of a job, as when the system runs out of memory, or was ended for taking too long."""


def framed(value: object) -> bytes:
    content = pickle.dumps(value)
    return len(content).to_bytes(SIZE_BYTES) + content


class Worker:
    """It takes its jobs in turn. A job, and what it returns or raises, must survive `pickle`."""

    def __init__(self, settings: Settings, patience: float) -> None:
        self._patience = patience
        self._setting_up = settings.database_url, (settings.log_format, settings.log_level, settings.secrets())
        self._jobs = asyncio.Queue[tuple[Job, asyncio.Future[Any]]]()
        self._wanted = asyncio.Event()
        self.is_ready = False

    def start(self) -> None:
        self._wanted.set()

    async def do(self, work: Callable[[Transaction], T], now: datetime) -> T:
        """On a snapshot that takes it to be that time."""
        done: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._jobs.put_nowait(((work, now), done))
        self.start()
        return await done

    async def run(self) -> NoReturn:
        while True:
            if self._jobs.empty():
                self._wanted.clear()
                await self._wanted.wait()
            try:
                await self._live()
            except (OSError, EOFError) as error:
                log.error("worker_lost", reason=f"It did not start: {type(error).__name__}")
                while not self._jobs.empty():
                    _settle(self._jobs.get_nowait()[1], None, WorkerLost())
                await asyncio.sleep(_REST_SECONDS)

    async def _live(self) -> None:
        pipe, program = asyncio.subprocess.PIPE, ("-P", "-m", "bot.service.worker_process")
        process = await asyncio.create_subprocess_exec(sys.executable, *program, stdin=pipe, stdout=pipe, limit=2**20)
        try:
            # Not as arguments, which would show a password.
            await _exchange(process, framed(self._setting_up), Effort.REPORT.value)
            self.is_ready = True
            while waiting := await self._next():
                job, done = waiting
                if process.returncode is not None:  # It was killed while it had nothing to do.
                    self._jobs.put_nowait(waiting)
                    return
                try:
                    if not done.cancelled():
                        _settle(done, *pickle.loads(await _exchange(process, framed(job), self._patience)))
                except (OSError, EOFError) as error:
                    why = "A job took too long." if isinstance(error, TimeoutError) else "It ended in a job."
                    log.error("worker_lost", reason=why)
                    _settle(done, None, WorkerLost())
                    return
                except Exception as error:
                    _settle(done, None, error)
        finally:
            self.is_ready = False
            await _end(process)

    async def _next(self) -> tuple[Job, asyncio.Future[Any]] | None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_IDLE_SECONDS):
                return await self._jobs.get()
        return None


async def _exchange(process: asyncio.subprocess.Process, message: bytes, patience: float) -> bytes:
    assert process.stdin is not None
    assert process.stdout is not None
    process.stdin.write(message)
    async with asyncio.timeout(patience):
        await process.stdin.drain()
        return await process.stdout.readexactly(int.from_bytes(await process.stdout.readexactly(SIZE_BYTES)))


def _settle(done: asyncio.Future[T], result: T, error: Exception | None) -> None:
    if done.cancelled():
        return
    if error:
        done.set_exception(error)
    else:
        done.set_result(result)


async def _end(process: asyncio.subprocess.Process) -> None:
    """It gets a moment to remove the files that it was writing."""
    with suppress(ProcessLookupError):
        process.terminate()
        try:
            await asyncio.wait_for(process.communicate(), _LAST_WORDS_SECONDS)
        except TimeoutError:
            process.kill()
            await process.wait()
