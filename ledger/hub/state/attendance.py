"""Which agents the hub has seen join each project, and which of them are unavailable or paused."""

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from ledger.core.events import text_of
from ledger.core.storage.database import Database
from ledger.core.storage.tables import Time, column, state_table
from ledger.hub.state.tables import InProject
from ledger.hub.values import Absence
from ledger.people.agents.presence import presence
from ledger.people.agents.state import agents

attendance = state_table(
    "attendance",
    column("project", key=True),
    column("agent", key=True),
    column("since", Time),
    column("absence", null=True),
)
pauses = state_table("pauses", column("project", key=True), column("agent", key=True), column("since", Time))
WHOLE_PROJECT = ""  # In place of an agent's name.

_A = agents.c
_ATTENDANCE = (
    sa.select(_A.project, _A.name, _A.revoked, attendance.c.since, attendance.c.absence, presence.c.seen_at)
    .outerjoin(attendance, (attendance.c.project == _A.project) & (attendance.c.agent == _A.name))
    .outerjoin(presence, (presence.c.project == _A.project) & (presence.c.agent == _A.name))
    .where(_A.profile == "hub")
    .order_by(_A.project, _A.name)
)


@dataclass(frozen=True, slots=True)
class Attendance:
    project: str
    agent: str
    revoked: bool
    since: datetime | None  # When its availability was last recorded. None until the hub has noticed it.
    absence: Absence | None  # As it was recorded then.
    last_seen: datetime | None

    @property
    def last_heard(self) -> datetime | None:
        """From when its silence counts."""
        return self.since and max(self.since, self.last_seen or self.since)

    def absence_at(self, now: datetime) -> Absence | None:
        """An absence begins only with an event, but it ends without waiting for one."""
        absence = self.absence
        if absence is None or absence.why == "revoked" or (absence.until and absence.until <= now):
            return None
        has_called = self.last_seen and self.since and self.last_seen >= self.since
        return None if absence.why == "silent" and has_called else absence


class AvailabilityChanged(InProject):
    kind = "availability_changed"
    agent: str
    at: datetime
    absence: Absence | None = None

    def apply(self, db: Database) -> None:
        absence = self.absence and text_of(self.absence)
        db.upsert(attendance, project=self.project, agent=self.agent, since=self.at, absence=absence)


def all_attendance(db: Database) -> list[Attendance]:
    """Of every hub agent, by project and name."""
    return [
        Attendance(project, name, revoked, since, absence and Absence.model_validate_json(absence), seen)
        for project, name, revoked, since, absence, seen in db.execute(_ATTENDANCE)
    ]


def attendance_in(db: Database, project: str) -> list[Attendance]:
    """Of those that take part in it now."""
    return [each for each in all_attendance(db) if each.project == project and not each.revoked]


class PauseChanged(InProject):
    kind = "pause_changed"
    agent: str
    since: datetime | None = None  # None ends it.

    def apply(self, db: Database) -> None:
        if self.since:
            db.insert(pauses, project=self.project, agent=self.agent, since=self.since)
        else:
            db.delete(pauses, project=self.project, agent=self.agent)


def pauses_in(db: Database, project: str) -> dict[str, datetime]:
    return {row.agent: row.since for row in db.select(pauses, project=project)}


def paused_since(db: Database, project: str, agent: str) -> datetime | None:
    found = pauses_in(db, project)
    return found.get(WHOLE_PROJECT) or found.get(agent)


EVENTS = (AvailabilityChanged, PauseChanged)
