"""Posts that are decided but not yet known to be delivered."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import sqlalchemy as sa
from pydantic import ConfigDict, Field

from ledger.core.storage.tables import Serial, Time, column, metadata
from ledger.core.transaction import Transaction
from ledger.core.values import Handle, Record, UserId

outbox = sa.Table(
    "outbox",
    metadata,
    sa.Column("number", Serial, primary_key=True),
    column("lane"),
    column("key"),
    column("letter"),
    column("queued_at", Time),
    column("failure", null=True),  # Why it was given up. A delivered row is deleted.
    sa.Index("outbox_by_lane", "failure", "lane", "number"),
    sqlite_autoincrement=True,
)

CARDS = ":cards"  # The end of the name of a lane for cards.

_WAITING = outbox.c.failure.is_(None)
_LANES = sa.select(outbox.c.lane).where(_WAITING).distinct()
_NEXT = sa.select(outbox).where(_WAITING, outbox.c.lane == sa.bindparam("lane")).order_by(outbox.c.number).limit(1)
_FAILED = sa.select(outbox).where(outbox.c.failure.is_not(None)).order_by(outbox.c.number)
_ALL = sa.select(outbox).where(_WAITING).order_by(outbox.c.number)
_BACKLOG = sa.select(sa.func.count(), sa.func.min(outbox.c.queued_at)).where(_WAITING)


class Address(Record):
    """Which bot speaks, to whom, and where. With no channel it is their direct channel."""

    bot: str
    reader: UserId | None
    channel: str | None = None
    root: str = ""
    direct: bool = True

    @property
    def in_private(self) -> "Address":
        return Address(bot=self.bot, reader=self.reader)

    @property
    def lane(self) -> str:
        """Posts in one lane are delivered in order; lanes do not wait for each other."""
        return f"{self.bot}:{'direct' if self.direct else self.channel}:{self.reader}"


class Attachment(Record):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    name: str
    content: bytes = Field(repr=False)


class Outgoing(Record):
    to: Address
    text: str
    props: dict[str, str]
    buttons: tuple[tuple[str, str], ...] = ()  # Id and label.
    files: tuple[Attachment, ...] = ()
    without_files: str = ""  # Added to the text if the server takes no files.
    with_files: str = ""  # Added if it does.
    card: Handle | None = None
    posting: str | None = None  # The name of a post that is kept current.
    under: str | None = None  # The posting in whose thread it goes.
    rewrite: bool = False  # Replace the card's or the posting's post, rather than make one.
    renewable: bool = False  # If that post can no longer be edited or seen, make a new one.
    replaces: str | None = None  # That post, once this post has become the new one.
    cause: str | None = None  # The post that led to it, for the logs.
    asked_at: int | None = None  # When the post that it answers was written, by the server's clock.
    reported_stuck: bool = False  # Whoever waits on this card has been told that it is not getting through.

    @property
    def lane(self) -> str:
        """An approver's answers do not queue behind their cards. A card that is an answer stays one when rewritten."""
        return self.to.lane + CARDS if self.card and "reply_to" not in self.props else self.to.lane


@dataclass(frozen=True, slots=True)
class Queued:
    number: int
    key: str
    outgoing: Outgoing
    queued_at: datetime
    failure: str | None


def new_key() -> str:
    return secrets.token_hex(13)


def add(tx: Transaction, outgoing: Outgoing, key: str | None = None) -> None:
    tx.db.insert(outbox, lane=outgoing.lane, key=key or new_key(), letter=outgoing.model_dump_json(), queued_at=tx.now)


def lanes(tx: Transaction) -> Sequence[str]:
    return tx.db.scalars(_LANES)


def next_in(tx: Transaction, lane: str) -> Queued | None:
    return next(iter(_read(tx, _NEXT, lane=lane)), None)


def waiting(tx: Transaction) -> list[Queued]:
    return _read(tx, _ALL)


def given_up(tx: Transaction) -> list[Queued]:
    return _read(tx, _FAILED)


def remove(tx: Transaction, queued: Queued) -> None:
    tx.db.delete(outbox, number=queued.number)


def amend(tx: Transaction, queued: Queued, **changes: object) -> Queued:
    """It keeps its place in its lane, even if its address changes."""
    outgoing = queued.outgoing.model_copy(update=changes)
    tx.db.update(outbox, {"number": queued.number}, letter=outgoing.model_dump_json())
    return replace(queued, outgoing=outgoing)


def as_new_post(tx: Transaction, queued: Queued, **changes: object) -> Queued:
    """Turn a rewrite into a post of its own. Under the old key it would pass for one that is delivered."""
    key, props = new_key(), {name: each for name, each in queued.outgoing.props.items() if name != "reply_to"}
    tx.db.update(outbox, {"number": queued.number}, key=key)
    return amend(tx, replace(queued, key=key), rewrite=False, props=props, asked_at=None, **changes)


def give_up(tx: Transaction, queued: Queued, why: str) -> None:
    tx.db.update(outbox, {"number": queued.number}, failure=why)


def backlog(tx: Transaction) -> tuple[int, datetime | None]:
    """How many posts wait, and since when the oldest has."""
    count, oldest = tx.db.execute(_BACKLOG)[0]
    return count, oldest


def _read(tx: Transaction, query: sa.Executable, **values: object) -> list[Queued]:
    rows = tx.db.execute(query, values)
    return [
        Queued(row.number, row.key, Outgoing.model_validate_json(row.letter), row.queued_at, row.failure)
        for row in rows
    ]
