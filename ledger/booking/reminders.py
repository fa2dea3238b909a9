"""Reminders before a booking, for those who want them."""

from collections.abc import Iterator
from datetime import datetime, timedelta

import sqlalchemy as sa

from ledger.booking.calendar import bookings
from ledger.booking.requests.approvals import known_revision
from ledger.booking.requests.state import Committed, Revision
from ledger.core.callers import Caller, Level, Role
from ledger.core.events import Event
from ledger.core.feature import Feature, News, Notice
from ledger.core.history import past_events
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


def unreminded(db: Database, after: datetime, until: datetime) -> list[tuple[UserId, Coming]]:
    """Members' bookings that start between those times."""
    return [
        (row.holder, Coming(request=row.request, revision=row.revision, slot=Slot(row.start, row.end)))
        for row in db.execute(_UNREMINDED, {"after": after, "until": until})
        if row.holder
    ]


LEAD = timedelta(hours=1)
_FRESH = LEAD + timedelta(minutes=15)  # Booked no earlier than this before its start, it needs no reminder.


class StopReminders(Action):
    """Stop reminding the sender of their bookings. This cancels nothing."""


class StartReminders(Action):
    """Remind the sender an hour before each of their bookings."""


class Remind(Action):
    """Remind one person of all their bookings that are about to start."""

    user: UserId


class RemindersAre(Result):
    on: bool


@tool(Level.OWN, Role.PROPOSER, read_back=True)
def stop_reminders(tx: Transaction, caller: Caller, action: StopReminders) -> Result:
    return _switch(tx, caller, on=False)


@tool(Level.OWN, Role.PROPOSER)
def start_reminders(tx: Transaction, caller: Caller, action: StartReminders) -> Result:
    return _switch(tx, caller, on=True)


def due(tx: Transaction) -> Iterator[Action]:
    return (Remind(user=user) for user in dict(unreminded(tx.db, tx.now, tx.now + LEAD)) if not has_left(tx, user))


@tool(Level.OWN, Role.TIMER, due=due)
def remind(tx: Transaction, caller: Caller, action: Remind) -> Result:
    coming = [each for user, each in unreminded(tx.db, tx.now, tx.now + LEAD) if user == action.user]
    commits = past_events(tx.db, Committed, since=tx.now - _FRESH)
    booked_at = {(each.request, each.revision): at for at, _, each in commits}
    fresh = tuple(
        each
        for each in coming
        if (at := booked_at.get((each.request, each.revision))) and each.slot.start - at < _FRESH
    )
    if fresh:
        tx.record(ReminderSkipped(user=action.user, dates=fresh))
    if others := tuple(each for each in coming if each not in fresh):
        tx.record(Reminded(user=action.user, dates=others))
    return Result()


def _switch(tx: Transaction, caller: Caller, *, on: bool) -> RemindersAre:
    was_on = tx.db.find(muted, user_id=caller.member) is None
    if was_on != on:
        tx.record(RemindersSet(user=caller.member, on=on))
    return RemindersAre(on)


class AboutToStart(Result):
    dates: tuple[Revision, ...]  # Each with the one date that is meant.


def on_reminded(tx: Transaction, event: Reminded) -> Iterator[News]:
    dates = (known_revision(tx, each.request, each.revision).only((each.slot,)) for each in event.dates)
    yield Notice(event.user, AboutToStart(tuple(dates)))


FEATURE = Feature(
    tools=(stop_reminders, start_reminders, remind),
    events=(RemindersSet, Reminded, ReminderSkipped),
    news={Reminded: on_reminded},
)
