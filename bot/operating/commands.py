"""What `lq` commands share: opening the ledger, acting as the operator, and times as they are printed."""

from collections.abc import Iterator
from functools import cache, partial
from typing import TypeVar

from bot.chat.sending.mail import announce
from bot.chat.wording.catalogue import catalogue
from bot.chat.wording.phrases import explain
from bot.chat.wording.voice import Voice
from bot.service.clock import wall_clock
from bot.service.service import Step, transact
from config.errors import ConfigError
from config.lab_file import starter_lab
from config.settings import Settings
from ledger.audit import chain as audit
from ledger.booking.calendar import all_bookings
from ledger.core import notes
from ledger.core.callers import OPERATOR
from ledger.core.errors import LedgerError
from ledger.core.lab import Lab
from ledger.core.refusals import Refusal
from ledger.core.store import Clock, Ledger
from ledger.core.tools import Action, Recorded, Result
from ledger.core.transaction import Transaction
from ledger.core.values import Slot, stamp
from ledger.gate import perform
from ledger.operating.lab_file import Affected, ConfigureLab, IdChanged, LabRecorded, PiEdited
from ledger.overview import LabView
from ledger.people.roster.names import Person, name_of, note_person

T = TypeVar("T")

_CAUSES = {
    "removed": "its instrument is gone",
    "zone": "its time on the clock has changed with the zone",
    "closed": "the lab is closed then",
    "hours": "it is outside the new hours",
}


def times_of(lab: Lab, slot: Slot) -> str:
    start, end = slot.start.astimezone(lab.zone), slot.end.astimezone(lab.zone)
    until = f"-{end:%H:%M %Z}" if end.date() == start.date() else f" to {end:%Y-%m-%d %H:%M %Z}"
    return f"{start:%a %Y-%m-%d %H:%M}{until}"


def open_ledger(settings: Settings, clock: Clock | None = None, *, create: bool = False) -> Ledger:
    return Ledger.open(settings.database_url, clock or wall_clock, create=create, backups=settings.backup_dir)


def local_url(settings: Settings, ledger: Ledger) -> str:
    """`lq start --port` may be listening elsewhere than the settings say."""
    with ledger.read() as tx:
        noted = notes.read_all(tx).get(notes.LOCAL_URL)
    return noted if noted and noted != settings.local_url() and ledger.is_claimed() else settings.local_url()


def carry_out(tx: Transaction, step: Step) -> Result:
    """A command has no event loop, and must not wait for a database that is away, so it calls `transact` itself."""
    return transact(tx, step, partial(announce, None))


def operate(ledger: Ledger, action: Action, about: Person | None = None) -> Result:
    """`about` is a person whom the action names, and whom the ledger may not have met yet."""
    with ledger.write() as tx:
        if about:
            note_person(tx, about)
        return operate_in(tx, action)


def operate_in(tx: Transaction, action: Action) -> Result:
    return carry_out(tx, lambda tx: perform(tx, OPERATOR, action))


def operate_or_complain(ledger: Ledger, action: Action, about: Person | None = None) -> bool:
    """Whether anything changed. A refusal raises `ConfigError`, in the words that chat has for it."""
    result = operate(ledger, action, about)
    if isinstance(result, Refusal):
        raise complaint(ledger, result)
    return result == Recorded(changed=True)


def record_lab(ledger: Ledger, lab: Lab) -> LabRecorded:
    result = accepted(operate(ledger, ConfigureLab(lab=lab)))
    assert isinstance(result, LabRecorded)
    return result


def accepted(result: T | Refusal) -> T:
    """What came of a lab file. Raises `ConfigError` if it was refused."""
    match result:
        case PiEdited(recorded, in_file):
            raise ConfigError(
                f"The lab file now names `{in_file}` as PI, but the ledger's PI is `{recorded}`. "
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


def complaint(ledger: Ledger, refusal: Refusal) -> ConfigError:
    with ledger.read() as tx:
        return ConfigError(explain(Voice(LabView.of(tx), None, templates=catalogue("en")), refusal))


def booking_records(tx: Transaction) -> Iterator[dict[str, str]]:
    """Every confirmed booking, as `lq bookings --json` gives it."""
    name = cache(partial(name_of, tx))
    for each in all_bookings(tx.db):
        times = {"start": stamp(each.slot.start), "end": stamp(each.slot.end)}
        yield {"request": each.request, "instrument": each.instrument, "username": name(each.holder), **times}


def starter_warning(lab: Lab) -> str:
    """A sentence on what a lab that has its own team has kept of the starter file; empty if nothing."""
    starter = starter_lab()
    kept = [f"`{key}`" for key in ("name", "pi", "instruments") if getattr(lab, key) == getattr(starter, key)]
    if not kept or lab.team == starter.team:
        return ""
    return f"The lab file still has the starter's {' and '.join(kept)}. Check that, and `timezone` ({lab.timezone})."
