"""Recording the lab file, and what a change of it does to the records that there are."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Literal

import sqlalchemy as sa

from ledger.booking import calendar
from ledger.booking.grants.state import unended_grants
from ledger.booking.quotas import shares_of
from ledger.booking.requests.approvals import REQUEST
from ledger.booking.rules import Case, judge
from ledger.booking.waitlist.state import all_waits
from ledger.cards.state import cards_changed
from ledger.core.callers import Caller, Level, Role
from ledger.core.edits import CardEdit, EditOverridden, standing_edits
from ledger.core.events import Event
from ledger.core.feature import Feature, News, Notice
from ledger.core.history import past_events
from ledger.core.lab import Instrument, Lab, without
from ledger.core.refusals import Refusal, unless_refused
from ledger.core.setup import LabConfigured, is_configured
from ledger.core.storage.database import Database
from ledger.core.storage.tables import state_tables
from ledger.core.tools import Action, Recorded, Result, tool
from ledger.core.transaction import Transaction
from ledger.core.values import FOREVER, Entry, Holder, InstrumentId, Record, RequestId, Slot, UserId, holder_of
from ledger.people.approvers.authority import authority, is_pi

Holding = Literal["booked", "pending", "waiting"]
Cause = Literal["removed", "zone", "closed", "hours", "limit"]


_IN_ONE_NOTICE = 40


class Affected(Record):
    name: str  # A request's id, or a waitlist entry's.
    holding: Holding
    holder: Holder
    instrument: InstrumentId
    slot: Slot
    cause: Cause


class BookingsAffected(Event):
    kind = "bookings_affected"
    affected: tuple[Affected, ...]

    def apply(self, db: Database) -> None:
        pass


class IdChanged(Refusal):
    code = "id_changed"
    old: InstrumentId
    new: InstrumentId
    at_once: bool  # One edit takes the old one, or its name, out and puts the new one in.


def as_first_spelt(tx: Transaction, lab: Lab) -> Lab:
    """Ids ignore letter case but records are keyed by them, so an id keeps its spelling, also after a time away."""
    spelt = {each.casefold(): each for each in (*ids_on_record(tx), *(known.id for known in tx.lab.instruments))}
    instruments = (each.model_copy(update={"id": spelt.get(each.id.casefold(), each.id)}) for each in lab.instruments)
    return lab.model_copy(update={"instruments": tuple(instruments)})


def changed_id(tx: Transaction, lab: Lab) -> IdChanged | None:
    """Records stay with the old id, so under a new one an instrument's booked hours could be booked again."""
    added, on_record = [each for each in lab.instruments if tx.lab.instrument(each.id) is None], ids_on_record(tx)
    fresh = [each for each in added if each.id not in on_record]
    for old in tx.lab.instruments:
        same_id = lab.instrument(old.id)
        if old.id not in on_record or (same_id and same_id.name == old.name):
            continue
        given_up = _names(old) - (_names(same_id) if same_id else set())
        heirs = [each for each in lab.instruments if _names(each) & given_up]
        if heirs := heirs or ([] if same_id else fresh):
            return IdChanged(old.id, heirs[0].id, at_once=True)
    if not added:
        return None
    earlier = reversed([event.lab for _, _, event in past_events(tx.db, LabConfigured)])
    retired = {each.id: each for was in earlier for each in was.instruments if not lab.instrument(each.id)}
    for old in retired.values():
        twin = next((each for each in added if each.name.casefold() == old.name.casefold()), None)
        if twin and calendar.booked_on(tx.db, old.id, Slot(tx.now, FOREVER)):
            return IdChanged(old.id, twin.id, at_once=False)
    return None


def affected_by(tx: Transaction, lab: Lab, *, by_limits: bool = False) -> tuple[Affected, ...]:
    """The bookings, requests and waitlist entries to come that the change bears on, soonest first."""
    found = (
        Affected(
            name=name, holding=holding, holder=entry.holder, instrument=entry.instrument, slot=entry.slot, cause=why
        )
        for name, holding, entry in _to_come(tx, _changed_for(tx.lab, lab))
        if (
            why := _cause(tx, lab, entry)
            or (by_limits and holding != "waiting" and _is_past_a_limit(tx, lab, entry) and "limit")
        )
    )
    return tuple(sorted(found, key=lambda each: each.slot))


def _changed_for(old: Lab, new: Lab) -> Sequence[Instrument]:
    """The instruments whose time the change could bear on."""
    if (old.timezone, old.hours, old.closures) != (new.timezone, new.hours, new.closures):
        return old.instruments
    quotas = [each for each in new.quotas if each not in old.quotas]
    return [
        each for each in old.instruments if new.instrument(each.id) != each or any(it.covers(each) for it in quotas)
    ]


def _to_come(tx: Transaction, instruments: Sequence[Instrument]) -> Iterator[tuple[str, Holding, Entry]]:
    ahead, ids = Slot(tx.now, FOREVER), {each.id for each in instruments}
    for instrument in instruments:
        yield from ((each.request, "booked", each) for each in calendar.booked_on(tx.db, instrument.id, ahead))
        yield from ((each.request, "pending", each) for each in calendar.asked_on(tx.db, instrument.id, ahead))
    for wait in all_waits(tx.db, tx.now):
        if wait.instrument in ids:
            yield wait.id, "waiting", Entry(RequestId(wait.id), wait.instrument, wait.slot, holder_of(wait.user, ""))


def _cause(tx: Transaction, new: Lab, entry: Entry) -> Cause | None:
    old, slot = tx.lab, entry.slot.within(Slot(tx.now, FOREVER))
    instrument = new.instrument(entry.instrument)
    if instrument is None:
        return "removed"
    if slot.start.astimezone(old.zone).utcoffset() != slot.start.astimezone(new.zone).utcoffset():
        return "zone"
    if without(_closed(new, instrument, slot), _closed(old, old.instrument(entry.instrument), slot)):
        return "closed"
    was_open = old.open_spans(old.instrument(entry.instrument), slot)
    return "hours" if without(was_open, new.open_spans(instrument, slot)) else None


def _closed(lab: Lab, instrument: Instrument | None, slot: Slot) -> list[Slot]:
    return without([slot], without([slot], lab.closures_of(instrument)))


def _is_past_a_limit(tx: Transaction, new: Lab, entry: Entry) -> bool:
    """Whether it could not be booked under the new rules, for a reason that the old ones did not have."""
    instrument = tx.lab.instrument_or_retired(entry.instrument)
    quotas = [each for each in new.quotas if each not in tx.lab.quotas and each.covers(instrument)]
    if new.instrument(entry.instrument) == instrument and not quotas:
        return False
    near = calendar.booked_on(tx.db, instrument.id, entry.slot.padded(timedelta(days=1)))
    shares = shares_of(tx, entry.holder.user, quotas, entry.slot, entry.request)
    dates = calendar.booked_for(tx.db, entry.request)
    dates = dates if entry in dates else calendar.asked_for(tx.db, entry.request)
    old = Case(
        tx.lab,
        instrument,
        tx.now,
        slots=(entry.slot,),
        kept=tuple(each.slot for each in dates if each != entry),
        bookings=[each for each in near if each.request != entry.request],
        under_way=True,
    )
    changed = replace(
        old,
        lab=new,
        instrument=new.instrument_or_retired(instrument.id),
        shares=tuple(replace(each, held=()) for each in shares),
    )
    before, after = ({type(each.reason) for each in judge(case)} for case in (old, changed))
    return bool(after - before)


def _names(instrument: Instrument) -> set[str]:
    return {each.casefold() for each in (instrument.id, instrument.name, *instrument.aliases)}


def ids_on_record(tx: Transaction) -> set[InstrumentId]:
    keyed = [table for table in state_tables() if "instrument" in table.c]
    named = tx.db.scalars(sa.union(*(sa.select(table.c.instrument) for table in keyed)))
    grants = unended_grants(tx.db, tx.now)
    # A feed of one's own bookings and the deputy's seat have none.
    return {each for each in named if each} | {each for grant in grants for each in grant.scope.instruments}


class ConfigureLab(Action):
    """Record the lab file if it has changed. That never cancels a booking, but those whom it affects are told."""

    lab: Lab


@dataclass(frozen=True)
class LabChange:
    lab: Lab
    affected: tuple[Affected, ...]
    overridden: tuple[CardEdit, ...] = ()


class LabRecorded(Recorded):
    affected: tuple[Affected, ...] = ()
    overridden: tuple[CardEdit, ...] = ()  # What cards had changed, and the file now changes back.


class AffectedByChange(Result):
    affected: tuple[Affected, ...]


class PiEdited(Refusal):
    code = "pi_edited"
    recorded: str
    in_file: str


@tool(Level.GRANTED, Role.OPERATOR, Role.CONSOLE, admits=is_pi)
def configure_lab(tx: Transaction, caller: Caller, action: ConfigureLab) -> Result:
    change = unless_refused(lab_change(tx, action.lab))
    if change is None:
        return LabRecorded(changed=False)
    for each in change.overridden:
        tx.record(EditOverridden(edit=each.edit, card=each.card))
    record_change(tx, change)
    return LabRecorded(changed=True, affected=change.affected, overridden=change.overridden)


def record_change(tx: Transaction, change: LabChange) -> None:
    tx.record(LabConfigured(lab=change.lab))
    if change.affected:
        tx.record(BookingsAffected(affected=change.affected))


def lab_change(tx: Transaction, lab: Lab) -> LabChange | Refusal | None:
    """What recording that lab file would do. None if it has not changed.

    What a card has changed counts until the file has it. After that the file may change it back, and the PI is told.
    """
    if not is_configured(tx.db):
        return LabChange(lab, ())
    lab, edits = as_first_spelt(tx, lab), standing_edits(tx.db)
    for each in edits:
        lab = lab if each.is_written or each.edit.conflicts_with(lab) else each.edit.applied_to(lab)
    if lab == tx.lab:
        return None
    # After `lq pi set`, the file may still name the old PI or already the new one.
    if tx.pi and lab.pi not in (tx.lab.pi, tx.pi.name.raw):
        return PiEdited(tx.pi.name.raw, lab.pi)
    overridden = tuple(each for each in edits if each.edit.applied_to(lab) != lab or each.edit.conflicts_with(lab))
    return changed_id(tx, lab) or LabChange(lab, affected_by(tx, lab), overridden)


def on_affected(tx: Transaction, event: BookingsAffected) -> Iterator[News]:
    """One notice for each holder and each approver, or a few if it is long."""
    if tx.pi is None:
        return
    deciding = authority(tx)
    theirs: dict[tuple[UserId | None, bool], list[Affected]] = defaultdict(list)
    for each in event.affected:
        theirs[each.holder.user, False].append(each)
        if each.holding != "waiting":
            theirs[deciding.approver(each.instrument, each.holder.user).user, True].append(each)
        if each.holding == "pending":
            yield from cards_changed(tx, REQUEST, each.name)
    for (reader, as_approver), affected in theirs.items():
        for first in range(0, len(affected), _IN_ONE_NOTICE):
            view = AffectedByChange(tuple(affected[first : first + _IN_ONE_NOTICE]))
            yield Notice(reader, view, as_approver=as_approver)


FEATURE = Feature(
    tools=(configure_lab,), events=(LabConfigured, BookingsAffected), news={BookingsAffected: on_affected}
)
