"""What each person is called today, and whom a username means. A name is never evidence of who spoke."""

from dataclasses import dataclass, replace

import sqlalchemy as sa

from ledger.core.callers import Caller
from ledger.core.lab import Language
from ledger.core.refusals import HasLeft, UnknownMember
from ledger.core.storage.database import Database
from ledger.core.storage.tables import column, metadata
from ledger.core.transaction import Transaction
from ledger.core.values import Holder, UserId, UserText, holder_of
from ledger.people.roster.state import former_members

people = sa.Table(
    "people",
    metadata,
    column("user_id", key=True),
    column("username"),
    column("timezone", null=True),
    column("language", null=True),
)


@dataclass(frozen=True, slots=True)
class Person:
    user: UserId
    username: str
    timezone: str | None = None
    language: Language | None = None  # The one they last wrote in.

    def over(self, earlier: "Person | None") -> "Person":
        return replace(self, language=self.language or (earlier.language if earlier else None))


def find_person(tx: Transaction, user: UserId | None) -> Person | None:
    row = tx.db.find(people, user_id=user)
    return None if row is None else Person(*row)


def all_people(db: Database) -> dict[UserId, Person]:
    return {row.user_id: Person(*row) for row in db.select(people)}


def name_of(tx: Transaction, holder: Holder) -> str:
    """A member's username as last seen, or an outsider's name."""
    known = find_person(tx, holder.user) if holder.user else None
    return known.username if known else holder.name.raw


def note_person(tx: Transaction, seen: Person) -> None:
    old = find_person(tx, seen.user)
    new = seen.over(old)
    if new != old:
        tx.db.upsert(people, user_id=new.user, username=new.username, timezone=new.timezone, language=new.language)


def known_as(tx: Transaction, username: str) -> UserId | None:
    """Who was last seen under that name, when no door can be asked. Nobody, if a rename has left two."""
    found = tx.db.select(people, username=username)
    return UserId(found[0].user_id) if len(found) == 1 else None


def member_named(tx: Transaction, caller: Caller, name: str) -> Holder | HasLeft | UnknownMember:
    """For an order that gives something."""
    found = member_or_former(tx, caller, name)
    return found if name in caller.named or isinstance(found, UnknownMember) else HasLeft(found)


def member_or_former(tx: Transaction, caller: Caller, name: str) -> Holder | UnknownMember:
    """For an order that takes something away. If a member now has a former member's old name, it means the member."""
    if user := caller.named.get(name):
        return holder_of(user, name)
    former = former_members(tx.db).values()
    found = [each for each in former if name_of(tx, each) == name] or [each for each in former if each.name.raw == name]
    return holder_of(found[0].user, name) if len(found) == 1 else UnknownMember(UserText(name))
