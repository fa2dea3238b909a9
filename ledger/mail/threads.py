"""Where each request is being talked about, and where each person's conversations stand."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from ledger.core.storage.tables import Time, column, metadata
from ledger.core.transaction import Transaction
from ledger.core.values import RequestId, UserId
from ledger.mail.outbox import Address

CONVERSATION_LASTS = timedelta(minutes=30)

request_threads = sa.Table(
    "threads",
    metadata,
    column("request", key=True),
    column("place", key=True),
    column("address"),
    column("event", sa.BigInteger),
    sa.Index("threads_by_place", "place"),
)
conversations = sa.Table(
    "conversations",
    metadata,
    column("user_id", key=True),
    column("place", key=True),
    column("memory"),
    column("address"),
    column("follows_in", null=True),  # The channel in which this person's next post may be the answer.
    column("expires_at", Time),
)


# A direct channel is one place, and so gathers all of a person's requests.
_REQUEST_AT = (
    sa.select(request_threads.c.request)
    .where(request_threads.c.place == sa.bindparam("at"))
    .order_by(request_threads.c.event.desc())
    .limit(1)
)
_FORGET = conversations.delete().where(
    conversations.c.user_id == sa.bindparam("user"),
    sa.or_(conversations.c.place == sa.bindparam("at"), conversations.c.expires_at <= sa.bindparam("now")),
)


@dataclass(frozen=True, slots=True)
class Remembered:
    address: Address
    memory: str


def _place(address: Address) -> str:
    """One person in one thread; a direct channel counts as one."""
    return f"{address.bot}:{address.reader}:{address.root}"


def note_thread(tx: Transaction, request: RequestId, address: Address) -> None:
    event = tx.head[0] if tx.head else 0
    tx.db.upsert(
        request_threads, request=request, place=_place(address), address=address.model_dump_json(), event=event
    )


def thread_of(tx: Transaction, request: RequestId) -> Address | None:
    """Where its requester last proposed or moved it."""
    latest = max(tx.db.select(request_threads, request=request), key=lambda row: row.event, default=None)
    return Address.model_validate_json(latest.address) if latest else None


def request_at(tx: Transaction, address: Address) -> RequestId | None:
    """The reader's own latest request in that thread."""
    request: RequestId | None = tx.db.scalar(_REQUEST_AT, {"at": _place(address)})
    return request


def conversation_at(tx: Transaction, address: Address) -> Remembered | None:
    return _conversation(tx, user_id=address.reader, place=_place(address))


def conversation_following(tx: Transaction, user: UserId, channel: str) -> Remembered | None:
    return _conversation(tx, user_id=user, follows_in=channel)


def stop_following(tx: Transaction, user: UserId, channel: str) -> None:
    tx.db.update(conversations, {"user_id": user, "follows_in": channel}, follows_in=None)


def keep(
    tx: Transaction, address: Address, memory: str, *, follow: bool = False, lasts: timedelta | None = None
) -> None:
    tx.db.upsert(
        conversations,
        user_id=address.reader,
        place=_place(address),
        memory=memory,
        address=address.model_dump_json(),
        follows_in=address.channel if follow and not address.direct else None,
        expires_at=tx.now + (lasts or CONVERSATION_LASTS),
    )


def revise(tx: Transaction, address: Address, memory: str) -> None:
    """It ends when it would have."""
    tx.db.update(conversations, {"user_id": address.reader, "place": _place(address)}, memory=memory)


def forget(tx: Transaction, address: Address) -> None:
    """End this conversation, and drop the person's expired ones."""
    tx.db.execute(_FORGET, {"user": address.reader, "at": _place(address), "now": tx.now})


def _conversation(tx: Transaction, **match: Any) -> Remembered | None:
    row = next((each for each in tx.db.select(conversations, **match) if each.expires_at > tx.now), None)
    return None if row is None else Remembered(Address.model_validate_json(row.address), row.memory)


def forget_all(tx: Transaction) -> None:
    tx.db.delete(conversations)
