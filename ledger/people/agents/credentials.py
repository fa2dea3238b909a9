"""The hashes of outside agents' tokens. A token has 192 random bits, so a plain hash is enough."""

import sqlalchemy as sa

from ledger.core.restores import restores
from ledger.core.storage.tables import column, metadata
from ledger.core.transaction import Transaction
from ledger.people.agents.state import OutsideAgent, all_agents

credentials = sa.Table(
    "credentials",
    metadata,
    column("agent", key=True),
    column("project", key=True),
    column("hash"),
    column("seq", sa.BigInteger),  # Of the event that added the agent.
)

# A backup cannot know which of its tokens were revoked later, so none of them outlives a restore.
_LAST_RESTORE = sa.select(sa.func.coalesce(sa.func.max(restores.c.backup_seq), 0)).scalar_subquery()
_VALID = sa.select(credentials.c.project, credentials.c.agent).where(credentials.c.seq > _LAST_RESTORE)
_BEARER = _VALID.where(credentials.c.hash == sa.bindparam("of"))


def issue(tx: Transaction, agent: str, project: str, token_hash: str) -> None:
    assert tx.head is not None
    tx.db.upsert(credentials, agent=agent, project=project, hash=token_hash, seq=tx.head[0])


def drop(tx: Transaction, agent: OutsideAgent) -> None:
    tx.db.delete(credentials, agent=agent.name, project=agent.project)


def bearer(tx: Transaction, token_hash: str) -> OutsideAgent | None:
    row = tx.db.first(_BEARER, {"of": token_hash})
    return (
        next((each for each in all_agents(tx.db) if each.key == tuple(row) and not each.revoked), None) if row else None
    )


def with_token(tx: Transaction) -> set[tuple[str, str]]:
    """By project and name."""
    return {(row.project, row.agent) for row in tx.db.execute(_VALID)}
