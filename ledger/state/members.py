"""The roster: who is a member of the lab, and who was. It follows the lab's channel."""

from dataclasses import dataclass

import sqlalchemy as sa

from ledger.events import Event
from ledger.storage.statements import Database
from ledger.storage.tables import column, state_table, upsert
from ledger.transaction import Transaction
from ledger.values import Holder, UserId, holder_of

members = state_table("members", column("user_id", key=True), column("username"), column("former", sa.Boolean))

_SET = upsert(members, "username", "former")
_ALL = sa.select(members)
_FORMER = sa.select(members).where(members.c.former)


@dataclass(frozen=True, slots=True)
class Member:
    holder: Holder
    former: bool


class _AboutMembers(Event):
    members: tuple[Holder, ...]

    def _mark(self, db: Database, *, former: bool) -> None:
        rows = ({"user_id": each.user, "username": each.name.raw, "former": former} for each in self.members)
        db.execute_each(_SET, rows)


class MembersJoined(_AboutMembers):
    kind = "members_joined"

    def apply(self, db: Database) -> None:
        self._mark(db, former=False)


class MembersReturned(MembersJoined):
    kind = "members_returned"


class MembersLeft(_AboutMembers):
    """They left the channel, or were deactivated. Nothing of theirs is deleted: it only does not count meanwhile."""

    kind = "members_left"

    def apply(self, db: Database) -> None:
        self._mark(db, former=True)


def roster(db: Database) -> dict[UserId, Member]:
    return {row.user_id: Member(holder_of(row.user_id, row.username), row.former) for row in db.execute(_ALL)}


def former_members(db: Database) -> dict[UserId, Holder]:
    return {row.user_id: holder_of(row.user_id, row.username) for row in db.execute(_FORMER)}


def has_left(tx: Transaction, user: UserId | None) -> bool:
    return user in tx.once(former_members)


EVENTS = (MembersJoined, MembersReturned, MembersLeft)
