"""Queues that live in the database: in order within a lane, and no lane waiting for another."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextvars import Context
from typing import Generic, NoReturn, TypeVar

K = TypeVar("K")


class Lanes(Generic[K]):
    """`step` does a lane's next piece of work, and returns whether there may be more."""

    def __init__(
        self, with_work: Callable[[], Awaitable[Iterable[K]]], step: Callable[[K], Awaitable[bool]], poll_seconds: float
    ) -> None:
        self._poll_seconds = poll_seconds
        self._with_work, self._step = with_work, step
        self._group: asyncio.TaskGroup | None = None
        self._busy: set[K] = set()
        self._woken: set[K] = set()

    async def run(self) -> NoReturn:
        """Polling finds what other processes wrote, and what waited through a restart."""
        async with asyncio.TaskGroup() as self._group:
            try:
                while True:
                    self.wake_all(await self._with_work())
                    await asyncio.sleep(self._poll_seconds)
            finally:
                self._group = None

    def wake_all(self, lanes: Iterable[K]) -> None:
        for lane in lanes:
            self.wake(lane)

    def wake(self, lane: K) -> None:
        self._woken.add(lane)
        if self._group and lane not in self._busy:
            self._busy.add(lane)
            # A fresh context, or the lane's log lines would carry the fields of whoever woke it.
            self._group.create_task(self._drain(lane), context=Context())

    async def _drain(self, lane: K) -> None:
        while lane in self._woken:
            self._woken.discard(lane)
            if await self._step(lane):
                self._woken.add(lane)
        self._busy.discard(lane)
