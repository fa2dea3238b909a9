"""Makes each day's backup, and keeps the last fourteen."""

import asyncio
from functools import partial
from pathlib import Path
from typing import NoReturn

import structlog

from bot.service.service import Service
from bot.service.workers import Effort
from ledger.audit import daily_backups
from ledger.audit.chain import Broken, head_of
from ledger.audit.outcome import note_audit
from ledger.core.errors import LedgerError
from ledger.core.transaction import Transaction

_FIRST_LOOK_SECONDS = 3  # What waited for the start comes first.
_LOOK_EVERY_SECONDS = 5
_REST_AFTER_FAILURE_SECONDS = 600

log = structlog.get_logger()


async def back_up_daily(service: Service, folder: Path, lab_file: Path, key: str) -> NoReturn:
    await asyncio.sleep(_FIRST_LOOK_SECONDS)
    while True:
        try:
            if await service.read(service.on_time(partial(daily_backups.is_due, folder=folder))):
                made, events = await service.render(
                    partial(_back_up, folder, lab_file, key), Effort.AUDIT, on_time=True
                )
                await service.keep(partial(note_audit, events=events))
                log.info("backed_up", file=str(made))
        except Exception as error:
            if isinstance(error, Broken):
                await service.keep(partial(note_audit, problem=str(error)))
            expected = isinstance(error, LedgerError | Broken | OSError)
            log.error("backup_failed", reason=str(error) if expected else None, exc_info=None if expected else error)
            await asyncio.sleep(_REST_AFTER_FAILURE_SECONDS)
        await asyncio.sleep(_LOOK_EVERY_SECONDS)


def _back_up(folder: Path, lab_file: Path, key: str, tx: Transaction) -> tuple[Path, int]:
    return daily_backups.make(tx, folder, lab_file, key), head_of(tx).seq
