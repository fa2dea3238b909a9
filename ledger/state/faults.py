"""Faults that someone has reported and nobody has closed."""

from dataclasses import dataclass

import sqlalchemy as sa

from ledger.events import Event, count_off
from ledger.storage.statements import Database
from ledger.storage.tables import column, flag, state_table
from ledger.values import Holder, InstrumentId, UserText, holder_of

faults = state_table(
    "faults",
    column("id", key=True),
    column("instrument"),
    column("reporter"),
    column("reporter_name"),
    column("description", null=True),
    flag("private"),
)

_ADD = faults.insert()
_DROP = faults.delete().where(faults.c.id == sa.bindparam("of"))
_ALL = sa.select(faults).order_by(sa.func.length(faults.c.id), faults.c.id)


@dataclass(frozen=True, slots=True)
class Fault:
    id: str
    instrument: InstrumentId
    reporter: Holder
    description: UserText | None
    private: bool  # Reported by direct message.


class _AboutFault(Event):
    fault: str
    instrument: InstrumentId
    reporter: Holder


class FaultReported(_AboutFault):
    kind = "fault_reported"
    description: UserText | None = None
    private: bool = False

    def apply(self, db: Database) -> None:
        count_off(db, self.fault)
        who = {"reporter": self.reporter.user, "reporter_name": self.reporter.name.raw}
        words = self.description.raw if self.description else None
        db.execute(
            _ADD, who | {"id": self.fault, "instrument": self.instrument, "description": words, "private": self.private}
        )


class FaultClosed(_AboutFault):
    kind = "fault_closed"

    def apply(self, db: Database) -> None:
        db.execute(_DROP, {"of": self.fault})


def open_faults(db: Database) -> tuple[Fault, ...]:
    return tuple(
        Fault(
            row.id,
            row.instrument,
            holder_of(row.reporter, row.reporter_name),
            None if row.description is None else UserText(row.description),
            row.private,
        )
        for row in db.execute(_ALL)
    )


EVENTS = (FaultReported, FaultClosed)
