"""What each person is called today, and whom a username means. A name is never evidence of who spoke."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

import sqlalchemy as sa

from ledger.core.callers import Caller
from ledger.core.lab import Language
from ledger.core.refusals import HasLeft, UnknownMember
from ledger.core.storage.database import Database
from ledger.core.storage.stamps import stamped, until_changed
from ledger.core.storage.tables import column, metadata
from ledger.core.transaction import Transaction
from ledger.core.values import Holder, UserId, UserText, holder_of
from ledger.people.roster.state import former_members, members, roster

people = stamped(
    sa.Table(
        "people",
        metadata,
        column("user_id", key=True),
        column("username"),
        column("timezone", null=True),
        column("language", null=True),
    )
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
    return all_people(tx.db).get(user) if user else None


@until_changed(people)
def all_people(db: Database) -> Mapping[UserId, Person]:
    return {row.user_id: Person(*row) for row in db.select(people)}


@until_changed(people, members)
def usernames(db: Database) -> Mapping[UserId, str]:
    """Of everyone who is or was on the roster, as last seen and in that order. With no roster yet, of all who wrote."""
    listed = {user: each.holder.name.raw for user, each in roster(db).items()}
    seen = {user: each.username for user, each in all_people(db).items() if user in listed or not listed}
    return dict(sorted((listed | seen).items(), key=lambda each: each[1]))


@until_changed(people, members)
def by_username(db: Database) -> Mapping[str, list[Holder]]:
    """In lower case. A rename can leave two people under one name."""
    seen = {user: holder_of(user, each.username) for user, each in all_people(db).items()}
    found = defaultdict(list)
    for each in ({user: each.holder for user, each in roster(db).items()} | seen).values():
        found[each.name.raw.casefold()].append(each)
    return dict(found)


def name_of(tx: Transaction, holder: Holder) -> str:
    """A member's username as last seen, or an outsider's name."""
    known = find_person(tx, holder.user) if holder.user else None
    return known.username if known else holder.name.raw


def note_person(tx: Transaction, seen: Person) -> None:
    row = tx.db.find(people, user_id=seen.user)  # Or noting a thousand would read them all after each.
    old = Person(*row) if row else None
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
