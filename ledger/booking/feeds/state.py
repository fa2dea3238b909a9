"""Who has a link to which calendar."""

from dataclasses import dataclass

import sqlalchemy as sa

from ledger.core.events import Event
from ledger.core.storage.database import Database
from ledger.core.storage.tables import column, state_table
from ledger.core.values import InstrumentId, UserId

feeds = state_table("feeds", column("id", key=True), column("user_id"), column("instrument", null=True))

_ADD = feeds.insert()
_DROP = feeds.delete().where(feeds.c.id.in_(sa.bindparam("of", expanding=True)))
_READ = sa.select(feeds).where(feeds.c.id == sa.bindparam("of"))
_OF_USER = sa.select(feeds).where(feeds.c.user_id == sa.bindparam("of")).order_by(feeds.c.id)
_PEOPLE = sa.select(feeds.c.user_id).distinct().order_by(feeds.c.user_id)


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
        db.execute(_ADD, {"id": self.feed, "user_id": self.user, "instrument": self.instrument})


class FeedsRevoked(Event):
    kind = "feeds_revoked"
    feeds: tuple[str, ...]
    user: UserId

    def apply(self, db: Database) -> None:
        db.execute(_DROP, {"of": self.feeds})


def find_feed(db: Database, feed: str) -> Feed | None:
    return next((Feed(*row) for row in db.execute(_READ, {"of": feed})), None)


def people_with_feeds(db: Database) -> list[UserId]:
    return db.scalars(_PEOPLE)


def feeds_of(db: Database, user: UserId) -> list[Feed]:
    return [Feed(*row) for row in db.execute(_OF_USER, {"of": user})]
