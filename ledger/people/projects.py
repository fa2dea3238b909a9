"""Projects: each has one owner, and may have a place of its own in the chat. The lab itself is the default one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import sqlalchemy as sa
from pydantic import Field

from ledger.core.callers import LAB_PROJECT, Caller, Level, Role
from ledger.core.events import Event
from ledger.core.feature import Feature, Notice
from ledger.core.refusals import Refusal
from ledger.core.storage.database import Database
from ledger.core.storage.stamps import stamped, until_changed
from ledger.core.storage.tables import column, state_table
from ledger.core.tools import Action, Recorded, Result, tool
from ledger.core.transaction import Transaction
from ledger.core.values import Holder, UserId, holder_of
from ledger.people.approvers.authority import is_pi
from ledger.people.roster.state import has_left

projects = stamped(
    state_table(
        "projects",
        column("name", key=True),
        column("channel"),
        column("channel_name"),
        column("owner"),
        column("owner_name"),
        column("since", sa.BigInteger),
    )
)


@dataclass(frozen=True, slots=True)
class Project:
    name: str
    owner: Holder
    # Where it talks, and since when. These mean something only to the chat door, and may be empty.
    channel: str = ""
    channel_name: str = ""
    since: int = 0


class ProjectAdded(Event):
    kind = "project_added"
    name: str
    channel: str
    channel_name: str
    owner: UserId
    owner_name: str
    since: int

    def apply(self, db: Database) -> None:
        db.upsert(projects, keeping=("owner", "owner_name"), **dict(self))


def all_projects(tx: Transaction) -> tuple[Project, ...]:
    """The lab's own comes first, once the lab has run. The PI stands in for an owner who has left."""
    if tx.binding is None or tx.pi is None:
        return tuple(_added(tx.db))
    added = (replace(each, owner=tx.pi) if has_left(tx, each.owner.user) else each for each in _added(tx.db))
    return (Project(LAB_PROJECT, tx.pi, tx.binding.channel, tx.binding.channel_name), *added)


def projects_given_to(tx: Transaction, user: UserId | None) -> list[Project]:
    """Also while the PI stands in for them."""
    return [each for each in _added(tx.db) if each.owner.user == user]


def find_project(tx: Transaction, name: str | None) -> Project | None:
    return next((each for each in all_projects(tx) if each.name == name), None)


def project_in(tx: Transaction, channel: str) -> Project | None:
    return next((each for each in all_projects(tx) if each.channel == channel), None)


@until_changed(projects)
def _added(db: Database) -> Sequence[Project]:
    return [
        Project(row.name, holder_of(row.owner, row.owner_name), row.channel, row.channel_name, row.since)
        for row in db.select(projects, order_by="name")
    ]


NAME = r"^[a-z][a-z0-9_-]{0,31}$"


Name = Annotated[str, Field(pattern=NAME)]


class AddProject(Action):
    """Make a project, or give one that was made without a chat its place there."""

    name: Name
    owner: UserId
    owner_name: str
    channel: str = ""
    channel_name: str = ""
    since: int = 0


def obstacle_to_project(tx: Transaction, name: str, owner: UserId, channel: str) -> Refusal | None:
    known = find_project(tx, name)
    if name == LAB_PROJECT or (known and (known.channel or not channel or known.owner.user != owner)):
        return ProjectExists(name)
    other = project_in(tx, channel) if channel else None
    return ChannelTaken(other.name) if other else None


class ProjectExists(Refusal):
    code = "project_exists"
    name: str


class ChannelTaken(Refusal):
    code = "channel_taken"
    project: str


class NoSuchProject(Refusal):
    code = "unknown_project"
    name: str


@tool(Level.GRANTED, Role.OPERATOR, Role.CONSOLE, admits=is_pi)
def add_project(tx: Transaction, caller: Caller, action: AddProject) -> Result:
    if refusal := obstacle_to_project(tx, action.name, action.owner, action.channel):
        return refusal
    tx.record(ProjectAdded(**action.model_dump()))
    return Recorded(changed=True)


FEATURE = Feature(
    tools=(add_project,),
    events=(ProjectAdded,),
    news={ProjectAdded: lambda tx, event: [Notice(event.owner, event, as_approver=True)]},
)
