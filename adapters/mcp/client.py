"""An agent's side of `/mcp`, through the SDK's own client. Importing this loads the SDK."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any
from uuid import uuid4

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from tenacity import RetryCallState, retry, retry_if_result

_TIMEOUT_SECONDS = 60  # Longer than the longest `wait`.
_REFUSALS = {
    401: "the token is revoked, or from before a restore.",
    404: "nothing is at that address, which should end in /mcp.",
    421: "it does not know that host name. Use its IP address, or the name in LQ_PUBLIC_URL.",
}
_PASSING = ("rate_limited", "unavailable")


def _as_asked(state: RetryCallState) -> float:
    return float(state.outcome.result().get("retry_after", 1) if state.outcome else 1)


class Unreachable(Exception):
    """It may answer later."""


class Refused(Exception):
    """It will not answer this token at this address. The message says why."""


class Session:
    """A call gives its result's JSON object, which has a `code` if it was refused."""

    def __init__(self, client: Client) -> None:
        self._client = client

    @retry(retry=retry_if_result(lambda result: result.get("code") in _PASSING), wait=_as_asked)
    async def read(self, tool: str, /, **arguments: object) -> dict[str, Any]:
        result: dict[str, Any] = (await self._client.call_tool(tool, arguments)).structured_content
        return result

    async def write(self, tool: str, /, **arguments: object) -> dict[str, Any]:
        return await self.read(tool, idempotency_key=uuid4().hex, **arguments)


@asynccontextmanager
async def connect(url: str, token: str, *hooks: Callable[[httpx2.Response], Awaitable[None]]) -> AsyncIterator[Session]:
    headers, seeing = {"Authorization": f"Bearer {token}"}, {"response": list(hooks)}
    try:
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False, timeout=_TIMEOUT_SECONDS, event_hooks=seeing) as http,
            Client(streamable_http_client(url, http_client=http), validate_tool_results=False) as client,
        ):
            yield Session(client)
    finally:  # The SDK may raise an error of its own in place of a cancellation.
        if (task := asyncio.current_task()) and task.cancelling():
            raise asyncio.CancelledError


async def ask(url: str, token: str, tool: str, /, **arguments: object) -> dict[str, Any]:
    """One read, on a connection of its own. Raises `Refused` or `Unreachable`."""
    statuses: list[int] = []

    async def note(response: httpx2.Response) -> None:
        statuses.append(response.status_code)

    try:
        async with connect(url, token, note) as session:
            return await session.read(tool, **arguments)
    except Exception as error:  # The SDK wraps what went wrong, and hides the status.
        why = next((_REFUSALS[each] for each in statuses if each in _REFUSALS), None)
        raise (Refused(why) if why else Unreachable()) from error
