"""What `lq` commands have to ask Mattermost. A mistake raises `ConfigError`."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import partial

from adapters.mattermost.errors import Rejected
from adapters.mattermost.joining import join, present_in
from adapters.mattermost.rest import Client
from adapters.mattermost.retrying import retry
from adapters.mattermost.wire import Channel, User
from bot.mattermost.accounts import Accounts
from bot.mattermost.arrival import as_proposer, find_pi, locate
from bot.operating.commands import complaint
from bot.operating.people import Matches, uses_mattermost
from config.errors import ConfigError
from config.lab_file import read_lab
from config.settings import Settings
from ledger.core.callers import LAB_PROJECT
from ledger.core.setup import Binding
from ledger.core.storage.dumps import Progress
from ledger.core.store import Ledger
from ledger.core.values import UserId
from ledger.people.projects import AddProject, ChannelTaken, obstacle_to_project
from ledger.people.roster.names import Person

_RETRIES = 6


async def find_member(settings: Settings, ledger: Ledger, username: str) -> Person:
    async with _in_the_lab(settings, ledger) as (client, binding, accounts):
        user = await _person(client, username)
        if not await client.is_member(binding.channel, user.id):
            raise ConfigError(
                f"@{username} is not in the lab's channel `{binding.channel_name}`. Add them to it first."
            )
        return accounts.person(user)


async def prepare_project(
    settings: Settings, ledger: Ledger, name: str, team: str | None, channel_name: str, owner_name: str
) -> tuple[AddProject, Person]:
    """The proposer joins the channel, once nothing else is known to stand in the way."""
    async with _in_the_lab(settings, ledger) as (client, binding, accounts):
        me, owner = await client.me(), await _person(client, owner_name)
        person = accounts.person(owner)
        not_in = ConfigError(
            f"@{me.username} cannot see or join a channel `{channel_name}`. Check the name, as in the channel's URL; "
            f"if it is private or in another team, type `/invite @{me.username}` there. Then run this again."
        )
        channel = await _channel(client, binding, team, channel_name)
        if channel is None:
            raise not_in
        with ledger.read() as tx:
            obstacle = obstacle_to_project(tx, name, person.user, channel.id)
        if obstacle or channel.id == binding.channel:  # Before the first run, the ledger does not know the lab's.
            raise complaint(ledger, obstacle or ChannelTaken(LAB_PROJECT))
        if not await join(client, channel.id):
            raise not_in
        if not await client.is_member(channel.id, owner.id):
            raise ConfigError(f"@{owner.username} is not in the channel `{channel.name}`. Add them to it first.")
        where = {"channel": channel.id, "channel_name": channel.name, "since": await present_in(client, channel.id)}
        action = AddProject.model_validate({"name": name, "owner": person.user, "owner_name": person.username} | where)
        return action, person


@asynccontextmanager
async def _in_the_lab(settings: Settings, ledger: Ledger) -> AsyncIterator[tuple[Client, Binding, Accounts]]:
    uses_mattermost(settings, ledger)  # It refuses a lab that has yet to be connected.
    connection = settings.connection()
    with ledger.read() as tx:
        setup, accounts = tx.setup, Accounts.of(tx)
    async with as_proposer(connection) as client:
        # Until the first run, the ledger may still have the lab file from before `lq setup` named its team.
        lab = setup.lab if setup.binding else read_lab(settings.lab_file)
        yield client, await locate(client, lab, setup.binding), accounts


async def _person(client: Client, username: str) -> User:
    user = await client.user_named(username)
    if user is None or not user.may_act:
        raise ConfigError(f"Mattermost has no active person `{username}`. Give the username, as in their profile.")
    return user


async def _channel(client: Client, binding: Binding, team: str | None, name: str) -> Channel | None:
    try:
        named = await client.team_named(team) if team else None
        if team and named is None:
            return None
        channel = await client.channel_named(named.id if named else binding.team, name)
    except Rejected as error:
        if error.status != 403:
            raise
        return None
    return channel if channel and channel.type in ("O", "P") and not channel.deleted_at else None


async def match_usernames(settings: Settings, ledger: Ledger, usernames: Sequence[str], progress: Progress) -> Matches:
    """Raises MattermostError rather than call someone a stranger because a look-up failed."""
    members: dict[str, UserId] = {}
    others: dict[str, str] = {}

    async def match(name: str) -> None:
        user = await client.user_named(name)
        if user is None:
            others[name] = f"Mattermost has no user @{name}. Give the username in their profile."
        elif not user.may_act:
            others[name] = f"@{name} is a bot, deactivated, or from another server."
        elif await client.is_member(binding.channel, user.id):
            members[name] = accounts.user(user.id)
        else:
            others[name] = f"@{name} is not a member of ~{binding.channel_name}. Add them to the channel first."

    async with _in_the_lab(settings, ledger) as (client, binding, accounts):
        for done, name in enumerate(usernames, 1):
            # A long list runs into the server's rate limit.
            await retry(
                partial(match, name), lambda error, retries: error.status == 429 and retries < _RETRIES, on=Rejected
            )
            progress(done, len(usernames))
    return Matches(members, others)


async def find_new_pi(settings: Settings, ledger: Ledger, username: str) -> Person:
    """Once the lab has a channel, they must be in it: on a large server a typo is often somebody's name."""
    with ledger.read() as tx:
        binding, accounts = tx.binding, Accounts.of(tx)
    async with as_proposer(settings.connection()) as client:
        user = await find_pi(client, username, "Give the username of an active person, as in their profile.")
        if binding and not await client.is_member(binding.channel, user.id):
            raise ConfigError(f"@{username} is not in the lab's channel. Check the username, or add them there first.")
        return accounts.person(user)
