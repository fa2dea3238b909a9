"""Posts in a channel that are kept current, by name: where each is, and a digest of what it says."""

from dataclasses import dataclass

import sqlalchemy as sa

from ledger.core.storage.tables import column, metadata, upsert
from ledger.core.transaction import Transaction

postings = sa.Table(
    "postings",
    metadata,
    column("name", key=True),
    column("key"),
    column("shows"),
    column("post", null=True),
    column("latest", null=True),
)

_OF = postings.c.name == sa.bindparam("of")
_READ = sa.select(postings).where(_OF)
_SHOW = upsert(postings, "shows")
_SET = postings.update().where(_OF)


@dataclass(frozen=True, slots=True)
class Kept:
    key: str
    shows: str
    post: str | None  # None until it is delivered.
    latest: str | None  # The reply that is kept current in its place, once it is too old to edit.


def find(tx: Transaction, name: str) -> Kept | None:
    row = tx.db.first(_READ, {"of": name})
    return None if row is None else Kept(row.key, row.shows, row.post, row.latest)


def show(tx: Transaction, name: str, key: str, shows: str) -> None:
    tx.db.execute(_SHOW, {"name": name, "key": key, "shows": shows, "post": None, "latest": None})


def mark_posted(tx: Transaction, name: str, post: str) -> None:
    tx.db.execute(_SET, {"of": name, "post": post, "latest": None})


def mark_continued(tx: Transaction, name: str, reply: str) -> None:
    tx.db.execute(_SET, {"of": name, "latest": reply})


def post_anew(tx: Transaction, name: str, key: str) -> None:
    tx.db.execute(_SET, {"of": name, "key": key})
