"""Builds the real objects and runs them: the one place that knows all the parts."""

import asyncio
import socket
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from itertools import count
from typing import NoReturn
from urllib.parse import urlsplit

import structlog

from adapters.mattermost.clicks import TriggerChecker
from adapters.mattermost.errors import MattermostError, Untrusted, pause_before, worth_retrying
from adapters.mattermost.socket import Pulse
from adapters.mattermost.wire import Callback
from adapters.mcp.endpoint import Endpoint
from bot.agents import make_agents
from bot.connecting import Clients, as_both_bots
from bot.operating import as_operator, check_head, record_lab, wall_clock
from bot.router.card_replies import CardReplies
from bot.router.intake import Intake
from bot.router.routing import Router
from bot.runtime import arrival, web
from bot.runtime.changes import Changes
from bot.runtime.chat import Chat
from bot.runtime.gateway import REQUESTS_PER_MESSAGE, Gateway
from bot.runtime.health import Health
from bot.runtime.listener import Listener
from bot.runtime.restoring import refuse_old_copy, resume_after_restore
from bot.runtime.sender import Sender
from bot.runtime.storage import Storage
from bot.runtime.timers import run_timers
from bot.write_path import Origin
from config.errors import ConfigError
from config.lab_file import read_lab
from config.settings import Settings
from ledger.checkpoints import SigningKey
from ledger.errors import StorageFault
from ledger.features.setup import PinLab
from ledger.mail import notes, people
from ledger.state.projects import project_in
from ledger.store import Clock, Ledger
from ledger.tools import LAB_PROJECT, Role
from ledger.transaction import Transaction

_CLAIM_EVERY_SECONDS = 5
_FIRST_RUN_RETRIES = 2

log = structlog.get_logger()


async def run_bot(
    settings: Settings, listening: socket.socket | None = None, clock: Clock = wall_clock, pulse: Pulse | None = None
) -> None:
    """Run until cancelled. An operator's mistake raises `ConfigError`, `LedgerError` or `MattermostError`."""
    connection, agents = settings.connection(), make_agents(settings)
    async with AsyncExitStack() as stack:
        ledger = stack.enter_context(Ledger.open(settings.database_url, clock))
        renew_claim = stack.enter_context(ledger.sole_runner())
        listening = stack.enter_context(listening or web.bind(*settings.listen))
        health = Health()
        key = SigningKey.load(settings.key_file)
        storage = Storage(ledger, key, health)
        stack.callback(storage.close)
        check_head(ledger)
        record_lab(ledger, read_lab(settings.lab_file))
        await storage.keep(lambda tx: notes.leave(tx, notes.PUBLIC_URL, settings.public_url or ""))
        clients = await stack.enter_async_context(as_both_bots(connection))
        card_replies: asyncio.Future[CardReplies] = asyncio.get_running_loop().create_future()

        async def on_click(click: Callback) -> str:
            return await (await asyncio.shield(card_replies)).clicked(click)

        arrived: asyncio.Future[Chat] = asyncio.get_running_loop().create_future()
        changes = Changes(storage)
        gateway = Gateway(storage, changes, arrived, settings.messages_per_minute)
        mcp = Endpoint(gateway.admit, _host_names(settings), REQUESTS_PER_MESSAGE * settings.messages_per_minute)

        def on_letter(lane: str) -> None:
            sender.lanes.wake(lane)
            changes.nudge()  # What a person does is always answered, and an agent may be waiting for it.

        health.trouble("start", "Starting.")
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(web.serve(web.application(health, storage, on_click, mcp), listening))
                group.create_task(changes.run())
                group.create_task(_stay_sole_runner(renew_claim))
                chat, checker = await _arrive_patiently(settings, clients, storage, health)
                await refuse_old_copy(chat, storage, key)
                await resume_after_restore(chat, storage)
                click_url = settings.public_url + web.CLICK_PATH if settings.public_url else None
                sender = Sender(chat, storage, health, click_url)
                storage.on_letter = on_letter
                arrived.set_result(chat)
                card_replies.set_result(CardReplies(chat, storage, checker, settings.verify_clicks))
                router = Router(chat, storage, agents, card_replies.result(), settings.messages_per_minute)
                intake = Intake(storage, health, router)
                listeners = [Listener(role, chat, storage, health, pulse or Pulse(), intake) for role in clients]
                for part in (sender.run, intake.lanes.run, *(listener.run for listener in listeners)):
                    group.create_task(part())
                group.create_task(run_timers(storage, health))
                health.well("start")
                log.info("started", **chat.names, buttons=bool(click_url), listen=listening.getsockname()[:2])
        except ExceptionGroup as failures:
            raise _first(failures) from None


async def _arrive_patiently(
    settings: Settings, clients: Clients, storage: Storage, health: Health
) -> tuple[Chat, TriggerChecker | None]:
    """A lab that has run before waits for its network. On a first run, a silent server is likelier a typo."""
    has_run = await storage.read(lambda tx: tx.pins is not None)
    for retry in count():
        try:
            chat = await _arrive(clients, storage)
            site = await clients[Role.DESK].site()
            break
        except (MattermostError, arrival.NotMattermost) as error:
            has_answered = clients[Role.PROPOSER].server.has_answered
            passing = has_answered and isinstance(error, MattermostError) and worth_retrying(error)
            patient = has_run or passing
            if isinstance(error, Untrusted) or not (patient or retry < _FIRST_RUN_RETRIES):
                raise
            if health.trouble("start", str(error)) and patient:  # Otherwise the exit will say it.
                log.error("waiting_for_mattermost", reason=str(error))
            await asyncio.sleep(pause_before(retry, error))
    key, limited = site.signing_key, "" if site.edit_seconds == "-1" else site.edit_seconds
    await storage.keep(lambda tx: notes.leave(tx, notes.EDITS_LIMITED, limited))
    # Cards from before LQ_PUBLIC_URL was unset may still have buttons.
    return chat, TriggerChecker(key) if settings.verify_clicks and (settings.public_url or key) else None


async def _arrive(clients: Clients, storage: Storage) -> Chat:
    bots = await arrival.identify_both(clients)
    setup = await storage.read(lambda tx: tx.setup)
    pins = await arrival.locate(clients[Role.PROPOSER], setup.lab, setup.pins)
    project = await storage.read(lambda tx: project_in(tx, pins.channel))
    if project and project.name != LAB_PROJECT:
        raise ConfigError(f"The lab file's channel belongs to the project `{project.name}`. Give the lab another.")
    pi = await clients[Role.DESK].user(pins.pi)
    await storage.write(Origin(), as_operator(PinLab(pins=pins)))
    if pi is None or not pi.may_act:
        log.error(
            "pi_unavailable", user_id=pins.pi, reason="The PI's account is deactivated. Run `lq pi set USERNAME`."
        )

    def note_names(tx: Transaction) -> None:
        for role, bot in bots.items():
            notes.leave(tx, f"name.{role}", bot.username)
        if pi:
            people.remember(tx, people.Profile(pi.id, pi.username, pi.timezone))

    await storage.keep(note_names)
    return Chat(clients[Role.PROPOSER].server, clients, bots, pins.channel)


def _host_names(settings: Settings) -> set[str]:
    machine = socket.gethostname()
    names = {settings.listen.host, urlsplit(settings.public_url or "").hostname, machine, f"{machine}.local"}
    return {each for each in names if each}


async def _stay_sole_runner(renew_claim: Callable[[], None]) -> NoReturn:
    while True:
        await asyncio.sleep(_CLAIM_EVERY_SECONDS)
        with suppress(StorageFault):
            await asyncio.to_thread(renew_claim)


def _first(failures: BaseException) -> BaseException:
    return _first(failures.exceptions[0]) if isinstance(failures, BaseExceptionGroup) else failures
