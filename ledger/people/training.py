"""Who is trained on what, and until when."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cache
from typing import Any, Literal

import sqlalchemy as sa
from pydantic import Field

from ledger.core.callers import Caller, Level, Role
from ledger.core.events import Event
from ledger.core.feature import Feature, News, Notice
from ledger.core.history import past_events
from ledger.core.lab import Instrument, Lab
from ledger.core.refusals import OutOfScope, Past, Refusal, Refused, instrument_named, overlong, unless_refused
from ledger.core.storage.database import Database, Row
from ledger.core.storage.tables import Time, column, state_table
from ledger.core.tools import AboutMember, Action, Day, Result, Username, tool
from ledger.core.transaction import Transaction
from ledger.core.values import Holder, InstrumentId, Narrowing, UserId, UserText, holder_of
from ledger.people.approvers.authority import authority
from ledger.people.roster.names import member_named, member_or_former, name_of
from ledger.people.roster.state import former_members, has_left, roster


@dataclass(frozen=True, slots=True)
class Training:
    until: date | None  # The last day on which it counts.

    def lasts(self, lab: Lab, end: datetime) -> bool:
        return self.until is None or end <= lab.days(self.until).end


trainings = state_table(
    "trainings",
    column("user_id", key=True),
    column("instrument", key=True),
    column("until", null=True),
    sa.Index("trainings_by_instrument", "instrument"),
    sa.Index("trainings_by_end", "until"),
)


training_wishes = state_table(
    "training_wishes", column("user_id", key=True), column("instrument", key=True), column("at", Time)
)
training_warnings = state_table(
    "training_warnings", column("user_id", key=True), column("instrument", key=True), column("until", key=True)
)
_WARNED = sa.exists().where(
    *(training_warnings.c[name] == trainings.c[name] for name in ("user_id", "instrument", "until"))
)
_ENDING = sa.select(trainings).where(
    trainings.c.until >= sa.bindparam("today"), trainings.c.until <= sa.bindparam("soon"), ~_WARNED
)
_WARNING, _MORNING = timedelta(days=14), 8


class TrainingWanted(Event):
    kind = "training_wanted"
    member: Holder
    instrument: InstrumentId
    note: UserText | None = None
    at: datetime

    def apply(self, db: Database) -> None:
        db.upsert(training_wishes, user_id=self.member.user, instrument=self.instrument, at=self.at)


class TrainingEndsSoon(Event):
    kind = "training_ends_soon"
    user: UserId
    instrument: InstrumentId
    until: date

    def apply(self, db: Database) -> None:
        db.upsert(training_warnings, user_id=self.user, instrument=self.instrument, until=self.until.isoformat())


class TrainingRecorded(Event):
    kind = "training_recorded"
    user: UserId
    username: str
    instrument: InstrumentId
    until: date | None = None

    def apply(self, db: Database) -> None:
        until = self.until.isoformat() if self.until else None
        db.upsert(trainings, user_id=self.user, instrument=self.instrument, until=until)
        db.delete(training_wishes, user_id=self.user, instrument=self.instrument)


class TrainingRevoked(Event):
    kind = "training_revoked"
    user: UserId
    username: str
    instrument: InstrumentId

    def apply(self, db: Database) -> None:
        db.delete(trainings, user_id=self.user, instrument=self.instrument)


def trainings_of(db: Database, user: UserId | None) -> dict[InstrumentId, Training]:
    rows = db.select(trainings, user_id=user)
    return {row.instrument: Training(date.fromisoformat(row.until) if row.until else None) for row in rows}


def training_history(db: Database) -> Iterator[tuple[datetime, Role, TrainingRecorded | TrainingRevoked]]:
    """Oldest first, with who did it. It reads the whole chain."""
    kinds: tuple[type[TrainingRecorded | TrainingRevoked], ...] = (TrainingRecorded, TrainingRevoked)
    return reversed(list(past_events(db, *kinds)))


Effect = Literal["new", "changed", "unchanged", "expired"]


class _AboutTraining(AboutMember):
    instrument: InstrumentId


class RecordTraining(_AboutTraining):
    """Record that a member is trained on an instrument, optionally up to and including a last day."""

    until: Day | None = None


class RevokeTraining(_AboutTraining):
    """Take a member's training on an instrument off the record. Their bookings stand."""


class ListTrainings(Action):
    """Say who is trained, on one instrument or on each, and who has asked to be."""

    instrument: InstrumentId | None = None
    people: tuple[Username, ...] = Field((), max_length=10_000, description="Only those of these members")
    ending_by: Day | None = Field(None, description="Only those whose last day is this one or before it")
    format: Literal["csv", "xlsx"] | None = Field(None, description="To get it as a spreadsheet too")


class RequestTraining(Action):
    """Tell an instrument's approver that the sender wants to be trained on it."""

    instrument: InstrumentId
    note: UserText | None = None


class WarnOfExpiry(Action):
    """Tell a member of their trainings that end within two weeks."""

    user: UserId


class TrainingAsked(Result):
    instrument: Instrument
    approver: Holder
    has: Training | None  # If they are trained on it now.
    is_new: bool


class Trained(Result):
    member: Holder
    instrument: Instrument
    until: date | None


class WhoIsTrained(Result):
    only: Narrowing
    ending_by: date | None
    trainings: tuple[Trained, ...]
    wishes: tuple[tuple[Holder, Instrument], ...]
    format: Literal["csv", "xlsx"] | None


class NoLongerTrained(Result):
    member: Holder
    instrument: Instrument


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
    user, instrument = _in_scope(tx, caller, member_named(tx, caller, action.username), action.instrument)
    effect = effect_of(tx, user, instrument.id, action.until)
    if effect == "expired":
        return Past(tx.now)
    if effect != "unchanged":
        tx.record(TrainingRecorded(user=user, username=action.username, instrument=instrument.id, until=action.until))
    return Trained(holder_of(user, action.username), instrument, action.until)


@tool(Level.GRANTED, Role.DESK, read_back=True)
def revoke_training(tx: Transaction, caller: Caller, action: RevokeTraining) -> Result:
    user, instrument = _in_scope(tx, caller, member_or_former(tx, caller, action.username), action.instrument)
    member = holder_of(user, action.username)
    if instrument.id not in trainings_of(tx.db, user):
        return NoSuchTraining(member, instrument)
    tx.record(TrainingRevoked(user=user, username=action.username, instrument=instrument.id))
    return NoLongerTrained(member, instrument)


@tool(Level.OBSERVE, Role.DESK)
def list_trainings(tx: Transaction, caller: Caller, action: ListTrainings) -> Result:
    deciding, today, former = authority(tx), tx.lab.day_of(tx.now), former_members(tx.db)
    if action.instrument and not deciding.may_decide(caller.user, action.instrument):
        return OutOfScope()
    known, chosen = roster(tx.db), {"instrument": action.instrument} if action.instrument else {}
    people = {each.casefold() for each in action.people}
    in_scope = cache(lambda on: tx.lab.instrument(on) if deciding.may_decide(caller.user, on) else None)

    def rows(table: sa.Table, order_by: str) -> Iterator[tuple[Holder, Instrument, Any]]:
        for user, on, third in tx.db.select(table, order_by=order_by, **chosen):
            who = known[user].holder if user in known else holder_of(user, user)
            if user not in former and (not people or name_of(tx, who).casefold() in people) and (it := in_scope(on)):
                yield who, it, third

    found = [Trained(who, on, until and date.fromisoformat(until)) for who, on, until in rows(trainings, "instrument")]
    wishes = tuple((who, on) for who, on, _ in rows(training_wishes, "at"))
    current = tuple(each for each in found if (each.until or today) >= today)
    if action.ending_by:
        current, wishes = tuple(each for each in current if each.until and each.until <= action.ending_by), ()
    only = Narrowing(tuple(filter(None, [action.instrument])), action.people)
    return WhoIsTrained(only, action.ending_by, current, wishes, action.format)


@tool(Level.OWN, Role.PROPOSER)
def request_training(tx: Transaction, caller: Caller, action: RequestTraining) -> Result:
    """Whoever is trained until a day may want to renew it. Asking again counts once a day."""
    instrument = unless_refused(overlong(action.note) or instrument_named(tx, action.instrument))
    has = trainings_of(tx.db, caller.user).get(instrument.id)
    asked = tx.db.find(training_wishes, user_id=caller.user, instrument=instrument.id)
    is_new = not (has and has.until is None) and not (asked and tx.now - asked.at < timedelta(days=1))
    if is_new:
        tx.record(TrainingWanted(member=caller.holder, instrument=instrument.id, note=action.note, at=tx.now))
    approver = authority(tx).approver(instrument.id, caller.user)
    return TrainingAsked(instrument, approver, has if has and has.lasts(tx.lab, tx.now) else None, is_new)


def _ending(tx: Transaction) -> list[Row]:
    if tx.now.astimezone(tx.lab.zone).hour < _MORNING:
        return []
    today = tx.lab.day_of(tx.now)
    rows = tx.db.execute(_ENDING, {"today": today.isoformat(), "soon": (today + _WARNING).isoformat()})
    return [row for row in rows if tx.lab.instrument(row.instrument) and not has_left(tx, row.user_id)]


@tool(Level.OWN, Role.TIMER, due=lambda tx: [WarnOfExpiry(user=user) for user in {row.user_id for row in _ending(tx)}])
def warn_of_expiry(tx: Transaction, caller: Caller, action: WarnOfExpiry) -> Result:
    for user, instrument, until in _ending(tx):
        if user == action.user:
            tx.record(TrainingEndsSoon(user=user, instrument=instrument, until=until))
    return Result()


def on_wanted(tx: Transaction, event: TrainingWanted) -> Iterator[News]:
    yield Notice(authority(tx).approver(event.instrument, event.member.user).user, event, as_approver=True)


def _in_scope(
    tx: Transaction, caller: Caller, member: Holder | Refusal, name: InstrumentId
) -> tuple[UserId, Instrument]:
    """Raises `Refused`."""
    user, instrument = unless_refused(member).user, unless_refused(instrument_named(tx, name))
    assert user is not None
    if not (caller.role is Role.OPERATOR or authority(tx).may_decide(caller.user, instrument.id, user)):
        raise Refused(OutOfScope())
    return user, instrument


def on_changed(tx: Transaction, event: TrainingRecorded | TrainingRevoked) -> Iterator[News]:
    if tx.actor.role is not Role.OPERATOR:  # An import announces nothing.
        yield Notice(event.user, event)


FEATURE = Feature(
    tools=(record_training, revoke_training, list_trainings, request_training, warn_of_expiry),
    events=(TrainingRecorded, TrainingRevoked, TrainingWanted, TrainingEndsSoon),
    news={
        TrainingRecorded: on_changed,
        TrainingRevoked: on_changed,
        TrainingWanted: on_wanted,
        TrainingEndsSoon: lambda tx, event: [Notice(event.user, event)],
    },
)
