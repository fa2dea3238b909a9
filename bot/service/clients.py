"""Work for an HTTP client lasts only as long as that client waits for it."""

import asyncio
from collections.abc import Coroutine
from typing import Any, cast

from starlette.requests import Request
from starlette.responses import Response

from bot.service.background import in_background

REPORT_SECONDS = 120  # For a report or a calendar, with its wait for those that were asked for before it.
_CLIENT_CLOSED = 499


async def unless_gone(request: Request, answering: Coroutine[Any, Any, Response]) -> Response:
    """If the client leaves, the work is cancelled, and a worker skips it. What is unread of the body is dropped."""

    async def leaving() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    async with in_background(answering) as answer, in_background(leaving()) as gone:
        await asyncio.wait((answer, gone), return_when=asyncio.FIRST_COMPLETED)
        return cast(Response, answer.result()) if answer.done() else Response(status_code=_CLIENT_CLOSED)
