"""When each outside agent last called. Reads leave no event, so this is kept outside the chain."""

from datetime import datetime

import sqlalchemy as sa

from ledger.core.storage.tables import Time, column, metadata
from ledger.core.transaction import Transaction

presence = sa.Table(
    "presence", metadata, column("agent", key=True), column("project", key=True), column("seen_at", Time)
)


def seen(tx: Transaction, agent: str, project: str) -> None:
    tx.db.upsert(presence, agent=agent, project=project, seen_at=tx.now)


def last_seen(tx: Transaction) -> dict[tuple[str, str], datetime]:
    """By project and name."""
    return {(row.project, row.agent): row.seen_at for row in tx.db.select(presence)}
