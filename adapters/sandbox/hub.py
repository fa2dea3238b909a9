"""Who hears which event, how events are numbered, and what can be resumed."""

import asyncio
from collections import deque
from collections.abc import Callable, Collection, Container
from dataclasses import dataclass, field
from time import monotonic

from adapters.sandbox.wire import BUILD, Json, encode, new_id

REPLAYABLE = 128  # How many written events a resumed socket can have again: Mattermost's "dead queue".
SEND_QUEUE = 256
SWEEP_SECONDS = 300
NO_STATUS = 1005  # A close frame without a body.
_DISPENSABLE = ("typing", "status_change", "channel_viewed")


@dataclass(eq=False)
class Link:
    """One open socket."""

    abort: Callable[[], None]
    connection: "Connection | None" = None  # None until it has authenticated.
    replay: deque[str] = field(default_factory=deque)
    wake: asyncio.Event = field(default_factory=asyncio.Event)
    silent: bool = False
    close_code: int | None = None  # Sent once the backlog is written.


@dataclass(eq=False)
class Connection:
    """A numbered stream of events, which outlives its socket so that a client can resume it."""

    user_id: str
    token: str = field(repr=False)
    link: Link | None
    id: str = field(default_factory=new_id)
    seq: int = 0
    signed_in: bool = True
    active_at: float = 0
    left_at: float = 0
    unsent: deque[Json] = field(default_factory=deque)
    written: deque[tuple[int, str]] = field(default_factory=lambda: deque(maxlen=REPLAYABLE))

    def take(self) -> str:
        """The next frame to write. Events get their number only now, so replies and skipped events leave no gap."""
        frame = self.unsent.popleft()
        if "event" not in frame:
            return encode(frame)
        text = encode(frame | {"seq": self.seq})
        self.written.append((self.seq, text))
        self.seq += 1
        return text

    def start_afresh(self) -> None:
        self.id, self.seq = new_id(), 0
        self.written.clear()
        hello = {"connection_id": self.id, "server_version": BUILD}
        self.unsent.appendleft(_event("hello", hello, {"user_id": self.user_id}))


class Hub:
    def __init__(self) -> None:
        self.links: set[Link] = set()
        self.doubles_posts = False  # A fault: each `posted` event is sent twice.
        self._connections: list[Connection] = []
        self._started = monotonic()

    def publish(self, name: str, data: Json, audience: Container[str], **broadcast: object) -> None:
        event = _event(name, data, broadcast)
        for connection in list(self._connections):
            if not connection.signed_in or connection.user_id not in audience:
                continue
            if name in _DISPENSABLE and len(connection.unsent) >= SEND_QUEUE // 2:
                continue
            self.send(connection, event)
            if name == "posted" and self.doubles_posts:
                self.send(connection, event)

    def tell(self, user_id: str, name: str, data: Json, **broadcast: object) -> None:
        self.publish(name, data, (user_id,), user_id=user_id, **broadcast)

    def send(self, connection: Connection, frame: Json) -> None:
        if len(connection.unsent) < SEND_QUEUE:
            connection.unsent.append(frame)
        elif connection in self._connections:
            self._connections.remove(connection)
            if connection.link:
                connection.link.close_code = NO_STATUS
        if connection.link:
            connection.link.wake.set()

    def connect(self, link: Link, user_id: str, token: str) -> Connection:
        self._sweep()
        link.connection = connection = Connection(user_id, token, link, active_at=monotonic())
        connection.start_afresh()
        self._connections.append(connection)
        link.wake.set()
        return connection

    def resumable(self, user_id: str, connection_id: str) -> Connection | None:
        self._sweep()
        wanted = (user_id, connection_id, None)
        return next((each for each in self._connections if (each.user_id, each.id, each.link) == wanted), None)

    def resume(self, link: Link, connection: Connection, token: str, wanted: int) -> None:
        link.connection, connection.link, connection.seq = connection, link, wanted
        connection.token, connection.signed_in, connection.active_at = token, True, monotonic()
        numbers = [seq for seq, _ in connection.written]
        if wanted and wanted in numbers:
            link.replay.extend(text for _, text in list(connection.written)[numbers.index(wanted) :])
            connection.seq = numbers[-1] + 1
        elif wanted and numbers and numbers[-1] != wanted - 1:
            connection.start_afresh()
        link.wake.set()

    def disconnect(self, link: Link) -> None:
        self.links.discard(link)
        if link.connection and link.connection.link is link:
            link.connection.link, link.connection.left_at = None, monotonic()

    def sign_out(self, tokens: Collection[str]) -> None:
        """Leave the sockets of these tokens open, but tell them nothing more."""
        for connection in self._connections:
            if connection.token in tokens:
                connection.signed_in = False

    def forget(self, user_ids: Container[str]) -> None:
        """Make these users' disconnected streams impossible to resume."""
        self._connections = [each for each in self._connections if each.link or each.user_id not in user_ids]

    def online(self) -> set[str]:
        return {connection.user_id for connection in self._connections if connection.link and connection.signed_in}

    def _sweep(self) -> None:
        # Only a new socket can notice a sweep, so the last one that was due is made now, and no timer is needed.
        due = self._started + (monotonic() - self._started) // SWEEP_SECONDS * SWEEP_SECONDS
        self._connections = [
            each
            for each in self._connections
            if each.link or each.left_at > due or due - each.active_at <= SWEEP_SECONDS
        ]


def _event(name: str, data: Json, broadcast: Json) -> Json:
    nobody = {"omit_users": None, "user_id": "", "channel_id": "", "team_id": ""}
    return {"event": name, "data": data, "broadcast": nobody | broadcast}
