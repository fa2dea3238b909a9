"""The outside agents that have a credential. The tokens' hashes are kept outside the chain."""

from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa

from ledger.core.events import Event
from ledger.core.storage.database import Database
from ledger.core.storage.tables import column, state_table
from ledger.core.values import UserId

Profile = Literal["proposer", "hub"]

agents = state_table(
    "agents",
    column("name", key=True),
    column("profile"),
    column("project", key=True),
    column("user_id", null=True),
    column("username", null=True),
    column("revoked", sa.Boolean),
)


@dataclass(frozen=True, slots=True)
class OutsideAgent:
    name: str
    profile: Profile
    project: str
    user: UserId | None  # The member for whom a proposer acts.
    username: str | None
    revoked: bool

    @property
    def key(self) -> tuple[str, str]:
        return self.project, self.name


class AgentAdded(Event):
    kind = "agent_added"
    name: str
    profile: Profile
    project: str
    user: UserId | None = None
    username: str | None = None

    def apply(self, db: Database) -> None:
        db.upsert(agents, user_id=self.user, revoked=False, **self.model_dump(exclude={"user"}))


class AgentRevoked(Event):
    kind = "agent_revoked"
    name: str
    project: str

    def apply(self, db: Database) -> None:
        db.update(agents, {"name": self.name, "project": self.project}, revoked=True)


def all_agents(db: Database) -> tuple[OutsideAgent, ...]:
    """One name may be in several projects."""
    found = (OutsideAgent(*row) for row in db.select(agents))
    return tuple(sorted(found, key=lambda each: (each.name, each.project)))


def hub_agents(db: Database, project: str) -> tuple[str, ...]:
    """The names of those that take part in the project's topics now."""
    return tuple(
        each.name for each in all_agents(db) if (each.profile, each.project, each.revoked) == ("hub", project, False)
    )
