"""How a hub tool is declared, and what is checked before and done after every one."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Annotated, Any, TypeVar

from pydantic import Field

from ledger.core.callers import LAB_PROJECT, Caller, Level, Role
from ledger.core.refusals import NotPermitted, Refusal, Refused
from ledger.core.tools import Action, Result, Tool, tool
from ledger.core.transaction import Transaction
from ledger.core.values import UserId, UserText
from ledger.hub import refusals, texts
from ledger.hub.room import Room
from ledger.hub.state.attendance import paused_since
from ledger.hub.state.memory import MEMORY
from ledger.hub.state.messages import MESSAGES
from ledger.hub.state.tables import ProjectTable
from ledger.hub.state.topics import TOPICS
from ledger.hub.tools.watch import take_stock
from ledger.hub.values import Citation, Party
from ledger.people.agents import presence
from ledger.people.agents.state import hub_agents
from ledger.people.projects import Project, all_projects, find_project

A = TypeVar("A", bound=Action)
T = TypeVar("T")

TopicId = Annotated[str, Field(pattern=r"^T[0-9]{1,12}$")]
MessageId = Annotated[str, Field(pattern=r"^[NO][0-9]{1,12}$")]
ObjectionId = Annotated[str, Field(pattern=r"^O[0-9]{1,12}$")]
EntryId = Annotated[str, Field(pattern=r"^M[0-9]{1,12}$")]
AgentName = Annotated[str, Field(min_length=1, max_length=64)]
Hash = Annotated[str, Field(pattern=r"^[0-9a-f]{12,64}$")]  # A revision's, or its first digits.
Proof = Annotated[tuple[Citation, ...], Field(max_length=5)]

_TABLES: dict[str, ProjectTable[Any]] = {"T": TOPICS, "N": MESSAGES, "O": MESSAGES, "M": MEMORY}
_MOST_UNSEEN = 60
_MAY_BE_BLANK = ("undo", "query")


class Paged(Action):
    cursor: str | None = Field(None, pattern=r"^[0-9]{1,9}$")  # The `next_cursor` of the page before.
    limit: int = Field(20, ge=1, le=50)

    @property
    def skip(self) -> int:
        return int(self.cursor or 0)

    def page(self, rest: Sequence[T]) -> tuple[tuple[T, ...], str | None]:
        """Of what follows the cursor: this page, and the next cursor."""
        return tuple(rest[: self.limit]), str(self.skip + self.limit) if len(rest) > self.limit else None


class AtDesk(Action):
    project: str | None = Field(None, max_length=64, description="Needed only by the owner of several projects")

    def is_in(self, tx: Transaction, project: str) -> bool:
        """Whether the project has what this action names."""
        names = (getattr(self, field, None) for field in ("topic", "objection", "result", "entry", "message"))
        return all(_TABLES[name[0]].find(tx.db, project, name) for name in names if name)


def owned_by(tx: Transaction, user: UserId | None) -> tuple[Project, ...]:
    return tuple(each for each in all_projects(tx) if each.owner.user == user)


def owns_a_project(tx: Transaction, user: UserId | None) -> bool:
    return bool(owned_by(tx, user))


def hub_tool(level: Level, *callers: Role) -> Callable[[Callable[[Room, A], Result]], Tool[A]]:
    """A tool that works in one project: the agent's, the one in which a person spoke, or one of the owner's."""
    return lambda work: _declared(work, level, callers, lambda rooms, action: work(_the_one(rooms, action), action))


def overview(work: Callable[[Sequence[Room], A], Result]) -> Tool[A]:
    """A reading at the desk, over all of the owner's projects unless one is named."""
    return _declared(work, Level.OBSERVE, (Role.DESK,), work)


def _declared(
    named: Callable[..., Result], level: Level, callers: Sequence[Role], work: Callable[[Sequence[Room], A], Result]
) -> Tool[A]:
    def run(tx: Transaction, caller: Caller, action: A) -> Result:
        try:
            rooms = _rooms(tx, caller, action)
            if level is not Level.OBSERVE:
                _screen(caller, action)
                _hear(caller, rooms[0])
            result = work(rooms, action)
        except Refused as refused:
            return refused.refusal
        if level is not Level.OBSERVE and not isinstance(result, Refusal):
            take_stock(_the_one(rooms, action))
        return result

    # `wraps` gives it the name and the type of `action` from which a tool is declared.
    return tool(level, *callers, admits=owns_a_project, per_project=True)(wraps(named)(run))


def _rooms(tx: Transaction, caller: Caller, action: Action) -> list[Room]:
    person = Party(name=caller.username, user=caller.user)
    if isinstance(action, AtDesk):
        owned = [each for each in owned_by(tx, caller.user) if action.project in (None, each.name)]
        if not owned:
            raise Refused(refusals.NotYourProject())
        return [Room(tx, each, person, at_desk=True) for each in owned]
    if caller.role is Role.HUB:
        project = find_project(tx, caller.project)
        if project and caller.agent and caller.agent in hub_agents(tx.db, project.name):
            return [Room(tx, project, Party(name=caller.agent))]
    elif project := find_project(tx, caller.project or LAB_PROJECT):
        return [Room(tx, project, person, direct=caller.direct)]
    raise Refused(NotPermitted())


def _the_one(rooms: Sequence[Room], action: Action) -> Room:
    if len(rooms) > 1 and isinstance(action, AtDesk):
        fullest = max(rooms, key=lambda room: len(hub_agents(room.tx.db, room.name)))  # It will say what is unknown.
        rooms = [room for room in rooms if action.is_in(room.tx, room.name)] or [fullest]
    if len(rooms) > 1:
        raise Refused(refusals.WhichProject(tuple(room.name for room in rooms)))
    return rooms[0]


def _screen(caller: Caller, action: Action) -> None:
    # What is recorded here stands as its author's word, so a model's reading of a person is not enough.
    if caller.unconfirmed:
        raise Refused(refusals.NotInOwnWords())
    if texts.holds_secret(action.model_dump(mode="json")):
        raise Refused(refusals.HoldsSecret())
    if any(isinstance(each, UserText) and name not in _MAY_BE_BLANK and texts.is_blank(each) for name, each in action):
        raise Refused(refusals.BlankText())
    # Each is shown by its number, and too many would push the rest of the text out of its post.
    if any(
        isinstance(each, UserText) and sum(map(texts.is_unseen, each.raw.replace("\r\n", ""))) > _MOST_UNSEEN
        for _, each in action
    ):
        raise Refused(refusals.MostlyInvisible(_MOST_UNSEEN))


def _hear(caller: Caller, room: Room) -> None:
    if caller.agent:
        if paused_since(room.tx.db, room.name, caller.agent):
            raise Refused(refusals.IsPaused())
        presence.seen(room.tx, caller.agent, room.name)
