"""What can happen to a request, and how each changes its revisions and the calendar."""

from typing import Annotated, Any, ClassVar

from ledger.booking import calendar
from ledger.booking.requests.state import (
    SLOTS,
    Basis,
    Revision,
    State,
    Unused,
    known_request,
    part_approvals,
    revisions,
    unused_time,
)
from ledger.core.events import Event, count_off
from ledger.core.lab import without
from ledger.core.storage.database import Database
from ledger.core.values import (
    UNLESS_EMPTY,
    Handle,
    Holder,
    InstrumentId,
    RequestId,
    Slot,
    UserText,
)

_ASK, _BOOK = calendar.asks.insert(), calendar.bookings.insert()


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
        kept = SLOTS.dump_json(tuple(without(list(stored.of.slots), list(self.freed)))).decode()
        self._mark(db, kept=kept, freed=SLOTS.dump_json(stored.freed + self.freed).decode(), changes=stored.changes + 1)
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
        as_json = {"kept": SLOTS.dump_json(kept).decode(), "freed": SLOTS.dump_json(freed).decode()}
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
