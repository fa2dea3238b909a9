"""The outside account of someone who was on the roster before the lab had a chat."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("members", sa.Column("account", sa.Text().with_variant(sa.Text(collation="C"), "postgresql")))
