"""Posts that are kept current or can be answered, by name: where each is, and a digest of what it says."""

from dataclasses import dataclass

import sqlalchemy as sa

from ledger.core.storage.tables import Time, column, metadata
from ledger.core.transaction import Transaction

postings = sa.Table(
    "postings",
    metadata,
    column("name", key=True),
    column("key"),
    column("shows"),
    column("post", null=True),
    column("latest", null=True),
    column("noted_at", Time, null=True),  # Of one that is not kept current, and so can be forgotten.
    sa.Index("postings_by_post", "post"),
)


@dataclass(frozen=True, slots=True)
class Kept:
    key: str
    shows: str
    post: str | None  # None until it is delivered.
    latest: str | None  # The reply that is kept current in its place, once it is too old to edit.


def find(tx: Transaction, name: str) -> Kept | None:
    row = tx.db.find(postings, name=name)
    return None if row is None else Kept(row.key, row.shows, row.post, row.latest)


def name_at(tx: Transaction, post: str) -> str | None:
    row = tx.db.find(postings, post=post)
    return row.name if row else None


def show(tx: Transaction, name: str, key: str, shows: str) -> None:
    tx.db.upsert(postings, keeping=("key",), name=name, key=key, shows=shows)


def note(tx: Transaction, name: str, key: str, shows: str = "") -> None:
    """For one that only needs to be known for a while."""
    tx.db.upsert(postings, keeping=("key",), name=name, key=key, shows=shows, noted_at=tx.now)


def mark_posted(tx: Transaction, name: str, post: str) -> None:
    tx.db.update(postings, {"name": name}, post=post, latest=None)


def mark_continued(tx: Transaction, name: str, reply: str) -> None:
    tx.db.update(postings, {"name": name}, latest=reply)


def post_anew(tx: Transaction, name: str, key: str) -> None:
    tx.db.update(postings, {"name": name}, key=key)
