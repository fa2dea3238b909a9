"""Which agents the hub has seen join each project, and which of them are unavailable."""

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from ledger.core.events import canonical, fields_of
from ledger.core.storage.database import Database
from ledger.core.storage.tables import Time, column, state_table, upsert
from ledger.hub.state.tables import InProject
from ledger.hub.values import Absence

attendance = state_table(
    "attendance",
    column("project", key=True),
    column("agent", key=True),
    column("since", Time),
    column("absence", null=True),
)

_SET = upsert(attendance, "since", "absence")
_ALL = sa.select(attendance)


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
        absence = self.absence and canonical(fields_of(self.absence))
        db.execute(_SET, {"project": self.project, "agent": self.agent, "since": self.at, "absence": absence})


def all_attendance(db: Database) -> dict[tuple[str, str], Attendance]:
    """By project and agent."""
    return {
        (row.project, row.agent): Attendance(row.since, row.absence and Absence.model_validate_json(row.absence))
        for row in db.execute(_ALL)
    }


EVENTS = (AvailabilityChanged,)
