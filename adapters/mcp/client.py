"""An agent's side of `/mcp`, through the SDK's own client. Importing this loads the SDK."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from uuid import uuid4

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from tenacity import RetryCallState, retry, retry_if_result

_TIMEOUT_SECONDS = 60  # Longer than the longest `wait`.
_PASSING = ("rate_limited", "unavailable")


def _as_asked(state: RetryCallState) -> float:
    return float(state.outcome.result().get("retry_after", 1) if state.outcome else 1)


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
async def connect(url: str, token: str) -> AsyncIterator[Session]:
    headers = {"Authorization": f"Bearer {token}"}
    async with (
        httpx2.AsyncClient(headers=headers, trust_env=False, timeout=_TIMEOUT_SECONDS) as http,
        Client(streamable_http_client(url, http_client=http)) as client,
    ):
        yield Session(client)
