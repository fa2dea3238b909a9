"""Setting up without admin rights: a note for those who have them, then the two tokens that they send back."""

from collections.abc import Mapping
from urllib.parse import urlsplit

from adapters.mattermost.rest import Client, Server
from bot.chat.wording.bots import Bot
from bot.mattermost.arrival import TOKEN_SETTINGS, find_channel, locate
from bot.mattermost.setup.bots import DESCRIPTIONS, BotAccount, bot_with, usernames
from bot.mattermost.setup.place import Place
from bot.operating.asking import Operator
from config.errors import ConfigError, one_line
from config.lab_file import starter_lab
from config.settings import Settings, save_to_env_file

_RULE = "-" * 72


async def set_up(
    server: Server, place: Place, bots: Mapping[Bot, BotAccount], names: Mapping[Bot, str], operator: Operator
) -> dict[Bot, BotAccount]:
    chosen, ready = usernames(bots, names), dict(bots)
    wanted = {bot: name for bot, name in chosen.items() if bot not in bots}
    operator.confirm(place.lab_changes())
    if wanted or place.lab_edits:
        place.save()  # The tokens may take days, and the answers should not have to be given again.
    if wanted:
        if place.binding is None and place.lab.team == starter_lab().team:
            print("The lab file has the starter's team. If that is not yours, run `lq setup --channel LINK` first.")
        print("Only a system admin can make bots. Send your Mattermost's admins this note:")
        print(_RULE, *_note_for_admins(place, wanted), _RULE, sep="\n")
    for bot, name in wanted.items():
        while bot not in ready:
            answer = operator.ask(f"The token of @{name} (not shown; Enter to stop for now): ", secret=True)
            if not answer:
                raise ConfigError(
                    f"{TOKEN_SETTINGS[bot]} is still missing. When the tokens come, run `lq setup` again "
                    f"and paste them, or add them to {place.env_file}."
                )
            try:
                ready[bot] = await _account_with(server, place, bot, answer, chosen, ready)
            except ConfigError as error:
                if not operator.at_terminal:
                    raise
                print(error)
        save_to_env_file(place.settings.home, {TOKEN_SETTINGS[bot]: ready[bot].token})
        print(f"Saved the token of @{ready[bot].user.username} in {place.env_file}.")
    for account in ready.values():
        await _check_is_in_channel(server, place, account)
    return ready


def _note_for_admins(place: Place, wanted: Mapping[Bot, str]) -> list[str]:
    lines = [
        f"Subject: Mattermost bot accounts for {one_line(place.lab.name)}",
        "",
        "We would like to book our instruments with LabQuorum, a program that we",
        f"run ourselves. On {place.site}, could you please:",
        "",
        "1. Add under Integrations > Bot Accounts, with the role Member and no",
        "   further permission (this needs ServiceSettings.EnableBotAccountCreation):",
        *(f"     {name:<12} {DESCRIPTIONS[bot].description}" for bot, name in wanted.items()),
        "   If a name is taken, any other will do.",
        f"2. Add each bot to the team {place.lab.team} and its channel {place.lab.channel}:",
        f"     {place.link}",
        "3. Send me each bot's access token (not the token's ID) by a private route.",
    ]
    if url := place.settings.public_url:
        lines += [
            f"4. Let Mattermost send button clicks to {url}.",
            f"   If that is an internal address, append {urlsplit(url).hostname} to",
            "   ServiceSettings.AllowedUntrustedInternalConnections.",
        ]
    return [
        *lines,
        "",
        "The bots read that channel and their own direct messages. They need no admin",
        "rights, plugin or webhook. By default Mattermost disables a bot when its owner",
        "is deactivated, so please make them from an account that will last.",
    ]


async def _account_with(
    server: Server, place: Place, bot: Bot, token: str, chosen: Mapping[Bot, str], ready: Mapping[Bot, BotAccount]
) -> BotAccount:
    Settings.isolated(place.settings.home, **{f"{bot}_token": token})
    try:
        account = await bot_with(server, bot, token)
    except ConfigError:
        raise ConfigError(
            f"That is not the working token of a bot, so {TOKEN_SETTINGS[bot]} was not saved. "
            f"Ask for the access token of @{chosen[bot]}: not the token's ID, and not a person's token."
        ) from None
    others = {ready[each].user.username if each in ready else name for each, name in chosen.items() if each is not bot}
    if account.user.username in others:
        raise ConfigError(f"That is the token of @{account.user.username}, the other bot. Give that of @{chosen[bot]}.")
    return account


async def _check_is_in_channel(server: Server, place: Place, account: BotAccount) -> None:
    async with Client(server, account.token) as client:
        await place.check_pi(client)
        try:
            channel = (
                (await locate(client, place.lab, place.binding)).channel
                if place.binding
                else (await find_channel(client, place.lab))[1]
            )
        except ConfigError:
            channel = None
        if all(each.id != channel or each.deleted_at for each in await client.channels()):
            raise ConfigError(
                f"@{account.user.username} is not in {place.link}. Invite it to the team and the channel, as you "
                "would a person, and run `lq setup` again. If the lab's channel is another, add --channel LINK."
            )
