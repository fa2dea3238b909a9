"""Handing the lab to another PI."""

from bot.operating.commands import operate, record_lab
from config.errors import ConfigError
from config.lab_file import read_lab, save_to_lab_file
from config.settings import Settings
from ledger.core.store import Ledger
from ledger.core.tools import Recorded
from ledger.operating.binding import SetPi
from ledger.people.roster.names import Person


def hand_over(settings: Settings, ledger: Ledger, person: Person) -> list[str]:
    """Returns what to tell the operator."""
    name = person.username
    result = operate(ledger, SetPi(user=person.user, username=name), person)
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
