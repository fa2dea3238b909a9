"""Use that was not booked, and corrections to past hours. What was booked stays on record beside them."""

from ledger.core.events import Event, count_off, text_of
from ledger.core.storage.database import Database
from ledger.core.storage.tables import Time, column, state_table
from ledger.core.values import DAWN, Handle, Holder, InstrumentId, Record, Slot, UserText
from ledger.people.groups import Payer

entered_use = state_table(
    "entered_use",
    column("name", key=True),
    column("date", Time, key=True),
    column("instrument"),
    column("content"),
)


class EnteredUse(Record):
    name: str  # The request that it corrects; or, if it was never booked, an id of its own such as U1.
    instrument: InstrumentId
    holder: Holder
    booked: Slot | None = None
    used: Slot | None = None  # None: not at all.
    purpose: UserText | None = None
    payer: Payer | None = None


class UseEntered(Event):
    kind = "use_entered"
    use: EnteredUse
    reason: UserText | None = None
    card: Handle

    def apply(self, db: Database) -> None:
        use = self.use
        if not (use.booked or db.find(entered_use, name=use.name)):
            count_off(db, use.name)
        date = use.booked.start if use.booked else DAWN
        db.upsert(entered_use, name=use.name, date=date, instrument=use.instrument, content=text_of(use))


def all_entered(db: Database, **match: str) -> list[EnteredUse]:
    return [EnteredUse.model_validate_json(row.content) for row in db.select(entered_use, order_by="name", **match)]
