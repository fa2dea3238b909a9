"""The demo's synthetic people and its two bots, set up through the same API as on a real site."""

import secrets
from dataclasses import dataclass, field

from adapters.mattermost.admin import Admin, log_in, sign_up_first
from adapters.mattermost.rest import Client, Server
from bot.chat.wording.bots import Bot
from bot.mattermost.setup.bots import DESCRIPTIONS
from ledger.core.lab import Lab
from ledger.core.values import UserId

_STUDENTS = ("sam", "mei")
_SITE_SETTINGS = {"EnableBotAccountCreation": True, "AllowedUntrustedInternalConnections": "127.0.0.1"}


@dataclass(frozen=True, slots=True)
class Account:
    id: UserId
    username: str
    token: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class Person(Account):
    role: str
    desk_channel: str
    proposer_channel: str


@dataclass(frozen=True, slots=True)
class Cast:
    channel: str
    people: tuple[Person, ...]
    proposer: Account
    desk: Account


async def assemble(url: str, lab: Lab) -> Cast:
    """Fill an empty site with the lab's team, channel, people and bots."""
    server, password = Server(url), f"Demo-1-{secrets.token_urlsafe()}"
    await sign_up_first(server, "admin", "admin@example.org", password)
    async with Client(server, await log_in(server, "admin", password)) as client:
        admin = Admin(client)
        await admin.patch_config("ServiceSettings", _SITE_SETTINGS)
        team = await admin.ensure_team(lab.team, lab.name)
        channel = await admin.ensure_channel(team.id, lab.channel, lab.channel)

        async def bot(role: Bot) -> Account:
            user = await admin.ensure_bot(DESCRIPTIONS[role].username, DESCRIPTIONS[role].title)
            await admin.add_member(team.id, channel.id, user.id)
            return Account(user.id, user.username, await admin.new_token(user.id, "demo"))

        proposer, desk = await bot(Bot.PROPOSER), await bot(Bot.DESK)

        async def person(username: str, role: str) -> Person:
            user = await admin.ensure_user(username, f"{username}@example.org", password)
            await admin.add_member(team.id, channel.id, user.id)
            async with Client(server, await log_in(server, username, password)) as own:
                channels = [await own.direct_channel(each.id) for each in (desk, proposer)]
                return Person(user.id, username, own.token, role, *channels)

        students = [await person(name, "student") for name in _STUDENTS]
        return Cast(channel.id, (*students, await person(lab.pi, "pi")), proposer, desk)
