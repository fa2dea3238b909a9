"""For large labs: the tables' stamps, more indexes, and the age of what is kept only for a while."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    stamps = op.create_table(
        "table_stamps", sa.Column("name", TEXT, primary_key=True), sa.Column("stamp", TEXT, nullable=False)
    )
    stamped = ("setup", "members", "people", "seats", "tariffs", "notes", "projects", "faults", "outages")
    op.bulk_insert(stamps, [{"name": each, "stamp": secrets.token_hex(12)} for each in stamped])
    op.add_column("postings", sa.Column("noted_at", TEXT, nullable=True))
    op.create_index("inbox_by_age", "inbox", ["received_at"])
    op.create_index("cards_by_addressee", "cards", ["addressee", "state"])
    op.create_index("trainings_by_instrument", "trainings", ["instrument"])
    op.create_index("trainings_by_end", "trainings", ["until"])
