"""Reminders before a booking, for those who want them."""

from collections.abc import Iterator
from datetime import timedelta

import sqlalchemy as sa
from pydantic import Field

from ledger.booking.calendar import bookings
from ledger.booking.requests.approvals import known_revision
from ledger.booking.requests.events import Committed
from ledger.booking.requests.state import Revision
from ledger.core.callers import Caller, Level, Role
from ledger.core.events import Event
from ledger.core.feature import Feature, News, Notice
from ledger.core.history import past_events
from ledger.core.lab import DAY_MINUTES
from ledger.core.storage.database import Database
from ledger.core.storage.tables import Time, column, state_table
from ledger.core.tools import Action, Result, tool
from ledger.core.transaction import Transaction
from ledger.core.values import Record, RequestId, Slot, UserId
from ledger.people.roster.state import has_left

muted = state_table("reminders_off", column("user_id", key=True))
# By start, so that a booking that has moved is reminded of again, and one that was only extended is not.
reminded = state_table(
    "reminded", column("request", key=True), column("start", Time, key=True), column("user_id", key=True)
)

sa.Index("bookings_by_start", bookings.c.start)
sa.Index("bookings_by_end", bookings.c.end)

reminded_of_end = state_table("reminded_of_end", column("request", key=True), column("end", Time, key=True))
reminder_times = state_table(
    "reminder_times", column("user_id", key=True), column("start", sa.Integer), column("end", sa.Integer)
)
_USUAL = 60  # Minutes before the start.
_MUTED = sa.exists().where(muted.c.user_id == bookings.c.holder)
_WITH_TIMES = bookings.outerjoin(reminder_times, reminder_times.c.user_id == bookings.c.holder)
_UNREMINDED = (
    sa.select(bookings)
    .select_from(_WITH_TIMES)
    .where(
        bookings.c.start > sa.bindparam("after"),
        bookings.c.start <= sa.bindparam("until"),
        sa.func.coalesce(reminder_times.c.start, _USUAL) == sa.bindparam("minutes"),
        ~_MUTED,
        ~sa.exists().where(
            reminded.c.request == bookings.c.request,
            reminded.c.start == bookings.c.start,
            reminded.c.user_id == bookings.c.holder,
        ),
    )
    .order_by(bookings.c.start)
)
_ENDING = (
    sa.select(bookings)
    .join(reminder_times, reminder_times.c.user_id == bookings.c.holder)
    .where(
        bookings.c.end > sa.bindparam("after"),
        bookings.c.end <= sa.bindparam("until"),
        bookings.c.start <= sa.bindparam("after"),
        reminder_times.c.end == sa.bindparam("minutes"),
        ~_MUTED,
        ~sa.exists().where(reminded_of_end.c.request == bookings.c.request, reminded_of_end.c.end == bookings.c.end),
    )
)
_CHOSEN = sa.select(reminder_times.c.start, reminder_times.c.end).distinct()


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
            db.delete(muted, user_id=self.user)
        else:
            db.upsert(muted, user_id=self.user)


class ReminderTimesSet(Event):
    """In minutes before a booking's start, and before its end. With 0, there is no such reminder."""

    kind = "reminder_times_set"
    user: UserId
    start: int
    end: int

    def apply(self, db: Database) -> None:
        db.upsert(reminder_times, user_id=self.user, start=self.start, end=self.end)


class RemindedOfEnd(Event):
    kind = "reminded_of_end"
    user: UserId
    dates: tuple[Coming, ...]

    def apply(self, db: Database) -> None:
        for each in self.dates:
            db.upsert(reminded_of_end, request=each.request, end=each.slot.end)


class _Settled(Event):
    user: UserId
    dates: tuple[Coming, ...]

    def apply(self, db: Database) -> None:
        rows = [{"request": each.request, "start": each.slot.start, "user_id": self.user} for each in self.dates]
        db.execute_each(reminded.insert(), rows)


class Reminded(_Settled):
    kind = "reminded"


class ReminderSkipped(_Settled):
    """They were booked so shortly before that the confirmation will do."""

    kind = "reminder_skipped"


def unreminded(tx: Transaction, *, of_end: bool = False) -> list[tuple[UserId, Coming]]:
    """Members' bookings whose start, or end, is as near as their holders have chosen."""
    chosen = {row.end if of_end else row.start for row in tx.db.execute(_CHOSEN)} | {0 if of_end else _USUAL}
    spans = (
        {"after": tx.now, "until": tx.now + timedelta(minutes=each), "minutes": each} for each in sorted(chosen - {0})
    )
    return [
        (row.holder, Coming(request=row.request, revision=row.revision, slot=Slot(row.start, row.end)))
        for span in spans
        for row in tx.db.execute(_ENDING if of_end else _UNREMINDED, span)
        if row.holder
    ]


_FRESH = timedelta(minutes=15)  # Booked no longer than this before its reminder is due, it needs none.


class StopReminders(Action):
    """Stop reminding the sender of their bookings. This cancels nothing."""


class StartReminders(Action):
    """Remind the sender of each of their bookings. A time that is left out stays as it is, at first an hour before."""

    before_start: int | None = Field(None, ge=0, le=7 * DAY_MINUTES, description="In minutes; 0 for no such reminder")
    before_end: int | None = Field(None, ge=0, le=DAY_MINUTES, description="In minutes; 0 for no such reminder")


class Remind(Action):
    """Remind one person of all their bookings that are about to start."""

    user: UserId


class RemindersAre(Result):
    on: bool
    before_start: timedelta
    before_end: timedelta


@tool(Level.OWN, Role.PROPOSER, read_back=True)
def stop_reminders(tx: Transaction, caller: Caller, action: StopReminders) -> Result:
    return _switch(tx, caller, on=False)


@tool(Level.OWN, Role.PROPOSER)
def start_reminders(tx: Transaction, caller: Caller, action: StartReminders) -> Result:
    start, end = before = times_of(tx, caller.member)
    start, end = (old if new is None else new for old, new in ((start, action.before_start), (end, action.before_end)))
    if (start, end) != before:
        tx.record(ReminderTimesSet(user=caller.member, start=start, end=end))
    return _switch(tx, caller, on=True)


def is_reminded(tx: Transaction, user: UserId) -> bool:
    return tx.db.find(muted, user_id=user) is None


def times_of(tx: Transaction, user: UserId) -> tuple[int, int]:
    row = tx.db.find(reminder_times, user_id=user)
    return (row.start, row.end) if row else (_USUAL, 0)


def due(tx: Transaction) -> Iterator[Action]:
    return (Remind(user=user) for user in dict(unreminded(tx) + unreminded(tx, of_end=True)) if not has_left(tx, user))


@tool(Level.OWN, Role.TIMER, due=due)
def remind(tx: Transaction, caller: Caller, action: Remind) -> Result:
    if ending := tuple(each for user, each in unreminded(tx, of_end=True) if user == action.user):
        tx.record(RemindedOfEnd(user=action.user, dates=ending))
    if not (coming := [each for user, each in unreminded(tx) if user == action.user]):
        return Result()
    recently = timedelta(minutes=times_of(tx, action.user)[0]) + _FRESH
    commits = past_events(tx.db, Committed, since=min(each.slot.start for each in coming) - recently)
    booked_at = {(each.request, each.revision): at for at, _, each in commits}
    fresh = tuple(
        each
        for each in coming
        if (at := booked_at.get((each.request, each.revision))) and each.slot.start - at < recently
    )
    if fresh:
        tx.record(ReminderSkipped(user=action.user, dates=fresh))
    if others := tuple(each for each in coming if each not in fresh):
        tx.record(Reminded(user=action.user, dates=others))
    return Result()


def _switch(tx: Transaction, caller: Caller, *, on: bool) -> RemindersAre:
    was_on = is_reminded(tx, caller.member)
    if was_on != on:
        tx.record(RemindersSet(user=caller.member, on=on))
    return RemindersAre(on, *(timedelta(minutes=each) for each in times_of(tx, caller.member)))


class AboutToStart(Result):
    dates: tuple[Revision, ...]  # Each with the one date that is meant.


class AboutToEnd(AboutToStart):
    pass


def on_reminded(tx: Transaction, event: Reminded | RemindedOfEnd) -> Iterator[News]:
    dates = (known_revision(tx, each.request, each.revision).only((each.slot,)) for each in event.dates)
    yield Notice(event.user, (AboutToStart if isinstance(event, Reminded) else AboutToEnd)(tuple(dates)))


FEATURE = Feature(
    tools=(stop_reminders, start_reminders, remind),
    events=(RemindersSet, ReminderTimesSet, Reminded, RemindedOfEnd, ReminderSkipped),
    news={Reminded: on_reminded, RemindedOfEnd: on_reminded},
)
