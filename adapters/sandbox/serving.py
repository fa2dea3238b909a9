"""Serving the sandbox on loopback, inside the caller's event loop."""

import asyncio
import logging
import ssl
from collections.abc import Sequence
from email.utils import formatdate
from os import PathLike
from typing import Any, Self

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.routing import BaseRoute
from starlette.types import Message, Receive, Scope, Send
from starlette.websockets import WebSocket
from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from uvicorn.server import ServerState

from adapters.sandbox.faults import Faults
from adapters.sandbox.routes import ROUTES
from adapters.sandbox.routing import API, answer, no_such_route
from adapters.sandbox.state import State
from adapters.sandbox.websocket import serve_socket

# Outside the logging tree, so that another uvicorn in this process keeps its own settings.
_SILENT = logging.Logger("sandbox", logging.CRITICAL + 1)
_Path = str | PathLike[str]


class _Http(H11Protocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self.logger, self.access_log = _SILENT, False
        # ASGI cannot drop a connection, so the app is handed the transport, as `scope["state"]["transport"]`.
        self.app_state = {"transport": transport}
        super().connection_made(transport)


class _Socket(WebSocketsSansIOProtocol):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # The constructor writes a debug line before its logger can be replaced.
        shared = logging.getLogger("uvicorn.error")
        was_disabled, shared.disabled = shared.disabled, True
        try:
            super().__init__(*args, **kwargs)
        finally:
            shared.disabled = was_disabled
        self.logger = self.conn.logger = _SILENT
        self.conn.debug = False


class Sandbox:
    """An empty Mattermost server on 127.0.0.1, for `async with`. The first account to sign up is its system admin.

    `tls` is a certificate file and its key file. `extra_routes` are served from the root of the same origin, whatever
    the base path. Entering raises OSError if the port is taken. It logs nothing and handles no signals.

    It acts as 6.6.1. With `newest` it differs as version 11 is documented to: a click's trigger id also signs the
    channel, the time limit on edits covers a post's props too, and old posts can be hidden.
    """

    def __init__(
        self,
        port: int = 0,
        base_path: str = "",
        tls: tuple[_Path, _Path] | None = None,
        extra_routes: Sequence[BaseRoute] = (),
        *,
        newest: bool = False,
    ) -> None:
        self._port, self._tls = port, tls
        self._base_path = f"/{base_path.strip('/')}".rstrip("/")
        self._extra = Starlette(routes=list(extra_routes))
        self._state = State(newest=newest)
        self._served = ServerState()
        self.faults = Faults(self._state)

    @property
    def url(self) -> str:
        """The site URL, with its base path and no trailing slash."""
        if not self._port:
            raise RuntimeError("The sandbox has no port yet: enter it with `async with` first.")
        return f"{'https' if self._tls else 'http'}://127.0.0.1:{self._port}{self._base_path}"

    async def __aenter__(self) -> Self:
        config = uvicorn.Config(
            self._app,
            interface="asgi3",
            http=_Http,
            ws=_Socket,
            lifespan="off",
            log_config=None,
            proxy_headers=False,
            timeout_keep_alive=60,
            ws_max_size=8192,
            ws_ping_interval=60,
            ws_ping_timeout=40,
            ws_per_message_deflate=False,
        )
        config.load()
        logging.getLogger("markdown_it").setLevel(logging.INFO)  # At DEBUG it traces each rule of a mention scan.
        context = None
        if self._tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*self._tls)
        # uvicorn's own Server would log, poll for its exit, and turn a taken port into SystemExit.
        self._server = await asyncio.get_running_loop().create_server(
            lambda: _Http(config, self._served, {}), "127.0.0.1", self._port, ssl=context, backlog=1024
        )
        self._port = self._server.sockets[0].getsockname()[1]
        self._state.settings["ServiceSettings.SiteURL"] = self.url
        return self

    async def __aexit__(self, *_: object) -> None:
        self._server.close()
        await asyncio.sleep(0)  # Connections that were just accepted get to register.
        while self._served.connections or self._served.tasks:
            for connection in list(self._served.connections):
                connection.transport.abort()
            await asyncio.sleep(0)
            for task in self._served.tasks:
                task.cancel()
            await asyncio.gather(*self._served.tasks, return_exceptions=True)

    async def _app(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_dated(message: Message) -> None:
            if message["type"] in ("http.response.start", "websocket.accept"):
                date = (b"date", formatdate(usegmt=True).encode())
                message = {**message, "headers": [*(message.get("headers") or ()), date]}
            await send(message)

        if not self._server.is_serving():  # A TLS handshake can finish after the exit.
            scope["state"]["transport"].abort()
        elif scope["path"].startswith((f"{self._base_path}{API}/", f"{self._base_path}/hooks/")):
            inner = {**scope, "path": scope["path"].removeprefix(self._base_path)}
            await self.faults.intercept(self._mattermost, inner, receive, send_dated)
        else:
            await self._extra(scope, receive, send_dated)

    async def _mattermost(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            response = await answer(self._state, ROUTES, Request(scope, receive))
            await response(scope, receive, send)
        elif scope["path"].rstrip("/") == f"{API}/websocket":
            await serve_socket(self._state, WebSocket(scope, receive, send))
        else:
            await WebSocket(scope, receive, send).send_denial_response(no_such_route(scope["path"]))
