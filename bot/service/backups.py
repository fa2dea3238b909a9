"""Makes each day's backup, and keeps the last fourteen."""

import asyncio
from functools import partial
from pathlib import Path
from threading import Event
from typing import NoReturn

import structlog

from bot.service.service import Service
from ledger.audit import daily_backups
from ledger.audit.chain import Broken, head_of
from ledger.audit.outcome import note_audit
from ledger.core.errors import LedgerError, StorageFault

_FIRST_LOOK_SECONDS = 3  # What waited for the start comes first.
_LOOK_EVERY_SECONDS = 5
_REST_AFTER_FAILURE_SECONDS = 600

log = structlog.get_logger()


class _Stopping(Exception):
    pass


async def back_up_daily(service: Service, folder: Path, lab_file: Path, key: str) -> NoReturn:
    stopping = Event()

    def unless_stopping(done: int, total: int) -> None:
        if stopping.is_set():
            raise _Stopping

    def back_up() -> tuple[Path | None, int]:
        with service.ledger.read() as tx:
            made = None if service.clock_fault(tx) else daily_backups.make(tx, folder, lab_file, key, unless_stopping)
            return made, head_of(tx).seq

    try:
        await asyncio.sleep(_FIRST_LOOK_SECONDS)
        while True:
            try:
                # A thread of its own, since it may take minutes.
                made, events = await asyncio.to_thread(back_up)
                if made:
                    await service.keep(partial(note_audit, events=events))
                    log.info("backed_up", file=str(made))
            except StorageFault:
                pass  # The ledger is away, which is reported already.
            except Exception as error:
                if isinstance(error, Broken):
                    await service.keep(partial(note_audit, problem=str(error)))
                expected = isinstance(error, LedgerError | Broken | OSError)
                log.error(
                    "backup_failed", reason=str(error) if expected else None, exc_info=None if expected else error
                )
                await asyncio.sleep(_REST_AFTER_FAILURE_SECONDS)
            await asyncio.sleep(_LOOK_EVERY_SECONDS)
    finally:
        stopping.set()
