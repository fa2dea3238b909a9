"""Faults for tests and chaos runs. They are set from Python only, so nothing on the wire gives the sandbox away."""

import asyncio
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from time import monotonic
from typing import NamedTuple

from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocket

from adapters.sandbox.errors import ApiError
from adapters.sandbox.routing import refusal, token_of
from adapters.sandbox.state import State

REMEMBERED_REQUESTS = 50_000
When = Callable[[bytes, str], bool]


class Seen(NamedTuple):
    """A request that reached the server."""

    time: float
    method: str
    path: str
    token: str


class Hold:
    """Responses kept back. `reached` is set once a matching request has taken effect."""

    def __init__(self) -> None:
        self.reached = asyncio.Event()
        self.released = asyncio.Event()

    def release(self) -> None:
        """Send the responses, and hold no more."""
        self.released.set()


def _failure(status: int, retry_after: float | None) -> Response:
    if status == 429:
        limits = {"X-RateLimit-Limit": "101", "X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "11"}
        response: Response = PlainTextResponse("limit exceeded\n", 429, limits | {"Retry-After": "1"})
    else:
        ids = {401: "session_expired", 403: "permissions", 404: "404", 503: "server_busy"}
        error_id = f"api.context.{ids.get(status, 'internal')}.app_error"
        response = refusal(ApiError(status, error_id, "The request failed."))
    if retry_after is not None:
        response.headers["Retry-After"] = f"{retry_after:g}"
    return response


@dataclass
class _Rule:
    method: str
    path_regex: str
    when: When | None
    times: int | None
    effect: Callable[[], Response] | Hold | None  # Answers in the server's place, holds its response, or loses it.

    def matches(self, seen: Seen, body: bytes) -> bool:
        is_spent = self.times == 0 or (isinstance(self.effect, Hold) and self.effect.released.is_set())
        if is_spent or self.method != seen.method or not re.search(self.path_regex, seen.path):
            return False
        return self.when is None or self.when(body, seen.token)


class Faults:
    """Ways to make the server misbehave.

    A `path_regex` is searched for in a path such as "/api/v4/posts", without base path or query, so end it with `$` to
    leave longer paths alone. `when(body, token)` narrows a rule, `times=None` keeps it until `clear`, and the oldest
    matching rule wins.
    """

    def __init__(self, state: State) -> None:
        self.requests: list[Seen] = []  # The latest API requests and socket upgrades, oldest first.
        self._state = state
        self._rules: list[_Rule] = []
        self._upgrade_status: int | None = None

    def fail(
        self,
        method: str,
        path_regex: str,
        *,
        status: int = 500,
        times: int | None = 1,
        retry_after: float | None = None,
        when: When | None = None,
    ) -> None:
        """Answer with an error. The request has no effect."""
        self._rules.append(_Rule(method, path_regex, when, times, partial(_failure, status, retry_after)))

    def lose_response(self, method: str, path_regex: str, *, times: int | None = 1, when: When | None = None) -> None:
        """Let the request take effect, then drop its TCP connection without an answer."""
        self._rules.append(_Rule(method, path_regex, when, times, None))

    def hold(self, method: str, path_regex: str, *, when: When | None = None) -> Hold:
        """Let every matching request take effect, but keep the responses back until they are released."""
        self._rules.append(_Rule(method, path_regex, when, None, hold := Hold()))
        return hold

    def clear(self) -> None:
        """End every rule, hold, refusal and doubling. A silenced socket has lost frames, so it stays silent."""
        for rule in self._rules:
            if isinstance(rule.effect, Hold):
                rule.effect.release()
        self._rules.clear()
        self.refuse_sockets(None)
        self.double_events(False)

    def cut_sockets(
        self, forget: bool = False, close_code: int | None = None, *, user_ids: Collection[str] | None = None
    ) -> None:
        """End everyone's sockets or these users', without a close frame unless given a code.

        `forget` makes resuming fail, as a restart does.
        """
        hub = self._state.hub
        for link in list(hub.links):
            if user_ids is None or (link.connection and link.connection.user_id in user_ids):
                hub.disconnect(link)
                if close_code is None:
                    link.abort()
                else:
                    link.close_code = close_code
                    link.wake.set()
        if forget:
            hub.forget(self._state.users if user_ids is None else user_ids)

    def refuse_sockets(self, status: int | None) -> None:
        """Answer upgrades with a plain HTTP status, until called with None."""
        self._upgrade_status = status

    def silence_sockets(self) -> None:
        """Lose all that is written to the sockets open now. They stay open, and still answer protocol pings."""
        for link in self._state.hub.links:
            link.silent = True

    def double_events(self, on: bool) -> None:
        """Deliver each `posted` event twice, each time with a number of its own."""
        self._state.hub.doubles_posts = on

    def expire_pending_ids(self) -> None:
        """Forget every `pending_post_id`, as if 30 seconds had passed."""
        self._state.pending_posts.clear()

    def hide_history(self) -> None:
        """Hide all posts so far, as the newest free edition does once 10,000 others have followed."""
        if not self._state.newest:
            raise RuntimeError("Only the newest servers hide posts: make the sandbox with newest=True.")
        self._state.hidden_until = max(post.create_at for post in self._state.posts.values())

    async def intercept(self, app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
        """The ASGI middleware that applies the faults."""
        if scope["type"] == "websocket":
            socket = WebSocket(scope, receive, send)
            self._note("GET", scope["path"], token_of(socket))
            if self._upgrade_status:
                await socket.send_denial_response(PlainTextResponse("No upgrade.\n", self._upgrade_status))
            else:
                await app(scope, receive, send)
            return
        request = Request(scope, receive)
        try:
            body = await request.body()
        except ClientDisconnect:
            return
        rule = self._take(self._note(request.method, scope["path"], token_of(request)), body)

        async def replay() -> Message:
            return {"type": "http.request", "body": body}

        if rule is None:
            await app(scope, replay, send)
        elif callable(rule.effect):
            await rule.effect()(scope, replay, send)
        else:
            kept: list[Message] = []

            async def keep(message: Message) -> None:
                kept.append(message)

            await app(scope, replay, keep)
            if rule.effect is None:
                request.state.transport.abort()
                await receive()  # Returning before uvicorn has seen the end would make it answer 500.
                return
            rule.effect.reached.set()
            await rule.effect.released.wait()
            for message in kept:
                await send(message)

    def _note(self, method: str, path: str, token: str) -> Seen:
        if len(self.requests) >= REMEMBERED_REQUESTS:
            del self.requests[: REMEMBERED_REQUESTS // 10]
        self.requests.append(seen := Seen(monotonic(), method, path, token))
        return seen

    def _take(self, seen: Seen, body: bytes) -> _Rule | None:
        rule = next((rule for rule in self._rules if rule.matches(seen, body)), None)
        if rule and rule.times is not None:
            rule.times -= 1
        return rule
