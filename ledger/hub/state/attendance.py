"""Which agents the hub has seen join each project, and which of them are unavailable or paused."""

from dataclasses import dataclass
from datetime import datetime

from ledger.core.events import text_of
from ledger.core.storage.database import Database
from ledger.core.storage.tables import Time, column, state_table
from ledger.hub.state.tables import InProject
from ledger.hub.values import Absence

attendance = state_table(
    "attendance",
    column("project", key=True),
    column("agent", key=True),
    column("since", Time),
    column("absence", null=True),
)
pauses = state_table("pauses", column("project", key=True), column("agent", key=True), column("since", Time))
WHOLE_PROJECT = ""  # In place of an agent's name.


@dataclass(frozen=True, slots=True)
class Attendance:
    since: datetime
    absence: Absence | None


class AvailabilityChanged(InProject):
    kind = "availability_changed"
    agent: str
    at: datetime
    absence: Absence | None = None

    def apply(self, db: Database) -> None:
        absence = self.absence and text_of(self.absence)
        db.upsert(attendance, project=self.project, agent=self.agent, since=self.at, absence=absence)


def all_attendance(db: Database) -> dict[tuple[str, str], Attendance]:
    """By project and agent."""
    return {
        (row.project, row.agent): Attendance(row.since, row.absence and Absence.model_validate_json(row.absence))
        for row in db.select(attendance)
    }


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
