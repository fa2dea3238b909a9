"""Calendar feeds, and bookings brought in from a calendar."""

import secrets
from dataclasses import dataclass, field

import sqlalchemy as sa
from pydantic import Field

from ledger.approvals import end_rivals
from ledger.arrivals import Arrival, Fate, judge
from ledger.authority import is_pi
from ledger.events import digest
from ledger.features.setup import Recorded
from ledger.lab import Instrument
from ledger.mail import feed_secrets, notes
from ledger.mail.people import people
from ledger.planning import instrument_named
from ledger.refusals import Refusal, member_named
from ledger.state.calendars import Feed, FeedGiven, FeedsRevoked, HolderFound, ImportNoted, feeds_of, find_feed
from ledger.state.requests import Entered
from ledger.tools import AboutMember, Action, Caller, Level, Result, Role, tool
from ledger.transaction import Transaction
from ledger.values import Holder, InstrumentId, UserId

MOST_FEEDS = 50  # For one person.

_NAMED = sa.select(people.c.user_id).where(people.c.username == sa.bindparam("name"))


class GiveFeed(Action):
    """Send the sender a private link to which a calendar program can subscribe."""

    instrument: InstrumentId | None = Field(None, description="Leave it out for the sender's own bookings")


class RevokeFeeds(Action):
    """Make the sender's calendar links stop working."""

    instrument: InstrumentId | None = Field(None, description="Only the links to this instrument's calendar")


class RevokeMemberFeeds(AboutMember):
    """Make all of a member's calendar links stop working, as when they leave the lab."""


class ImportBookings(Action):
    """Enter bookings from a calendar, but none that was imported before or that overlaps a booking."""

    arrivals: tuple[Arrival, ...]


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
    return FeedsEnded(_revoke(tx, feeds))


@tool(Level.GRANTED, Role.DESK, read_back=True, admits=is_pi)
def revoke_member_feeds(tx: Transaction, caller: Caller, action: RevokeMemberFeeds) -> Result:
    member = member_named(caller, action.username)
    if isinstance(member, Refusal):
        return member
    return FeedsEnded(_revoke(tx, feeds_of(tx.db, caller.named[action.username])), member)


def _revoke(tx: Transaction, feeds: list[Feed]) -> int:
    if feeds:
        ended = tx.record(FeedsRevoked(feeds=tuple(each.id for each in feeds), user=feeds[0].user))
        feed_secrets.forget(tx, ended.feeds)
    return len(feeds)


def feed_at(tx: Transaction, secret: str) -> Feed | None:
    feed = feed_secrets.feed_opened_by(tx, secret)
    return find_feed(tx.db, feed) if feed else None


def known_as(tx: Transaction, username: str) -> UserId | None:
    """Who was last seen under that name, for want of Mattermost. Nobody, if a rename has left two."""
    found = tx.db.scalars(_NAMED, {"name": username})
    return UserId(found[0]) if len(found) == 1 else None


@tool(Level.GRANTED, Role.OPERATOR)
def import_bookings(tx: Transaction, caller: Caller, action: ImportBookings) -> Result:
    for arrival, verdict in zip(action.arrivals, judge(tx, action.arrivals), strict=True):
        if verdict.fate is Fate.HOLDER_FOUND:
            new = arrival.as_revision(verdict.request, 2)
            tx.record(HolderFound(content=new, hash=digest(new.content), basis="import"))
        elif verdict.fate is Fate.NEW:
            new, slot = arrival.as_revision(verdict.request), arrival.slot
            tx.record(Entered(content=new, hash=digest(new.content), basis="import"))
            tx.record(ImportNoted(request=new.request, marks=arrival.marks, start=slot.start, end=slot.end))
        end_rivals(tx, verdict.losers, verdict.request)
    return Recorded(changed=bool(tx.recorded))


TOOLS = (give_feed, revoke_feeds, revoke_member_feeds, import_bookings)
