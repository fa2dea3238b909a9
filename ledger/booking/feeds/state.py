"""Who has a link to which calendar."""

from dataclasses import dataclass

import sqlalchemy as sa

from ledger.core.events import Event
from ledger.core.storage.database import Database
from ledger.core.storage.tables import column, metadata, state_table
from ledger.core.values import InstrumentId, UserId

feeds = state_table("feeds", column("id", key=True), column("user_id"), column("instrument", null=True))
# The secret in each feed's address, outside the chain. Only its hash is kept, so an address can be shown just once.
feed_secrets = sa.Table("feed_secrets", metadata, column("hash", key=True), column("feed"))


@dataclass(frozen=True, slots=True)
class Feed:
    id: str
    user: UserId
    instrument: InstrumentId | None  # None: the user's own bookings.


class FeedGiven(Event):
    kind = "feed_given"
    feed: str
    user: UserId
    instrument: InstrumentId | None = None

    def apply(self, db: Database) -> None:
        db.insert(feeds, id=self.feed, user_id=self.user, instrument=self.instrument)


class FeedsRevoked(Event):
    kind = "feeds_revoked"
    feeds: tuple[str, ...]
    user: UserId

    def apply(self, db: Database) -> None:
        for feed in self.feeds:
            db.delete(feeds, id=feed)


def feeds_of(db: Database, user: UserId) -> list[Feed]:
    return [Feed(*row) for row in db.select(feeds, user_id=user, order_by="id")]
