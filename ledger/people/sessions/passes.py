"""What can be exchanged for a session, once: a link, an invitation, or a browser's code that someone has confirmed."""

import re
import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa

from ledger.core.events import digest
from ledger.core.storage.tables import Time, column, metadata
from ledger.core.transaction import Transaction
from ledger.core.values import UserId
from ledger.people.sessions.state import How

LASTS = {"code": timedelta(minutes=10), "link": timedelta(minutes=15), "invitation": timedelta(days=7)}
MOST_GUESSES, GUESSES_COUNT_FOR = 5, timedelta(minutes=15)
_MOST_CODES, _MOST_FROM_ONE_ADDRESS = 500, 50  # Anyone can ask for a code, so the oldest make room.
_LETTERS = "23456789BCDFGHJKMNPQRSTVWXZ"  # None is mistaken for another, and they spell no word.

passes = sa.Table(
    "passes",
    metadata,
    column("hash", key=True),
    column("how"),
    column("expires_at", Time),
    column("user_id", null=True),  # Whom it signs in. Of an invitation: who gave it.
    column("username", null=True),
    column("code", null=True),
    column("sent_by", null=True),  # Who has sent the code, and is yet to say yes.
    column("browser", null=True),
    column("address", null=True),
)
guesses = sa.Table("guesses", metadata, column("user_id", key=True), column("count", sa.Integer), column("until", Time))
_PRUNE = passes.delete().where(passes.c.expires_at <= sa.bindparam("now"))


@dataclass(frozen=True, slots=True)
class Pass:
    hash: str
    how: How
    expires_at: datetime
    user: UserId | None
    username: str | None
    code: str | None
    sent_by: UserId | None
    browser: str | None
    address: str | None


def give(tx: Transaction, how: How, **about: str | None) -> str:
    """Returns its secret."""
    secret = secrets.token_urlsafe(32)
    tx.db.execute(_PRUNE, {"now": tx.now})
    tx.db.insert(passes, hash=digest(secret), how=how, expires_at=tx.now + LASTS[how], **about)
    return secret


def give_code(tx: Transaction, browser: str, address: str) -> str:
    """The secret stays in the browser, so the code alone opens nothing."""
    known = matching(tx, how="code")
    own = [each for each in known if each.address == address]
    for each in (*own[: 1 - _MOST_FROM_ONE_ADDRESS], *known[: 1 - _MOST_CODES]):
        spend(tx, each)
    code = "".join(secrets.choice(_LETTERS) for _ in range(8))
    return give(tx, "code", code=code, browser=browser, address=address)


def matching(tx: Transaction, **match: str | None) -> list[Pass]:
    """The oldest first."""
    return [Pass(*row) for row in tx.db.select(passes, order_by="expires_at", **match) if row.expires_at > tx.now]


def with_secret(tx: Transaction, secret: str) -> Pass | None:
    return next(iter(matching(tx, hash=digest(secret))), None)


def with_code(tx: Transaction, typed: str) -> Pass | None:
    return next(iter(matching(tx, code=re.sub(r"\W", "", typed).upper())), None)


def amend(tx: Transaction, which: Pass, **changes: str | None) -> None:
    tx.db.update(passes, {"hash": which.hash}, **changes)


def spend(tx: Transaction, which: Pass) -> None:
    tx.db.delete(passes, hash=which.hash)


def wrong_guesses(tx: Transaction, user: UserId) -> int:
    row = tx.db.find(guesses, user_id=user)
    return int(row[1]) if row and row.until > tx.now else 0


def note_wrong_guess(tx: Transaction, user: UserId) -> None:
    tx.db.upsert(guesses, user_id=user, count=wrong_guesses(tx, user) + 1, until=tx.now + GUESSES_COUNT_FOR)
