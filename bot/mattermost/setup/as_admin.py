"""Setting up with a system admin's token: look first, show the plan, then make what is missing."""

from collections.abc import Mapping

from adapters.mattermost.admin import Admin
from adapters.mattermost.errors import Rejected
from adapters.mattermost.rest import Client
from adapters.mattermost.wire import User
from bot.chat.wording.bots import Bot
from bot.mattermost.arrival import TOKEN_SETTINGS
from bot.mattermost.setup.bots import DESCRIPTIONS, BotAccount, usernames
from bot.mattermost.setup.place import Place
from bot.operating.asking import Operator
from config.errors import ConfigError
from config.settings import in_env_file, save_to_env_file

_JOINED_WITH_THE_TEAM = ("town-square", "off-topic")
_NAME_THE_CHANNEL = "Run `lq setup --channel LINK` with the address of the lab's channel, which must exist."


async def set_up(
    client: Client, place: Place, bots: Mapping[Bot, BotAccount], names: Mapping[Bot, str], operator: Operator
) -> dict[Bot, BotAccount]:
    admin, me = Admin(client), await _the_admin(client)
    team, channel = await _team_and_channel(client, place)
    await place.check_pi(client)
    chosen, changes, outside = usernames(bots, names), place.lab_changes(), []
    for bot, name in chosen.items():
        user = await client.user_named(name)
        if user is None:
            changes.append(f"make the bot @{name} on {place.site}")
        elif bot not in bots:
            await _check_can_be_ours(admin, user, bot, team, channel, asked_for=bot in names)
        if bot not in bots:
            changes.append(f"make a token for @{name}, and save it in {place.env_file}")
        if user is None or not await client.is_member(channel, user.id):
            changes.append(f"add @{name} to the team and the channel of {place.link}")
            outside.append(bot)
    operator.confirm(changes)
    if not changes:
        print("Nothing needs to change.")
        return dict(bots)
    place.save()
    ready = dict(bots)
    for bot, name in chosen.items():
        user = await admin.ensure_bot(name, DESCRIPTIONS[bot].title, DESCRIPTIONS[bot].description)
        if bot not in ready:
            ready[bot] = BotAccount(user, await admin.new_token(user.id, "LabQuorum"))
            # At once, since Mattermost never shows it again.
            save_to_env_file(place.settings.home, {TOKEN_SETTINGS[bot]: ready[bot].token})
        if bot in outside:
            await admin.add_member(team, channel, user.id)
    print(f"Done. By default, Mattermost disables a bot when the admin who made it is deactivated (@{me.username}).")
    if "admin_token" in in_env_file(place.settings.home):
        print(f"Remove LQ_ADMIN_TOKEN from {place.env_file}: the bots do not need it.")
    return ready


async def _the_admin(client: Client) -> User:
    other_way = "or unset it to get a note for your IT staff."
    try:
        me = await client.me()
    except Rejected as error:
        if error.status != 401:
            raise
        raise ConfigError(f"Mattermost rejects LQ_ADMIN_TOKEN. Use a system admin's token, {other_way}") from None
    if me.is_bot or "system_admin" not in me.roles.split():
        who = "a bot" if me.is_bot else "not a system admin"
        raise ConfigError(f"LQ_ADMIN_TOKEN is that of @{me.username}, who is {who}. Use a human admin's, {other_way}")
    return me


async def _team_and_channel(client: Client, place: Place) -> tuple[str, str]:
    lab, binding = place.lab, place.binding
    if binding and (binding.team_name, binding.channel_name) == (lab.team, lab.channel):
        team, channel = binding.team, await client.channel(binding.channel)
    elif found := await client.team_named(lab.team):
        team, channel = found.id, await client.channel_named(found.id, lab.channel)
    else:
        raise ConfigError(f"{place.site} has no team `{lab.team}`. {_NAME_THE_CHANNEL}")
    if channel is None or channel.deleted_at:
        raise ConfigError(f"The team `{lab.team}` has no open channel `{lab.channel}`. {_NAME_THE_CHANNEL}")
    return team, channel.id


async def _check_can_be_ours(admin: Admin, user: User, bot: Bot, team: str, channel: str, *, asked_for: bool) -> None:
    """On a shared server the default name may be another lab's bot, whose direct messages we would then answer."""
    another = f"Choose another name with --{bot}-name"
    if not user.is_bot:
        raise ConfigError(f"@{user.username} is a person's account. {another}.")
    if user.deleted_at:
        raise ConfigError(f"@{user.username} is disabled. {another}, or enable it under Integrations > Bot Accounts.")
    if asked_for:
        return
    teams = {each.id for each in await admin.teams_of(user.id)}
    joined = await admin.channels_of(user.id, team) if team in teams else []
    if any(each.id == channel for each in joined):
        return
    if teams - {team} or any(each.type in "OP" and each.name not in _JOINED_WITH_THE_TEAM for each in joined):
        raise ConfigError(
            f"@{user.username} is at work elsewhere on this server, perhaps for another lab. {another}; "
            f"if it is yours, say --{bot}-name {user.username}."
        )
