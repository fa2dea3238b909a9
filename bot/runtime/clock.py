"""Holds back all that depends on time while the clock is wrong, and says so."""

import asyncio
from typing import NoReturn

import structlog

from adapters.mattermost.events import Connected, Disconnected
from adapters.mattermost.socket import EventSocket, Pulse, SocketEvent
from bot.runtime.chat import Chat
from bot.runtime.health import Health
from bot.runtime.storage import Storage
from ledger.tools import Role

_LOOK_EVERY_SECONDS = 1.0

log = structlog.get_logger()


async def watch_clock(storage: Storage, health: Health) -> NoReturn:
    """This only reports. Each transaction that depends on time checks for itself, since a jump may last seconds."""
    while True:
        if fault := await storage.peek(storage.clock_fault):
            if health.trouble("clock", fault):
                log.error("clock_wrong", reason=fault)
        elif health.well("clock"):
            log.info("clock_right")
        await asyncio.sleep(_LOOK_EVERY_SECONDS)


async def wait_for_right_clock(chat: Chat, storage: Storage) -> None:
    while await storage.read(storage.clock_fault):
        await ask_the_time(chat)
        await asyncio.sleep(_LOOK_EVERY_SECONDS)


async def ask_the_time(chat: Chat) -> None:
    """Only a socket tells the server's own time, to the millisecond. This is for before the listeners have started."""
    connected = asyncio.Event()

    def arrived(event: SocketEvent) -> None:
        if isinstance(event, Connected):
            connected.set()
        elif isinstance(event, Disconnected):
            log.warning("disconnected", agent=Role.PROPOSER, reason=event.reason)

    socket = EventSocket(chat.server, chat.clients[Role.PROPOSER].token, arrived, Pulse())
    async with asyncio.TaskGroup() as group:
        listening = group.create_task(socket.run())
        await connected.wait()
        listening.cancel()
