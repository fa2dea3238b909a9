"""Tells an open page when to fetch itself again. The stream carries nothing else."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import NamedTuple

from bot.chat.wording.bots import Bot
from bot.console.visit import Backend
from ledger.audit.chain import head_of
from ledger.core.transaction import Transaction
from ledger.mail import letters
from ledger.people.agents import presence
from ledger.people.sessions.state import session_with

_LOOK_EVERY_SECONDS = 1.0  # For what leaves no event: a letter, an agent's call, the passing of a minute.
_PAUSE_SECONDS = 0.03


class Live:
    """The streams take turns, each after the pages that are being drawn, so open pages never crowd out the rest."""

    def __init__(self, backend: Backend) -> None:
        self._service, self._changes, self._turn = backend.service, backend.changes, asyncio.Lock()

    async def changes_for(self, secret: str, belongs: Callable[[], Awaitable[object]]) -> AsyncIterator[str]:
        shown = None
        while True:
            async with self._turn:
                await asyncio.sleep(_PAUSE_SECONDS)
                now = await self._service.render(partial(_state, secret))
            # The ledger ends a leaver's session. Of someone who is only in a project's channel, it does not hear.
            if now is None or (shown and shown.minute != now.minute and not await belongs()):
                yield "ended"
                return
            if now != shown:
                shown = now
                yield "changed"
            with suppress(TimeoutError):
                async with asyncio.timeout(_LOOK_EVERY_SECONDS):
                    if not await self._changes.after(now.events):
                        return


class _State(NamedTuple):
    events: int
    minute: datetime
    rest: object


def _state(secret: str, tx: Transaction) -> _State | None:
    if (session := session_with(tx, secret)) is None:
        return None
    last = [each.number for bot in Bot for each in letters.latest(tx, session.user, bot, 1)]
    return _State(head_of(tx).seq, tx.minute, (last, presence.last_seen(tx)))
