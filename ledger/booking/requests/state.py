"""Requests and their revisions, and the time that they ask for or hold."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, ClassVar, Literal

import sqlalchemy as sa
from pydantic import TypeAdapter, ValidationError

from ledger.booking import calendar
from ledger.core.errors import LedgerError
from ledger.core.events import Event, count_off, digest, text_of
from ledger.core.lab import without
from ledger.core.storage.database import Database, Row
from ledger.core.storage.tables import Time, column, state_table
from ledger.core.values import (
    UNLESS_EMPTY,
    Entry,
    Handle,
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
_ASK, _BOOK = calendar.asks.insert(), calendar.bookings.insert()
_MISSED = sa.select(unused_time).where(unused_time.c.end > sa.bindparam("since"), unused_time.c.why == "no_show")
_SLOTS = TypeAdapter(tuple[Slot, ...])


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
        kept = revision.only(_SLOTS.validate_json(row.kept)) if row.kept else revision
        freed = _SLOTS.validate_json(row.freed) if row.freed else ()
    except ValidationError:
        # Pydantic's message would carry the purpose into the log.
        raise LedgerError(f"What is stored of {row.request} cannot be read. Run `lq audit verify`.") from None
    return Stored(kept, revision, row.state, row.hash, digest(row.content), reason, row.changes, freed)


def _calendar_rows(new: Revision, slots: tuple[Slot, ...], **more: object) -> list[dict[str, Any]]:
    who = {"request": new.request, "holder": new.holder.user, "holder_name": new.holder.name.raw}
    return [{"instrument": new.instrument, "start": slot.start, "end": slot.end, **who, **more} for slot in slots]


def _add_bookings(db: Database, new: Revision, basis: Basis) -> None:
    db.execute_each(_BOOK, _calendar_rows(new, new.slots, revision=new.revision, basis=basis))


def _note_unused(db: Database, booked: Revision, unused: tuple[Unused, ...]) -> None:
    for each in unused:
        db.upsert(unused_time, **_calendar_rows(booked, (each.slot,), revision=booked.revision, why=each.why)[0])


def _forget_unused(db: Database, request: RequestId, back: tuple[Slot, ...]) -> None:
    for row in db.select(unused_time, request=request):
        if any(map(Slot(row.start, row.end).overlaps, back)):
            db.delete(unused_time, request=request, start=row.start)


class _OnRevision(Event):
    request: RequestId
    revision: int

    def _mark(self, db: Database, **changes: object) -> None:
        db.update(revisions, {"request": self.request, "revision": self.revision}, **changes)


class _NewRevision(Event):
    content: Revision
    hash: str

    def _store(self, db: Database, state: State) -> None:
        new = self.content
        if new.revision == 1:
            count_off(db, new.request)
        row = {"request": new.request, "revision": new.revision, "hash": self.hash, "content": new.content}
        db.insert(revisions, state=state, changes=0, **row)


class Proposed(_NewRevision):
    kind = "proposed"

    def apply(self, db: Database) -> None:
        new, wanted = self.content, self.content.slots
        if new.revision > 1:
            wanted = known_request(db, new.request).new_in(new) or wanted
            db.update(revisions, {"request": new.request, "state": "pending"}, state="revised")
            db.delete(calendar.asks, request=new.request)
        self._store(db, "pending")
        db.execute_each(_ASK, _calendar_rows(new, wanted))


class Entered(_NewRevision):
    """A booking that was made elsewhere, and so was never pending."""

    kind = "entered"
    basis: Basis

    def apply(self, db: Database) -> None:
        self._store(db, "booked")
        _add_bookings(db, self.content, self.basis)


class Committed(_OnRevision):
    kind = "committed"
    hash: str
    basis: Basis
    card: Handle | None = None
    grant: str | None = None
    granted_by: Holder | None = None  # Who gave the grant; or who answered the card, if that was earlier.
    used: tuple[Slot, ...] = ()  # Of the booking that this one replaces.

    def apply(self, db: Database) -> None:
        request = known_request(db, self.request)
        earlier = [each.changes + 1 for each in request.revisions if each.state in ("booked", "released")]
        if earlier:
            db.update(revisions, {"request": self.request, "state": "booked"}, state="superseded")
            calendar.cut_bookings(db, self.request, keep=self.used)
            _forget_unused(db, self.request, request.new_in(request.revision(self.revision).of))
        self._mark(db, state="booked", changes=max(earlier, default=0))
        db.delete(calendar.asks, request=self.request)
        _add_bookings(db, request.revision(self.revision).of, self.basis)


class Ended(_OnRevision):
    """A pending revision that will never be booked."""

    state: ClassVar[State]
    reason: UserText | None = None

    def apply(self, db: Database) -> None:
        self._mark(db, state=self.state, reason=self.reason.raw if self.reason else None)
        db.delete(calendar.asks, request=self.request)


class Withdrawn(Ended):
    kind = state = "withdrawn"


class Declined(Ended):
    kind = state = "declined"

    def apply(self, db: Database) -> None:
        for each in calendar.asked_for(db, self.request):
            db.upsert(calendar.vetoes, instrument=each.instrument, start=each.slot.start, end=each.slot.end)
        super().apply(db)


class Lapsed(Ended):
    kind = state = "lapsed"


class Lost(Ended):
    kind = state = "lost"
    winner: RequestId


class Abandoned(Ended):
    """It was to be booked together with another request, which will not be."""

    kind, state = "abandoned", "withdrawn"
    because_of: RequestId


part_approvals = state_table(
    "part_approvals", column("request", key=True), column("revision", sa.Integer, key=True), column("card")
)


class PartApproved(_OnRevision):
    """It is booked once the requests that go with it are approved too."""

    kind = "part_approved"
    hash: str
    card: Handle

    def apply(self, db: Database) -> None:
        db.upsert(part_approvals, request=self.request, revision=self.revision, card=self.card)


class Released(_OnRevision):
    kind = "released"
    used: tuple[Slot, ...] = ()  # Stays on record.
    unused: Annotated[tuple[Unused, ...], UNLESS_EMPTY] = ()

    def apply(self, db: Database) -> None:
        stored = known_request(db, self.request).revision(self.revision)
        self._mark(db, state="released", changes=stored.changes + 1)
        _note_unused(db, stored.of, self.unused)
        calendar.cut_bookings(db, self.request, keep=self.used)


class Shortened(_OnRevision):
    """Part of a booking was given up: its end, its start, or one of its dates."""

    kind = "shortened"
    freed: tuple[Slot, ...]
    unused: Annotated[tuple[Unused, ...], UNLESS_EMPTY] = ()

    def apply(self, db: Database) -> None:
        stored = known_request(db, self.request).revision(self.revision)
        _note_unused(db, stored.of, self.unused)
        kept = _SLOTS.dump_json(tuple(without(list(stored.of.slots), list(self.freed)))).decode()
        self._mark(
            db, kept=kept, freed=_SLOTS.dump_json(stored.freed + self.freed).decode(), changes=stored.changes + 1
        )
        held = [each.slot for each in calendar.booked_for(db, self.request)]
        calendar.cut_bookings(db, self.request, keep=without(held, list(self.freed)))


class Reinstated(_OnRevision):
    """Its holder took back giving up that time. It is booked under the approval that it had, which is named here."""

    kind = "reinstated"
    hash: str
    slots: tuple[Slot, ...]
    basis: Basis
    card: Handle | None = None
    grant: str | None = None

    def apply(self, db: Database) -> None:
        stored = known_request(db, self.request).revision(self.revision)
        _forget_unused(db, self.request, self.slots)
        kept = stored.with_time(self.slots)
        freed = tuple(each for each in stored.freed if each not in self.slots)
        as_json = {"kept": _SLOTS.dump_json(kept).decode(), "freed": _SLOTS.dump_json(freed).decode()}
        self._mark(db, state="booked", changes=stored.changes + 1, **as_json)
        whole = [each for each in kept if any(map(each.overlaps, self.slots))]
        held = [each.slot for each in calendar.booked_for(db, self.request)]
        calendar.cut_bookings(db, self.request, keep=without(held, whole))
        _add_bookings(db, stored.of.only(tuple(whole)), self.basis)


class ReasonGiven(_OnRevision):
    """For a decline that had none."""

    kind = "reason_given"
    reason: UserText

    def apply(self, db: Database) -> None:
        self._mark(db, reason=self.reason.raw)


class Overruled(_OnRevision):
    """An approver cancelled another's time. The event that frees it follows."""

    kind = "overruled"
    instrument: InstrumentId
    slots: tuple[Slot, ...]
    reason: UserText

    def apply(self, db: Database) -> None:
        for slot in self.slots:
            db.upsert(calendar.vetoes, instrument=self.instrument, start=slot.start, end=slot.end)


EVENTS = (
    Proposed,
    Entered,
    Committed,
    Withdrawn,
    Declined,
    Lapsed,
    Lost,
    Abandoned,
    PartApproved,
    Released,
    Shortened,
    Reinstated,
    ReasonGiven,
    Overruled,
)
