"""The real clock, and whether it can be believed."""

import asyncio
from datetime import UTC, datetime, timedelta
from time import time
from typing import NoReturn

import structlog

from bot.service.service import Service
from ledger.core.history import last_event_at
from ledger.core.transaction import Transaction
from ledger.core.values import stamp
from ledger.mail import cursors

TOLERANCE = timedelta(minutes=5)
_LOOK_EVERY_SECONDS = 2.0


def clock_fault(tx: Transaction, server_ms: int | None) -> str | None:
    """What shows that it is wrong, with the fix. `server_ms` is Mattermost's time, if that is known."""
    if server_ms is not None:
        ours, theirs = datetime.fromtimestamp(time(), UTC), _moment(server_ms)
        if abs(ours - theirs) > TOLERANCE:
            return (
                f"This computer's clock is {_roughly(abs(ours - theirs))} {'ahead of' if ours > theirs else 'behind'} "
                "Mattermost's. Correct whichever is wrong, and turn its time sync on."
            )
    last = last_event_at(tx.db)
    if last is None or last - tx.now <= TOLERANCE:
        return None
    # If the server agrees and has not gone back itself, it was the last event's clock that was wrong.
    if (
        server_ms is not None
        and _moment(max(cursors.positions(tx).values(), default=0)) - _moment(server_ms) <= TOLERANCE
    ):
        return None
    return f"This computer's clock stands before the ledger's last event, of {stamp(last)}. Correct the clock."


def _moment(millis: int) -> datetime:
    return datetime.fromtimestamp(millis / 1000, UTC)


def _roughly(span: timedelta) -> str:
    minutes = round(span / timedelta(minutes=1))
    if minutes < 120:
        return f"{minutes} minutes"
    return f"{round(minutes / 60)} hours" if minutes < 47 * 60 else f"{round(minutes / 1440)} days"


def wall_clock() -> datetime:
    return datetime.now(UTC)


log = structlog.get_logger()


async def watch_clock(service: Service) -> NoReturn:
    """This only reports. Each transaction that depends on time checks for itself, since a jump may last seconds."""
    health = service.health
    while True:
        if fault := await service.read(service.clock_fault):
            if health.trouble("clock", fault):
                log.error("clock_wrong", reason=fault)
        elif health.well("clock"):
            log.info("clock_right")
        await asyncio.sleep(_LOOK_EVERY_SECONDS)
