"""Builds the real objects and runs them: the one place that knows all the parts."""

import asyncio
import socket
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from itertools import count
from typing import NoReturn
from urllib.parse import urlsplit

import structlog

from adapters.mattermost.clicks import TriggerChecker
from adapters.mattermost.errors import MattermostError, Untrusted, pause_before, worth_retrying
from adapters.mattermost.socket import Pulse
from adapters.mattermost.wire import Callback, Site, User
from adapters.mcp.endpoint import Endpoint
from bot.agents import make_agents
from bot.cards import note_folded
from bot.connecting import Clients, as_both_bots
from bot.operating import accepted, as_operator, check_head, describe, wall_clock
from bot.router.card_replies import CardReplies
from bot.router.intake import Intake
from bot.router.routing import Router
from bot.runtime import arrival, web
from bot.runtime.backups import back_up_daily
from bot.runtime.changes import Changes
from bot.runtime.chat import Chat
from bot.runtime.clock import wait_for_right_clock, watch_clock
from bot.runtime.gateway import REQUESTS_PER_MESSAGE, Gateway
from bot.runtime.health import Health
from bot.runtime.listener import Listener
from bot.runtime.members import Members
from bot.runtime.old_copy import OldCopyGuard
from bot.runtime.restoring import resume_after_restore
from bot.runtime.sender import Sender
from bot.runtime.storage import Storage
from bot.runtime.timers import run_timers
from bot.write_path import Origin
from config.errors import ConfigError
from config.lab_file import read_lab
from config.settings import Settings
from ledger.checkpoints import SigningKey
from ledger.errors import StorageFault
from ledger.features.setup import ConfigureLab, PinLab, Recorded, lab_change
from ledger.lab import Lab
from ledger.mail import notes, people
from ledger.state.projects import project_in
from ledger.state.setup import Pins, is_configured
from ledger.storage.claims import RENEW_EVERY_SECONDS
from ledger.store import Clock, Ledger
from ledger.tools import LAB_PROJECT, Role
from ledger.transaction import Transaction

_FIRST_RUN_RETRIES = 2

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class _Found:
    """What Mattermost says of the lab."""

    chat: Chat
    pins: Pins
    pi: User | None
    site: Site


async def run_bot(
    settings: Settings, listening: socket.socket | None = None, clock: Clock = wall_clock, pulse: Pulse | None = None
) -> None:
    """Run until cancelled. An operator's mistake raises `ConfigError`, `LedgerError` or `MattermostError`."""
    connection, agents = settings.connection(), make_agents(settings)
    async with AsyncExitStack() as stack:
        ledger = stack.enter_context(Ledger.open(settings.database_url, clock))
        renew_claim = stack.enter_context(ledger.sole_runner())
        listening = stack.enter_context(listening or web.bind(*settings.listen))
        clients = await stack.enter_async_context(as_both_bots(connection))
        health, key = Health(), SigningKey.load(settings.key_file)
        storage = Storage(ledger, key, health, clients[Role.PROPOSER].server)
        stack.callback(storage.close)
        check_head(ledger)
        lab = read_lab(settings.lab_file)
        with ledger.read() as tx:
            accepted(lab_change(tx, lab))

        card_replies: asyncio.Future[CardReplies] = asyncio.get_running_loop().create_future()

        async def on_click(click: Callback) -> str:
            return await (await asyncio.shield(card_replies)).clicked(click)

        arrived: asyncio.Future[Chat] = asyncio.get_running_loop().create_future()
        changes, members = Changes(storage), Members(storage, health)
        gateway = Gateway(storage, changes, arrived, settings.messages_per_minute)
        mcp = Endpoint(gateway.admit, _host_names(settings), REQUESTS_PER_MESSAGE * settings.messages_per_minute)

        def on_letter(lane: str) -> None:
            sender.lanes.wake(lane)
            changes.nudge()  # What a person does is always answered, and an agent may be waiting for it.

        health.trouble("start", "Starting.")
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(web.serve(web.application(health, storage, members, on_click, mcp), listening))
                for work in (changes.run(), _stay_sole_runner(renew_claim), watch_clock(storage, health)):
                    group.create_task(work)
                found = await _arrive_patiently(clients, storage, health, lab)
                chat, site = found.chat, found.site
                # Cards from before LQ_PUBLIC_URL was unset may still have buttons.
                verifies = settings.verify_clicks and (settings.public_url or site.signing_key)
                checker = TriggerChecker(site.signing_key) if verifies else None
                guard = OldCopyGuard(chat, storage, health, key)
                await guard.check_all()
                health.trouble("start", "Starting.")
                await wait_for_right_clock(chat, storage)
                await _settle_in(storage, settings, lab, found)
                await resume_after_restore(chat, storage)
                await storage.keep(note_folded)
                click_url = settings.public_url + web.CLICK_PATH if settings.public_url else None
                sender = Sender(chat, storage, health, click_url)
                storage.on_letter = on_letter
                arrived.set_result(chat)
                card_replies.set_result(CardReplies(chat, storage, members, checker, settings.verify_clicks))
                router = Router(chat, storage, agents, members, card_replies.result(), settings.messages_per_minute)
                intake = Intake(storage, health, router)
                listeners = [
                    Listener(role, chat, storage, health, pulse or Pulse(), intake, members, guard) for role in clients
                ]
                for part in (sender.run, intake.lanes.run, *(listener.run for listener in listeners)):
                    group.create_task(part())
                group.create_task(members.run(chat))
                group.create_task(run_timers(storage, health))
                group.create_task(back_up_daily(storage, settings.backup_dir, settings.lab_file, key.fingerprint))
                health.well("start")
                log.info("started", **chat.names, buttons=bool(click_url), listen=listening.getsockname()[:2])
        except ExceptionGroup as failures:
            raise _first(failures) from None


async def _arrive_patiently(clients: Clients, storage: Storage, health: Health, lab: Lab) -> _Found:
    """A lab that has run before waits for its network. On a first run, a silent server is likelier a typo."""
    pins = await storage.read(lambda tx: tx.pins if is_configured(tx.db) else None)
    for retry in count():
        try:
            found = await _arrive(clients, lab, pins)
            break
        except (MattermostError, arrival.NotMattermost) as error:
            has_answered = clients[Role.PROPOSER].server.has_answered
            passing = has_answered and isinstance(error, MattermostError) and worth_retrying(error)
            patient = pins is not None or passing
            if isinstance(error, Untrusted) or not (patient or retry < _FIRST_RUN_RETRIES):
                raise
            if health.trouble("start", str(error)) and patient:  # Otherwise the exit will say it.
                log.error("waiting_for_mattermost", reason=str(error))
            await asyncio.sleep(pause_before(retry, error))
    project = await storage.read(lambda tx: project_in(tx, found.pins.channel) if is_configured(tx.db) else None)
    if project and project.name != LAB_PROJECT:
        raise ConfigError(f"The lab file's channel belongs to the project `{project.name}`. Give the lab another.")
    return found


async def _arrive(clients: Clients, lab: Lab, known: Pins | None) -> _Found:
    proposer, desk = clients[Role.PROPOSER], clients[Role.DESK]
    bots, pins = await arrival.identify_both(clients), await arrival.locate(proposer, lab, known)
    return _Found(Chat(proposer.server, clients, bots, pins.channel), pins, await desk.user(pins.pi), await desk.site())


async def _settle_in(storage: Storage, settings: Settings, lab: Lab, found: _Found) -> None:
    """The first writes, now that the ledger and the clock are known to be right."""
    pi, edit_seconds = found.pi, found.site.edit_seconds

    def note(tx: Transaction) -> None:
        notes.leave(tx, notes.PUBLIC_URL, settings.public_url or "")
        notes.leave(tx, notes.EDITS_LIMITED, "" if edit_seconds == "-1" else edit_seconds)
        for role, name in found.chat.names.items():
            notes.leave(tx, f"name.{role}", name)
        if pi:
            people.remember(tx, people.Profile(pi.id, pi.username, pi.timezone))

    await storage.keep(note)
    recorded = accepted((await storage.write(Origin(), as_operator(ConfigureLab(lab=lab)))).result)
    for each in recorded.affected if isinstance(recorded, Recorded) else ():
        log.warning("booking_affected", request=each.name, reason=describe(lab, each))
    await storage.write(Origin(), as_operator(PinLab(pins=found.pins)))
    if pi is None or not pi.may_act:
        reason = "The PI's account is deactivated. Run `lq pi set USERNAME`."
        log.error("pi_unavailable", user_id=found.pins.pi, reason=reason)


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
