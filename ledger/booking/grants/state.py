"""Standing approvals: the scopes within which the PI has agreed in advance."""

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from ledger.core.events import Event, count_off, text_of
from ledger.core.lab import Hours
from ledger.core.storage.database import Database
from ledger.core.storage.tables import Time, column, flag, state_table
from ledger.core.values import Handle, Holder, InstrumentId, Record, holder_of

grants = state_table(
    "grants",
    column("id", key=True),
    column("scope"),
    column("until", Time),
    column("granted_by"),
    column("granted_by_name"),
    column("revoked", sa.Boolean),
    flag("waiting"),  # For the PI to confirm it after a restore.
)

_UNENDED = (
    sa.select(grants)
    .where(sa.not_(grants.c.revoked), grants.c.until > sa.bindparam("now"), grants.c.waiting == sa.bindparam("waits"))
    .order_by(sa.func.length(grants.c.id), grants.c.id)
)


class Scope(Record):
    instruments: tuple[InstrumentId, ...]
    people: tuple[Holder, ...] = ()  # None named: every member.
    trained_only: bool = False
    agents: bool = False  # Whether it covers what outside agents ask for.
    max_minutes: int | None = None
    horizon_days: int | None = None
    weekly_minutes: int | None = None  # Per person, over all its instruments, from Monday to Sunday.
    group: str | None = None  # Its members, as of each request, beside those who are named.
    outside: Hours | None = None  # The peak hours, in which it books nothing.
    until: datetime


@dataclass(frozen=True, slots=True)
class Grant:
    id: str
    scope: Scope
    by: Holder


class Granted(Event):
    kind = "granted"
    grant: str
    scope: Scope
    by: Holder
    card: Handle

    def apply(self, db: Database) -> None:
        count_off(db, self.grant)
        what = {"id": self.grant, "scope": text_of(self.scope), "until": self.scope.until}
        db.insert(grants, granted_by=self.by.user, granted_by_name=self.by.name.raw, revoked=False, **what)


class GrantRevoked(Event):
    kind = "grant_revoked"
    grant: str

    def apply(self, db: Database) -> None:
        db.update(grants, {"id": self.grant}, revoked=True)


def grants_in_force(db: Database, now: datetime) -> list[Grant]:
    return _read(db, now, waiting=False)


def waiting_grants(db: Database, now: datetime) -> list[Grant]:
    return _read(db, now, waiting=True)


def unended_grants(db: Database, now: datetime) -> list[Grant]:
    return grants_in_force(db, now) + waiting_grants(db, now)


def _read(db: Database, now: datetime, *, waiting: bool) -> list[Grant]:
    return [
        Grant(row.id, Scope.model_validate_json(row.scope), holder_of(row.granted_by, row.granted_by_name))
        for row in db.execute(_UNENDED, {"now": now, "waits": waiting})
    ]
