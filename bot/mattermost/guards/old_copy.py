"""Keeps `lq run` off an old copy of its ledger, on which it would answer old posts again and reuse ids."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

import structlog

from adapters.mattermost.errors import MattermostError, Rejected, worth_retrying
from adapters.mattermost.own_posts import channels_with_posts, is_by
from adapters.mattermost.rest import Client
from adapters.mattermost.retrying import retry
from adapters.mattermost.wire import Channel, Post
from bot.mattermost.guards import receipts
from bot.mattermost.workspace import Workspace, patiently
from bot.service.service import Service
from ledger.audit.checkpoints import Unproven
from ledger.audit.signing import SigningKey
from ledger.core.transaction import Transaction
from ledger.mail import cursors

_AT_ONCE = 4
_TRIES = 3
_TRIES_WHEN_BUSY = 9  # Over a minute. "Busy" and silence usually pass, and say nothing of the channel.

log = structlog.get_logger()


class OldCopyGuard:
    """Its checks raise `LedgerError` if the bots have posted something that the ledger does not know of."""

    def __init__(self, workspace: Workspace, service: Service, key: SigningKey) -> None:
        self._workspace, self._service, self._health, self._key = workspace, service, service.health, key

    async def check_all(self) -> None:
        """For before the first write. It takes as long as the server does, but does not wait for one bad channel."""
        if (since := await self._service.read(lambda tx: receipts.read_from(tx, timedelta()))) is None:
            return
        channels = await patiently(lambda: channels_with_posts(self._workspace.clients.values(), since))
        turns = asyncio.Semaphore(_AT_ONCE)

        async def look_in(channel: Channel, client: Client) -> None:
            async with turns:
                await self.check(await self._fetch(client, channel.id, since), direct=channel.is_direct)

        async with asyncio.TaskGroup() as group:
            for channel, client in channels.items():
                group.create_task(look_in(channel, client))
        if self._workspace.server.hidden_until >= since:
            log.warning("receipts_unchecked", reason="Mattermost's limit of messages hides some of the bots' posts.")

    async def check(self, posts: Sequence[Post], *, direct: bool) -> None:
        """For one channel. The listeners check all that they fetch, so none is ever handled unchecked."""
        bots = [account.id for account in self._workspace.bots.values()]
        own = [post for post in posts if is_by(bots, post)]

        def compare(tx: Transaction) -> None:
            ours = [post for post in own if post.created_at > (cursors.beginning(tx) or 0)]
            receipts.check(tx, self._key, ours, [own[0].channel] if direct else [])

        if own:
            with suppress(Unproven):
                await self._service.read(compare)

    async def _fetch(self, client: Client, channel: str, since: int) -> list[Post]:
        failures, is_alone = 0, False

        async def attempt() -> list[Post]:
            nonlocal is_alone
            may_be_left = channel != self._workspace.channel and failures >= _TRIES - 1
            is_alone = may_be_left and await self._shows_another(client, channel)
            return [post async for post in client.posts_since(channel, since)]

        def again(error: MattermostError, retries: int) -> bool:
            nonlocal failures
            failures, status = retries + 1, error.status if isinstance(error, Rejected) else None
            is_channels_own = status == 500 or (status not in (401, 429) and failures >= _TRIES_WHEN_BUSY)
            if not worth_retrying(error) or (is_alone and is_channels_own):
                return False
            if self._health.trouble("start", f"Checking that the ledger is no old copy: {error}"):
                log.error("waiting_for_mattermost", reason=str(error))
            return True

        try:
            return await retry(attempt, again)
        except MattermostError as error:
            log.warning("receipts_unchecked", channel_id=channel, reason=str(error))
            return []

    async def _shows_another(self, client: Client, channel: str) -> bool:
        """If the server shows the posts of no channel, it is the server that is failing."""
        with suppress(MattermostError):
            others = sorted(
                {each.id for each in await client.channels()} - {channel}, key=self._workspace.channel.__ne__
            )
            for other in others[:_TRIES]:
                with suppress(MattermostError):
                    _ = [post async for post in client.posts_since(other, self._workspace.server.now())]
                    return True
        return False
