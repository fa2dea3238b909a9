"""What each of an outside agent's writes was answered, so that a retry gets that answer and repeats nothing."""

from dataclasses import asdict, dataclass
from datetime import timedelta

import sqlalchemy as sa

from ledger.core.events import digest
from ledger.core.storage.tables import Time, column, metadata
from ledger.core.transaction import Transaction

KEPT_FOR = timedelta(days=30)

agent_calls = sa.Table(
    "agent_calls",
    metadata,
    column("agent", key=True),
    column("key_hash", key=True),  # An agent may put anything into its key.
    column("call_hash"),
    column("answer"),
    column("at", Time),
    sa.Index("agent_calls_by_time", "at"),
)

_PRUNE = agent_calls.delete().where(agent_calls.c.at < sa.bindparam("before"))


@dataclass(frozen=True, slots=True)
class Call:
    call_hash: str  # Of the tool's name and its arguments.
    answer: str


def recall(tx: Transaction, agent: str, key: str) -> Call | None:
    row = tx.db.find(agent_calls, agent=agent, key_hash=digest(key))
    return None if row is None else Call(row.call_hash, row.answer)


def remember(tx: Transaction, agent: str, key: str, call: Call) -> None:
    tx.db.execute(_PRUNE, {"before": tx.now - KEPT_FOR})
    tx.db.insert(agent_calls, agent=agent, key_hash=digest(key), at=tx.now, **asdict(call))
