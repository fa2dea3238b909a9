"""Finding people on the roster for a command, and handing the lab to another PI."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bot.operating.commands import complaint, local_url, operate, record_lab
from config.errors import ConfigError
from config.lab_file import read_lab, save_to_lab_file
from config.settings import Settings
from ledger.core import notes
from ledger.core.refusals import Refusal
from ledger.core.setup import is_configured
from ledger.core.store import Ledger
from ledger.core.tools import Recorded
from ledger.core.values import UserId
from ledger.operating.binding import BeginWithoutChat, SetPi
from ledger.people.approvers.authority import authority
from ledger.people.roster.names import Person, all_people, name_of
from ledger.people.roster.state import OWN_ID, roster
from ledger.people.roster.tools import AddPerson
from ledger.people.sessions.tools import GiveLink, Secret

SET_UP = "set_up"  # A note that `lq setup` has given the lab a Mattermost, on which it may not have run yet.


@dataclass(frozen=True, slots=True)
class Matches:
    """What was found for a list of usernames."""

    members: Mapping[str, UserId]
    others: Mapping[str, str]  # What is wrong with each of the remaining names.


def uses_mattermost(settings: Settings, ledger: Ledger) -> bool:
    """A lab that has one, or has any setting for one, never goes on without it.

    Raises `ConfigError` if a lab that began without one has the settings, but has not been connected.
    """
    with ledger.read() as tx:
        if not (is_configured(tx.db) and tx.binding):
            has_met_accounts = any(not user.startswith(OWN_ID) for user in all_people(tx.db))
            return settings.names_mattermost or has_met_accounts or SET_UP in notes.read_all(tx)
        if settings.names_mattermost and not tx.setup.has_chat:
            raise ConfigError(
                "This lab began without Mattermost. To connect it, stop `lq run` and run `lq setup`, which asks whose "
                "account is whose. To go on without it, unset LQ_MATTERMOST_URL, LQ_PROPOSER_TOKEN and LQ_DESK_TOKEN."
            )
        return tx.setup.has_chat


def match_on_roster(settings: Settings, ledger: Ledger, usernames: Sequence[str]) -> Matches:
    with ledger.read() as tx:
        needs_pi = tx.pi is None and read_lab(settings.lab_file).pi in usernames
    if needs_pi:
        begin_roster(settings, ledger)
    with ledger.read() as tx:
        current = {each.holder.name.raw: user for user, each in roster(tx.db).items() if not each.former}
    others = {
        name: f"@{name} is not a member. Run `lq person add {name}` first." for name in usernames if name not in current
    }
    return Matches({name: current[name] for name in usernames if name in current}, others)


def begin_roster(settings: Settings, ledger: Ledger) -> None:
    """With the PI of the lab file, which may have been edited since `lq init`."""
    with ledger.read() as tx:
        has_begun = tx.pi is not None
    if not has_begun:
        record_lab(ledger, read_lab(settings.lab_file))
        operate(ledger, BeginWithoutChat())


def add_if_in_lab_file(settings: Settings, ledger: Ledger, username: str) -> None:
    """The lab file's PI needs no `lq person add`, also where the lab first ran with the starter's."""
    if read_lab(settings.lab_file).pi == username:
        begin_roster(settings, ledger)
        operate(ledger, AddPerson(username=username))


def member_on_roster(settings: Settings, ledger: Ledger, username: str) -> Person:
    found = match_on_roster(settings, ledger, [username])
    if username in found.others:
        raise ConfigError(found.others[username])
    return Person(found.members[username], username)


def console_url(settings: Settings, ledger: Ledger) -> str:
    """Nobody can sign in over plain HTTP from elsewhere."""
    public = settings.public_url or ""
    return public if public.startswith("https:") else local_url(settings, ledger)


def sign_in_link(settings: Settings, ledger: Ledger, username: str | None = None) -> str:
    """For that member, or the PI."""
    begin_roster(settings, ledger)
    with ledger.read() as tx:
        username = username or name_of(tx, authority(tx).pi)
    member_on_roster(settings, ledger, username)
    result = operate(ledger, GiveLink(username=username))
    if isinstance(result, Refusal):
        raise complaint(ledger, result)
    assert isinstance(result, Secret)
    return f"{console_url(settings, ledger)}/sign-in?link={result.secret}"


def hand_over(settings: Settings, ledger: Ledger, person: Person) -> list[str]:
    """Makes that person the PI. Returns what to tell the operator."""
    name = person.username
    result = operate(ledger, SetPi(user=person.user, username=name), person)
    if not isinstance(result, Recorded):
        # Until the first run records one, the PI is whoever the lab file names.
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
