"""Keeps the ledger's roster in step with the lab's channel."""

import asyncio
from contextlib import suppress
from typing import NoReturn

import structlog

from adapters.mattermost.errors import MattermostError, pause_before, worth_retrying
from adapters.mattermost.events import ChannelChanged, Connected, MembershipChanged, UserChanged
from adapters.mattermost.socket import SocketEvent
from adapters.mattermost.wire import User
from bot.operating import as_operator
from bot.runtime.chat import Chat
from bot.runtime.health import Health
from bot.runtime.storage import Storage
from bot.write_path import Origin
from ledger.features.members import UpdateRoster, presumed_members
from ledger.mail import people
from ledger.state.members import roster
from ledger.tools import Result, Role
from ledger.transaction import Transaction
from ledger.values import UserId, holder_of

_LOOK_EVERY_SECONDS = 300  # A change that is made in the server's database or by its directory sync sends no event.
_PART = "members"

log = structlog.get_logger()


class Members:
    def __init__(self, storage: Storage, health: Health) -> None:
        self._storage, self._health = storage, health
        self._doubted, self._current = asyncio.Event(), asyncio.Event()
        self._channel = ""
        self._may_act: dict[str, bool] = {}  # Of everyone in the channel.
        health.trouble(_PART, "The lab's members are not known yet.")

    async def current(self) -> None:
        """Returns once the roster shows every change that the server has told of."""
        await self._current.wait()

    def hear(self, event: SocketEvent) -> None:
        match event:
            case Connected(gap=True):
                self._doubt()
            case MembershipChanged(channel=channel) | ChannelChanged(channel) if channel in ("", self._channel):
                self._doubt()
            case UserChanged(user) if self._may_act.get(user.id, user.may_act) != user.may_act:
                self._doubt()

    def _doubt(self) -> None:
        self._doubted.set()
        self._current.clear()

    async def run(self, chat: Chat) -> NoReturn:
        self._channel, retry = chat.channel, 0
        while True:
            self._doubted.clear()
            try:
                await self._follow(chat)
            except MattermostError as error:
                log.warning("lookup_failed", reason=str(error), retry=retry)
                # If the proposer is out of the channel, which `/readyz` says, the roster stays as it was.
                if worth_retrying(error):
                    await asyncio.sleep(pause_before(retry := retry + 1, error))
                    continue
            retry = 0
            if not self._doubted.is_set():
                self._health.well(_PART)
                self._current.set()
            with suppress(TimeoutError):
                async with asyncio.timeout(_LOOK_EVERY_SECONDS):
                    await self._doubted.wait()

    async def _follow(self, chat: Chat) -> None:
        client = chat.clients[Role.PROPOSER]
        listed = await client.members(chat.channel)
        self._may_act = {each.id: each.may_act for each in listed}
        present = {each.id: each for each in listed if each.may_act}
        presumed, known = await self._storage.read(lambda tx: (presumed_members(tx), roster(tx.db)))
        gone: dict[UserId, User | None] = {}
        for missing in sorted(presumed - present.keys()):
            user = await client.user(missing)
            if not (user and user.may_act and await client.is_member(chat.channel, missing)):
                gone[missing] = user
        come = [each for each in present.values() if each.id not in known or known[each.id].former]
        if come or gone:
            await self._storage.write(Origin(), lambda tx: _record(tx, come, gone))
            log.info("roster_changed", joined=len(come), left=len(gone))


def _record(tx: Transaction, come: list[User], gone: dict[UserId, User | None]) -> Result:
    for user in filter(None, gone.values()):
        people.remember(tx, people.Profile(user.id, user.username, user.timezone))
    names = {user: people.name_of(tx, holder_of(user, user)) for user in gone}
    action = UpdateRoster(
        present=tuple(holder_of(each.id, each.username) for each in come),
        gone=tuple(holder_of(user, name) for user, name in names.items()),
    )
    result = as_operator(action)(tx)
    assert isinstance(result, Result)
    return result
