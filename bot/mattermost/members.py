"""The lab's members are those of its channel. This keeps the ledger's roster in step with that."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import compress
from typing import NoReturn

import structlog

from adapters.mattermost.errors import MattermostError, worth_retrying
from adapters.mattermost.events import ChannelChanged, Connected, MembershipChanged, UserChanged
from adapters.mattermost.retrying import retry
from adapters.mattermost.socket import SocketEvent
from adapters.mattermost.wire import User
from bot.chat.wording.bots import Bot
from bot.mattermost.workspace import Workspace, patiently, report_lookup
from bot.service.service import Service
from ledger.core.callers import OPERATOR
from ledger.core.tools import Result
from ledger.core.transaction import Transaction
from ledger.core.values import UserId, holder_of
from ledger.gate import perform
from ledger.operating.leavers import presumed_members
from ledger.people.projects import Project
from ledger.people.roster.names import Person, name_of, note_person
from ledger.people.roster.state import has_left, roster
from ledger.people.roster.tools import UpdateRoster

_LOOK_EVERY_SECONDS = 300  # A change that is made in the server's database or by its directory sync sends no event.
_PART = "members"

log = structlog.get_logger()


class Members:
    def __init__(self, service: Service) -> None:
        self._service, self._health = service, service.health
        self._doubted, self._current = asyncio.Event(), asyncio.Event()
        self._workspace: Workspace | None = None
        self._may_act: dict[str, bool] = {}  # Of everyone in the channel.
        self._health.trouble(_PART, "The lab's members are not known yet.")

    async def current(self) -> None:
        """Returns once the roster shows every change that the server has told of."""
        await self._current.wait()

    async def member(self, user: UserId) -> Person | None:
        assert self._workspace is not None
        account = await self._workspace.user(user)
        is_member = account and account.may_act and await self._is_in(user, self._workspace.channel)
        return self._workspace.accounts.person(account) if account and is_member else None

    async def named(self, username: str, among: Sequence[Project]) -> UserId | None:
        """An active person who is in the channel of one of those projects."""
        workspace = self._workspace
        assert workspace is not None
        account = await patiently(lambda: workspace.clients[Bot.PROPOSER].user_named(username))
        if account is None or not account.may_act:
            return None
        user = workspace.accounts.user(account.id)
        return user if any([await self._is_in(user, each.channel) for each in among if each.channel]) else None

    async def belongs(self, user: UserId, among: Sequence[Project]) -> tuple[Person, Sequence[Project]] | None:
        workspace = self._workspace
        assert workspace is not None

        async def is_in(project: Project) -> bool:
            return project.owner.user == user or (project.channel != "" and await self._is_in(user, project.channel))

        account = await workspace.user(user)
        if account is None or not account.may_act:
            return None
        own = list(compress(among, await asyncio.gather(*map(is_in, among))))
        return (workspace.accounts.person(account), own) if own else None

    async def _is_in(self, user: UserId, channel: str) -> bool:
        """Of an active person. The server may know of their return before its socket has told the roster."""
        assert self._workspace is not None
        is_in = await self._workspace.is_member(user, channel)
        if is_in and channel == self._workspace.channel and await self._service.read(lambda tx: has_left(tx, user)):
            self._doubt()
            await self.current()
        return is_in

    def hear(self, event: SocketEvent) -> None:
        match event:
            case Connected(gap=True):
                self._doubt()
            case MembershipChanged(channel=channel) | ChannelChanged(channel) if channel in (
                "",
                self._workspace and self._workspace.channel,
            ):
                self._doubt()
            case UserChanged(user) if self._may_act.get(user.id, user.may_act) != user.may_act:
                self._doubt()

    def _doubt(self) -> None:
        self._doubted.set()
        self._current.clear()

    def start(self, workspace: Workspace, group: asyncio.TaskGroup) -> None:
        self._workspace = workspace
        group.create_task(self._run(workspace))

    async def _run(self, workspace: Workspace) -> NoReturn:
        while True:
            # If the proposer is out of the channel, which `/readyz` says, the roster stays as it was.
            with suppress(MattermostError):
                await retry(
                    partial(self._follow, workspace),
                    lambda error, retries: report_lookup(error, retries) and worth_retrying(error),
                )
            if not self._doubted.is_set():
                self._health.well(_PART)
                self._current.set()
            with suppress(TimeoutError):
                async with asyncio.timeout(_LOOK_EVERY_SECONDS):
                    await self._doubted.wait()

    async def _follow(self, workspace: Workspace) -> None:
        self._doubted.clear()
        client, accounts = workspace.clients[Bot.PROPOSER], workspace.accounts
        listed = await client.members(workspace.channel)
        self._may_act = {each.id: each.may_act for each in listed}
        present = {accounts.user(each.id): each.username for each in listed if each.may_act}
        presumed, known = await self._service.read(lambda tx: (presumed_members(tx), roster(tx.db)))
        gone: dict[UserId, User | None] = {}
        for missing in sorted(presumed - present.keys()):
            found = await client.user(account) if (account := accounts.account(missing)) else None
            if not (found and found.may_act and await client.is_member(workspace.channel, found.id)):
                gone[missing] = found
        come = tuple(holder_of(user, name) for user, name in present.items() if user not in known or known[user].former)

        def record(tx: Transaction) -> Result:
            for each in filter(None, gone.values()):
                note_person(tx, accounts.person(each))
            left = tuple(holder_of(user, name_of(tx, holder_of(user, user))) for user in gone)
            return perform(tx, OPERATOR, UpdateRoster(present=come, gone=left))

        if come or gone:
            await self._service.write(record)
            log.info("roster_changed", joined=len(come), left=len(gone))
