"""Who is looking, what they asked for, and the page that they get."""

import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, Protocol, TypeVar

from bot.chat.conversation import Conversation
from bot.service.changes import Changes
from bot.service.directory import Directory
from bot.service.service import Service
from config.settings import Settings
from ledger.booking.week import INSTRUMENTS_AT_ONCE
from ledger.core.callers import BY_SESSION, LAB_PROJECT, Caller, Role
from ledger.core.lab import Instrument, Lab, Language
from ledger.core.paging import Part, part_of
from ledger.core.refusals import NotPermitted, Refusal, Refused
from ledger.core.tools import Action, Result
from ledger.core.transaction import Transaction
from ledger.core.values import UserId
from ledger.gate import perform, tool_of
from ledger.hub.tools.declaring import AtDesk
from ledger.overview import LabView
from ledger.people.agents.state import OutsideAgent
from ledger.people.projects import AddProject
from ledger.people.roster.names import Person
from ledger.people.sessions.state import Session

R = TypeVar("R", bound=Result)
T = TypeVar("T")

YEARS = range(1973, 2998)  # A day in an address counts only within these.


class Welcome(Protocol):
    def __call__(self, agent: OutsideAgent, *, is_elsewhere: bool) -> str:
        """The settings for its client."""


@dataclass(frozen=True)
class Backend:
    """What the wiring gives the console."""

    settings: Settings
    service: Service
    directory: Directory
    changes: Changes
    conversation: Conversation
    welcome: Welcome
    # With a chat, a project needs its channel: from its name, a team, the channel's name and its owner's.
    in_channel: Callable[[str, str | None, str, str], Awaitable[tuple[AddProject, Person]]] | None


@dataclass(frozen=True)
class Visit:
    session: Session
    person: Person
    projects: tuple[str, ...]  # Those that they belong to, as of this request.
    language: Language
    asked: Mapping[str, str]  # The parts of the address, and its query.
    sent: Mapping[str, str] = field(default_factory=dict)  # The form, if one came.
    was_refused: bool = False

    @property
    def user(self) -> UserId:
        return self.person.user

    @property
    def is_in_lab(self) -> bool:
        return LAB_PROJECT in self.projects

    def view(self, tx: Transaction) -> LabView:
        return LabView.of(tx).with_person(replace(self.person, language=self.language))

    def caller(self, action: Action, project: str | None = None, *, at_desk: bool = False) -> Caller:
        """Raises `Refused` where they do not belong. The desk's tools and the console's own see to that themselves."""
        tool = tool_of(action)
        roles = (Role.DESK,) if at_desk or isinstance(action, AtDesk) else (Role.PROPOSER, Role.DESK, Role.CONSOLE)
        role = next((each for each in roles if each in tool.callers), Role.CONSOLE)
        place = (project if tool.per_project else LAB_PROJECT) if role is Role.PROPOSER else None
        if role is Role.PROPOSER and place not in self.projects:
            raise Refused(NotPermitted())
        name = self.person.username
        return Caller(role, self.user, name, project=place, direct=not tool.per_project, proof=BY_SESSION)

    def look(self, tx: Transaction, action: Action, kind: type[R], *, at_desk: bool = False) -> R:
        """Raises `Refused`."""
        result = perform(tx, self.caller(action, at_desk=at_desk), action)
        if isinstance(result, Refusal):
            raise Refused(result)
        assert isinstance(result, kind)
        return result

    def day(self, name: str, otherwise: date) -> date:
        try:
            day = date.fromisoformat(self.asked.get(name, ""))
        except ValueError:
            return otherwise
        return day if day.year in YEARS else otherwise

    def period(self, first: date, last: date) -> tuple[date, date]:
        """The first and last day that were asked for, or else these."""
        first, last = sorted((self.day("first", first), self.day("last", last)))
        return first, last

    def number(self, name: str) -> int | None:
        given = self.asked.get(name, "")
        return int(given) if given.isascii() and given.isdecimal() and len(given) < 10 else None

    def part(self, items: Sequence[T], size: int, name: str = "page") -> Part[T]:
        return part_of(items, self.number(name) or 1, size)

    def is_sought(self, *names: str | None) -> bool:
        """Whether those hold each word in the search box. "Oven 2" must be in one of them, and is not "Oven 27"."""
        words = self.asked.get("q", "").casefold().replace("@", " ").split()
        patterns = [rf"(?<!\d)0*{word}(?!\d)" if word.isdecimal() else re.escape(word) for word in words]
        texts = [each.casefold() for each in names if each]
        texts = texts if any(map(str.isdecimal, words)) else [" ".join(texts)]
        return any(all(re.search(one, text) for one in patterns) for text in texts)

    def instruments(self, lab: Lab, meant: Instrument | None = None) -> Part[Instrument]:
        """Unless the address names a page, the one with the instrument that is meant."""
        sought = (it for it in lab.instruments if self.is_sought(it.id, it.name, it.pool, it.location, *it.aliases))
        found = [*sought] if self.asked.get("q") else lab.instruments
        place = next((place for place, each in enumerate(found) if each is meant), 0) if meant else 0
        return part_of(found, self.number("page") or place // INSTRUMENTS_AT_ONCE + 1, INSTRUMENTS_AT_ONCE)


@dataclass(frozen=True)
class Page:
    template: str
    facts: Mapping[str, Any]
    url: str | None = None  # What the address bar should say, if not what was asked for.


@dataclass(frozen=True)
class Download:
    name: str
    content: bytes


Gather = Callable[[Transaction, Visit], Page | Download]


def require(condition: object) -> None:
    """To whoever may not see a page, it does not exist."""
    if not condition:
        raise Refused(NotPermitted())
