"""Faults for tests and chaos runs. They are set from Python only, so nothing on the wire gives the sandbox away."""

import asyncio
import re
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass
from time import monotonic
from typing import NamedTuple

from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocket

from adapters.sandbox.errors import ApiError
from adapters.sandbox.hub import Link
from adapters.sandbox.routing import refusal, token_of
from adapters.sandbox.state import State

REMEMBERED_REQUESTS = 50_000
When = Callable[[bytes, str], bool]
UserIds = Collection[str] | None


class Seen(NamedTuple):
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


@dataclass(frozen=True)
class _Failure:
    status: int
    retry_after: float | None

    def response(self) -> Response:
        if self.status == 429:
            limits = {"X-RateLimit-Limit": "101", "X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "11"}
            response: Response = PlainTextResponse("limit exceeded\n", 429, limits | {"Retry-After": "1"})
        else:
            ids = {401: "session_expired", 403: "permissions", 404: "404", 503: "server_busy"}
            error_id = f"api.context.{ids.get(self.status, 'internal')}.app_error"
            response = refusal(ApiError(self.status, error_id, "The request failed."))
        if self.retry_after is not None:
            response.headers["Retry-After"] = f"{self.retry_after:g}"
        return response


@dataclass
class _Rule:
    method: str
    path: re.Pattern[str]
    when: When | None
    times: int | None
    effect: _Failure | Hold | None  # None loses the response.

    @property
    def spent(self) -> bool:
        return self.times == 0 or (isinstance(self.effect, Hold) and self.effect.released.is_set())

    def matches(self, seen: Seen, body: bytes) -> bool:
        if self.method != seen.method or not self.path.search(seen.path):
            return False
        return self.when is None or self.when(body, seen.token)


class Faults:
    """Ways to make the server misbehave.

    A `path_regex` is searched for in a path such as "/api/v4/posts", without base path or query, so end it with `$` to
    leave longer paths alone. `when(body, token)` narrows a rule, `times=None` keeps it until `clear`, and the oldest
    matching rule wins. `user_ids` narrows a socket fault to those users' sockets.
    """

    def __init__(self, state: State) -> None:
        self.requests: list[Seen] = []  # The latest API requests and socket upgrades, oldest first.
        self._state = state
        self._rules: list[_Rule] = []
        self._refusal: tuple[int, Callable[[str], bool]] | None = None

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
        self._add(method, path_regex, when, times, _Failure(status, retry_after))

    def lose_response(self, method: str, path_regex: str, *, times: int | None = 1, when: When | None = None) -> None:
        """Let the request take effect, then drop its TCP connection without an answer."""
        self._add(method, path_regex, when, times, None)

    def hold(self, method: str, path_regex: str, *, when: When | None = None) -> Hold:
        """Let every matching request take effect, but keep the responses back until they are released."""
        self._add(method, path_regex, when, None, hold := Hold())
        return hold

    def clear(self) -> None:
        """End every rule, hold, refusal and doubling. A silenced socket has lost frames, so it stays silent."""
        for rule in self._rules:
            if isinstance(rule.effect, Hold):
                rule.effect.release()
        self._rules.clear()
        self.refuse_sockets(None)
        self.double_events(False)

    def cut_sockets(self, forget: bool = False, close_code: int | None = None, *, user_ids: UserIds = None) -> None:
        """End sockets, without a close frame unless given a code. `forget` makes resuming fail, as a restart does."""
        for link in self._links(user_ids):
            self._state.hub.disconnect(link)
            if close_code is None:
                link.abort()
            else:
                link.close_code = close_code
                link.wake.set()
        if forget:
            self._state.hub.forget(_among(user_ids))

    def refuse_sockets(self, status: int | None, *, user_ids: UserIds = None) -> None:
        """Answer upgrades with a plain HTTP status, until called with None. Users are known by their header token."""
        self._refusal = None if status is None else (status, _among(user_ids))

    def silence_sockets(self, *, user_ids: UserIds = None) -> None:
        """Lose all that is written to the sockets open now. They stay open, and still answer protocol pings."""
        for link in self._links(user_ids):
            link.silent = True

    def double_events(self, on: bool, *, user_ids: UserIds = None) -> None:
        """Deliver each `posted` event twice, each time with a number of its own."""
        self._state.hub.repeats_for = _among(user_ids if on else ())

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
            user = self._state.bearer(self._note("GET", scope["path"], token_of(socket)).token)
            if self._refusal and self._refusal[1](user.id if user else ""):
                await socket.send_denial_response(PlainTextResponse("No upgrade.\n", self._refusal[0]))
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
        elif isinstance(rule.effect, _Failure):
            await rule.effect.response()(scope, replay, send)
        else:
            kept: deque[Message] = deque()

            async def keep(message: Message) -> None:
                kept.append(message)

            await app(scope, replay, keep)
            if rule.effect is None:
                request.state.transport.abort()
                await receive()  # Returning before uvicorn has seen the end would make it answer 500.
                return
            rule.effect.reached.set()
            await rule.effect.released.wait()
            while kept:
                await send(kept.popleft())

    def _add(
        self, method: str, path: str, when: When | None, times: int | None, effect: _Failure | Hold | None
    ) -> None:
        if times is not None and times < 0:
            raise ValueError(f"times is {times}: give a count, or None for a fault that lasts until clear()")
        self._rules.append(_Rule(method.upper(), re.compile(path), when, times, effect))

    def _note(self, method: str, path: str, token: str) -> Seen:
        if len(self.requests) >= REMEMBERED_REQUESTS:
            del self.requests[: REMEMBERED_REQUESTS // 10]
        self.requests.append(seen := Seen(monotonic(), method, path, token))
        return seen

    def _take(self, seen: Seen, body: bytes) -> _Rule | None:
        self._rules = [rule for rule in self._rules if not rule.spent]
        rule = next((rule for rule in self._rules if rule.matches(seen, body)), None)
        if rule and rule.times is not None:
            rule.times -= 1
        return rule

    def _links(self, user_ids: UserIds) -> list[Link]:
        chosen = _among(user_ids)
        return [link for link in self._state.hub.links if chosen(link.connection.user_id if link.connection else "")]


def _among(user_ids: UserIds) -> Callable[[str], bool]:
    if isinstance(user_ids, str):
        raise TypeError("user_ids takes a collection of ids: put the one id in a list")
    chosen = None if user_ids is None else frozenset(user_ids)
    return lambda user_id: chosen is None or user_id in chosen
