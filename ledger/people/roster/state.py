"""The roster: who is a member of the lab, who was, and with which outside account."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import sqlalchemy as sa

from ledger.core.events import Event
from ledger.core.restores import all_restores
from ledger.core.setup import read_setup, setup
from ledger.core.storage.database import Database
from ledger.core.storage.stamps import stamped, until_changed
from ledger.core.storage.tables import column, state_table
from ledger.core.transaction import Transaction
from ledger.core.values import Holder, Record, UserId, holder_of

OWN_ID = "person-"  # How the id begins of someone who was put on the roster by hand.

members = stamped(
    state_table(
        "members",
        column("user_id", key=True),
        column("username"),
        column("former", sa.Boolean),
        column("account", null=True),
    )
)


@dataclass(frozen=True, slots=True)
class Member:
    holder: Holder
    former: bool
    account: str | None  # Only of someone who was on the roster before the lab had a chat. Anyone else's is their id.


class _AboutMembers(Event):
    former: ClassVar[bool] = False  # What they are afterwards.
    members: tuple[Holder, ...]

    def apply(self, db: Database) -> None:
        for each in self.members:
            db.upsert(members, user_id=each.user, username=each.name.raw, former=self.former)


class MembersJoined(_AboutMembers):
    kind = "members_joined"


class MembersReturned(MembersJoined):
    kind = "members_returned"


class MembersLeft(_AboutMembers):
    """Nothing of theirs is deleted: it only does not count while they are away."""

    kind = "members_left"
    former = True


class Link(Record):
    user: UserId
    account: str
    username: str


class AccountsLinked(Event):
    """The operator confirmed whose account each is. From now on the roster follows the chat."""

    kind = "accounts_linked"

    links: tuple[Link, ...]

    def apply(self, db: Database) -> None:
        for each in self.links:
            if each.account != each.user:
                db.delete(members, user_id=each.account)  # It may have joined as a stranger.
            db.update(members, {"user_id": each.user}, account=each.account, username=each.username)


class MemberRenamed(_AboutMembers):
    kind = "member_renamed"


class RosterConfirmed(Event):
    """A backup cannot know who was removed after it was made."""

    kind = "roster_confirmed"
    restores: int

    def apply(self, db: Database) -> None:
        db.upsert(setup, name=self.kind, value=str(self.restores))


def roster_waits(db: Database) -> bool:
    """Whether a roster that is kept by hand is yet to be confirmed after a restore."""
    confirmed, restores = db.find(setup, name=RosterConfirmed.kind), len(all_restores(db))
    return restores > (int(confirmed.value) if confirmed else 0) and not read_setup(db).has_chat


@until_changed(members)
def roster(db: Database) -> Mapping[UserId, Member]:
    rows = db.select(members)
    return {row.user_id: Member(holder_of(row.user_id, row.username), row.former, row.account) for row in rows}


@until_changed(members)
def former_members(db: Database) -> Mapping[UserId, Holder]:
    return {row.user_id: holder_of(row.user_id, row.username) for row in db.select(members, former=True)}


def has_left(tx: Transaction, user: UserId | None) -> bool:
    return user in former_members(tx.db)


def on_roster(db: Database, username: str) -> Member | None:
    """For a roster that is kept by hand, on which no two people share a name."""
    return next((each for each in roster(db).values() if each.holder.name.raw == username), None)
