"""Requests and their revisions, and the time that they ask for or hold."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

import sqlalchemy as sa
from pydantic import TypeAdapter, ValidationError

from ledger.booking import calendar
from ledger.core.errors import LedgerError
from ledger.core.events import digest, text_of
from ledger.core.storage.database import Database, Row
from ledger.core.storage.tables import Time, column, state_table
from ledger.core.values import (
    UNLESS_EMPTY,
    Entry,
    Holder,
    InstrumentId,
    Record,
    RequestId,
    Slot,
    UserText,
)
from ledger.people.groups import Payer

# Overlap, the past and outages are not here, so nobody can waive them.
Waivable = Literal["training", "hours", "length", "horizon", "quota"]


# A newer revision leaves a pending one "revised" and a booked one "superseded": only the second was in a calendar.
State = Literal[
    "pending", "booked", "revised", "superseded", "withdrawn", "declined", "lost", "blocked", "lapsed", "released"
]
Basis = Literal["card", "grant", "import", "seed"]

revisions = state_table(
    "request_revisions",
    column("request", key=True),
    column("revision", sa.Integer, key=True),
    column("state"),
    column("hash"),
    column("content"),  # The exact text that was hashed.
    column("reason", null=True),
    column("kept", null=True),  # Its slots, once some of their time has been given up.
    column("changes", sa.Integer),  # How often the request's booking had changed by then.
    column("freed", null=True),  # The time that was given up, in the order in which that happened.
)

# Booked time that was given up too late to be of use to others, or never taken up.
unused_time = state_table(
    "unused_time",
    column("request", key=True),
    column("start", Time, key=True),
    column("end", Time),
    column("instrument"),
    column("holder", null=True),
    column("holder_name"),
    column("revision", sa.Integer),
    column("why"),
    sa.Index("unused_time_by_end", "end"),
)
part_approvals = state_table(
    "part_approvals", column("request", key=True), column("revision", sa.Integer, key=True), column("card")
)
_MISSED = sa.select(unused_time).where(unused_time.c.end > sa.bindparam("since"), unused_time.c.why == "no_show")
SLOTS = TypeAdapter(tuple[Slot, ...])


class Unused(Record):
    slot: Slot
    why: Literal["no_show", "late_cancellation", "finished_early"]


class Waiver(Record):
    rules: tuple[Waivable, ...]
    reason: UserText


class Revision(Record):
    """Everything that an approval is of. The content hash covers all of it."""

    request: RequestId
    revision: int
    holder: Holder
    instrument: InstrumentId
    slots: tuple[Slot, ...]
    purpose: UserText | None = None
    waiver: Waiver | None = None
    entered_by: Holder | None = None  # The approver who made it for its holder.
    entered_because: UserText | None = None
    agent: str | None = None  # The outside agent that made it for its holder.
    payer: Payer | None = None
    # The requests that are booked with it or not at all, itself included: an experiment's parts, a swap, or a gift.
    together: Annotated[tuple[RequestId, ...], UNLESS_EMPTY] = ()

    @property
    def account(self) -> str | None:
        return self.payer.account if self.payer else None

    @property
    def content(self) -> str:
        return text_of(self)

    @property
    def span(self) -> Slot:
        return Slot(self.slots[0].start, self.slots[-1].end)

    def unfinished(self, now: datetime) -> tuple[Slot, ...]:
        return tuple(slot for slot in self.slots if slot.end > now)

    def only(self, slots: tuple[Slot, ...]) -> "Revision":
        return self.model_copy(update={"slots": slots})


@dataclass(frozen=True, slots=True)
class Stored:
    """A revision as the table has it now."""

    of: Revision  # Less any time that was given up since its approval.
    as_proposed: Revision
    state: State
    hash: str  # As recorded when it was proposed.
    hash_now: str  # Of what is stored.
    reason: UserText | None
    changes: int  # Moves, shortenings and a cancellation, counted from the request's first booking.
    freed: tuple[Slot, ...]

    def with_time(self, slots: tuple[Slot, ...]) -> tuple[Slot, ...]:
        """Its slots, were that time which it gave up to come back."""
        dates = ([each for each in (*self.of.slots, *slots) if each.overlaps(date)] for date in self.as_proposed.slots)
        return tuple(
            Slot(min(each.start for each in parts), max(each.end for each in parts)) for parts in dates if parts
        )

    def last_form_of(self, date: Slot) -> Slot:
        """What is left of a date as it was proposed, or else what was left until it was given up."""
        return next((each for each in reversed((*self.freed, *self.of.slots)) if each.overlaps(date)), date)


@dataclass(frozen=True, slots=True)
class Request:
    """It may have a booked and a pending revision at once: a booking that someone wants to move."""

    id: RequestId
    revisions: tuple[Stored, ...]

    @property
    def holder(self) -> Holder:
        return (self.booked or self.current).of.holder

    @property
    def pending(self) -> Stored | None:
        return next((each for each in self.revisions if each.state == "pending"), None)

    @property
    def booked(self) -> Stored | None:
        return next((each for each in self.revisions if each.state == "booked"), None)

    @property
    def booking(self) -> Revision | None:
        """What it holds, less any time that was given up."""
        return booked.of if (booked := self.booked) else None

    @property
    def current(self) -> Stored:
        """What someone who asks about the request means."""
        released = (each for each in reversed(self.revisions) if each.state == "released")
        return self.pending or self.booked or next(released, self.revisions[-1])

    def revision(self, number: int) -> Stored:
        return self.revisions[number - 1]

    def new_in(self, revision: Revision) -> tuple[Slot, ...]:
        """The revision's slots that the request does not hold already."""
        booking = self.booking
        held = booking.slots if booking and booking.instrument == revision.instrument else ()
        return tuple(slot for slot in revision.slots if slot not in held)


def find_request(db: Database, request: RequestId) -> Request | None:
    found = tuple(map(_stored, db.select(revisions, request=request, order_by="revision")))
    return Request(request, found) if found else None


def known_request(db: Database, request: RequestId) -> Request:
    """For an id that came from the ledger itself."""
    found = find_request(db, request)
    if found is None:
        raise LookupError(f"{request} is missing from the ledger; run `lq audit verify`")
    return found


def missed_since(db: Database, since: datetime) -> list[Entry]:
    """The dates that were released as no-shows."""
    return [calendar.entry_of(row) for row in db.execute(_MISSED, {"since": since})]


def _stored(row: Row) -> Stored:
    reason = None if row.reason is None else UserText(row.reason)
    try:
        revision = Revision.model_validate_json(row.content)
        kept = revision.only(SLOTS.validate_json(row.kept)) if row.kept else revision
        freed = SLOTS.validate_json(row.freed) if row.freed else ()
    except ValidationError:
        # Pydantic's message would carry the purpose into the log.
        raise LedgerError(f"What is stored of {row.request} cannot be read. Run `lq audit verify`.") from None
    return Stored(kept, revision, row.state, row.hash, digest(row.content), reason, row.changes, freed)
