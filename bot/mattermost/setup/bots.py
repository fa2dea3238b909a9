"""What both ways of setting up know about the two bots."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from adapters.mattermost.rest import Client, Server
from adapters.mattermost.wire import User
from bot.chat.wording.bots import Bot
from bot.mattermost.arrival import TOKEN_SETTINGS, identify
from config.errors import ConfigError
from config.settings import Settings, in_environment


@dataclass(frozen=True, slots=True)
class Description:
    username: str
    title: str
    description: str


DESCRIPTIONS = {
    Bot.PROPOSER: Description("labops", "Lab operations", "Takes requests for the lab's instruments."),
    Bot.DESK: Description("pi-desk", "PI's desk", "Brings requests to the PI for a decision."),
}


@dataclass(frozen=True, slots=True)
class BotAccount:
    user: User
    token: str = field(repr=False)


async def bot_with(server: Server, bot: Bot, token: str) -> BotAccount:
    async with Client(server, token) as client:
        return BotAccount(await identify(bot, client), token)


async def working_bots(settings: Settings, server: Server, names: Mapping[Bot, str]) -> dict[Bot, BotAccount]:
    """Those whose tokens are set, work, and belong to bots of the names asked for, if any were."""
    bots: dict[Bot, BotAccount] = {}
    for bot, setting in TOKEN_SETTINGS.items():
        if not (token := settings.proposer_token if bot is Bot.PROPOSER else settings.desk_token):
            continue
        try:
            account = await bot_with(server, bot, token.get_secret_value())
        except ConfigError:
            fault = "is not the working token of a bot"
        else:
            name = account.user.username
            if names.get(bot, name) == name and all(other.user.id != account.user.id for other in bots.values()):
                bots[bot] = account
                continue
            fault = f"belongs to @{name}, which is not the bot for this job"
        if f"{bot}_token" in in_environment():
            raise ConfigError(f"{setting} {fault}, and being in the environment it would hide a new one. Unset it.")
        print(f"{setting} {fault}.")
    return bots


def usernames(bots: Mapping[Bot, BotAccount], names: Mapping[Bot, str]) -> dict[Bot, str]:
    chosen = {
        bot: bots[bot].user.username if bot in bots else names.get(bot, described.username)
        for bot, described in DESCRIPTIONS.items()
    }
    if len(set(chosen.values())) == 1:
        raise ConfigError(f"Both bots would be @{chosen[Bot.DESK]}. Give --proposer-name or --desk-name another name.")
    return chosen
