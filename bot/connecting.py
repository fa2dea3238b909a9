"""Reaching Mattermost as the bots, for a command that has something to ask it."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from adapters.mattermost.rest import Client, Server
from bot.runtime.arrival import identify
from config.settings import Connection
from ledger.tools import Role

Clients = Mapping[Role, Client]


@asynccontextmanager
async def as_both_bots(connection: Connection) -> AsyncIterator[Clients]:
    """Nothing is sent yet, so the caller decides how to check the tokens."""
    server = Server(connection.url, connection.ca_file)
    async with Client(server, connection.proposer_token) as proposer, Client(server, connection.desk_token) as desk:
        yield {Role.PROPOSER: proposer, Role.DESK: desk}


@asynccontextmanager
async def as_proposer(connection: Connection) -> AsyncIterator[Client]:
    """Raises `ConfigError` unless its token is a bot's, and works."""
    async with Client(Server(connection.url, connection.ca_file), connection.proposer_token) as client:
        await identify(Role.PROPOSER, client)
        yield client
