"""Serves the calendar feeds."""

import asyncio

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Route

from adapters.calendars.writing import MEDIA_TYPE
from bot.chat.features.feeds.replies import FEED_PATH, feed_file
from bot.chat.wording.voice import Voice
from bot.service.directory import Directory
from bot.service.service import Service
from ledger.booking.feeds.appointments import appointments_in
from ledger.booking.feeds.tools import feed_at
from ledger.overview import LabView

_PATIENCE_SECONDS = 20
_HEADERS = {"Cache-Control": "private, no-cache", "X-Content-Type-Options": "nosniff", "X-Robots-Tag": "noindex"}


def feed_routes(service: Service, directory: Directory) -> list[BaseRoute]:
    # However many subscribers call at once, chat keeps a reader of the ledger to itself.
    one_at_a_time = asyncio.Lock()

    async def calendar_at(secret: str) -> bytes | None:
        await directory.current()
        feed = await service.read(lambda tx: feed_at(tx, secret))
        if feed is None:
            return None
        async with one_at_a_time:
            lab, dates = await service.read(service.on_time(lambda tx: (LabView.of(tx), appointments_in(tx, feed))))
            return await asyncio.to_thread(feed_file, Voice(lab, feed.user), feed, dates)

    async def serve(request: Request) -> Response:
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                content = await calendar_at(request.path_params["secret"])
        except TimeoutError:
            return PlainTextResponse("The bot is not ready. Try again later.", 503, {"Retry-After": "60"})
        if content is None:
            return PlainTextResponse("Not Found", 404)
        return Response(content, headers=_HEADERS, media_type=MEDIA_TYPE)

    return [Route(FEED_PATH, serve)]
