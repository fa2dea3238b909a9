"""What `lq agent add` and `lq project add` have to ask Mattermost. A mistake raises `ConfigError`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from adapters.mattermost.errors import Rejected
from adapters.mattermost.joining import join, present_in
from adapters.mattermost.rest import Client
from adapters.mattermost.wire import Channel, User
from bot.connecting import as_proposer
from bot.outside.answers import English
from bot.runtime.arrival import locate
from bot.wording.phrases import explain
from config.errors import ConfigError
from config.settings import Settings
from ledger.features.agents import AddProject, ChannelTaken, obstacle_to_project
from ledger.refusals import Refusal
from ledger.state.setup import Pins
from ledger.store import Ledger
from ledger.tools import LAB_PROJECT


def complaint(ledger: Ledger, refusal: Refusal) -> ConfigError:
    with ledger.read() as tx:
        return ConfigError(explain(English(tx, None), refusal))


async def find_member(settings: Settings, ledger: Ledger, username: str) -> User:
    async with _in_the_lab(settings, ledger) as (client, pins):
        user = await _person(client, username)
        if not await client.is_member(pins.channel, user.id):
            raise ConfigError(f"@{username} is not in the lab's channel `{pins.channel_name}`. Add them to it first.")
        return user


async def prepare_project(
    settings: Settings, ledger: Ledger, name: str, team: str | None, channel_name: str, owner_name: str
) -> tuple[AddProject, User]:
    """The proposer joins the channel, once nothing else is known to stand in the way."""
    async with _in_the_lab(settings, ledger) as (client, pins):
        me, owner = await client.me(), await _person(client, owner_name)
        not_in = ConfigError(
            f"@{me.username} cannot see or join a channel `{channel_name}`. Check the name, as in the channel's URL; "
            f"if it is private or in another team, type `/invite @{me.username}` there. Then run this again."
        )
        channel = await _channel(client, pins, team, channel_name)
        if channel is None:
            raise not_in
        with ledger.read() as tx:
            obstacle = obstacle_to_project(tx, name, channel.id)
        if obstacle or channel.id == pins.channel:  # Before the first run, the ledger does not know the lab's.
            raise complaint(ledger, obstacle or ChannelTaken(LAB_PROJECT))
        if not await join(client, channel.id):
            raise not_in
        if not await client.is_member(channel.id, owner.id):
            raise ConfigError(f"@{owner.username} is not in the channel `{channel.name}`. Add them to it first.")
        where = {"channel": channel.id, "channel_name": channel.name, "since": await present_in(client, channel.id)}
        return AddProject.model_validate({"name": name, "owner": owner.id, "owner_name": owner.username} | where), owner


@asynccontextmanager
async def _in_the_lab(settings: Settings, ledger: Ledger) -> AsyncIterator[tuple[Client, Pins]]:
    connection = settings.connection()
    with ledger.read() as tx:
        setup = tx.setup
    async with as_proposer(connection) as client:
        yield client, await locate(client, setup.lab, setup.pins)


async def _person(client: Client, username: str) -> User:
    user = await client.user_named(username)
    if user is None or not user.may_act:
        raise ConfigError(f"Mattermost has no active person `{username}`. Give the username, as in their profile.")
    return user


async def _channel(client: Client, pins: Pins, team: str | None, name: str) -> Channel | None:
    try:
        named = await client.team_named(team) if team else None
        if team and named is None:
            return None
        channel = await client.channel_named(named.id if named else pins.team, name)
    except Rejected as error:
        if error.status != 403:
            raise
        return None
    return channel if channel and channel.type in ("O", "P") and not channel.deleted_at else None
