"""Builds the real objects and runs them: the one place that knows all the parts."""

import asyncio
import socket
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, suppress
from functools import partial
from typing import NoReturn
from urllib.parse import urlsplit

import structlog
from starlette.routing import Route

from adapters.mattermost.socket import Pulse
from adapters.mcp.endpoint import PATH, Endpoint
from bot.chat.conversation import Conversation
from bot.chat.model.fallback import Fallback
from bot.chat.sending.mail import announce
from bot.chat.wording.bots import Bot
from bot.console.door import Console
from bot.console.visit import Backend
from bot.mattermost.arrival import as_both_bots
from bot.mattermost.door import MattermostDoor
from bot.mattermost.lookups import prepare_project
from bot.mcp.gateway import REQUESTS_PER_MESSAGE, Gateway
from bot.mcp.welcome import welcome
from bot.operating.commands import accepted, check_head, describe, open_ledger
from bot.operating.lab_file import keep_lab_file_true
from bot.operating.people import uses_mattermost
from bot.service.backups import back_up_daily
from bot.service.changes import Changes
from bot.service.clock import clock_fault, wall_clock, watch_clock
from bot.service.directory import Directory, OwnRoster
from bot.service.listening import bind, serve, tls_of
from bot.service.pruning import prune_daily
from bot.service.service import Service
from bot.service.timers import run_timers
from bot.service.workers import Effort, Worker
from bot.web.feeds import feed_routes
from bot.web.routes import application
from config.lab_file import read_lab
from config.settings import Settings
from ledger.audit.signing import SigningKey
from ledger.core import notes
from ledger.core.callers import OPERATOR
from ledger.core.errors import StorageFault
from ledger.core.lab import Lab
from ledger.core.restores import not_yet_resumed
from ledger.core.storage.claims import RENEW_EVERY_SECONDS
from ledger.core.store import Clock
from ledger.operating.binding import BeginWithoutChat
from ledger.operating.lab_file import ConfigureLab, LabRecorded, lab_change
from ledger.operating.restore.tools import ResumeAfterRestore

log = structlog.get_logger()


async def run_service(
    settings: Settings,
    listening: socket.socket | None = None,
    clock: Clock = wall_clock,
    pulse: Pulse | None = None,
    *,
    on_start: Callable[[], None] = lambda: None,
    framed_by: Sequence[str] = (),
) -> None:
    """Run until cancelled. An operator's mistake raises `Fixable`."""
    model, tls = Fallback.of(settings), tls_of(settings)
    async with AsyncExitStack() as stack:
        if settings.names_mattermost:
            settings.connection()  # A setting that is missing is named before anything is opened.
        ledger = stack.enter_context(open_ledger(settings, clock))
        connection = settings.connection() if uses_mattermost(settings, ledger) else None
        renew_claim = stack.enter_context(ledger.sole_runner())
        listening = stack.enter_context(listening or bind(*settings.listen))
        key = SigningKey.load(settings.key_file)
        check_head(ledger)
        lab = read_lab(settings.lab_file)
        with ledger.read() as tx:
            accepted(lab_change(tx, lab))

        clients = await stack.enter_async_context(as_both_bots(connection)) if connection else None
        server = clients[Bot.PROPOSER].server if clients else None
        workers = {each: Worker(settings, each.value) for each in Effort}
        service = Service(
            ledger,
            partial(announce, key),
            lambda tx: clock_fault(tx, server.now() if server and server.has_told_the_time else None),
            workers,
        )
        stack.callback(service.close)
        door = MattermostDoor(settings, clients, service, key, pulse) if clients else None
        directory: Directory = door.members if door else OwnRoster(service)
        changes, limit = Changes(service), settings.messages_per_minute
        agents = Endpoint(
            Gateway(service, changes, directory, limit).admit, _host_names(settings), REQUESTS_PER_MESSAGE * limit
        )
        # With and without the slash, since a redirect would lose a proxy's scheme and sub-path.
        routes = [Route(PATH, agents), Route(f"{PATH}/", agents), *feed_routes(service, directory)]
        conversation, local_url = (
            Conversation(service, directory, model, limit),
            settings.local_url(listening.getsockname()[1]),
        )
        in_channel = partial(prepare_project, settings, ledger) if door else None
        backend = Backend(
            settings,
            service,
            directory,
            changes,
            conversation,
            partial(welcome, local_url, settings.public_url),
            in_channel,
        )
        app = application(service, *routes, *([door.route] if door else []), *Console(backend, key, framed_by).routes)

        service.health.trouble("start", "Starting.")
        try:
            async with asyncio.TaskGroup() as group:
                for work in (
                    serve(app, listening, tls),
                    changes.run(),
                    *(each.run() for each in workers.values()),
                    _stay_sole_runner(renew_claim),
                    watch_clock(service),
                ):
                    group.create_task(work)
                record = partial(_record_lab, service, settings, lab, local_url)
                if door:
                    about = await door.open(lab, conversation, record, group)
                else:
                    about = await _open_without_chat(service, record)
                service.is_open.set()
                group.create_task(run_timers(service))
                group.create_task(prune_daily(service))
                group.create_task(keep_lab_file_true(service, settings.lab_file))
                group.create_task(back_up_daily(service, settings.backup_dir, settings.lab_file, key.fingerprint))
                service.health.well("start")
                log.info("started", **about, listen=listening.getsockname()[:2])
                await asyncio.to_thread(on_start)
        except ExceptionGroup as failures:
            raise _first(failures) from None


async def _record_lab(service: Service, settings: Settings, lab: Lab, local_url: str) -> None:
    recorded = accepted(await service.execute(OPERATOR, ConfigureLab(lab=lab)))
    for each in recorded.affected if isinstance(recorded, LabRecorded) else ():
        log.warning("booking_affected", request=each.name, reason=describe(lab, each))
    for undone in recorded.overridden if isinstance(recorded, LabRecorded) else ():
        log.warning("card_overridden", card=undone.card, reason=f"The lab file changes {undone.edit.about} back.")
    await service.keep(lambda tx: notes.leave(tx, notes.PUBLIC_URL, settings.public_url or ""))
    await service.keep(lambda tx: notes.leave(tx, notes.LOCAL_URL, local_url))


async def _open_without_chat(service: Service, record_lab: Callable[[], Awaitable[None]]) -> dict[str, object]:
    await record_lab()
    await service.execute(OPERATOR, BeginWithoutChat())
    if await service.read(lambda tx: not_yet_resumed(tx.db)):
        await service.execute(OPERATOR, ResumeAfterRestore(now=round(time.time() * 1000), highest={}))
    reason = "LQ_MATTERMOST_URL is not set, so people use the console. `lq setup` connects a Mattermost."
    log.info("without_mattermost", reason=reason)
    return {"buttons": False}


def _host_names(settings: Settings) -> set[str]:
    machine = socket.gethostname()
    names = {settings.listen.host, urlsplit(settings.public_url or "").hostname, machine, f"{machine}.local"}
    return {each for each in names if each}


async def _stay_sole_runner(renew_claim: Callable[[], None]) -> NoReturn:
    while True:
        await asyncio.sleep(RENEW_EVERY_SECONDS)
        with suppress(StorageFault):
            await asyncio.to_thread(renew_claim)


def _first(failures: BaseException) -> BaseException:
    return _first(failures.exceptions[0]) if isinstance(failures, BaseExceptionGroup) else failures
