"""Projects: each has one channel and one owner. The lab itself is the default one."""

from dataclasses import dataclass

import sqlalchemy as sa

from ledger.authority import authority
from ledger.events import Event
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
    """The lab's own comes first, once its PI and channel are pinned."""
    lab = [Project(LAB_PROJECT, tx.pins.channel, tx.pins.channel_name, authority(tx).pi, 0)] if tx.pins else []
    return (*lab, *tx.once(_added))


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
