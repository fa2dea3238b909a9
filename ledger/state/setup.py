"""The lab's rules, and the ids by which its PI, team and channel are known for good."""

from dataclasses import dataclass
from functools import lru_cache

import sqlalchemy as sa

from ledger.errors import LedgerError
from ledger.events import Event, canonical, fields_of
from ledger.lab import Lab
from ledger.storage.statements import Database
from ledger.storage.tables import column, state_table, upsert
from ledger.values import Record, UserId

setup = state_table("setup", column("name", key=True), column("value"))

_SET = upsert(setup, "value")
_ALL = sa.select(setup)


class Pins(Record):
    """Each id, with the name that it had when it was resolved."""

    pi: UserId
    pi_name: str
    team: str
    team_name: str
    channel: str
    channel_name: str


@dataclass(frozen=True, slots=True)
class Setup:
    lab: Lab
    pins: Pins | None


class LabConfigured(Event):
    kind = "lab_configured"
    lab: Lab

    def apply(self, db: Database) -> None:
        db.execute(_SET, {"name": "lab", "value": canonical(fields_of(self.lab))})


class Pinned(Event):
    kind = "pinned"
    pins: Pins

    def apply(self, db: Database) -> None:
        db.execute(_SET, {"name": "pins", "value": canonical(fields_of(self.pins))})


class PiChanged(Pinned):
    kind = "pi_changed"


def is_configured(db: Database) -> bool:
    return db.execute(_ALL).first() is not None


def read_setup(db: Database) -> Setup:
    values = {row.name: row.value for row in db.execute(_ALL)}
    if "lab" not in values:
        raise LedgerError("The ledger knows no lab yet. Run `lq init`.")
    return _parsed(values["lab"], values.get("pins"))


@lru_cache(maxsize=8)
def _parsed(lab: str, pins: str | None) -> Setup:
    return Setup(Lab.model_validate_json(lab), Pins.model_validate_json(pins) if pins else None)


EVENTS = (LabConfigured, Pinned, PiChanged)
