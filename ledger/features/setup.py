"""What an operator records: the lab file, and the ids of the PI, team and channel."""

from dataclasses import dataclass

from ledger.approvals import reassign_cards
from ledger.features.confirmation import ask_to_confirm
from ledger.lab import Lab
from ledger.lab_changes import affected_by, as_first_spelt, changed_id
from ledger.refusals import Refusal
from ledger.state.lab_changes import Affected, BookingsAffected
from ledger.state.setup import LabConfigured, PiChanged, Pinned, Pins, is_configured
from ledger.tools import Action, Caller, Level, Result, Role, tool
from ledger.transaction import Transaction
from ledger.values import UserId


class ConfigureLab(Action):
    """Record the lab file if it has changed. That never cancels a booking, but those whom it affects are told."""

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
    affected: tuple[Affected, ...] = ()


@dataclass(frozen=True)
class LabChange:
    lab: Lab
    affected: tuple[Affected, ...]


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
    change = lab_change(tx, action.lab)
    if isinstance(change, Refusal):
        return change
    if change is None:
        return Recorded(changed=False)
    tx.record(LabConfigured(lab=change.lab))
    if change.affected:
        tx.record(BookingsAffected(affected=change.affected))
    return Recorded(changed=True, affected=change.affected)


def lab_change(tx: Transaction, lab: Lab) -> LabChange | Refusal | None:
    """What recording that lab file would do. None if it has not changed."""
    if not is_configured(tx.db):
        return LabChange(lab, ())
    lab = as_first_spelt(tx, lab)
    if lab == tx.lab:
        return None
    # After `lq pi set`, the file may still name the old PI or already the new one.
    if tx.pins and lab.pi not in (tx.lab.pi, tx.pins.pi_name):
        return PiEdited(tx.pins.pi_name, lab.pi)
    return changed_id(tx, lab) or LabChange(lab, affected_by(tx, lab))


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
    return Recorded(changed=True, new_cards=reassign_cards(tx) + bool(ask_to_confirm(tx)))


TOOLS = (configure_lab, pin_lab, set_pi)
