"""Who waits for which time. An entry counts until its time ends, and so needs no event to expire."""

from collections.abc import Iterator
from datetime import datetime

import sqlalchemy as sa

from ledger.booking.calendar import bookings
from ledger.core.events import Event, count_off, text_of
from ledger.core.storage.database import Database
from ledger.core.storage.tables import Time, column, state_table
from ledger.core.values import InstrumentId, Record, RequestId, Slot, UserId, UserText

waits = state_table(
    "waitlist",
    column("id", key=True),
    column("user_id"),
    column("instrument"),
    column("start", Time),
    column("end", Time),
    column("is_window", sa.Boolean),
    column("content"),
    column("offered_at", Time, null=True),
    sa.Index("waitlist_by_end", "end"),
)

_NOW = sa.bindparam("now", type_=Time)
_LIVE = sa.select(waits).where(waits.c.end > _NOW).order_by(sa.func.length(waits.c.id), waits.c.id)
_WAITING = _LIVE.where(waits.c.offered_at.is_(None))
_OFFERED = _LIVE.where(waits.c.offered_at.is_not(None))
_ON_INSTRUMENT = _LIVE.where(waits.c.instrument == sa.bindparam("on"))
_OF_USER = _WAITING.where(waits.c.user_id == sa.bindparam("user"))
_FROM = sa.case((waits.c.start > _NOW, waits.c.start), else_=_NOW)
# Bookings never overlap, so the first by end is the first by start, and the rest of the calendar need not be read.
# It blocks a slot that it touches, and a window that it fills.
_IS_BLOCKED = (
    sa.select(
        sa.and_(
            bookings.c.start < waits.c.end,
            sa.or_(~waits.c.is_window, sa.and_(bookings.c.start <= _FROM, bookings.c.end >= waits.c.end)),
        )
    )
    .where(
        bookings.c.instrument == waits.c.instrument,
        bookings.c.end > _FROM,
        bookings.c.holder.is_distinct_from(waits.c.user_id),
    )
    .order_by(bookings.c.end)
    .limit(1)
    .scalar_subquery()
)
_HOPEFUL = _WAITING.where(~sa.func.coalesce(_IS_BLOCKED, sa.false(), type_=sa.Boolean))
_OWN = waits.alias("own")
_HOPEFUL_BESIDE = _HOPEFUL.where(
    waits.c.instrument.in_(
        sa.select(_OWN.c.instrument).where(_OWN.c.user_id == sa.bindparam("user"), _OWN.c.end > _NOW)
    )
)
_TAKEN_AFTER = (
    sa.select(bookings.c.start, bookings.c.end)
    .where(
        bookings.c.instrument == sa.bindparam("on"),
        bookings.c.end > sa.bindparam("after"),
        bookings.c.holder.is_distinct_from(sa.bindparam("user", type_=bookings.c.holder.type)),
    )
    .order_by(bookings.c.end)
    .limit(3)
)


class Wait(Record):
    id: str
    user: UserId
    instrument: InstrumentId
    slot: Slot
    minutes: int | None = None  # If given, the slot is a window to find this many minutes in.
    purpose: UserText | None = None
    moving: RequestId | None = None  # The request that would move there.
    starting: datetime | None = None  # Which of its dates.
    account: str | None = None


class WaitlistJoined(Event):
    kind = "waitlist_joined"
    wait: Wait

    def apply(self, db: Database) -> None:
        wait = self.wait
        count_off(db, wait.id)
        time = {"start": wait.slot.start, "end": wait.slot.end, "is_window": wait.minutes is not None}
        db.insert(waits, id=wait.id, user_id=wait.user, instrument=wait.instrument, content=text_of(wait), **time)


class WaitlistLeft(Event):
    kind = "waitlist_left"
    wait: str

    def apply(self, db: Database) -> None:
        db.delete(waits, id=self.wait)


class Opening(Record):
    wait: Wait
    slot: Slot


class WaitlistOffered(Event):
    """One person was told of the time that has freed up for them. Nothing was asked for, or booked."""

    kind = "waitlist_offered"
    openings: tuple[Opening, ...]
    at: datetime

    def apply(self, db: Database) -> None:
        for each in self.openings:
            db.update(waits, {"id": each.wait.id}, offered_at=self.at)


def waits_of(db: Database, user: UserId, now: datetime) -> list[Wait]:
    return _read(db, _OF_USER, user=user, now=now)


def all_waits(db: Database, now: datetime) -> list[Wait]:
    return _read(db, _WAITING, now=now)


def waits_on(db: Database, instrument: InstrumentId, now: datetime) -> list[Wait]:
    """With those whose time has been offered."""
    return _read(db, _ON_INSTRUMENT, on=instrument, now=now)


def hopeful(db: Database, now: datetime, beside: UserId | None = None) -> list[Wait]:
    """In order of joining, less those that someone else's booking plainly still blocks.

    With `beside`, only on the instruments for which that person waits.
    """
    return _read(db, _HOPEFUL_BESIDE, now=now, user=beside) if beside else _read(db, _HOPEFUL, now=now)


def _read(db: Database, query: sa.Executable, **values: object) -> list[Wait]:
    return [Wait.model_validate_json(row.content) for row in db.execute(query, values)]


def taken_by_others(db: Database, wait: Wait, during: Slot) -> Iterator[Slot]:
    after = during.start
    while rows := db.execute(_TAKEN_AFTER, {"on": wait.instrument, "after": after, "user": wait.user}):
        for start, after in rows:
            if start >= during.end:
                return
            yield Slot(start, after)


def offered(db: Database, now: datetime) -> list[tuple[Wait, datetime]]:
    return [(Wait.model_validate_json(row.content), row.offered_at) for row in db.execute(_OFFERED, {"now": now})]
