"""Reminders before a booking."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from ledger.past_events import commits_since
from ledger.state.members import has_left
from ledger.state.reminders import Reminded, ReminderSkipped, RemindersSet, unreminded, wants_reminders
from ledger.tools import Action, Caller, Level, Result, Role, tool
from ledger.transaction import Transaction
from ledger.values import UserId

LEAD = timedelta(hours=1)
_FRESH = LEAD + timedelta(minutes=15)  # Booked no earlier than this before its start, it needs no reminder.


class StopReminders(Action):
    """Stop reminding the sender of their bookings. This cancels nothing."""


class StartReminders(Action):
    """Remind the sender an hour before each of their bookings."""


class Remind(Action):
    """Remind one person of all their bookings that are about to start."""

    user: UserId


@dataclass(frozen=True)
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
    booked_at = {(each.request, each.revision): at for at, each in commits_since(tx.db, tx.now - _FRESH)}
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
    assert caller.user is not None
    if wants_reminders(tx.db, caller.user) != on:
        tx.record(RemindersSet(user=caller.user, on=on))
    return RemindersAre(on)


TOOLS = (stop_reminders, start_reminders, remind)
