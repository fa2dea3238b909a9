"""The lab's rules, its PI, and where it talks."""

from dataclasses import dataclass

from ledger.core.errors import LedgerError
from ledger.core.events import Event, text_of
from ledger.core.lab import Lab
from ledger.core.storage.database import Database
from ledger.core.storage.stamps import stamped, until_changed
from ledger.core.storage.tables import column, state_table
from ledger.core.values import Record, UserId

setup = stamped(state_table("setup", column("name", key=True), column("value")))


class Binding(Record):
    """Ids that stay for good, each with the name that it had then.

    The team and the channel are the address at which the lab talks. The ledger only asks whether there is one.
    """

    pi: UserId
    pi_name: str
    team: str = ""
    team_name: str = ""
    channel: str = ""
    channel_name: str = ""


@dataclass(frozen=True, slots=True)
class Setup:
    lab: Lab
    binding: Binding | None  # None until the lab first runs.

    @property
    def has_chat(self) -> bool:
        return bool(self.binding and self.binding.channel)


class LabConfigured(Event):
    kind = "lab_configured"
    lab: Lab

    def apply(self, db: Database) -> None:
        db.upsert(setup, name="lab", value=text_of(self.lab))


class Bound(Event):
    """The binding was recorded."""

    kind = "pinned"
    pins: Binding

    def apply(self, db: Database) -> None:
        db.upsert(setup, name="pins", value=text_of(self.pins))


class PiChanged(Bound):
    kind = "pi_changed"


def is_configured(db: Database) -> bool:
    return db.find(setup) is not None


@until_changed(setup)
def read_setup(db: Database) -> Setup:
    values = {row.name: row.value for row in db.select(setup)}
    if "lab" not in values:
        raise LedgerError("The ledger knows no lab yet. Run `lq init`.")
    binding = Binding.model_validate_json(values["pins"]) if "pins" in values else None
    return Setup(Lab.model_validate_json(values["lab"]), binding)
