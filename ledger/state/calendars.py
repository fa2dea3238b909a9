"""Calendar feeds, and bookings brought in from a calendar."""

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from ledger.events import Event
from ledger.state import calendar
from ledger.state.requests import Entered, revisions
from ledger.storage.statements import Database
from ledger.storage.tables import Time, column, state_table
from ledger.values import InstrumentId, RequestId, Slot, UserId

feeds = state_table("feeds", column("id", key=True), column("user_id"), column("instrument", null=True))
# What has been brought in, whatever became of it since.
imported = state_table(
    "imported_occurrences", column("mark", key=True), column("request"), column("start", Time), column("end", Time)
)

_ADD = feeds.insert()
_DROP = feeds.delete().where(feeds.c.id.in_(sa.bindparam("of", expanding=True)))
_READ = sa.select(feeds).where(feeds.c.id == sa.bindparam("of"))
_OF_USER = sa.select(feeds).where(feeds.c.user_id == sa.bindparam("of")).order_by(feeds.c.id)
_PEOPLE = sa.select(feeds.c.user_id).distinct().order_by(feeds.c.user_id)
_NOTE = imported.insert()
_NOTED = sa.select(imported).where(imported.c.mark == sa.bindparam("of"))
_SUPERSEDE = revisions.update().where(revisions.c.request == sa.bindparam("of")).values(state="superseded")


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


class ImportNoted(Event):
    """The marks by which a later import knows the occurrence that this booking came from."""

    kind = "import_noted"
    request: RequestId
    marks: tuple[str, ...]
    start: datetime
    end: datetime

    def apply(self, db: Database) -> None:
        row = {"request": self.request, "start": self.start, "end": self.end}
        db.execute_each(_NOTE, [row | {"mark": mark} for mark in self.marks])


class HolderFound(Entered):
    """A later import knew whose it is. It replaces a block that nobody has touched since it was imported."""

    kind = "holder_found"

    def apply(self, db: Database) -> None:
        db.execute(_SUPERSEDE, {"of": self.content.request})
        calendar.cut_bookings(db, self.content.request, keep=())
        super().apply(db)


def find_feed(db: Database, feed: str) -> Feed | None:
    return next((Feed(*row) for row in db.execute(_READ, {"of": feed})), None)


def people_with_feeds(db: Database) -> list[UserId]:
    return db.scalars(_PEOPLE)


def feeds_of(db: Database, user: UserId) -> list[Feed]:
    return [Feed(*row) for row in db.execute(_OF_USER, {"of": user})]


def imported_as(db: Database, mark: str) -> tuple[RequestId, Slot] | None:
    row = db.execute(_NOTED, {"of": mark}).first()
    return None if row is None else (row.request, Slot(row.start, row.end))


EVENTS = (FeedGiven, FeedsRevoked, ImportNoted, HolderFound)
