"""How to address each person today. Names here are for display; they are never evidence of who spoke."""

from dataclasses import dataclass

import sqlalchemy as sa

from ledger.lab import Language
from ledger.storage.statements import Database
from ledger.storage.tables import column, metadata, upsert
from ledger.transaction import Transaction
from ledger.values import Holder, UserId

people = sa.Table(
    "people",
    metadata,
    column("user_id", key=True),
    column("username"),
    column("timezone", null=True),
    column("language", null=True),
)

_READ = sa.select(people).where(people.c.user_id == sa.bindparam("of"))
_SET = upsert(people, "username", "timezone", "language")


@dataclass(frozen=True, slots=True)
class Profile:
    user: UserId
    username: str
    timezone: str | None = None
    language: Language | None = None  # The one they last wrote in.


def profile(tx: Transaction, user: UserId | None) -> Profile | None:
    return tx.db.recall(_profile, user)


def _profile(db: Database, user: UserId | None) -> Profile | None:
    row = db.execute(_READ, {"of": user}).first()
    return None if row is None else Profile(*row)


def name_of(tx: Transaction, holder: Holder) -> str:
    """A member's username as last seen, or an outsider's name."""
    known = profile(tx, holder.user) if holder.user else None
    return known.username if known else holder.name.raw


def remember(tx: Transaction, seen: Profile) -> None:
    old = profile(tx, seen.user)
    new = Profile(seen.user, seen.username, seen.timezone, seen.language or (old.language if old else None))
    if new != old:
        row = {"user_id": new.user, "username": new.username, "timezone": new.timezone, "language": new.language}
        tx.db.execute(_SET, row)
