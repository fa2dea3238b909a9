"""Keeps the lab file true: what a card has changed is written into it, as soon as that can be done."""

import asyncio
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NoReturn

import structlog

from bot.service.service import Service
from config.errors import ConfigError
from config.lab_edits import write_edit
from ledger.core.callers import OPERATOR
from ledger.core.edits import Edit, standing_edits
from ledger.core.lab import Lab
from ledger.core.transaction import Transaction
from ledger.operating.rule_changes import NoteEditsWritten

_RETRY_SECONDS = 60

log = structlog.get_logger()


async def keep_lab_file_true(service: Service, path: Path) -> NoReturn:
    written = asyncio.Event()
    service.after_write.append(lambda lanes: written.set())
    tried: dict[str, float] = {}
    while True:
        written.clear()
        for each in await service.read(lambda tx: [it for it in standing_edits(tx.db) if not it.is_written]):
            if time.monotonic() - tried.get(each.card, -_RETRY_SECONDS) >= _RETRY_SECONDS:
                try:
                    lab = await service.keep(partial(_write, path, each.edit))
                except ConfigError as error:
                    tried[each.card] = time.monotonic()
                    if service.health.notes.get("lab file") != (reason := f"Card {each.card}: {error}"):
                        log.warning("lab_file_not_written", card=each.card, reason=str(error))
                    service.health.notes["lab file"] = reason
                else:
                    service.health.notes.pop("lab file", None)
                    await service.execute(OPERATOR, NoteEditsWritten(lab=lab))
        await asyncio.sleep(0.5)  # So a run of writes costs one look.
        with suppress(TimeoutError):
            async with asyncio.timeout(_RETRY_SECONDS):  # `wait_for` can swallow the cancellation that stops us.
                await written.wait()


def _write(path: Path, edit: Edit, tx: Transaction) -> Lab:
    """On the writer's thread, as the console's own edits are, so that the two never cross."""
    return write_edit(path, edit)
