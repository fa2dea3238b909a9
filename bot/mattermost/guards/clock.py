"""Waiting, before the first write, until our clock agrees with Mattermost's."""

import asyncio

import structlog

from adapters.mattermost.events import Connected, Disconnected
from adapters.mattermost.socket import EventSocket, Pulse, SocketEvent
from bot.chat.wording.bots import Bot
from bot.mattermost.workspace import Workspace
from bot.service.service import Service

_LOOK_EVERY_SECONDS = 1.0

log = structlog.get_logger()


async def wait_for_right_clock(workspace: Workspace, service: Service) -> None:
    while await service.read(service.clock_fault):
        await ask_the_time(workspace)
        await asyncio.sleep(_LOOK_EVERY_SECONDS)


async def ask_the_time(workspace: Workspace) -> None:
    """Only a socket tells the server's own time, to the millisecond. This is for before the listeners have started."""
    connected = asyncio.Event()

    def arrived(event: SocketEvent) -> None:
        if isinstance(event, Connected):
            connected.set()
        elif isinstance(event, Disconnected):
            log.warning("disconnected", agent=Bot.PROPOSER, reason=event.reason)

    socket = EventSocket(workspace.server, workspace.clients[Bot.PROPOSER].token, arrived, Pulse())
    async with asyncio.TaskGroup() as group:
        listening = group.create_task(socket.run())
        await connected.wait()
        listening.cancel()
