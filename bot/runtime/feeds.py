"""Serves the calendar feeds."""

import asyncio

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Route

from adapters.calendars.writing import MEDIA_TYPE, write_calendar
from bot.features.calendars import FEED_PATH, feed_contents
from bot.runtime.members import Members
from bot.runtime.storage import Storage
from ledger.features.calendars import feed_at

_PATIENCE_SECONDS = 20
_HEADERS = {"Cache-Control": "private, no-cache", "X-Content-Type-Options": "nosniff", "X-Robots-Tag": "noindex"}


def feed_routes(storage: Storage, members: Members) -> list[BaseRoute]:
    # However many subscribers call at once, chat keeps a reader of the ledger to itself.
    one_at_a_time = asyncio.Lock()

    async def calendar_at(secret: str) -> bytes | None:
        await members.current()
        feed = await storage.read(lambda tx: feed_at(tx, secret))
        if feed is None:
            return None
        async with one_at_a_time:
            now, (name, items) = await storage.read(storage.on_time(lambda tx: (tx.now, feed_contents(tx, feed))))
            return await asyncio.to_thread(write_calendar, items, now, name)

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
