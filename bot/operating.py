"""What commands share with `lq run`: the real clock, times as printed, and an operator's way through the write path."""

from datetime import UTC, datetime
from typing import TypeVar

from bot.write_path import Origin, Step, write
from config.errors import ConfigError
from ledger import audit
from ledger.errors import LedgerError
from ledger.features.setup import ConfigureLab, PiEdited, Recorded
from ledger.lab import Lab
from ledger.lab_changes import IdChanged
from ledger.mail.people import Profile
from ledger.refusals import Refusal
from ledger.state.lab_changes import Affected
from ledger.store import Ledger
from ledger.toolbox import perform
from ledger.tools import OPERATOR, Action, Result
from ledger.values import Slot

T = TypeVar("T")

_CAUSES = {
    "removed": "its instrument is gone",
    "zone": "its time on the clock has changed with the zone",
    "closed": "the lab is closed then",
    "hours": "it is outside the new hours",
}


def wall_clock() -> datetime:
    return datetime.now(UTC)


def times_of(lab: Lab, slot: Slot) -> str:
    start, end = slot.start.astimezone(lab.zone), slot.end.astimezone(lab.zone)
    until = f"-{end:%H:%M %Z}" if end.date() == start.date() else f" to {end:%Y-%m-%d %H:%M %Z}"
    return f"{start:%a %Y-%m-%d %H:%M}{until}"


def as_operator(action: Action) -> Step:
    return lambda tx: perform(tx, OPERATOR, action)


def operate(ledger: Ledger, action: Action, about: Profile | None = None) -> Result:
    """`about` is a person whom the action names, and whom the ledger may not have met yet."""
    result = write(ledger, None, Origin(sender=about), as_operator(action)).result
    assert isinstance(result, Result)
    return result


def record_lab(ledger: Ledger, lab: Lab) -> Recorded:
    result = accepted(operate(ledger, ConfigureLab(lab=lab)))
    assert isinstance(result, Recorded)
    return result


def accepted(result: T | Refusal) -> T:
    """What came of a lab file. Raises `ConfigError` if it was refused."""
    match result:
        case PiEdited(pinned, in_file):
            raise ConfigError(
                f"The lab file now names `{in_file}` as PI, but the ledger's PI is `{pinned}`. "
                f"To change the PI, run `lq pi set {in_file}`; otherwise undo that edit."
            )
        case IdChanged(old, new, at_once):
            another = (
                f"first take `{old}` out or rename it and run `lq init`, then make the change to `{new}`"
                if at_once
                else f"give it another name, or have the bookings of `{old}` cancelled first"
            )
            raise ConfigError(
                f"The lab file has `{new}` in place of `{old}`, whose bookings and other records would not follow. "
                f'If it is the same instrument, keep id = "{old}" and put "{new}" in its aliases. '
                f"If it is another, {another}."
            )
    assert not isinstance(result, Refusal)
    return result


def describe(lab: Lab, affected: Affected) -> str:
    what = f"{affected.name} {affected.instrument} {times_of(lab, affected.slot)}"
    return f"{what} ({affected.holding}): {_CAUSES[affected.cause]}"


def check_head(ledger: Ledger) -> int:
    """The newest event's number. It takes the write lock, since a ledger that can only be read is of no use."""
    with ledger.write() as tx:
        try:
            return audit.checked_head(tx).seq
        except audit.Broken as broken:
            raise LedgerError(f"The ledger fails at {broken}. Run `lq audit verify`, and restore a backup.") from None
