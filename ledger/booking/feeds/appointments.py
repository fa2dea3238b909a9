"""Bookings as a calendar program needs them: each date under a name that it keeps when it moves."""

from dataclasses import dataclass
from datetime import timedelta
from itertools import count

import sqlalchemy as sa

from ledger.booking import calendar
from ledger.booking.feeds.state import Feed
from ledger.booking.requests.state import Request, Revision, Stored, known_request, revisions
from ledger.core.events import digest
from ledger.core.history import ledger_id
from ledger.core.restores import all_restores
from ledger.core.setup import setup
from ledger.core.storage.database import Database
from ledger.core.transaction import Transaction
from ledger.core.values import Entry, Slot, UserId, UserText
from ledger.people.roster.names import find_person, name_of

FEED_LOOKS_BACK = timedelta(days=90)
FEED_LOOKS_AHEAD = timedelta(days=2 * 366)

_AT_ONCE = 500
_CHANGES = (
    sa.select(revisions.c.request, sa.func.max(revisions.c.changes))
    .where(revisions.c.request.in_(sa.bindparam("requests", expanding=True)))
    .group_by(revisions.c.request)
)


@dataclass(frozen=True, slots=True)
class Appointment:
    uid: str
    sequence: int
    entry: Entry
    purpose: UserText | None
    cancelled: bool = False


def entries_in(tx: Transaction, feed: Feed) -> list[Entry]:
    """What stands. A subscriber drops what is no longer listed."""
    during = Slot(tx.now - FEED_LOOKS_BACK, tx.now + FEED_LOOKS_AHEAD)
    if feed.instrument:
        return calendar.booked_on(tx.db, feed.instrument, during)
    return [each for each in calendar.booked_by(tx.db, feed.user, during.start) if each.slot.overlaps(during)]


def version_of(tx: Transaction, feed: Feed, entries: list[Entry]) -> str:
    """It changes with all that the feed's calendar shows, and takes far less to find than the calendar does."""
    counts = dict[str, object]()
    requests = sorted({each.request for each in entries})
    for first in range(0, len(requests), _AT_ONCE):
        counts |= tx.db.execute(_CHANGES, {"requests": requests[first : first + _AT_ONCE]})
    dates = [(it.request, counts[it.request], it.instrument, it.slot, name_of(tx, it.holder)) for it in entries]
    around = tx.db.stamps.get(setup.name), _sequence_floor(tx.db)
    return digest(repr((feed, dates, find_person(tx, feed.user), around)))[:32]


def appointments_in(tx: Transaction, entries: list[Entry]) -> list[Appointment]:
    listed = {(each.request, each.slot) for each in entries}
    return [
        each
        for request in dict.fromkeys(each.request for each in entries)
        for each in appointments_of(tx, known_request(tx.db, request))
        if not each.cancelled and (request, each.entry.slot) in listed
    ]


def appointments_of(tx: Transaction, request: Request) -> list[Appointment]:
    """Every date of a request that is or was booked, those that were given up included."""
    last = request.booked or next(each for each in reversed(request.revisions) if each.state == "released")
    booking, dates = last.of, _numbered_dates(request.revisions[: last.of.revision])

    ledger, sequence = ledger_id(tx.db), last.changes + _sequence_floor(tx.db)

    def appointment(name: object, entry: Entry, *, cancelled: bool = False) -> Appointment:
        return Appointment(f"{request.id}-{name}@{ledger}.labquorum", sequence, entry, booking.purpose, cancelled)

    found = []
    # Latest first: where a date was cut in two, the part that lies ahead keeps the name.
    for entry in reversed(calendar.booked_for(tx.db, request.id)):
        number = next((number for number, slot in dates.items() if slot.overlaps(entry.slot)), None)
        if number is not None:
            del dates[number]
        found.append(appointment(number or f"used-{entry.slot.start:%Y%m%dT%H%M}", entry))
    if last.changes:  # Until then no calendar has heard of a date that was dropped while it was pending.
        for number, slot in dates.items():
            found.append(
                appointment(number, Entry(request.id, booking.instrument, slot, booking.holder), cancelled=True)
            )
    return sorted(found, key=lambda each: each.entry.slot)


def _sequence_floor(db: Database) -> int:
    """A calendar ignores a lower number than it has seen, and a restore forgets changes. It must fit 31 bits."""
    return max([0, *((each.resumed_at or 0) // 1000 - 1_700_000_000 for each in all_restores(db))])


def _numbered_dates(history: tuple[Stored, ...]) -> dict[int, Slot]:
    """Each date's number and the last times that it had, those of the last revision first."""
    dates: dict[int, Slot] = {}  # As they were proposed.
    last: dict[int, Slot] = {}
    standing: list[int] = []
    numbers = count(1)
    for stored in history:
        if stored.state not in ("booked", "superseded", "released"):
            continue
        slots = stored.as_proposed.slots
        carried = {number: slot for number in standing for slot in slots if dates[number].contains(slot)}
        moved = [slot for slot in slots if slot not in carried.values()]
        # A revision also leaves out the dates that are over, and those come before the ones that moved.
        left = sorted((number for number in standing if number not in carried), key=dates.__getitem__)
        heirs = left[max(len(left) - len(moved), 0) :]
        carried |= {heirs.pop(0) if heirs else next(numbers): slot for slot in moved}
        dates = carried | {number: slot for number, slot in dates.items() if number not in carried}
        standing = [number for number, slot in carried.items() if any(map(slot.overlaps, stored.of.slots))]
        last |= {number: stored.last_form_of(slot) for number, slot in carried.items()}
    return {number: last[number] for number in dates}


def appointments_for(tx: Transaction, reader: UserId | None, about: Revision) -> list[Appointment]:
    """What its holder's calendar must learn of a revision. Nothing, of one that was never booked."""
    if reader is None or reader != about.holder.user:
        return []
    request = known_request(tx.db, about.request)
    return appointments_of(tx, request) if request.revision(about.revision).state in ("booked", "released") else []
