"""Serves the calendar feeds."""

import asyncio
from functools import partial

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Route

from adapters.calendars.writing import MEDIA_TYPE
from bot.chat.features.feeds.replies import FEED_PATH, feed_file
from bot.chat.wording.voice import Voice
from bot.service import clients
from bot.service.directory import Directory
from bot.service.service import Service
from bot.service.workers import Effort
from ledger.booking.feeds.appointments import appointments_in, entries_in, version_of
from ledger.booking.feeds.state import Feed
from ledger.booking.feeds.tools import feed_at
from ledger.core.transaction import Transaction
from ledger.overview import LabView

_PATIENCE_SECONDS = 20
_HEADERS = {"Cache-Control": "private, no-cache", "X-Content-Type-Options": "nosniff", "X-Robots-Tag": "noindex"}


def feed_routes(service: Service, directory: Directory) -> list[BaseRoute]:
    one_at_a_time = asyncio.Lock()
    latest: dict[str, bytes] = {}  # The calendar that was made last, by its version, for those who waited for it too.

    async def serve(request: Request) -> Response:
        try:
            return await clients.unless_gone(request, answer(request))
        except TimeoutError:
            return PlainTextResponse("The bot is busy or not ready. Try again later.", 503, {"Retry-After": "60"})

    async def answer(request: Request) -> Response:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            await directory.current()
            found = await service.render(partial(_look_up, request.path_params["secret"]), on_time=True)
        if found is None:
            return PlainTextResponse("Not Found", 404)
        feed, version = found
        if f'"{version}"' in request.headers.get("if-none-match", ""):
            return Response(status_code=304, headers=_headers(version))
        async with asyncio.timeout(clients.REPORT_SECONDS), one_at_a_time:
            if version not in latest:
                version, content = await service.render(partial(_calendar, feed), Effort.REPORT, on_time=True)
                latest.clear()
                latest[version] = content
            return Response(latest[version], headers=_headers(version), media_type=MEDIA_TYPE)

    return [Route(FEED_PATH, serve)]


def _look_up(secret: str, tx: Transaction) -> tuple[Feed, str] | None:
    feed = feed_at(tx, secret)
    return (feed, version_of(tx, feed, entries_in(tx, feed))) if feed else None


def _calendar(feed: Feed, tx: Transaction) -> tuple[str, bytes]:
    entries = entries_in(tx, feed)
    content = feed_file(Voice(LabView.of(tx), feed.user), feed, appointments_in(tx, entries))
    return version_of(tx, feed, entries), content


def _headers(version: str) -> dict[str, str]:
    """The tag is weak, since each copy also says when it was made."""
    return _HEADERS | {"ETag": f'W/"{version}"'}
