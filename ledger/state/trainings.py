"""Who is trained on what, and until when."""

from datetime import date

import sqlalchemy as sa

from ledger.events import Event
from ledger.rules import Training
from ledger.storage.statements import Database
from ledger.storage.tables import column, state_table, upsert
from ledger.values import InstrumentId, UserId

trainings = state_table(
    "trainings", column("user_id", key=True), column("instrument", key=True), column("until", null=True)
)

_OF_USER = trainings.c.user_id == sa.bindparam("of")
_SET = upsert(trainings, "until")
_READ = sa.select(trainings).where(_OF_USER)
_DROP = trainings.delete().where(_OF_USER, trainings.c.instrument == sa.bindparam("on"))


class TrainingRecorded(Event):
    kind = "training_recorded"
    user: UserId
    username: str
    instrument: InstrumentId
    until: date | None = None

    def apply(self, db: Database) -> None:
        until = self.until.isoformat() if self.until else None
        db.execute(_SET, {"user_id": self.user, "instrument": self.instrument, "until": until})


class TrainingRevoked(Event):
    kind = "training_revoked"
    user: UserId
    username: str
    instrument: InstrumentId

    def apply(self, db: Database) -> None:
        db.execute(_DROP, {"of": self.user, "on": self.instrument})


def trainings_of(db: Database, user: UserId | None) -> dict[InstrumentId, Training]:
    rows = db.execute(_READ, {"of": user})
    return {row.instrument: Training(date.fromisoformat(row.until) if row.until else None) for row in rows}


EVENTS = (TrainingRecorded, TrainingRevoked)
