"""Checking in, and releasing a booking that nobody has begun. Only a holder who was asked to check in can miss it."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from typing import Any

from ledger.booking import calendar
from ledger.booking.attendance.no_shows import mark_no_show
from ledger.booking.faults import open_faults
from ledger.booking.requests.approvals import known_revision
from ledger.booking.requests.events import Committed, Proposed
from ledger.booking.requests.proposals import own_request
from ledger.booking.requests.state import Revision, known_request, missed_since
from ledger.core import notes
from ledger.core.callers import Caller, Level, Role
from ledger.core.events import Event
from ledger.core.feature import Feature, News, Notice
from ledger.core.history import past_events
from ledger.core.lab import Instrument
from ledger.core.refusals import Refusal, unless_refused
from ledger.core.storage.database import Database, Row
from ledger.core.storage.tables import Time, column, state_table
from ledger.core.tools import Action, RequestArgument, Result, tool
from ledger.core.transaction import Transaction
from ledger.core.values import DAWN, Entry, RequestId, Slot, UserId, stamp
from ledger.people.roster.state import has_left

EARLY = timedelta(minutes=15)  # A booking can be begun this long before its start.
_PROMPTLY = timedelta(minutes=5)  # A holder who is asked late loses no more of their time than this, nor over half.

check_ins = state_table(
    "check_ins",
    column("request", key=True),
    column("start", Time, key=True),
    column("user_id", key=True),
    column("since", Time, null=True),  # Their time to check in runs from then. None once they have.
)


class _AboutDate(Event):
    request: RequestId
    revision: int
    slot: Slot
    user: UserId


class CheckedIn(_AboutDate):
    kind = "checked_in"

    def apply(self, db: Database) -> None:
        db.upsert(check_ins, request=self.request, start=self.slot.start, user_id=self.user, since=None)


class AskedToCheckIn(_AboutDate):
    kind = "asked_to_check_in"
    since: datetime

    def apply(self, db: Database) -> None:
        db.upsert(check_ins, request=self.request, start=self.slot.start, user_id=self.user, since=self.since)


class CheckIn(Action):
    """The sender is at the instrument, and begins their booking."""

    request: RequestArgument | None = None


class WatchCheckIn(Action):
    """Ask a holder to check in as their booking begins, or release it once their time for that is over."""

    request: RequestId


class Begun(Result):
    dates: tuple[Revision, ...]  # Each with the one date that is meant.


class PleaseCheckIn(Result):
    date: Revision
    by: datetime


class NothingToBegin(Refusal):
    code = "not_under_way"
    early: timedelta = EARLY


@tool(Level.OWN, Role.PROPOSER)
def check_in(tx: Transaction, caller: Caller, action: CheckIn) -> Result:
    if action.request:
        unless_refused(own_request(tx, caller, action.request))
    ahead = calendar.booked_by(tx.db, caller.member, tx.now)
    meant = [each for each in ahead if each.slot.start <= tx.now + EARLY and action.request in (None, each.request)]
    for each in meant:
        check_in_to(tx, each)
    return Begun(tuple(date_of(tx, each) for each in meant)) if meant else NothingToBegin()


def check_in_to(tx: Transaction, entry: Entry) -> None:
    if entry.slot.start <= tx.now + EARLY and not has_checked_in(tx, entry):
        tx.record(CheckedIn(**_about(tx, entry)))


def has_checked_in(tx: Transaction, entry: Entry) -> bool:
    row = _row(tx, entry)
    return row is not None and row.since is None


def date_of(tx: Transaction, entry: Entry) -> Revision:
    request = known_request(tx.db, entry.request)
    return (request.booked or request.current).of.only((entry.slot,))


def deadline_of(tx: Transaction, entry: Entry) -> datetime | None:
    """Time in which the service was down or behind counts against nobody."""
    minutes, row = tx.lab.instrument_or_retired(entry.instrument).check_in_minutes, _row(tx, entry)
    if not (minutes and row and row.since):
        return None
    caught_up = datetime.fromisoformat(notes.read_all(tx).get(notes.CAUGHT_UP, stamp(DAWN)))
    since: datetime = max(row.since, caught_up)
    return since + timedelta(minutes=minutes)


def _row(tx: Transaction, entry: Entry) -> Row | None:
    return tx.db.find(check_ins, request=entry.request, start=entry.slot.start, user_id=entry.holder.user)


def _about(tx: Transaction, entry: Entry) -> dict[str, Any]:
    return {
        "request": entry.request,
        "revision": date_of(tx, entry).revision,
        "slot": entry.slot,
        "user": entry.holder.user,
    }


def _to_act_on(tx: Transaction, instruments: Iterable[Instrument]) -> Iterator[Entry]:
    watched = [each.id for each in instruments if each.check_in_minutes]
    faulty = {each.instrument for each in open_faults(tx.db)} if watched else ()
    now = Slot(tx.now, tx.now + timedelta(seconds=1))
    for entry in (it for each in watched if each not in faulty for it in calendar.booked_on(tx.db, each, now)):
        if entry.holder.user and not has_left(tx, entry.holder.user):
            deadline = deadline_of(tx, entry)
            if _row(tx, entry) is None or (deadline and deadline <= tx.now):
                yield entry


def due(tx: Transaction) -> Iterator[Action]:
    return (WatchCheckIn(request=each.request) for each in _to_act_on(tx, tx.lab.instruments))


@tool(Level.GRANTED, Role.TIMER, due=due)
def watch_check_in(tx: Transaction, caller: Caller, action: WatchCheckIn) -> Result:
    booked_on = {each.instrument for each in calendar.booked_for(tx.db, action.request)}
    instruments = map(tx.lab.instrument_or_retired, booked_on)
    for entry in [each for each in _to_act_on(tx, instruments) if each.request == action.request]:
        if _row(tx, entry):
            mark_no_show(tx, entry)
        else:
            lately = past_events(tx.db, Committed, since=tx.now - _PROMPTLY)
            approved = (at for at, _, each in lately if each.request == entry.request)
            minutes = tx.lab.instrument_or_retired(entry.instrument).check_in_minutes or 0
            lost = min(_PROMPTLY, timedelta(minutes=minutes // 2))
            tx.record(AskedToCheckIn(**_about(tx, entry), since=max(entry.slot.start, tx.now - lost, *approved)))
    return Result()


def after_committed(tx: Transaction, event: Committed) -> None:
    """Whoever is at the instrument stays checked in through a change. Anyone else's time to check in starts again."""
    dates = calendar.booked_for(tx.db, event.request) if event.revision > 1 else []
    for entry in _taken_up_late(tx, event):
        check_in_to(tx, entry)
    for entry in (each for each in dates if each.slot.start <= tx.now + EARLY and each.slot.end > tx.now):
        until_now = (each for each in dates if each.slot.end == tx.minute and each.holder == entry.holder)
        if any(has_checked_in(tx, each) for each in until_now):
            check_in_to(tx, entry)
        elif deadline_of(tx, entry):
            tx.record(AskedToCheckIn(**_about(tx, entry), since=tx.now))


def _taken_up_late(tx: Transaction, event: Committed) -> Iterator[Entry]:
    """Whoever arrives after their no-show, and asks for the rest from then on, has said that they are there."""
    missed = missed_since(tx.db, tx.now) if event.revision == 1 else ()
    for entry in calendar.booked_for(tx.db, event.request) if missed else ():
        theirs = (each.slot for each in missed if (each.holder, each.instrument) == (entry.holder, entry.instrument))
        lately = (each.content for *_, each in past_events(tx.db, Proposed, since=entry.slot.start - EARLY))
        asked = (each.request for each in lately if not (each.entered_by or each.agent))
        if any(map(entry.slot.overlaps, theirs)) and event.request in asked:
            yield entry


def on_asked(tx: Transaction, event: AskedToCheckIn) -> Iterator[News]:
    date = known_revision(tx, event.request, event.revision).only((event.slot,))
    if by := deadline_of(tx, Entry(date.request, date.instrument, event.slot, date.holder)):
        yield Notice(event.user, PleaseCheckIn(date, by))


FEATURE = Feature(
    tools=(check_in, watch_check_in),
    events=(CheckedIn, AskedToCheckIn),
    follows={Committed: after_committed},
    news={AskedToCheckIn: on_asked},
)
