"""Binding the listener's port, and serving it."""

import asyncio
import errno
import os
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.applications import Starlette

from config.errors import ConfigError
from config.settings import Settings


def bind(host: str, port: int, setting: str = "LQ_LISTEN") -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    # Naming the protocol is what makes asyncio switch off Nagle's delay on each connection.
    listening = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        if os.name == "posix":
            listening.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listening.bind((host, port))
        listening.listen(128)
    except OSError as error:
        listening.close()
        if error.errno == errno.EADDRINUSE:
            raise ConfigError(f"Port {port} is in use. Stop what uses it, or choose another with {setting}.") from None
        raise ConfigError(f"Cannot listen on {host}:{port} ({error.strerror}). Change {setting}.") from None
    return listening


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # The command owns the signals.

    async def main_loop(self) -> None:
        """Uvicorn's own wakes ten times a second, to look for a signal. This only keeps the `Date` header true."""
        while not await self.on_tick(0):  # noqa: ASYNC110
            await asyncio.sleep(1)


def tls_of(settings: Settings) -> ssl.SSLContext | None:
    cert, key = settings.tls_cert_file, settings.tls_key_file
    if cert is None and key is None:
        return None
    if cert is None or key is None:
        raise ConfigError("HTTPS needs both LQ_TLS_CERT_FILE and LQ_TLS_KEY_FILE. Set both, or neither.")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(cert, key, password="")
    except OSError as error:
        why = "they are not a certificate and its key" if isinstance(error, ssl.SSLError) else error.strerror
        raise ConfigError(
            f"LQ_TLS_CERT_FILE and LQ_TLS_KEY_FILE cannot be used ({why}). Name two PEM files that you may read: "
            "the certificate, and its key without a password."
        ) from None
    return context


async def serve(app: Starlette, listening: socket.socket, tls: ssl.SSLContext | None = None) -> None:
    """Until cancelled."""
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=2,
    )
    config.load()
    config.ssl = tls
    server = _Server(config)
    try:
        await server.serve([listening])
    except asyncio.CancelledError:
        if server.started:
            await server.shutdown([listening])
        raise
