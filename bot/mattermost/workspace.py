"""The lab's Mattermost as the two bots reach it, and the look-ups of people that routing rests on."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

import structlog

from adapters.mattermost.errors import MattermostError
from adapters.mattermost.rest import Client, Server
from adapters.mattermost.retrying import retry
from adapters.mattermost.wire import User
from bot.chat.wording.bots import Bot
from bot.mattermost.accounts import Accounts
from ledger.core.values import UserId
from ledger.mail.inbox import Incoming

T = TypeVar("T")

_LIVE_MS = 5000

log = structlog.get_logger()


@dataclass(slots=True)
class Workspace:
    server: Server
    clients: Mapping[Bot, Client]
    bots: dict[Bot, User]
    channel: str  # The lab's.
    accounts: Accounts
    _regulars: dict[UserId, dict[str, User]] = field(default_factory=dict)  # By the channels that they are in.

    @property
    def names(self) -> dict[Bot, str]:
        return {bot: account.username for bot, account in self.bots.items()}

    async def user(self, user: UserId) -> User | None:
        account = self.accounts.account(user)
        return await patiently(lambda: self.clients[Bot.PROPOSER].user(account)) if account else None

    async def is_member(self, user: UserId, channel: str | None = None) -> bool:
        account, client = self.accounts.account(user), self.clients[Bot.PROPOSER]
        return account is not None and await patiently(lambda: client.is_member(channel or self.channel, account))

    async def author_and_membership(self, post: Incoming) -> tuple[User | None, bool]:
        """A member who writes in a channel is looked up once, until the socket brings news of them or is cut.

        That is safe only for a post that has just arrived in that very channel: the server let it in a moment ago.
        """
        is_live = post.direct_with is None and self.server.now() - post.written_at < _LIVE_MS
        known = self._regulars.setdefault(post.user, {})  # What is forgotten during the look-up stays forgotten.
        if is_live and post.channel in known:
            return known[post.channel], True
        async with asyncio.TaskGroup() as group:
            membership = group.create_task(self.is_member(post.user, None if post.direct_with else post.channel))
            user = await self.user(post.user)
        if is_live and user and membership.result():
            known[post.channel] = user
        return user, membership.result()

    def forget(self, account: str | None = None) -> None:
        """That person, or everyone."""
        user = self.accounts.user(account) if account else None
        self._regulars = {each: known for each, known in self._regulars.items() if user not in (None, each)}


async def patiently(look_up: Callable[[], Awaitable[T]]) -> T:
    """A look-up that fails says nothing about the person, so it neither admits nor refuses: it waits."""
    return await retry(look_up, report_lookup)


def report_lookup(error: MattermostError, retries: int) -> bool:
    log.warning("lookup_failed", reason=str(error), retry=retries)
    return True
