"""Who vouches for the lab's people: its chat if it has one, and otherwise the roster itself."""

from collections.abc import Sequence
from typing import Protocol

from bot.service.service import Service
from ledger.core.values import UserId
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
    """In a lab without a chat, every member belongs to every project."""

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
        return (person, among) if person else None
