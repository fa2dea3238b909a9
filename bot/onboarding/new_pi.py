"""Handing the lab to another PI."""

from adapters.mattermost.wire import User
from bot.connecting import as_proposer
from bot.operating import operate, record_lab
from bot.runtime.arrival import find_pi
from config.errors import ConfigError
from config.lab_file import read_lab, save_to_lab_file
from config.settings import Settings
from ledger.features.setup import Recorded, SetPi
from ledger.mail.people import Profile
from ledger.store import Ledger


async def look_up(settings: Settings, username: str, channel: str | None = None) -> User:
    """With the lab's channel, they must be in it: on a large server a typo is often somebody's name."""
    async with as_proposer(settings.connection()) as client:
        user = await find_pi(client, username, "Give the username of an active person, as in their profile.")
        if channel and not await client.is_member(channel, user.id):
            raise ConfigError(f"@{username} is not in the lab's channel. Check the username, or add them there first.")
        return user


def hand_over(settings: Settings, ledger: Ledger, user: User) -> list[str]:
    """Returns what to tell the operator."""
    name = user.username
    result = operate(ledger, SetPi(user=user.id, username=name), Profile(user.id, name, user.timezone))
    if not isinstance(result, Recorded):
        # Until the first run pins one, the PI is whoever the lab file names.
        save_to_lab_file(settings.lab_file, {"pi": name})
        record_lab(ledger, read_lab(settings.lab_file))
        return [f"@{name} will be the PI from the first `lq run`. {settings.lab_file} now says so."]
    said = [f"@{name} is now the PI." if result.changed else f"@{name} is the PI already."]
    if result.new_cards:
        said.append(f"New cards: {result.new_cards}. `lq run` delivers them; the former PI's no longer count.")
    try:
        if read_lab(settings.lab_file).pi != name:
            save_to_lab_file(settings.lab_file, {"pi": name})
            said.append(f"{settings.lab_file} now says so too.")
    except ConfigError as error:
        said.append(f"The lab file was left as it is. {error}")
    return said
