"""Anyone reports a fault. Until an approver closes it, people are warned and standing approvals pause."""

from dataclasses import dataclass

from pydantic import Field

from ledger.authority import authority
from ledger.planning import instrument_named
from ledger.refusals import OutOfScope, Refusal, overlong
from ledger.rules import Outage
from ledger.state.faults import Fault, FaultClosed, FaultReported, open_faults
from ledger.state.outages import unended_outages
from ledger.tools import Action, Caller, Level, Result, Role, tool
from ledger.transaction import Transaction
from ledger.values import InstrumentId, UserText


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


@dataclass(frozen=True)
class Reported(Result):
    fault: Fault


@dataclass(frozen=True)
class Mended(Result):
    faults: tuple[Fault, ...]


@dataclass(frozen=True)
class Troubles(Result):
    faults: tuple[Fault, ...]
    outages: tuple[Outage, ...]


@dataclass(frozen=True)
class NoSuchFault(Refusal):
    code = "unknown_fault"


@tool(Level.OWN, Role.PROPOSER, Role.DESK, read_back=True)
def report_fault(tx: Transaction, caller: Caller, action: ReportFault) -> Result:
    instrument = overlong(action.description) or instrument_named(tx, action.instrument)
    if isinstance(instrument, Refusal):
        return instrument
    for each in tx.once(open_faults):
        same = (each.instrument, each.reporter.user, each.description) == (
            instrument.id,
            caller.user,
            action.description,
        )
        if same and (caller.direct or not each.private):
            return Reported(each)
    fault = Fault(tx.next_name("F"), instrument.id, caller.holder, action.description, caller.direct)
    words = {"description": fault.description, "private": fault.private}
    tx.record(FaultReported(fault=fault.id, instrument=instrument.id, reporter=fault.reporter, **words))
    return Reported(fault)


@tool(Level.GRANTED, Role.DESK, read_back=True)
def close_fault(tx: Transaction, caller: Caller, action: CloseFault) -> Result:
    instrument = tx.lab.instrument_or_retired(action.instrument).id if action.instrument else None
    meant = [
        each
        for each in tx.once(open_faults)
        if action.fault in (None, each.id) and instrument in (None, each.instrument)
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
    return Troubles(tx.once(open_faults), tuple(each for each in tx.once(unended_outages) if each.slot.end > tx.now))


TOOLS = (report_fault, close_fault, list_faults)
