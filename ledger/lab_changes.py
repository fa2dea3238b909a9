"""What a changed lab file would do to the records that there are."""

from collections.abc import Iterator
from dataclasses import dataclass

import sqlalchemy as sa

from ledger.lab import Instrument, Lab, without
from ledger.past_events import earlier_labs
from ledger.refusals import Refusal
from ledger.state import calendar
from ledger.state.grants import grants_in_force, waiting_grants
from ledger.state.lab_changes import Affected, Cause, Holding
from ledger.state.waitlist import all_waits
from ledger.storage.tables import state_tables
from ledger.transaction import Transaction
from ledger.values import FOREVER, Entry, InstrumentId, RequestId, Slot, holder_of


@dataclass(frozen=True)
class IdChanged(Refusal):
    code = "id_changed"
    old: InstrumentId
    new: InstrumentId
    at_once: bool  # One edit takes the old one, or its name, out and puts the new one in.


def as_first_spelt(tx: Transaction, lab: Lab) -> Lab:
    """Ids ignore letter case but records are keyed by them, so an id keeps its spelling, also after a time away."""
    spelt = {each.casefold(): each for each in (*_ids_on_record(tx), *(known.id for known in tx.lab.instruments))}
    instruments = (each.model_copy(update={"id": spelt.get(each.id.casefold(), each.id)}) for each in lab.instruments)
    return lab.model_copy(update={"instruments": tuple(instruments)})


def changed_id(tx: Transaction, lab: Lab) -> IdChanged | None:
    """Records stay with the old id, so under a new one an instrument's booked hours could be booked again."""
    added, on_record = [each for each in lab.instruments if tx.lab.instrument(each.id) is None], _ids_on_record(tx)
    fresh = [each for each in added if each.id not in on_record]
    for old in tx.lab.instruments:
        same_id = lab.instrument(old.id)
        if old.id not in on_record or (same_id and same_id.name == old.name):
            continue
        given_up = _names(old) - (_names(same_id) if same_id else set())
        heirs = [each for each in lab.instruments if _names(each) & given_up]
        if heirs := heirs or ([] if same_id else fresh):
            return IdChanged(old.id, heirs[0].id, at_once=True)
    retired = {each.id: each for was in earlier_labs(tx.db) for each in was.instruments if not lab.instrument(each.id)}
    for old in retired.values():
        twin = next((each for each in added if each.name.casefold() == old.name.casefold()), None)
        if twin and calendar.booked_on(tx.db, old.id, Slot(tx.now, FOREVER)):
            return IdChanged(old.id, twin.id, at_once=False)
    return None


def affected_by(tx: Transaction, lab: Lab) -> tuple[Affected, ...]:
    """The bookings, requests and waitlist entries to come that the change bears on, soonest first."""
    found = (
        Affected(
            name=name, holding=holding, holder=entry.holder, instrument=entry.instrument, slot=entry.slot, cause=why
        )
        for name, holding, entry in _to_come(tx)
        if (why := _cause(tx, lab, entry))
    )
    return tuple(sorted(found, key=lambda each: each.slot))


def _to_come(tx: Transaction) -> Iterator[tuple[str, Holding, Entry]]:
    for instrument in tx.lab.instruments:
        ahead = Slot(tx.now, FOREVER)
        yield from ((each.request, "booked", each) for each in calendar.booked_on(tx.db, instrument.id, ahead))
        yield from ((each.request, "pending", each) for each in calendar.asked_on(tx.db, instrument.id, ahead))
    for wait in all_waits(tx.db, tx.now):
        if tx.lab.instrument(wait.instrument):
            yield wait.id, "waiting", Entry(RequestId(wait.id), wait.instrument, wait.slot, holder_of(wait.user, ""))


def _cause(tx: Transaction, new: Lab, entry: Entry) -> Cause | None:
    old, slot = tx.lab, entry.slot.within(Slot(tx.now, FOREVER))
    instrument = new.instrument(entry.instrument)
    if instrument is None:
        return "removed"
    if slot.start.astimezone(old.zone).utcoffset() != slot.start.astimezone(new.zone).utcoffset():
        return "zone"
    if without(_closed(new, slot), _closed(old, slot)):
        return "closed"
    was_open = old.open_spans(old.instrument(entry.instrument), slot)
    return "hours" if without(was_open, new.open_spans(instrument, slot)) else None


def _closed(lab: Lab, slot: Slot) -> list[Slot]:
    return without([slot], without([slot], [lab.days(each.first, each.last) for each in lab.closures]))


def _names(instrument: Instrument) -> set[str]:
    return {each.casefold() for each in (instrument.id, instrument.name, *instrument.aliases)}


def _ids_on_record(tx: Transaction) -> set[InstrumentId]:
    keyed = [table for table in state_tables() if "instrument" in table.c]
    named = tx.db.scalars(sa.union(*(sa.select(table.c.instrument) for table in keyed)))
    grants = grants_in_force(tx.db, tx.now) + waiting_grants(tx.db, tx.now)
    # A feed of one's own bookings and the deputy's seat have none.
    return {each for each in named if each} | {each for grant in grants for each in grant.scope.instruments}
