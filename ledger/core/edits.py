"""One change of the lab's rules that a card made. It is kept so that the lab file can be brought into line with it."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Literal

import sqlalchemy as sa

from ledger.core.events import Event, text_of
from ledger.core.lab import Closure, Instrument, Lab, Quota
from ledger.core.storage.database import Database
from ledger.core.storage.tables import column, state_table
from ledger.core.values import UNLESS_EMPTY, Handle, InstrumentId, Record

Limit = Literal[
    "max_minutes",
    "min_minutes",
    "cleaning_minutes",
    "horizon_days",
    "cancel_notice_hours",
    "check_in_minutes",
    "rate",
    "exempt_from_closures",  # 1 for yes.
]

lab_edits = state_table(
    "lab_edits", column("about", key=True), column("card"), column("content"), column("written", sa.Boolean)
)


class Edit(Record):
    """It adds or removes a closure, adds an instrument, sets a quota, or sets one limit of an instrument."""

    closure: Closure | None = None
    instrument: Instrument | None = None
    quota: Quota | None = None
    removes: bool = False  # That closure, or that quota.
    on: InstrumentId | None = None
    limit: Limit | None = None
    value: Decimal | None = None
    was: Decimal | None = None  # The limit, or the quota's hours.
    # What it was before that, under cards whose changes the lab file never got. The file may still say any of them.
    earlier: Annotated[tuple[Decimal | None, ...], UNLESS_EMPTY] = ()

    @property
    def about(self) -> str:
        """A later edit about the same thing takes its place."""
        if self.closure:
            return f"closure {self.closure.first} {self.closure.last}"
        if self.quota:
            return f"quota {text_of(self.quota.model_copy(update={'hours_a_week': Decimal()}))}"
        return f"instrument {self.instrument.id}" if self.instrument else f"{self.limit} {self.on}"

    @property
    def setting(self) -> Decimal | int | None:
        """The limit's value, as an instrument holds it."""
        if self.limit == "exempt_from_closures":
            return bool(self.value)
        whole = int(self.value) if self.value else 0 if self.limit == "cleaning_minutes" else None
        return self.value if self.limit == "rate" else whole

    def is_of(self, entry: Closure | Quota) -> bool:
        return self.about == (Edit(closure=entry) if isinstance(entry, Closure) else Edit(quota=entry)).about

    def value_in(self, lab: Lab) -> Decimal | None:
        if self.quota:
            return next((each.hours_a_week for each in lab.quotas if self.is_of(each)), None)
        value = getattr(lab.instrument(self.on or ""), self.limit, None) if self.limit else None
        return None if value is None or (value == 0 and self.limit != "rate") else Decimal(value)

    def applied_to(self, lab: Lab) -> Lab:
        """The same lab, if it has this already."""
        if self.closure:
            others = tuple(each for each in lab.closures if not self.is_of(each))
            if self.removes or others == lab.closures:
                return lab.model_copy(update={"closures": others if self.removes else (*others, self.closure)})
        elif self.instrument and not lab.instrument(self.instrument.id):
            return lab.model_copy(update={"instruments": (*lab.instruments, self.instrument)})
        elif self.quota and self.value_in(lab) != (None if self.removes else self.quota.hours_a_week):
            quotas = [self.quota if self.is_of(each) else each for each in lab.quotas]
            quotas += [self.quota] * (self.quota not in quotas)
            return lab.model_copy(
                update={"quotas": tuple(it for it in quotas if not (self.removes and self.is_of(it)))}
            )
        elif self.limit:
            change = {str(self.limit): self.setting}
            changed = (each.model_copy(update=change) if each.id == self.on else each for each in lab.instruments)
            return lab.model_copy(update={"instruments": tuple(changed)})
        return lab

    def conflicts_with(self, lab: Lab) -> bool:
        """Whether someone has meanwhile given the same thing a third value there, or that id to another instrument."""
        if self.instrument:
            same = lab.instrument(self.instrument.id)
            return same is not None and same.name != self.instrument.name
        return self.applied_to(lab) != lab and self.value_in(lab) not in (self.was, *self.earlier)


@dataclass(frozen=True, slots=True)
class CardEdit:
    edit: Edit
    card: Handle
    is_written: bool


class RulesEdited(Event):
    """The event with the whole of the new rules follows."""

    kind = "rules_edited"
    edit: Edit
    card: Handle

    def apply(self, db: Database) -> None:
        edit = self.edit
        if row := db.find(lab_edits, about=edit.about, written=False):
            last = Edit.model_validate_json(row.content)
            edit = edit.model_copy(update={"earlier": (*last.earlier, last.was)})
        db.upsert(lab_edits, about=edit.about, card=self.card, content=text_of(edit), written=False)


class EditWritten(Event):
    kind = "edit_written"
    about: str

    def apply(self, db: Database) -> None:
        db.update(lab_edits, {"about": self.about}, written=True)


class EditOverridden(Event):
    """The lab file says otherwise now."""

    kind = "edit_overridden"
    edit: Edit
    card: Handle

    def apply(self, db: Database) -> None:
        db.delete(lab_edits, about=self.edit.about)


def standing_edits(db: Database) -> list[CardEdit]:
    """In the order in which they were made."""
    rows = sorted(db.select(lab_edits), key=lambda row: (len(row.card), row.card))
    return [CardEdit(Edit.model_validate_json(row.content), row.card, row.written) for row in rows]
