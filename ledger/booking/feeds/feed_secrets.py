"""The secret in each feed's address. Only its hash is kept, so an address can be shown just once."""

import secrets
from collections.abc import Sequence

import sqlalchemy as sa

from ledger.core.events import digest
from ledger.core.storage.tables import column, metadata
from ledger.core.transaction import Transaction

feed_secrets = sa.Table("feed_secrets", metadata, column("hash", key=True), column("feed"))

_ADD = feed_secrets.insert()
_READ = sa.select(feed_secrets.c.feed).where(feed_secrets.c.hash == sa.bindparam("of"))
_DROP = feed_secrets.delete().where(feed_secrets.c.feed.in_(sa.bindparam("of", expanding=True)))


def issue(tx: Transaction, feed: str) -> str:
    secret = secrets.token_hex(20)
    tx.db.execute(_ADD, {"hash": digest(secret), "feed": feed})
    return secret


def feed_opened_by(tx: Transaction, secret: str) -> str | None:
    feed: str | None = tx.db.scalar(_READ, {"of": digest(secret)})
    return feed


def forget(tx: Transaction, feeds: Sequence[str]) -> None:
    tx.db.execute(_DROP, {"of": feeds})
