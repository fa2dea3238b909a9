"""Who vouches for the lab's people: its chat if it has one, and otherwise the roster itself."""

from collections.abc import Sequence
from typing import Protocol

from bot.service.service import Service
from ledger.core.callers import LAB_PROJECT
from ledger.core.transaction import Transaction
from ledger.core.values import UserId
from ledger.hub.state.topics import watched_topics
from ledger.people.approvers.authority import is_pi
from ledger.people.projects import Project
from ledger.people.roster.names import Person
from ledger.people.roster.state import on_roster, roster


class Directory(Protocol):
    async def current(self) -> None:
        """Returns once the ledger's roster shows every change that is known of."""

    async def member(self, user: UserId) -> Person | None:
        """That person, if they are a member of the lab now."""

    async def named(self, username: str, among: Sequence[Project]) -> UserId | None:
        """Who has that name now, among the people of those projects."""

    async def belongs(self, user: UserId, among: Sequence[Project]) -> tuple[Person, Sequence[Project]] | None:
        """That person, with those of the projects that they own or are in. None if that is none."""


class OwnRoster:
    """Without a chat, a project's people are its owner, the PI, and whoever is named to review a topic in it."""

    def __init__(self, service: Service) -> None:
        self._service = service

    async def current(self) -> None:
        pass

    async def member(self, user: UserId) -> Person | None:
        found = (await self._service.read(lambda tx: roster(tx.db))).get(user)
        return Person(user, found.holder.name.raw) if found and not found.former else None

    async def named(self, username: str, among: Sequence[Project]) -> UserId | None:
        found = await self._service.read(lambda tx: on_roster(tx.db, username))
        return found.holder.user if found and among and not found.former else None

    async def belongs(self, user: UserId, among: Sequence[Project]) -> tuple[Person, Sequence[Project]] | None:
        person = await self.member(user)
        if person is None:
            return None
        return person, await self._service.read(lambda tx: [each for each in among if _is_in(tx, user, each)])


def _is_in(tx: Transaction, user: UserId, project: Project) -> bool:
    if project.name == LAB_PROJECT or project.owner.user == user or is_pi(tx, user):
        return True
    return any(each.user == user for topic in watched_topics(tx.db, project.name) for each in topic.named_reviewers)
