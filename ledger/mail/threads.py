"""Where each request is being talked about, and where each person's conversations stand."""

from dataclasses import dataclass
from datetime import timedelta

import sqlalchemy as sa

from ledger.core.storage.tables import Time, column, metadata, upsert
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

_NOTE_THREAD = upsert(request_threads, "address", "event")
_LATEST_THREAD = (
    sa.select(request_threads.c.address)
    .where(request_threads.c.request == sa.bindparam("of"))
    .order_by(request_threads.c.event.desc())
    .limit(1)
)
_REQUEST_AT = (
    sa.select(request_threads.c.request)
    .where(request_threads.c.place == sa.bindparam("at"))
    .order_by(request_threads.c.event.desc())
    .limit(1)
)

_OF_USER = conversations.c.user_id == sa.bindparam("user")
_HERE = conversations.c.place == sa.bindparam("at")
_FOLLOWS = conversations.c.follows_in == sa.bindparam("channel")
_LIVE = sa.select(conversations).where(_OF_USER, conversations.c.expires_at > sa.bindparam("now"))
_READ = _LIVE.where(_HERE)
_READ_FOLLOWING = _LIVE.where(_FOLLOWS)
_KEEP = upsert(conversations, "memory", "address", "follows_in", "expires_at")
_REVISE = conversations.update().where(_OF_USER, _HERE)
_FORGET = conversations.delete().where(_OF_USER, sa.or_(_HERE, conversations.c.expires_at <= sa.bindparam("now")))
_STOP_FOLLOWING = conversations.update().where(_OF_USER, _FOLLOWS).values(follows_in=None)


@dataclass(frozen=True, slots=True)
class Remembered:
    address: Address
    memory: str


def _place(address: Address) -> str:
    """One person in one thread; a direct channel counts as one."""
    return f"{address.bot}:{address.reader}:{address.root}"


def note_thread(tx: Transaction, request: RequestId, address: Address) -> None:
    event = tx.head[0] if tx.head else 0
    row = {"request": request, "place": _place(address), "address": address.model_dump_json(), "event": event}
    tx.db.execute(_NOTE_THREAD, row)


def thread_of(tx: Transaction, request: RequestId) -> Address | None:
    """Where its requester last proposed or moved it."""
    found = tx.db.scalar(_LATEST_THREAD, {"of": request})
    return Address.model_validate_json(found) if found else None


def request_at(tx: Transaction, address: Address) -> RequestId | None:
    """The reader's own latest request in that thread."""
    request: RequestId | None = tx.db.scalar(_REQUEST_AT, {"at": _place(address)})
    return request


def conversation_at(tx: Transaction, address: Address) -> Remembered | None:
    return _conversation(tx, _READ, user=address.reader, at=_place(address))


def conversation_following(tx: Transaction, user: UserId, channel: str) -> Remembered | None:
    return _conversation(tx, _READ_FOLLOWING, user=user, channel=channel)


def stop_following(tx: Transaction, user: UserId, channel: str) -> None:
    tx.db.execute(_STOP_FOLLOWING, {"user": user, "channel": channel})


def keep(
    tx: Transaction, address: Address, memory: str, *, follow: bool = False, lasts: timedelta | None = None
) -> None:
    row = {
        "user_id": address.reader,
        "place": _place(address),
        "memory": memory,
        "address": address.model_dump_json(),
        "follows_in": address.channel if follow and not address.direct else None,
        "expires_at": tx.now + (lasts or CONVERSATION_LASTS),
    }
    tx.db.execute(_KEEP, row)


def revise(tx: Transaction, address: Address, memory: str) -> None:
    """It ends when it would have."""
    tx.db.execute(_REVISE, {"user": address.reader, "at": _place(address), "memory": memory})


def forget(tx: Transaction, address: Address) -> None:
    """End this conversation, and drop the person's expired ones."""
    tx.db.execute(_FORGET, {"user": address.reader, "at": _place(address), "now": tx.now})


def _conversation(tx: Transaction, query: sa.Executable, **values: object) -> Remembered | None:
    row = tx.db.first(query, values | {"now": tx.now})
    return None if row is None else Remembered(Address.model_validate_json(row.address), row.memory)


def forget_all(tx: Transaction) -> None:
    tx.db.execute(conversations.delete())
