"""Feeds, and bookings as a calendar program needs them: each date under a name that it keeps when it moves."""

import secrets
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import count

from pydantic import Field

from ledger.authority import is_pi
from ledger.lab import Instrument
from ledger.mail import feed_secrets, notes
from ledger.naming import member_or_former
from ledger.past_events import ledger_id
from ledger.planning import instrument_named
from ledger.refusals import Refusal, WrittenByAi
from ledger.state import calendar
from ledger.state.calendars import Feed, FeedGiven, FeedsRevoked, feeds_of, find_feed
from ledger.state.members import has_left
from ledger.state.requests import Request, Stored, known_request
from ledger.state.restores import all_restores
from ledger.storage.statements import Database
from ledger.tools import AboutMember, Action, Caller, Level, Result, Role, tool
from ledger.transaction import Transaction
from ledger.values import Entry, Holder, InstrumentId, Slot, UserText

MOST_FEEDS = 50  # For one person.
FEED_LOOKS_BACK = timedelta(days=90)
FEED_LOOKS_AHEAD = timedelta(days=2 * 366)


class GiveFeed(Action):
    """Send the sender a private link to which a calendar program can subscribe."""

    instrument: InstrumentId | None = Field(None, description="Leave it out for the sender's own bookings")


class RevokeFeeds(Action):
    """Make the sender's calendar links stop working."""

    instrument: InstrumentId | None = Field(None, description="Only the links to this instrument's calendar")


class RevokeMemberFeeds(AboutMember):
    """Make all of a member's calendar links stop working."""


@dataclass(frozen=True, slots=True)
class Appointment:
    uid: str
    sequence: int
    entry: Entry
    purpose: UserText | None
    cancelled: bool = False


@dataclass(frozen=True)
class NewFeed(Result):
    instrument: Instrument | None
    public_url: str
    secret: str = field(repr=False)


@dataclass(frozen=True)
class FeedsEnded(Result):
    count: int
    member: Holder | None = None  # If they were not the sender's own.


@dataclass(frozen=True)
class NoPublicUrl(Refusal):
    code = "no_public_url"


@dataclass(frozen=True)
class TooManyFeeds(Refusal):
    code = "too_many_feeds"
    limit: int = MOST_FEEDS


@tool(Level.OWN, Role.PROPOSER)
def give_feed(tx: Transaction, caller: Caller, action: GiveFeed) -> Result:
    assert caller.user is not None
    if caller.by_ai:
        return WrittenByAi()
    instrument = instrument_named(tx, action.instrument) if action.instrument else None
    if isinstance(instrument, Refusal):
        return instrument
    public_url = notes.read_all(tx).get(notes.PUBLIC_URL)
    if not public_url:
        return NoPublicUrl()
    if len(feeds_of(tx.db, caller.user)) >= MOST_FEEDS:
        return TooManyFeeds()
    feed = secrets.token_hex(8)
    tx.record(FeedGiven(feed=feed, user=caller.user, instrument=instrument.id if instrument else None))
    return NewFeed(instrument, public_url, feed_secrets.issue(tx, feed))


@tool(Level.OWN, Role.PROPOSER, read_back=True)
def revoke_feeds(tx: Transaction, caller: Caller, action: RevokeFeeds) -> Result:
    assert caller.user is not None
    instrument = instrument_named(tx, action.instrument) if action.instrument else None
    if isinstance(instrument, Refusal):
        return instrument
    feeds = [each for each in feeds_of(tx.db, caller.user) if instrument is None or each.instrument == instrument.id]
    return FeedsEnded(end_feeds(tx, feeds))


@tool(Level.GRANTED, Role.DESK, read_back=True, admits=is_pi)
def revoke_member_feeds(tx: Transaction, caller: Caller, action: RevokeMemberFeeds) -> Result:
    member = member_or_former(tx, caller, action.username)
    if isinstance(member, Refusal):
        return member
    assert member.user is not None
    return FeedsEnded(end_feeds(tx, feeds_of(tx.db, member.user)), member)


def end_feeds(tx: Transaction, feeds: list[Feed]) -> int:
    """Of one person."""
    if feeds:
        ended = tx.record(FeedsRevoked(feeds=tuple(each.id for each in feeds), user=feeds[0].user))
        feed_secrets.forget(tx, ended.feeds)
    return len(feeds)


def feed_at(tx: Transaction, secret: str) -> Feed | None:
    name = feed_secrets.feed_opened_by(tx, secret)
    feed = find_feed(tx.db, name) if name else None
    return feed if feed and not has_left(tx, feed.user) else None


def appointments_in(tx: Transaction, feed: Feed) -> list[Appointment]:
    """What stands. A subscriber drops what is no longer listed."""
    during = Slot(tx.now - FEED_LOOKS_BACK, tx.now + FEED_LOOKS_AHEAD)
    if feed.instrument:
        entries = calendar.booked_on(tx.db, feed.instrument, during)
    else:
        entries = [each for each in calendar.booked_by(tx.db, feed.user, during.start) if each.slot.overlaps(during)]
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

    def appointment(name: object, entry: Entry, *, cancelled: bool = False) -> Appointment:
        uid = f"{request.id}-{name}@{tx.once(ledger_id)}.labquorum"
        return Appointment(uid, last.changes + tx.once(_sequence_floor), entry, booking.purpose, cancelled)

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


def _numbered_dates(revisions: tuple[Stored, ...]) -> dict[int, Slot]:
    """Each date's number and the last times that it had, those of the last revision first."""
    dates: dict[int, Slot] = {}  # As they were proposed.
    last: dict[int, Slot] = {}
    standing: list[int] = []
    numbers = count(1)
    for stored in revisions:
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


TOOLS = (give_feed, revoke_feeds, revoke_member_feeds)
