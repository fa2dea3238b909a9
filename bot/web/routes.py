"""`lq run`'s routes: liveness, readiness, metrics, and those of its doors."""

import asyncio
from contextlib import suppress

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route

from bot.service.health import Health
from bot.service.service import Service
from ledger.core.transaction import Transaction
from ledger.mail import inbox, outbox

_PROBE_SECONDS = 2


def application(service: Service, *doors: BaseRoute) -> Starlette:
    health = service.health

    async def probe() -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(_PROBE_SECONDS):
                await service.read(lambda tx: _measure_queues(tx, health))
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

    return Starlette(routes=[Route("/healthz", healthz), Route("/readyz", readyz), Route("/metrics", metrics), *doors])


def _measure_queues(tx: Transaction, health: Health) -> None:
    for name, queue, gauge in (("inbox", inbox, health.inbox_age), ("outbox", outbox, health.outbox_age)):
        length, oldest = queue.backlog(tx)
        health.waiting.labels(name).set(length)
        gauge.set((tx.now - oldest).total_seconds() if oldest else 0)
