"""What a person and the bots have said to each other in the console, and how far each person has read."""

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from ledger.core.storage.tables import Serial, Time, column, metadata
from ledger.core.transaction import Transaction
from ledger.core.values import UserId
from ledger.mail.outbox import Outgoing

CONSOLE = "console"  # In place of a channel.
KEPT = 200  # Of each person with each bot.

letters = sa.Table(
    "letters",
    metadata,
    sa.Column("number", Serial, primary_key=True),
    column("user_id"),
    column("bot"),
    column("own", sa.Boolean),
    column("letter"),
    column("at", Time),
    sa.Index("letters_by_reader", "user_id", "bot", "number"),
    sqlite_autoincrement=True,
)
bookmarks = sa.Table(
    "bookmarks", metadata, column("user_id", key=True), column("name", key=True), column("place", sa.BigInteger)
)

_THEIRS = (letters.c.user_id == sa.bindparam("user"), letters.c.bot == sa.bindparam("with"))
_LATEST = sa.select(letters).where(*_THEIRS).order_by(letters.c.number.desc()).limit(sa.bindparam("most"))
_EDGE = sa.select(letters.c.number).where(*_THEIRS).order_by(letters.c.number.desc()).offset(KEPT).limit(1)
_PRUNE = letters.delete().where(*_THEIRS, letters.c.number <= sa.bindparam("edge"))
_AFTER = sa.select(sa.func.count()).where(*_THEIRS, letters.c.number > sa.bindparam("after"))


@dataclass(frozen=True, slots=True)
class Letter:
    number: int
    own: bool  # The person wrote it, so its text is not Markdown.
    content: Outgoing
    at: datetime


def add(tx: Transaction, content: Outgoing, *, own: bool = False) -> None:
    user, bot = content.to.reader, content.to.bot
    tx.db.insert(letters, user_id=user, bot=bot, own=own, letter=content.model_dump_json(), at=tx.now)
    if edge := tx.db.scalar(_EDGE, {"user": user, "with": bot}):
        tx.db.execute(_PRUNE, {"user": user, "with": bot, "edge": edge})


def latest(tx: Transaction, user: UserId, bot: str, most: int = KEPT) -> list[Letter]:
    """The oldest first."""
    rows = reversed(tx.db.execute(_LATEST, {"user": user, "with": bot, "most": most}))
    return [Letter(row.number, row.own, Outgoing.model_validate_json(row.letter), row.at) for row in rows]


def unread(tx: Transaction, user: UserId, bot: str) -> int:
    return int(tx.db.scalar(_AFTER, {"user": user, "with": bot, "after": bookmark(tx, user, bot)}))


def bookmark(tx: Transaction, user: UserId, name: str) -> int:
    row = tx.db.find(bookmarks, user_id=user, name=name)
    return int(row.place) if row else 0


def move_bookmark(tx: Transaction, user: UserId, name: str, place: int) -> None:
    tx.db.upsert(bookmarks, user_id=user, name=name, place=max(place, bookmark(tx, user, name)))
