"""A PostgreSQL server of the run's own, behind a loopback proxy that cuts the bot's connections to it."""

import asyncio
import random
from collections import Counter
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

import sqlalchemy as sa

from tests.support.postgres import private_cluster

# The chance of each fault: per COMMIT that records an event, per other COMMIT of a write, or per statement.
RATES = {"event": 0.25, "write": 0.01, "statement": 0.0005}

_COMMIT, _EVENT, _WRITE = b"COMMIT\0", b'"previous":', (b"INSERT 0 ", b"UPDATE 1\0", b"DELETE 1\0")
_TERMINATE = sa.text("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE client_port = ANY(:ports)")


@dataclass(eq=False)
class _Connection:
    bot: asyncio.StreamWriter
    server: asyncio.StreamWriter
    did: str | None = None  # The key in RATES for its transaction so far.
    loses_answer: bool = False
    is_half_open: bool = False


class Database:
    def __init__(self, cluster, seed):
        self.direct_url, self.url = cluster.url, ""
        self.injected = Counter()
        self.is_calm = True  # A bot that cannot open its ledger exits, as it should, so starts are left alone.
        self._cluster, self._dice = cluster, random.Random(f"{seed} database")
        self._connections, self._relays = set(), set()

    async def upset(self, number):
        """Each kind of outage in turn."""
        fault, strike = (
            ("database restart", lambda: self._restart("fast")),
            ("database connections cut", self._cut),
            ("database crash", lambda: self._restart("immediate")),
            ("database backends terminated", lambda: asyncio.to_thread(self._terminate)),
            ("database connections left half open", lambda: self._cut(half_open=True)),
        )[number % 5]
        await strike()
        self.injected[fault] += 1

    async def _restart(self, mode):
        await asyncio.to_thread(self._cluster.restart, mode)

    async def _cut(self, *, half_open=False):
        """If `half_open`, only the bot notices, and the server keeps the sessions and their locks."""
        for each in self._connections:
            each.is_half_open |= half_open
            each.bot.transport.abort()

    def _terminate(self):
        ports = [each.server.get_extra_info("sockname")[1] for each in self._connections.copy()]
        with sa.create_engine(self.direct_url, poolclass=sa.NullPool).connect() as db:
            db.execute(_TERMINATE, {"ports": ports})

    async def relay(self, from_bot, to_bot):
        self._relays.add(task := asyncio.current_task())
        task.add_done_callback(self._relays.discard)
        try:
            from_server, to_server = await asyncio.open_connection("127.0.0.1", self._cluster.port)
        except OSError:
            to_bot.transport.abort()
            return
        self._connections.add(connection := _Connection(to_bot, to_server))
        await asyncio.gather(self._pass_statements(from_bot, connection), self._pass_answers(from_server, connection))
        self._connections.discard(connection)

    async def close(self):
        for each in self._connections:
            each.server.transport.abort()
        await asyncio.gather(*self._relays)

    def _strikes(self, kind):
        return kind is not None and not self.is_calm and self._dice.random() < RATES[kind]

    async def _pass_statements(self, from_bot, connection):
        with suppress(OSError):
            while sent := await from_bot.read(2**16):
                if _EVENT in sent:
                    connection.did = "event"
                if sent.endswith(_COMMIT):
                    did, connection.did = connection.did, None
                    if self._strikes(did):
                        if self._dice.random() < 0.25:
                            self.injected["lost COMMIT"] += 1
                            break
                        connection.loses_answer = True
                elif self._strikes("statement"):
                    self.injected["lost statement"] += 1
                    break
                connection.server.write(sent)
        if not connection.is_half_open:
            connection.server.close()

    async def _pass_answers(self, from_server, connection):
        with suppress(OSError):
            while answer := await from_server.read(2**16):
                if connection.loses_answer:
                    self.injected["lost answer to a COMMIT"] += 1
                    break
                if any(tag in answer for tag in _WRITE):
                    connection.did = connection.did or "write"
                if not connection.bot.is_closing():
                    connection.bot.write(answer)
        connection.bot.close()
        connection.server.close()


@asynccontextmanager
async def open_database(seed):
    with private_cluster() as cluster:
        database = Database(cluster, seed)
        async with await asyncio.start_server(database.relay, "127.0.0.1", 0) as server:
            through = sa.make_url(cluster.url).set(port=server.sockets[0].getsockname()[1])
            database.url = through.render_as_string(hide_password=False)
            try:
                yield database
            finally:
                await database.close()
