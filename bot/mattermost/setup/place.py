"""Which site, team, channel and PI the operator means, where the files may still hold the starter's examples."""

from contextlib import suppress
from dataclasses import dataclass

from adapters.mattermost.rest import Client
from bot.mattermost.arrival import find_pi
from bot.operating.asking import Operator
from bot.operating.commands import open_ledger
from config import addresses, lab_values
from config.addresses import ChannelLink
from config.errors import ConfigError
from config.lab_file import read_lab, save_to_lab_file, starter_lab
from config.settings import Settings, in_env_file, in_environment, save_to_env_file
from ledger.core.errors import LedgerError
from ledger.core.lab import Lab
from ledger.core.setup import Binding


@dataclass(frozen=True, slots=True)
class Place:
    settings: Settings
    site: str
    lab: Lab  # With the edits made.
    binding: Binding | None  # To this Mattermost.
    to_connect: bool  # The lab began without one.
    lab_edits: dict[str, str]
    env_edits: dict[str, str]

    @property
    def link(self) -> str:
        return f"{self.site}/{self.lab.team}/channels/{self.lab.channel}"

    @property
    def env_file(self) -> str:
        return str(self.settings.home / ".env")

    def lab_changes(self) -> list[str]:
        return [f'set {key} = "{name}" in {self.settings.lab_file}' for key, name in self.lab_edits.items()]

    async def check_pi(self, client: Client) -> None:
        """Only until the ledger has a PI does the lab file's count."""
        if self.binding is None and not self.to_connect:
            await find_pi(client, self.lab.pi, "Run `lq setup --pi USERNAME`, or set `pi` in the lab file.")

    def save(self) -> None:
        """Writing `.env` even when it gains nothing shows that it can take a token, before one is made."""
        save_to_env_file(self.settings.home, self.env_edits)
        if self.lab_edits:
            save_to_lab_file(self.settings.lab_file, self.lab_edits)


def choose_place(settings: Settings, operator: Operator, link: ChannelLink | None, pi: str | None) -> Place:
    """Changes nothing. Raises ConfigError if the site stays unknown, or an answer contradicts the settings."""
    lab, starter, begun = read_lab(settings.lab_file), starter_lab(), _binding(settings)
    binding = begun if begun and begun.channel else None
    in_file = in_env_file(settings.home)
    has_example_team = binding is None and lab.team in ("", starter.team)
    if link is None and (has_example_team or settings.mattermost_url is None):
        with suppress(ValueError):
            link = addresses.channel_link((in_file | in_environment()).get("mattermost_url", ""))
        if link is None and operator.takes_questions:
            keep = f" [{lab.team}/channels/{lab.channel}]" if settings.mattermost_url and lab.team else ""
            question = f"Open the lab's channel in a browser, and paste its address{keep}: "
            link = operator.ask_for(question, addresses.channel_link)
    site = settings.mattermost_url or (link.site if link else None)
    if site is None:
        raise ConfigError("LQ_MATTERMOST_URL is not set. Run `lq setup --channel LINK` with the lab channel's address.")
    if link is None and not (lab.team and lab.channel):
        raise ConfigError(
            "The lab file names no channel. Run `lq setup --channel LINK` with the lab channel's address."
        )
    if link and link.site != site:
        raise ConfigError(
            f"The link leads to {link.site}, but LQ_MATTERMOST_URL is {site}. Correct or remove that setting; "
            f'if both are right, set team = "{link.team}" and channel = "{link.channel}" in the lab file yourself.'
        )
    if pi and begun and pi != begun.pi_name:
        change = f"To change that, run `lq pi set {pi}`."
        same = f"If @{pi} is their account, give --link {begun.pi_name}={pi} in place of --pi."
        raise ConfigError(f"The ledger's PI is `{begun.pi_name}`. {change if binding else same}")
    if pi is None and begun is None and lab.pi == starter.pi and operator.takes_questions:
        pi = operator.ask_for(f"The Mattermost username of the PI, who approves [{lab.pi}]: ", lab_values.username)
    names = ({"team": link.team, "channel": link.channel} if link else {}) | ({"pi": pi} if pi else {})
    edits = {key: name for key, name in names.items() if name != getattr(lab, key)}
    # Tokens are of no use to the next command without their site.
    reaching = {"mattermost_url": site, "mattermost_ca_file": settings.mattermost_ca_file}
    unsaved = {name: str(value) for name, value in reaching.items() if value and name not in in_file}
    if begun != binding:
        with open_ledger(settings) as ledger:
            if ledger.is_claimed():
                raise ConfigError("Stop `lq run` first: a lab is connected to Mattermost only while it is not running.")
    return Place(settings, site, lab.model_copy(update=edits), binding, begun != binding, edits, unsaved)


def _binding(settings: Settings) -> Binding | None:
    """Setting up needs no ledger, and `lq doctor` reports on one that cannot be opened."""
    with suppress(LedgerError), open_ledger(settings) as ledger, ledger.read() as tx:
        return tx.binding
    return None
