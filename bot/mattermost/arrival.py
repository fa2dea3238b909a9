"""What `lq run` checks before it listens: the tokens, the team, the channel and the PI."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from adapters.mattermost.errors import Rejected
from adapters.mattermost.rest import Client, Server
from adapters.mattermost.wire import User
from bot.chat.wording.bots import Bot
from config.errors import ConfigError
from config.settings import Connection
from ledger.core.lab import Lab
from ledger.core.setup import Binding

Clients = Mapping[Bot, Client]
TOKEN_SETTINGS = {Bot.PROPOSER: "LQ_PROPOSER_TOKEN", Bot.DESK: "LQ_DESK_TOKEN"}


class NotMattermost(ConfigError):
    """Something else answered: a wrong address, or a proxy whose Mattermost is not up yet."""


async def identify(bot: Bot, client: Client) -> User:
    """Raises `ConfigError` for a mistake, and `MattermostError` if the server did not answer."""
    setting = TOKEN_SETTINGS[bot]
    try:
        me = await client.me()
    except Rejected as error:
        if error.status == 401:
            raise ConfigError(f"Mattermost rejects {setting}. Put the bot's token there, or run `lq setup`.") from None
        if error.status < 500 and error.status != 429:
            raise NotMattermost(
                f"{client.server.url} is not a Mattermost site: {error}. Check LQ_MATTERMOST_URL and its sub-path."
            ) from None
        raise
    if not me.is_bot:
        raise ConfigError(
            f"{setting} is the token of @{me.username}, a person. Use a bot account's, or run `lq setup`."
        )
    return me


async def identify_both(clients: Mapping[Bot, Client]) -> dict[Bot, User]:
    bots = {bot: await identify(bot, client) for bot, client in clients.items()}
    if bots[Bot.PROPOSER].id == bots[Bot.DESK].id:
        raise ConfigError("LQ_PROPOSER_TOKEN and LQ_DESK_TOKEN belong to one bot, and need two. Run `lq setup`.")
    return bots


async def locate(client: Client, lab: Lab, binding: Binding | None) -> Binding:
    """Resolve the lab file's names to ids. A name that was resolved before is never looked up again."""
    if binding and (binding.team_name, binding.channel_name) == (lab.team, lab.channel):
        return binding
    team, channel = await find_channel(client, lab)
    pi, pi_name = (binding.pi, binding.pi_name) if binding else ((await find_pi(client, lab.pi)).id, lab.pi)
    return Binding(pi=pi, pi_name=pi_name, team=team, team_name=lab.team, channel=channel, channel_name=lab.channel)


async def find_channel(client: Client, lab: Lab) -> tuple[str, str]:
    """The ids of the team and the channel, which the account must be in."""
    if not (lab.team and lab.channel):
        raise ConfigError(
            "The lab file names no `team` and `channel`. Run `lq setup --channel LINK`, or set them there."
        )
    me = await client.me()
    try:
        team = await client.team_named(lab.team)
        if team is None:
            raise ConfigError(
                f"Mattermost has no team `{lab.team}`. Set `team` in the lab file as in the channel's URL."
            )
        channel = await client.channel_named(team.id, lab.channel)
        if channel is None:
            raise ConfigError(
                f"The team has no channel `{lab.channel}` that @{me.username} can see. Set `channel` in the lab file "
                "as in the channel's URL, and add both bots to it."
            )
        if await client.is_member(channel.id, me.id):
            return team.id, channel.id
    except Rejected as error:
        if error.status != 403:
            raise
    where = f"team `{lab.team}` and its channel `{lab.channel}`"
    raise ConfigError(f"@{me.username} is not in {where}. Add it to both, or run `lq setup`.")


async def find_pi(client: Client, username: str, fix: str = "Set `pi` in the lab file to the PI's username.") -> User:
    user = await client.user_named(username)
    if user is None:
        raise ConfigError(f"Mattermost has no user `{username}`. {fix}")
    if not user.may_act:
        raise ConfigError(f"@{username} is a bot, deactivated, or from another server, and cannot be the PI. {fix}")
    return user


@asynccontextmanager
async def as_both_bots(connection: Connection) -> AsyncIterator[Clients]:
    """Nothing is sent yet, so the caller decides how to check the tokens."""
    server = Server(connection.url, connection.ca_file)
    async with Client(server, connection.proposer_token) as proposer, Client(server, connection.desk_token) as desk:
        yield {Bot.PROPOSER: proposer, Bot.DESK: desk}


@asynccontextmanager
async def as_proposer(connection: Connection) -> AsyncIterator[Client]:
    """Raises `ConfigError` unless its token is a bot's, and works."""
    async with Client(Server(connection.url, connection.ca_file), connection.proposer_token) as client:
        await identify(Bot.PROPOSER, client)
        yield client
