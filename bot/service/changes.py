"""Lets any number of tasks sleep until the ledger has a new event."""

import asyncio
from contextlib import suppress
from typing import NoReturn

from bot.service.service import Service
from ledger.audit.chain import head_of

_LOOK_EVERY_SECONDS = 1.0  # For what other processes write. With no sleeper, it does not look at all.


class Changes:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._sleepers: dict[asyncio.Future[bool], int] = {}
        self._nudged = asyncio.Event()
        self._ended = False
        service.after_write.append(self._nudge)

    def _nudge(self, lanes: object) -> None:
        if self._sleepers:
            self._nudged.set()

    async def after(self, seq: int) -> bool:
        """Returns once there is a later event than that one; or False, at once, when the bot stops."""
        if self._ended:
            return False
        woken: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self._sleepers[woken] = seq
        self._nudged.set()
        try:
            return await woken
        finally:
            del self._sleepers[woken]

    async def run(self) -> NoReturn:
        try:
            while True:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_LOOK_EVERY_SECONDS if self._sleepers else None):
                        await self._nudged.wait()
                self._nudged.clear()
                head = await self._service.read(head_of)
                for woken, seq in self._sleepers.items():
                    if head.seq > seq and not woken.done():
                        woken.set_result(True)
        finally:
            self._ended = True
            for woken in self._sleepers:
                if not woken.done():
                    woken.set_result(False)
