"""Turning an HTTP request into a call of its handler, and the result or refusal into a response."""

import inspect
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from starlette.requests import HTTPConnection, Request
from starlette.responses import Response

from adapters.sandbox.errors import ApiError, bad_body, bad_url, require
from adapters.sandbox.model import Channel, Post, User
from adapters.sandbox.permissions import in_channel, reaches_post
from adapters.sandbox.state import State
from adapters.sandbox.wire import BUILD, Fields, decode, encode, is_id, new_id

T = TypeVar("T")
API = "/api/v4"
OK = {"status": "OK"}
MAX_PER_PAGE = 200


def token_of(connection: HTTPConnection) -> str:
    scheme, _, token = connection.headers.get("authorization", "").partition(" ")
    return token if scheme.lower() in ("bearer", "token") else connection.query_params.get("access_token", "")


@dataclass(frozen=True)
class Call:
    """One request, as its handler sees it."""

    state: State
    request: Request
    body: bytes
    path: dict[str, str]
    caller: User | None

    @property
    def user(self) -> User:
        if self.caller is None:
            message = "Invalid or expired session, please login again."
            raise ApiError(401, "api.context.session_expired.app_error", message)
        return self.caller

    def id(self, name: str) -> str:
        """An id from the path, where "me" stands for the caller."""
        value = self.user.id if (name, self.path[name]) == ("user_id", "me") else self.path[name]
        if not is_id(value):
            raise bad_url(name)
        return value

    def joined_channel(self, channel_id: str) -> Channel:
        """A channel where the caller may act. An unknown one is a 403 too."""
        require(in_channel(self.user, self.state.channels.get(channel_id)))
        return self.state.channels[channel_id]

    def reachable_post(self, post_id: str) -> Post:
        """A live post in a channel where the caller may act."""
        require(reaches_post(self.state, self.user, post_id))
        return self.state.post(post_id)

    def query(self, name: str) -> str:
        return self.request.query_params.get(name, "")

    def flag(self, name: str) -> bool:
        return self.query(name).lower() in ("1", "t", "true")

    def fields(self, name: str) -> Fields:
        return Fields(decode(self.body), name)

    def strings(self, name: str) -> list[str]:
        """A body that is a bare array, which may not be empty."""
        if not (values := Fields({name: decode(self.body)}, name).strings(name)):
            raise bad_body(name)
        return values

    def paging(self) -> tuple[int, int]:
        """The page and its size. Nonsense gets the default and excess the maximum, without complaint."""
        page, size = (re.fullmatch(r"[0-9]{1,18}", self.query(name)) for name in ("page", "per_page"))
        return int(page[0]) if page else 0, min(int(size[0]), MAX_PER_PAGE) if size else 60

    def page_of(self, items: Iterable[T]) -> list[T]:
        page, size = self.paging()
        return list(items)[page * size : (page + 1) * size]


Handler = Callable[[Call], object]
H = TypeVar("H", bound=Handler)


@dataclass(frozen=True)
class Route:
    method: str
    pattern: re.Pattern[str]
    handler: Handler
    status: int
    public: bool


class Routes(list[Route]):
    """A group of routes, of which the first to match wins."""

    def add(self, route: str, status: int = 200, *, public: bool = False, prefix: str = API) -> Callable[[H], H]:
        """Register a handler for a route such as "GET /users/{user_id}". An `_id` part is letters and digits only."""
        method, path = route.split()
        pattern = re.sub(r"\{(\w+_id)\}", r"(?P<\1>[A-Za-z0-9]+)", prefix + path)
        pattern = re.sub(r"\{(\w+)\}", r"(?P<\1>[A-Za-z0-9_.+-]+)", pattern)

        def register(handler: H) -> H:
            self.append(Route(method, re.compile(pattern), handler, status, public))
            return handler

        return register


def json_response(value: object, status: int = 200) -> Response:
    return Response(encode(value), status, media_type="application/json")


def no_such_route(path: str) -> Response:
    error = ApiError(404, "api.context.404.app_error", "Sorry, we could not find the page.").wire()
    return Response(encode(error | {"detailed_error": f"No API call has the url='{path}'."}), 404, None, "text/plain")


def refusal(error: ApiError) -> Response:
    request_id = new_id()
    return _stamped(json_response(error.wire() | {"request_id": request_id}, error.status), request_id)


async def answer(state: State, routes: Iterable[Route], request: Request) -> Response:
    path = request.scope["path"]
    for route in routes:
        if route.method == request.method and (match := route.pattern.fullmatch(path)):
            call = Call(state, request, await request.body(), match.groupdict(), state.bearer(token_of(request)))
            return await _run(route, call)
    return no_such_route(path)


async def _run(route: Route, call: Call) -> Response:
    try:
        if not route.public:
            _ = call.user  # Raises the 401, which comes before every other refusal.
        result = route.handler(call)
        if inspect.isawaitable(result):
            result = await result
        return _stamped(result if isinstance(result, Response) else json_response(result, route.status), new_id())
    except ApiError as error:
        return refusal(error)
    except Exception as error:
        # The sandbox keeps no log, so the reply is the only place where a fault of its own can show.
        return refusal(ApiError(500, "api.context.internal.app_error", repr(error)))


def _stamped(response: Response, request_id: str) -> Response:
    response.headers.update({"X-Request-Id": request_id, "X-Version-Id": BUILD})
    return response
