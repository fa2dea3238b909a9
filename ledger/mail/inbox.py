"""Posts that may concern us, stored before they are handled and remembered afterwards."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from ledger.core.storage.tables import Serial, Time, column, flag, metadata
from ledger.core.transaction import Transaction
from ledger.core.values import UserId, UserText
from ledger.mail import cursors

inbox = sa.Table(
    "inbox",
    metadata,
    sa.Column("number", Serial, primary_key=True),
    column("post"),
    column("is_edit", sa.Boolean),
    column("user_id"),
    column("channel"),
    column("direct_with", null=True),
    column("root"),
    column("text"),  # Erased once it is handled.
    column("written_at", sa.BigInteger),
    column("edited", sa.Boolean),
    column("automated", sa.Boolean),
    column("received_at", Time),
    column("outcome", null=True),  # Null until it is handled.
    column("detail", null=True),
    column("counted", sa.Boolean),
    flag("by_ai"),
    flag("in_group"),
    sa.UniqueConstraint("post", "is_edit", name="inbox_once"),
    sa.Index("inbox_by_outcome", "outcome", "user_id", "written_at"),
    sa.Index("inbox_by_user", "user_id", "written_at"),
    sa.Index("inbox_by_age", "received_at"),
)

IGNORED = "ignored"
RATE_LIMITED = "rate_limited"

# The fields of `Incoming` that are stored as they are, each in the column of its name.
_PLAIN = ("post", "is_edit", "channel", "direct_with", "root", "written_at", "edited", "automated", "by_ai", "in_group")

_WAITING = inbox.c.outcome.is_(None)
_NEXT = (
    sa.select(inbox)
    .where(_WAITING, inbox.c.user_id == sa.bindparam("user"))
    .order_by(inbox.c.written_at, inbox.c.number)
    .limit(2)
)
_WHO_WAITS = sa.select(inbox.c.user_id).where(_WAITING).distinct()
_BACKLOG = sa.select(sa.func.count(), sa.func.min(inbox.c.received_at)).where(_WAITING)
_RECENT = sa.select(inbox.c.counted, inbox.c.outcome, inbox.c.detail).where(
    inbox.c.user_id == sa.bindparam("user"),
    inbox.c.written_at > sa.bindparam("after"),
    inbox.c.written_at <= sa.bindparam("until"),
    sa.or_(inbox.c.counted, sa.and_(inbox.c.detail == RATE_LIMITED, inbox.c.outcome != IGNORED)),
)


@dataclass(frozen=True, slots=True)
class Incoming:
    post: str
    user: UserId
    channel: str
    direct_with: str | None  # The bot whose direct channel it is; None in the lab's channel.
    root: str  # Empty at the top level.
    text: UserText
    written_at: int  # Milliseconds, by the server's clock.
    edited: bool = False
    automated: bool = False  # By a webhook, an app, a plugin or another server.
    is_edit: bool = False  # Not the post itself, but word that it was edited after we stored it.
    by_ai: bool = False  # Mattermost's assistant wrote or reworded it.
    in_group: bool = False  # A group message, in which the bots only say where to write.
    # Known only on its way in.
    edited_at: int = 0
    cursor: int = 0  # How far its channel is stored, once it is.


@dataclass(frozen=True, slots=True)
class Fate:
    received_at: datetime
    outcome: str | None  # None while it waits.
    detail: str | None
    edited: bool = False  # It had been edited when we first saw it.


def store(tx: Transaction, post: Incoming) -> bool:
    """False if it is there already."""
    if post.cursor:
        cursors.advance(tx, post.channel, post.cursor)
    if fate(tx, post.post, is_edit=post.is_edit):
        return False
    plain = {name: getattr(post, name) for name in _PLAIN}
    tx.db.insert(inbox, user_id=post.user, text=post.text.raw, received_at=tx.now, counted=False, **plain)
    return True


def fate(tx: Transaction, post: str, *, is_edit: bool = False) -> Fate | None:
    row = tx.db.find(inbox, post=post, is_edit=is_edit)
    return None if row is None else Fate(row.received_at, row.outcome, row.detail, row.edited)


def mark_handled(tx: Transaction, post: Incoming, outcome: str, detail: str | None, *, counted: bool) -> None:
    which = {"post": post.post, "is_edit": post.is_edit}
    tx.db.update(inbox, which, text="", outcome=outcome, detail=detail, counted=counted)


def people_waiting(tx: Transaction) -> Sequence[UserId]:
    return tx.db.scalars(_WHO_WAITS)


def next_from(tx: Transaction, user: UserId) -> list[Incoming]:
    """The first two that wait."""
    return [
        Incoming(user=row.user_id, text=UserText(row.text), **{name: getattr(row, name) for name in _PLAIN})
        for row in tx.db.execute(_NEXT, {"user": user})
    ]


def backlog(tx: Transaction) -> tuple[int, datetime | None]:
    """How many posts wait, and since when the oldest has."""
    count, oldest = tx.db.execute(_BACKLOG)[0]
    return count, oldest


def last_minute(tx: Transaction, post: Incoming) -> tuple[int, bool]:
    """How many of this person's messages were taken in the minute before this one, and whether they were warned."""
    rows = tx.db.execute(_RECENT, {"user": post.user, "after": post.written_at - 60_000, "until": post.written_at})
    return sum(row.counted for row in rows), any(row.detail == RATE_LIMITED for row in rows)


def drop_waiting(tx: Transaction, why: str) -> None:
    tx.db.execute(inbox.update().where(_WAITING).values(text="", outcome=IGNORED, detail=why))
