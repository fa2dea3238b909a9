"""What commands share with `lq run`: the real clock, times as printed, and an operator's way through the write path."""

from datetime import UTC, datetime

from bot.write_path import Origin, Step, write
from config.errors import ConfigError
from ledger import audit
from ledger.errors import LedgerError
from ledger.features.setup import ConfigureLab, PiEdited
from ledger.lab import Lab
from ledger.mail.people import Profile
from ledger.store import Ledger
from ledger.toolbox import perform
from ledger.tools import OPERATOR, Action, Result
from ledger.values import Slot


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


def record_lab(ledger: Ledger, lab: Lab) -> Result:
    result = operate(ledger, ConfigureLab(lab=lab))
    if isinstance(result, PiEdited):
        raise ConfigError(
            f"The lab file now names `{result.in_file}` as PI, but the ledger's PI is `{result.pinned}`. "
            f"To change the PI, run `lq pi set {result.in_file}`; otherwise undo that edit."
        )
    return result


def check_head(ledger: Ledger) -> int:
    """The newest event's number. It takes the write lock, since a ledger that can only be read is of no use."""
    with ledger.write() as tx:
        try:
            return audit.checked_head(tx).seq
        except audit.Broken as broken:
            raise LedgerError(f"The ledger fails at {broken}. Run `lq audit verify`, and restore a backup.") from None
