"""Private links to which a calendar program can subscribe."""

import secrets
from dataclasses import field

from pydantic import Field

from ledger.booking.feeds.state import Feed, FeedGiven, FeedsRevoked, feed_secrets, feeds, feeds_of
from ledger.core import notes
from ledger.core.callers import Caller, Level, Role
from ledger.core.events import Event, digest
from ledger.core.feature import Feature
from ledger.core.lab import Instrument
from ledger.core.refusals import Refusal, WrittenByAi, instrument_named, unless_refused
from ledger.core.restores import Restored
from ledger.core.tools import AboutMember, Action, Result, tool
from ledger.core.transaction import Transaction
from ledger.core.values import Holder, InstrumentId
from ledger.people.approvers.authority import is_pi
from ledger.people.roster.names import member_or_former
from ledger.people.roster.state import AccountsLinked, has_left

MOST_FEEDS = 50  # For one person.


class GiveFeed(Action):
    """Send the sender a private link to which a calendar program can subscribe."""

    instrument: InstrumentId | None = Field(None, description="Leave it out for the sender's own bookings")


class RevokeFeeds(Action):
    """Make the sender's calendar links stop working."""

    instrument: InstrumentId | None = Field(None, description="Only the links to this instrument's calendar")


class RevokeMemberFeeds(AboutMember):
    """Make all of a member's calendar links stop working."""


class NewFeed(Result):
    instrument: Instrument | None
    public_url: str
    secret: str = field(repr=False)


class FeedsEnded(Result):
    count: int
    member: Holder | None = None  # If they were not the sender's own.


class NoPublicUrl(Refusal):
    code = "no_public_url"


class TooManyFeeds(Refusal):
    code = "too_many_feeds"
    limit: int = MOST_FEEDS


@tool(Level.OWN, Role.PROPOSER)
def give_feed(tx: Transaction, caller: Caller, action: GiveFeed) -> Result:
    if caller.by_ai:
        return WrittenByAi()
    instrument = unless_refused(instrument_named(tx, action.instrument)) if action.instrument else None
    public_url = notes.read_all(tx).get(notes.PUBLIC_URL)
    if not public_url:
        return NoPublicUrl()
    if len(feeds_of(tx.db, caller.member)) >= MOST_FEEDS:
        return TooManyFeeds()
    feed, secret = secrets.token_hex(8), secrets.token_hex(20)
    tx.record(FeedGiven(feed=feed, user=caller.member, instrument=instrument.id if instrument else None))
    tx.db.insert(feed_secrets, hash=digest(secret), feed=feed)
    return NewFeed(instrument, public_url, secret)


@tool(Level.OWN, Role.PROPOSER, read_back=True)
def revoke_feeds(tx: Transaction, caller: Caller, action: RevokeFeeds) -> Result:
    instrument = unless_refused(instrument_named(tx, action.instrument)) if action.instrument else None
    meant = [each for each in feeds_of(tx.db, caller.member) if instrument is None or each.instrument == instrument.id]
    return FeedsEnded(end_feeds(tx, meant))


@tool(Level.GRANTED, Role.DESK, read_back=True, admits=is_pi)
def revoke_member_feeds(tx: Transaction, caller: Caller, action: RevokeMemberFeeds) -> Result:
    member = unless_refused(member_or_former(tx, caller, action.username))
    assert member.user is not None
    return FeedsEnded(end_feeds(tx, feeds_of(tx.db, member.user)), member)


def end_feeds(tx: Transaction, ending: list[Feed]) -> int:
    """Of one person."""
    if ending:
        tx.record(FeedsRevoked(feeds=tuple(each.id for each in ending), user=ending[0].user))
    for each in ending:
        tx.db.delete(feed_secrets, feed=each.id)
    return len(ending)


def feed_at(tx: Transaction, secret: str) -> Feed | None:
    known = tx.db.find(feed_secrets, hash=digest(secret))
    row = tx.db.find(feeds, id=known.feed) if known else None
    return Feed(*row) if row and not has_left(tx, row.user_id) else None


def end_all_feeds(tx: Transaction, event: Event) -> None:
    for user in sorted({row.user_id for row in tx.db.select(feeds)}):
        end_feeds(tx, feeds_of(tx.db, user))


FEATURE = Feature(
    tools=(give_feed, revoke_feeds, revoke_member_feeds),
    events=(FeedGiven, FeedsRevoked),
    follows=dict.fromkeys((Restored, AccountsLinked), end_all_feeds),
)
