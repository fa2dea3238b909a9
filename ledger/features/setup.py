"""What an operator records: the lab file, and the ids of the PI, team and channel."""

from dataclasses import dataclass

import sqlalchemy as sa

from ledger.approvals import reassign_cards
from ledger.lab import Lab
from ledger.refusals import Refusal
from ledger.state.setup import LabConfigured, PiChanged, Pinned, Pins, is_configured
from ledger.storage.tables import state_tables
from ledger.tools import Action, Caller, Level, Result, Role, tool
from ledger.transaction import Transaction
from ledger.values import UserId


class ConfigureLab(Action):
    """Record the lab file if it has changed. That never cancels a booking."""

    lab: Lab


class PinLab(Action):
    """Record the ids of the PI, the team and the channel. A PI who is pinned already stays."""

    pins: Pins


class SetPi(Action):
    """Make someone else the PI. Cards that the old one can no longer decide are closed; requests get new ones."""

    user: UserId
    username: str


@dataclass(frozen=True)
class Recorded(Result):
    changed: bool
    new_cards: int = 0


@dataclass(frozen=True)
class PiEdited(Refusal):
    code = "pi_edited"
    pinned: str
    in_file: str


@dataclass(frozen=True)
class NotPinned(Refusal):
    code = "not_pinned"


@tool(Level.GRANTED, Role.OPERATOR)
def configure_lab(tx: Transaction, caller: Caller, action: ConfigureLab) -> Result:
    lab = action.lab
    if is_configured(tx.db):
        lab = _as_first_spelt(tx, lab)
        if lab == tx.lab:
            return Recorded(changed=False)
        # After `lq pi set`, the file may still name the old PI or already the new one.
        if tx.pins and lab.pi not in (tx.lab.pi, tx.pins.pi_name):
            return PiEdited(tx.pins.pi_name, lab.pi)
    tx.record(LabConfigured(lab=lab))
    return Recorded(changed=True)


@tool(Level.GRANTED, Role.OPERATOR)
def pin_lab(tx: Transaction, caller: Caller, action: PinLab) -> Result:
    pins = action.pins
    if tx.pins:
        pins = pins.model_copy(update={"pi": tx.pins.pi, "pi_name": tx.pins.pi_name})
    if changed := pins != tx.pins:
        tx.record(Pinned(pins=pins))
    return Recorded(changed)


@tool(Level.GRANTED, Role.OPERATOR)
def set_pi(tx: Transaction, caller: Caller, action: SetPi) -> Result:
    if (old := tx.pins) is None:
        return NotPinned()
    pins = old.model_copy(update={"pi": action.user, "pi_name": action.username})
    if pins == old:
        return Recorded(changed=False)
    tx.record(PiChanged(pins=pins))
    if pins.pi == old.pi:
        return Recorded(changed=True)
    return Recorded(changed=True, new_cards=reassign_cards(tx))


def _as_first_spelt(tx: Transaction, lab: Lab) -> Lab:
    """Ids ignore letter case but records are keyed by them, so an id keeps its spelling, also after a time away."""
    keyed = [table for table in state_tables() if "instrument" in table.c]
    on_record = tx.db.scalars(sa.union(*(sa.select(table.c.instrument) for table in keyed)))
    spelt = {each.casefold(): each for each in (*on_record, *(known.id for known in tx.lab.instruments)) if each}
    instruments = (each.model_copy(update={"id": spelt.get(each.id.casefold(), each.id)}) for each in lab.instruments)
    return lab.model_copy(update={"instruments": tuple(instruments)})


TOOLS = (configure_lab, pin_lab, set_pi)
