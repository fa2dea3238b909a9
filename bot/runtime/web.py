"""`lq run`'s own listener: button clicks, outside agents, calendar feeds, liveness, readiness and metrics."""

import asyncio
import errno
import os
import socket
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime

import uvicorn
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from adapters.mattermost.clicks import click_endpoint
from adapters.mattermost.wire import Callback
from adapters.mcp import endpoint as mcp
from bot.runtime.feeds import feed_routes
from bot.runtime.health import Health
from bot.runtime.members import Members
from bot.runtime.storage import Storage
from config.errors import ConfigError
from ledger.mail import inbox, outbox
from ledger.transaction import Transaction

CLICK_PATH = "/click"
_PROBE_SECONDS = 2


def bind(host: str, port: int, setting: str = "LQ_LISTEN") -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    # Naming the protocol is what makes asyncio switch off Nagle's delay on each connection.
    listening = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        if os.name == "posix":
            listening.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listening.bind((host, port))
        listening.listen(128)
    except OSError as error:
        listening.close()
        if error.errno == errno.EADDRINUSE:
            raise ConfigError(f"Port {port} is in use. Stop what uses it, or choose another with {setting}.") from None
        raise ConfigError(f"Cannot listen on {host}:{port} ({error.strerror}). Change {setting}.") from None
    return listening


def application(
    health: Health,
    storage: Storage,
    members: Members,
    on_click: Callable[[Callback], Awaitable[str]],
    agents: mcp.Endpoint,
) -> Starlette:
    async def probe() -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(_PROBE_SECONDS):
                await storage.read(lambda tx: _measure_queues(tx, health))
                return True
        return False

    async def healthz(request: Request) -> Response:
        return JSONResponse({"status": "alive"})

    async def readyz(request: Request) -> Response:
        slow = {} if await probe() else {"ledger reads": "The ledger does not answer."}
        notes = {"notes": health.notes} if health.notes else {}
        if problems := slow | health.problems:
            return JSONResponse({"status": "not ready", "reasons": problems, **notes}, 503)
        return JSONResponse({"status": "ready", **notes})

    async def metrics(request: Request) -> Response:
        await probe()
        return Response(generate_latest(health.registry), headers={"Content-Type": CONTENT_TYPE_LATEST})

    clicks = Route(CLICK_PATH, click_endpoint(on_click), methods=["POST"])
    return Starlette(
        routes=[
            Route("/healthz", healthz),
            Route("/readyz", readyz),
            Route("/metrics", metrics),
            clicks,
            Route(mcp.PATH, agents),
            Route(f"{mcp.PATH}/", agents),  # A redirect would lose a proxy's scheme and sub-path.
            *feed_routes(storage, members),
        ]
    )


def _measure_queues(tx: Transaction, health: Health) -> None:
    def age(oldest: datetime | None) -> float:
        return (tx.now - oldest).total_seconds() if oldest else 0

    for name, queue, gauge in (("inbox", inbox, health.inbox_age), ("outbox", outbox, health.outbox_age)):
        length, oldest = queue.backlog(tx)
        health.waiting.labels(name).set(length)
        gauge.set(age(oldest))


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # The command owns the signals.


async def serve(app: Starlette, listening: socket.socket) -> None:
    """Until cancelled."""
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=2,
    )
    server = _Server(config)
    try:
        await server.serve([listening])
    except asyncio.CancelledError:
        if server.started:
            await server.shutdown([listening])
        raise
