"""Starts the Mattermost door: it finds the lab, checks the ledger against it, and then listens and sends."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

import structlog
from starlette.routing import Route

from adapters.mattermost.clicks import TriggerChecker, click_endpoint
from adapters.mattermost.errors import MattermostError, Untrusted, worth_retrying
from adapters.mattermost.retrying import retry
from adapters.mattermost.socket import Pulse
from adapters.mattermost.wire import Callback, Site, User
from bot.chat.conversation import Conversation
from bot.chat.sending.mail import note_folded
from bot.chat.wording.bots import EDITS_LIMITED, Bot
from bot.mattermost import arrival
from bot.mattermost.accounts import Accounts
from bot.mattermost.arrival import Clients
from bot.mattermost.button_answers import MARK, ButtonAnswers
from bot.mattermost.guards.clock import wait_for_right_clock
from bot.mattermost.guards.old_copy import OldCopyGuard
from bot.mattermost.guards.restoring import resume_after_restore
from bot.mattermost.intake import Intake
from bot.mattermost.listener import Listener
from bot.mattermost.members import Members
from bot.mattermost.proof import CLICK_PATH, CardAnswers
from bot.mattermost.router import Router
from bot.mattermost.sender import Sender
from bot.mattermost.workspace import Workspace
from bot.service.service import Service
from config.errors import ConfigError
from config.settings import Settings
from ledger.audit.signing import SigningKey
from ledger.core import notes
from ledger.core.callers import LAB_PROJECT, OPERATOR
from ledger.core.lab import Lab
from ledger.core.setup import Binding, is_configured
from ledger.core.transaction import Transaction
from ledger.operating.binding import BindLab
from ledger.people.projects import project_in
from ledger.people.roster.names import note_person

_FIRST_RUN_RETRIES = 2

log = structlog.get_logger()


class MattermostDoor:
    def __init__(
        self, settings: Settings, clients: Clients, service: Service, key: SigningKey, pulse: Pulse | None
    ) -> None:
        self._settings, self._clients, self._service, self._key = settings, clients, service, key
        self._pulse = pulse or Pulse()
        self._clicks: asyncio.Future[Callable[[Callback], Awaitable[str]]] = asyncio.get_running_loop().create_future()
        self.members = Members(service)
        self.route = Route(CLICK_PATH, click_endpoint(self._on_click), methods=["POST"])

    async def open(
        self, lab: Lab, conversation: Conversation, record_lab: Callable[[], Awaitable[None]], group: asyncio.TaskGroup
    ) -> dict[str, object]:
        """Returns what the log says of it. `record_lab` runs once the ledger and the clock are known to be right."""
        settings, service, key = self._settings, self._service, self._key
        workspace, binding, pi, site = await self._arrive_patiently(lab)
        # Cards from before LQ_PUBLIC_URL was unset may still have buttons.
        verifies = settings.verify_clicks and (settings.public_url or site.signing_key)
        checker = TriggerChecker(site.signing_key) if verifies else None
        guard = OldCopyGuard(workspace, service, key)
        await guard.check_all()
        service.health.trouble("start", "Starting.")
        await wait_for_right_clock(workspace, service)

        await service.keep(partial(_take_notes, workspace, site, pi))
        await record_lab()
        await service.execute(OPERATOR, BindLab(binding=binding))
        if pi is None or not pi.may_act:
            reason = "The PI's account is deactivated. Run `lq pi set USERNAME`."
            log.error("pi_unavailable", user_id=binding.pi, reason=reason)
        await resume_after_restore(workspace, service)
        await service.keep(note_folded)

        cards = CardAnswers(workspace, service, key, self.members, checker, settings.verify_clicks)
        intake = Intake(service, Router(workspace, service, key, self.members, conversation, cards))
        answers = ButtonAnswers(
            workspace, service, intake, checker if settings.verify_clicks else None, key.derive(b"buttons")
        )
        self._clicks.set_result(lambda click: (answers if click.card == MARK else cards).clicked(click))
        sender = Sender(workspace, service, settings.public_url and settings.public_url + CLICK_PATH, answers)
        service.after_write.append(sender.wake)
        listeners = [Listener(bot, workspace, service, self._pulse, intake, self.members, guard) for bot in Bot]
        for part in (sender.run, intake.lanes.run, *(listener.run for listener in listeners)):
            group.create_task(part())
        self.members.start(workspace, group)
        return {**{bot.value: name for bot, name in workspace.names.items()}, "buttons": bool(settings.public_url)}

    async def _on_click(self, click: Callback) -> str:
        return await (await asyncio.shield(self._clicks))(click)

    async def _arrive_patiently(self, lab: Lab) -> tuple[Workspace, Binding, User | None, Site]:
        """A lab that has run before waits for its network. On a first run, a silent server is likelier a typo."""
        proposer, desk = self._clients[Bot.PROPOSER], self._clients[Bot.DESK]
        known, accounts = await self._service.read(
            lambda tx: (tx.binding if is_configured(tx.db) else None, Accounts.of(tx))
        )

        async def arrive() -> tuple[Workspace, Binding, User | None, Site]:
            bots, binding = await arrival.identify_both(self._clients), await arrival.locate(proposer, lab, known)
            pi = await desk.user(account) if (account := accounts.account(binding.pi)) else None
            workspace = Workspace(proposer.server, self._clients, bots, binding.channel, accounts)
            return workspace, binding, pi, await desk.site()

        def again(error: Exception, retries: int) -> bool:
            passing = proposer.server.has_answered and isinstance(error, MattermostError) and worth_retrying(error)
            patient = known is not None or passing
            if isinstance(error, Untrusted) or not (patient or retries < _FIRST_RUN_RETRIES):
                return False
            if self._service.health.trouble("start", str(error)) and patient:  # Otherwise the exit will say it.
                log.error("waiting_for_mattermost", reason=str(error))
            return True

        found = await retry(arrive, again, on=(MattermostError, arrival.NotMattermost))
        project = await self._service.read(
            lambda tx: project_in(tx, found[1].channel) if is_configured(tx.db) else None
        )
        if project and project.name != LAB_PROJECT:
            raise ConfigError(f"The lab file's channel belongs to the project `{project.name}`. Give the lab another.")
        return found


def _take_notes(workspace: Workspace, site: Site, pi: User | None, tx: Transaction) -> None:
    notes.leave(tx, EDITS_LIMITED, "" if site.edit_seconds == "-1" else site.edit_seconds)
    for bot, name in workspace.names.items():
        notes.leave(tx, f"name.{bot}", name)
    if pi:
        note_person(tx, workspace.accounts.person(pi))
