"""Tells an open page when to fetch itself again. The stream carries nothing else."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress

from bot.chat.wording.bots import Bot
from bot.console.visit import Parts
from ledger.audit.chain import head_of
from ledger.core.transaction import Transaction
from ledger.core.values import UserId
from ledger.mail import letters
from ledger.people.agents import presence

_LOOK_EVERY_SECONDS = 1.0  # For what leaves no event: a letter, an agent's call, the passing of a minute.


async def changes_for(parts: Parts, user: UserId, is_signed_in: Callable[[], Awaitable[object]]) -> AsyncIterator[str]:
    def state(tx: Transaction) -> tuple[int, object]:
        last = [each.number for bot in Bot for each in letters.latest(tx, user, bot, 1)]
        return head_of(tx).seq, (last, presence.last_seen(tx), tx.minute)

    shown = None
    while True:
        if (now := await parts.service.read(state)) != shown:
            if not await is_signed_in():
                yield "ended"
                return
            shown = now
            yield "changed"
        with suppress(TimeoutError):
            async with asyncio.timeout(_LOOK_EVERY_SECONDS):
                if not await parts.changes.after(now[0]):
                    return
