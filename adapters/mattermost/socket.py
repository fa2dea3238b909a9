"""The event socket: it connects, resumes, notices silence, and comes back by itself."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import NoReturn
from urllib.parse import urlencode

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from adapters.mattermost.errors import MattermostError, Rejected, Unreachable, seconds_in, unreachable
from adapters.mattermost.events import Connected, Disconnected, Frame, News, parse_frame
from adapters.mattermost.rest import Client, Server
from adapters.mattermost.retrying import retry

SocketEvent = Connected | Disconnected | News

_LARGEST_FRAME = 8 * 2**20  # A post's props may hold 800,000 characters, escaped twice.
_REVOKED = (
    "Mattermost no longer accepts this bot's token. Enable the bot again, or put a new token in .env and restart."
)


@dataclass(frozen=True, slots=True)
class Pulse:
    """How often to ping, and how long to wait for the answer, in seconds.

    Protocol pings still work on a socket whose token was revoked, so we send Mattermost's own `ping` action.
    """

    every: float = 15.0
    answer_within: float = 10.0


class EventSocket:
    def __init__(self, server: Server, token: str, deliver: Callable[[SocketEvent], None], pulse: Pulse) -> None:
        self._server, self._token, self._deliver, self._pulse = server, token, deliver, pulse
        self._connection_id = ""
        self._next_seq = 0
        self._gap = True  # Nothing is known of the time before the first connection.
        self._held: list[News] = []
        self._socket: ClientConnection | None = None
        self._answered = False  # Whether the present socket has answered a ping.

    async def run(self) -> NoReturn:
        """`deliver` must not wait: whatever it has been handed counts as received."""

        def report(error: MattermostError, retries: int) -> bool:
            self._deliver(Disconnected(str(error)))
            return True

        while True:
            await retry(self._listen, report, got_through=lambda: self._answered)

    async def renew(self) -> None:
        """Replace the socket with a new one, which reports a gap."""
        self._connection_id = ""
        if self._socket:
            await self._socket.close()

    async def _listen(self) -> None:
        await self._server.wait_out_rate_limit()
        site, self._answered = self._server.url, False
        resuming = bool(self._connection_id and self._next_seq)
        resume = "?" + urlencode({"connection_id": self._connection_id, "sequence_number": self._next_seq})
        try:
            async with connect(
                f"ws{site.removeprefix('http')}/api/v4/websocket{resume if resuming else ''}",
                additional_headers={"Authorization": f"Bearer {self._token}"},  # Only header auth can resume.
                ssl=self._server.tls,
                proxy=None,
                max_size=_LARGEST_FRAME,
                ping_interval=None,
                close_timeout=1,
            ) as socket:
                self._socket, self._gap = socket, self._gap or not resuming
                await self._read(socket)
        except InvalidStatus as error:
            refused = Unreachable(
                f"{site} answered the websocket upgrade with HTTP {error.response.status_code}. "
                "Check LQ_MATTERMOST_URL, and that any proxy in front of Mattermost passes upgrades on."
            )
            refused.retry_after = seconds_in(next(iter(error.response.headers.get_all("Retry-After")), None))
            raise refused from error
        except ConnectionClosed as error:
            if not self._answered or (error.sent and error.sent.code in (1007, 1009)):
                self._connection_id = ""  # A resume would be dropped again, or replay the frame that we cannot take.
            if not self._answered and await self._token_is_refused():
                raise Unreachable(_REVOKED) from error
            raise Unreachable(f"The connection to {site} was closed.") from error
        except (WebSocketException, OSError, EOFError, ValueError) as error:
            raise unreachable(site, error) from error

    async def _token_is_refused(self) -> bool:
        """A socket with a bad token is upgraded and then dropped without a word, just as by a network fault."""
        try:
            async with Client(self._server, self._token) as client:
                await client.me()
        except MattermostError as error:
            return isinstance(error, Rejected) and error.status == 401
        return False

    async def _read(self, socket: ClientConnection) -> None:
        """A resumed socket may say nothing at all, so it counts as up when it has answered a ping."""
        for number in count(1):
            await socket.send(json.dumps({"seq": number, "action": "ping"}))
            server_time = await self._until_pong(socket)
            self._server.set_clock(server_time)
            if number == 1 or self._gap:
                self._deliver(Connected(self._gap, server_time))
                self._gap, self._answered = False, True
                self._flush()
            with suppress(TimeoutError):
                async with asyncio.timeout(self._pulse.every):
                    while not self._gap:
                        self._take(parse_frame(await socket.recv()))

    async def _until_pong(self, socket: ClientConnection) -> int:
        try:
            async with asyncio.timeout(self._pulse.answer_within):
                while (frame := parse_frame(await socket.recv())).server_time is None:
                    self._take(frame)
        except TimeoutError:
            self._connection_id = ""  # The server may have numbered events that it never sent.
            raise Unreachable(f"{self._server.url} has gone silent.") from None
        return frame.server_time

    def _take(self, frame: Frame) -> None:
        if frame.failed:
            self._connection_id = ""  # The server queues nothing for a socket that it does not know.
            raise Unreachable(_REVOKED)
        if frame.connection_id is not None:
            # A hello is the only sign that a resume failed.
            self._connection_id, self._gap = frame.connection_id, True
        elif frame.unreadable or frame.seq not in (None, self._next_seq):
            self._gap = True
        if frame.seq is not None:
            self._next_seq = frame.seq + 1
        if frame.news:
            self._held.append(frame.news)
            if not self._gap:
                self._flush()

    def _flush(self) -> None:
        """News that follows a gap waits behind word of the gap, so that what was missed is stored first."""
        for news in self._held:
            self._deliver(news)
        self._held.clear()
