"""Which of the usernames in an imported file are members of the lab."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from adapters.mattermost.errors import Rejected, pause_before
from bot.connecting import as_proposer
from bot.runtime.arrival import locate
from config.settings import Settings
from ledger.audit import Progress
from ledger.state.setup import Setup
from ledger.values import UserId

_RETRIES = 6


@dataclass(frozen=True, slots=True)
class Roster:
    members: Mapping[str, UserId]
    others: Mapping[str, str]  # What is wrong with each of the remaining names.


async def look_up(settings: Settings, setup: Setup, usernames: Sequence[str], progress: Progress) -> Roster:
    """Raises MattermostError rather than call someone a stranger because a look-up failed."""
    members: dict[str, UserId] = {}
    others: dict[str, str] = {}

    async def sort(name: str) -> None:
        user = await client.user_named(name)
        if user is None:
            others[name] = f"Mattermost has no user @{name}. Give the username in their profile."
        elif not user.may_act:
            others[name] = f"@{name} is a bot, deactivated, or from another server."
        elif await client.is_member(pins.channel, user.id):
            members[name] = user.id
        else:
            others[name] = f"@{name} is not a member of ~{pins.channel_name}. Add them to the channel first."

    async with as_proposer(settings.connection()) as client:
        pins = await locate(client, setup.lab, setup.pins)
        for done, name in enumerate(usernames, 1):
            for retry in count():
                try:
                    await sort(name)
                    break
                except Rejected as error:  # A long list runs into the server's rate limit.
                    if retry == _RETRIES or error.status != 429:
                        raise
                    await asyncio.sleep(pause_before(retry, error))
            progress(done, len(usernames))
    return Roster(members, others)
