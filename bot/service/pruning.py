"""Has the ledger forget what is too old to matter: soon after the start, and then daily."""

import asyncio
from typing import NoReturn

import structlog

from bot.service.service import Service
from ledger.mail.pruning import prune

_FIRST_AFTER_SECONDS, _EVERY_SECONDS, _PAUSE_SECONDS = 5, 86_400, 0.5

log = structlog.get_logger()


async def prune_daily(service: Service) -> NoReturn:
    await asyncio.sleep(_FIRST_AFTER_SECONDS)
    while True:
        try:
            has_more = await service.keep(service.on_time(prune))
        except Exception:
            log.exception("timer_failed", tool="prune")
            has_more = False
        await asyncio.sleep(_PAUSE_SECONDS if has_more else _EVERY_SECONDS)
