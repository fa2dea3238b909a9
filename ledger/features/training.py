"""The desk records and revokes training."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from ledger.authority import authority
from ledger.lab import Instrument
from ledger.naming import member_named, member_or_former
from ledger.planning import instrument_named
from ledger.refusals import OutOfScope, Refusal
from ledger.rules import Past
from ledger.state.trainings import TrainingRecorded, TrainingRevoked, trainings_of
from ledger.tools import AboutMember, Caller, Day, Level, Result, Role, tool
from ledger.transaction import Transaction
from ledger.values import Holder, InstrumentId, UserId, holder_of

Effect = Literal["new", "changed", "unchanged", "expired"]


class _AboutTraining(AboutMember):
    instrument: InstrumentId


class RecordTraining(_AboutTraining):
    """Record that a member is trained on an instrument, optionally up to and including a last day."""

    until: Day | None = None


class RevokeTraining(_AboutTraining):
    """Take a member's training on an instrument off the record. Their bookings stand."""


@dataclass(frozen=True)
class Trained(Result):
    member: Holder
    instrument: Instrument
    until: date | None


@dataclass(frozen=True)
class NoLongerTrained(Result):
    member: Holder
    instrument: Instrument


@dataclass(frozen=True)
class NoSuchTraining(Refusal):
    code = "unknown_training"
    member: Holder
    instrument: Instrument


def effect_of(tx: Transaction, user: UserId, instrument: InstrumentId, until: date | None) -> Effect:
    """What recording this training would do. One that is on record already makes no event."""
    known = trainings_of(tx.db, user).get(instrument)
    if known and known.until == until:
        return "unchanged"
    if until and until < tx.lab.day_of(tx.now):
        return "expired"
    return "changed" if known else "new"


@tool(Level.GRANTED, Role.DESK, Role.OPERATOR, read_back=True)
def record_training(tx: Transaction, caller: Caller, action: RecordTraining) -> Result:
    named = _in_scope(tx, caller, member_named(tx, caller, action.username), action.instrument)
    if isinstance(named, Refusal):
        return named
    user, instrument = named
    effect = effect_of(tx, user, instrument.id, action.until)
    if effect == "expired":
        return Past(tx.now)
    if effect != "unchanged":
        tx.record(TrainingRecorded(user=user, username=action.username, instrument=instrument.id, until=action.until))
    return Trained(holder_of(user, action.username), instrument, action.until)


@tool(Level.GRANTED, Role.DESK, read_back=True)
def revoke_training(tx: Transaction, caller: Caller, action: RevokeTraining) -> Result:
    named = _in_scope(tx, caller, member_or_former(tx, caller, action.username), action.instrument)
    if isinstance(named, Refusal):
        return named
    user, instrument = named
    member = holder_of(user, action.username)
    if instrument.id not in trainings_of(tx.db, user):
        return NoSuchTraining(member, instrument)
    tx.record(TrainingRevoked(user=user, username=action.username, instrument=instrument.id))
    return NoLongerTrained(member, instrument)


def _in_scope(
    tx: Transaction, caller: Caller, member: Holder | Refusal, name: InstrumentId
) -> tuple[UserId, Instrument] | Refusal:
    if isinstance(member, Refusal):
        return member
    instrument = instrument_named(tx, name)
    if isinstance(instrument, Refusal):
        return instrument
    user = member.user
    assert user is not None
    in_scope = caller.role is Role.OPERATOR or authority(tx).may_decide(caller.user, instrument.id, user)
    return (user, instrument) if in_scope else OutOfScope()


TOOLS = (record_training, revoke_training)
