"""When each outside agent last called. Reads leave no event, so this is kept outside the chain."""

from datetime import datetime

import sqlalchemy as sa

from ledger.core.storage.tables import Time, column, metadata
from ledger.core.transaction import Transaction

presence = sa.Table("presence", metadata, column("agent", key=True), column("seen_at", Time))


def seen(tx: Transaction, agent: str) -> None:
    tx.db.upsert(presence, agent=agent, seen_at=tx.now)


def last_seen(tx: Transaction) -> dict[str, datetime]:
    return {row.agent: row.seen_at for row in tx.db.select(presence)}
