"""The facts about the lab that go with every result, so that a door can show it without reading anything more."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

from ledger.booking.faults import Fault, open_faults
from ledger.core import notes
from ledger.core.lab import Lab
from ledger.core.transaction import Transaction
from ledger.core.values import Holder, UserId, holder_of
from ledger.people.approvers.authority import Authority, authority
from ledger.people.projects import Project, all_projects
from ledger.people.roster.names import Person, all_people
from ledger.people.roster.state import former_members


@dataclass(frozen=True, slots=True)
class LabView:
    lab: Lab
    now: datetime
    people: Mapping[UserId, Person]
    former: Collection[UserId]
    authority: Authority
    projects: tuple[Project, ...]
    faults: tuple[Fault, ...]
    notes: Mapping[str, str]
    has_chat: bool

    @classmethod
    def of(cls, tx: Transaction) -> Self:
        deciding = authority(tx) if tx.pi else Authority(holder_of(None, tx.lab.pi), ())
        people, former = all_people(tx.db), former_members(tx.db)
        return cls(
            tx.lab,
            tx.now,
            people,
            former,
            deciding,
            all_projects(tx),
            open_faults(tx.db),
            notes.read_all(tx),
            tx.setup.has_chat,
        )

    @property
    def is_without_chat(self) -> bool:
        """Before its first run, a lab may yet turn out to have one."""
        return self.authority.pi.user is not None and not self.has_chat

    def with_person(self, seen: Person) -> Self:
        """As a door sees them now, which may not be stored yet."""
        seen = seen.over(self.people.get(seen.user))
        return self if seen == self.people.get(seen.user) else replace(self, people={**self.people, seen.user: seen})

    def name_of(self, holder: Holder) -> str:
        """A member's username as last seen, or an outsider's name."""
        known = self.people.get(holder.user) if holder.user else None
        return known.username if known else holder.name.raw

    def project(self, name: str) -> Project:
        return next(each for each in self.projects if each.name == name)
