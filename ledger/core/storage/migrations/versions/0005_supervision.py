"""An agent in several projects; pauses, repositories, claims, and the messages that need a project's owner."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    _rebuild(
        "credentials",
        "SELECT agent, project, hash, seq FROM credentials JOIN agents ON name = agent",
        *_keys("agent", "project"),
        sa.Column("hash", TEXT, nullable=False),
        sa.Column("seq", sa.BigInteger, nullable=False),
    )
    _rebuild(
        "presence",
        "SELECT agent, project, seen_at FROM presence JOIN agents ON name = agent",
        *_keys("agent", "project"),
        sa.Column("seen_at", TEXT, nullable=False),
    )
    op.execute(
        "UPDATE agent_calls SET agent = (SELECT project || '/' || name FROM agents WHERE name = agent) "
        "WHERE agent IN (SELECT name FROM agents)"
    )
    _rebuild(
        "agents",
        "SELECT name, profile, project, user_id, username, revoked FROM agents",
        *_keys("name"),
        sa.Column("profile", TEXT, nullable=False),
        *_keys("project"),
        sa.Column("user_id", TEXT),
        sa.Column("username", TEXT),
        sa.Column("revoked", sa.Boolean, nullable=False),
    )
    op.create_table("pauses", *_keys("project", "agent"), sa.Column("since", TEXT, nullable=False))
    op.create_table("repositories", *_keys("project"), sa.Column("path", TEXT, nullable=False))
    for index, column in (("messages_for_owner", "needs_owner"), ("messages_by_claimant", "claimant")):
        op.add_column("messages", sa.Column(column, TEXT))
        op.create_index(index, "messages", ["project", column])
    op.create_index("postings_by_post", "postings", ["post"])


def _keys(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, TEXT, primary_key=True) for name in names]


def _rebuild(name: str, query: str, *columns: sa.schema.SchemaItem) -> None:
    """SQLite cannot change a primary key."""
    rows = [dict(each) for each in op.get_bind().execute(sa.text(query)).mappings()]
    op.drop_table(name)
    op.bulk_insert(op.create_table(name, *columns), rows)
