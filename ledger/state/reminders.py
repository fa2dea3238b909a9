"""Which bookings and cards their people have been reminded of, and who wants no reminders."""

from collections.abc import Sequence
from datetime import datetime

import sqlalchemy as sa

from ledger.events import Event
from ledger.state.calendar import asks, bookings
from ledger.state.cards import cards
from ledger.storage.statements import Database
from ledger.storage.tables import Time, column, state_table, upsert
from ledger.values import Handle, Record, RequestId, Slot, UserId

muted = state_table("reminders_off", column("user_id", key=True))
# By start, so that a booking that has moved is reminded of again, and one that was only extended is not.
reminded = state_table(
    "reminded", column("request", key=True), column("start", Time, key=True), column("user_id", key=True)
)
nudged = state_table("nudged", column("card", key=True), column("urgently", sa.Boolean, key=True))

sa.Index("bookings_by_start", bookings.c.start)

_MUTE = upsert(muted)
_UNMUTE = muted.delete().where(muted.c.user_id == sa.bindparam("of"))
_IS_MUTED = sa.select(muted).where(muted.c.user_id == sa.bindparam("of"))
_REMIND = reminded.insert()
_NUDGE = upsert(nudged)
_UNREMINDED = (
    sa.select(bookings)
    .where(
        bookings.c.start > sa.bindparam("after"),
        bookings.c.start <= sa.bindparam("until"),
        ~sa.exists().where(muted.c.user_id == bookings.c.holder),
        ~sa.exists().where(
            reminded.c.request == bookings.c.request,
            reminded.c.start == bookings.c.start,
            reminded.c.user_id == bookings.c.holder,
        ),
    )
    .order_by(bookings.c.start)
)

_OPEN = sa.select(cards.c.handle, cards.c.addressee).where(
    cards.c.state == "open", cards.c.issued_at <= sa.bindparam("issued_by")
)
_WAS_NUDGED = sa.exists().where(nudged.c.card == cards.c.handle)
_UNNUDGED = _OPEN.where(
    ~_WAS_NUDGED,
    cards.c.kind != "batch",  # Its requests have cards of their own.
    # A request's card closes when it lapses. Any other may be about something that is long over.
    sa.or_(cards.c.kind == "request", cards.c.issued_at > sa.bindparam("stale")),
)
_PRESSING = _OPEN.where(
    cards.c.kind == "request",
    ~_WAS_NUDGED.where(nudged.c.urgently),
    sa.exists().where(asks.c.request == cards.c.subject, asks.c.start < sa.bindparam("starts_before")),
)


class Coming(Record):
    """One date of a booking."""

    request: RequestId
    revision: int
    slot: Slot


class RemindersSet(Event):
    kind = "reminders_set"
    user: UserId
    on: bool

    def apply(self, db: Database) -> None:
        if self.on:
            db.execute(_UNMUTE, {"of": self.user})
        else:
            db.execute(_MUTE, {"user_id": self.user})


class _Settled(Event):
    user: UserId
    dates: tuple[Coming, ...]

    def apply(self, db: Database) -> None:
        rows = [{"request": each.request, "start": each.slot.start, "user_id": self.user} for each in self.dates]
        db.execute_each(_REMIND, rows)


class Reminded(_Settled):
    kind = "reminded"


class ReminderSkipped(_Settled):
    """They were booked so shortly before that the confirmation will do."""

    kind = "reminder_skipped"


class Nudged(Event):
    kind = "nudged"
    addressee: UserId
    cards: tuple[Handle, ...]
    urgent: tuple[Handle, ...]  # Those of them whose time is near.

    def apply(self, db: Database) -> None:
        for card in self.cards:
            db.execute(_NUDGE, {"card": card, "urgently": card in self.urgent})


def wants_reminders(db: Database, user: UserId) -> bool:
    return db.execute(_IS_MUTED, {"of": user}).first() is None


def unreminded(db: Database, after: datetime, until: datetime) -> list[tuple[UserId, Coming]]:
    """Members' bookings that start between those times."""
    return [
        (row.holder, Coming(request=row.request, revision=row.revision, slot=Slot(row.start, row.end)))
        for row in db.execute(_UNREMINDED, {"after": after, "until": until})
        if row.holder
    ]


def unnudged(db: Database, issued_by: datetime, stale: datetime) -> Sequence[tuple[Handle, UserId]]:
    return [(row.handle, row.addressee) for row in db.execute(_UNNUDGED, {"issued_by": issued_by, "stale": stale})]


def pressing(db: Database, issued_by: datetime, starts_before: datetime) -> Sequence[tuple[Handle, UserId]]:
    """The open cards for time that starts soon, whose addressees have not been told that it does."""
    rows = db.execute(_PRESSING, {"issued_by": issued_by, "starts_before": starts_before})
    return [(row.handle, row.addressee) for row in rows]


EVENTS = (RemindersSet, Reminded, ReminderSkipped, Nudged)
