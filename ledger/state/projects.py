"""Projects: each has one channel and one owner. The lab itself is the default one."""

from dataclasses import dataclass, replace

import sqlalchemy as sa

from ledger.authority import authority
from ledger.events import Event
from ledger.state.members import has_left
from ledger.storage.statements import Database
from ledger.storage.tables import column, state_table
from ledger.tools import LAB_PROJECT
from ledger.transaction import Transaction
from ledger.values import Holder, UserId, holder_of

projects = state_table(
    "projects",
    column("name", key=True),
    column("channel"),
    column("channel_name"),
    column("owner"),
    column("owner_name"),
    column("since", sa.BigInteger),
)

_ADD = projects.insert()
_ALL = sa.select(projects).order_by(projects.c.name)


@dataclass(frozen=True, slots=True)
class Project:
    name: str
    channel: str
    channel_name: str
    owner: Holder
    since: int  # Posts in its channel from before this are never read. Milliseconds, by the server's clock.


class ProjectAdded(Event):
    kind = "project_added"
    name: str
    channel: str
    channel_name: str
    owner: UserId
    owner_name: str
    since: int

    def apply(self, db: Database) -> None:
        db.execute(_ADD, dict(self))


def all_projects(tx: Transaction) -> tuple[Project, ...]:
    """The lab's own comes first, once its PI and channel are pinned. The PI stands in for an owner who has left."""
    lab = [Project(LAB_PROJECT, tx.pins.channel, tx.pins.channel_name, authority(tx).pi, 0)] if tx.pins else []
    added = tx.once(_added)
    return (*lab, *(replace(each, owner=lab[0].owner) if has_left(tx, each.owner.user) else each for each in added))


def projects_given_to(tx: Transaction, user: UserId | None) -> list[Project]:
    """Also while the PI stands in for them."""
    return [each for each in tx.once(_added) if each.owner.user == user]


def find_project(tx: Transaction, name: str | None) -> Project | None:
    return next((each for each in all_projects(tx) if each.name == name), None)


def project_in(tx: Transaction, channel: str) -> Project | None:
    return next((each for each in all_projects(tx) if each.channel == channel), None)


def _added(db: Database) -> list[Project]:
    return [
        Project(row.name, row.channel, row.channel_name, holder_of(row.owner, row.owner_name), row.since)
        for row in db.execute(_ALL)
    ]


EVENTS = (ProjectAdded,)
