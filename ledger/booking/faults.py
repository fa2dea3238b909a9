"""Anyone reports a fault. Until an approver closes it, people are warned and standing approvals pause."""

from collections.abc import Iterator
from dataclasses import dataclass

import sqlalchemy as sa
from pydantic import Field

from ledger.booking.outages.state import Outage, unended_outages
from ledger.core.callers import Caller, Level, Role
from ledger.core.events import Event, count_off
from ledger.core.feature import Feature, News, Notice
from ledger.core.refusals import OutOfScope, Refusal, instrument_named, overlong, unless_refused
from ledger.core.storage.database import Database
from ledger.core.storage.stamps import stamped, until_changed
from ledger.core.storage.tables import column, flag, state_table
from ledger.core.tools import Action, Result, tool
from ledger.core.transaction import Transaction
from ledger.core.values import Holder, InstrumentId, UserText, holder_of
from ledger.people.approvers.authority import authority

faults = stamped(
    state_table(
        "faults",
        column("id", key=True),
        column("instrument"),
        column("reporter"),
        column("reporter_name"),
        column("description", null=True),
        flag("private"),
    )
)

_ALL = sa.select(faults).order_by(sa.func.length(faults.c.id), faults.c.id)


@dataclass(frozen=True, slots=True)
class Fault:
    id: str
    instrument: InstrumentId
    reporter: Holder
    description: UserText | None
    private: bool  # It was reported in private.


class _AboutFault(Event):
    fault: str
    instrument: InstrumentId
    reporter: Holder


class FaultReported(_AboutFault):
    kind = "fault_reported"
    description: UserText | None = None
    private: bool = False

    def apply(self, db: Database) -> None:
        count_off(db, self.fault)
        who = {"reporter": self.reporter.user, "reporter_name": self.reporter.name.raw}
        words = self.description.raw if self.description else None
        db.insert(faults, id=self.fault, instrument=self.instrument, description=words, private=self.private, **who)


class FaultClosed(_AboutFault):
    kind = "fault_closed"

    def apply(self, db: Database) -> None:
        db.delete(faults, id=self.fault)


@until_changed(faults)
def open_faults(db: Database) -> tuple[Fault, ...]:
    return tuple(
        Fault(fault, instrument, holder_of(user, name), None if words is None else UserText(words), private)
        for fault, instrument, user, name, words, private in db.execute(_ALL)
    )


class ReportFault(Action):
    """Report that something is wrong with an instrument. Its manager is told."""

    instrument: InstrumentId
    description: UserText | None = None


class CloseFault(Action):
    """Close one fault, or all of an instrument's, once it is mended."""

    fault: str | None = Field(None, pattern=r"^F[0-9]{1,12}$", description="Its id, such as F1")
    instrument: InstrumentId | None = None


class ListFaults(Action):
    """List the open faults, and the outages that are under way or planned."""


class Reported(Result):
    fault: Fault


class Mended(Result):
    faults: tuple[Fault, ...]


class FaultToSeeTo(Result):
    fault: Fault


class YourFaultClosed(Result):
    fault: str
    instrument: InstrumentId
    by: Holder


class Troubles(Result):
    faults: tuple[Fault, ...]
    outages: tuple[Outage, ...]


class NoSuchFault(Refusal):
    code = "unknown_fault"


@tool(Level.OWN, Role.PROPOSER, Role.DESK, read_back=True)
def report_fault(tx: Transaction, caller: Caller, action: ReportFault) -> Result:
    instrument = unless_refused(overlong(action.description) or instrument_named(tx, action.instrument))
    report = (instrument.id, caller.user, action.description)
    for each in open_faults(tx.db):
        if (each.instrument, each.reporter.user, each.description) == report and (caller.direct or not each.private):
            return Reported(each)
    fault = Fault(tx.next_name("F"), instrument.id, caller.holder, action.description, caller.direct)
    words = {"description": fault.description, "private": fault.private}
    tx.record(FaultReported(fault=fault.id, instrument=instrument.id, reporter=fault.reporter, **words))
    return Reported(fault)


@tool(Level.GRANTED, Role.DESK, read_back=True)
def close_fault(tx: Transaction, caller: Caller, action: CloseFault) -> Result:
    instrument = tx.lab.instrument_or_retired(action.instrument).id if action.instrument else None
    meant = [
        each for each in open_faults(tx.db) if action.fault in (None, each.id) and instrument in (None, each.instrument)
    ]
    if not meant or not (action.fault or instrument):
        return NoSuchFault()
    if not authority(tx).may_decide(caller.user, meant[0].instrument):
        return OutOfScope()
    for each in meant:
        tx.record(FaultClosed(fault=each.id, instrument=each.instrument, reporter=each.reporter))
    return Mended(tuple(meant))


@tool(Level.OBSERVE, Role.PROPOSER, Role.DESK)
def list_faults(tx: Transaction, caller: Caller, action: ListFaults) -> Result:
    return Troubles(open_faults(tx.db), tuple(each for each in unended_outages(tx.db) if each.slot.end > tx.now))


def on_reported(tx: Transaction, event: FaultReported) -> Iterator[News]:
    fault = Fault(event.fault, event.instrument, event.reporter, event.description, event.private)
    yield Notice(authority(tx).approver(event.instrument).user, FaultToSeeTo(fault), as_approver=True)


def on_closed(tx: Transaction, event: FaultClosed) -> Iterator[News]:
    if event.reporter.user != tx.actor.user:
        yield Notice(event.reporter.user, YourFaultClosed(event.fault, event.instrument, tx.actor.holder))


FEATURE = Feature(
    tools=(report_fault, close_fault, list_faults),
    events=(FaultReported, FaultClosed),
    news={FaultReported: on_reported, FaultClosed: on_closed},
)
