"""The roster, waiting authority, long cards, private faults, AI and group posts, and time that was given up."""

import json
from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "members",
        sa.Column("user_id", TEXT, primary_key=True),
        sa.Column("username", TEXT, nullable=False),
        sa.Column("former", sa.Boolean, nullable=False),
    )
    for table, flag in (
        ("grants", "waiting"),
        ("seats", "waiting"),
        ("inbox", "by_ai"),
        ("inbox", "in_group"),
        ("card_posts", "folded"),
        ("faults", "private"),
    ):
        op.add_column(table, sa.Column(flag, sa.Boolean, nullable=False, server_default=sa.false()))
    for table, name in (("cards", "confirms"), ("postings", "latest"), ("request_revisions", "freed")):
        op.add_column(table, sa.Column(name, TEXT))
    _fill_freed()


def _fill_freed() -> None:
    """As a replay of the events would."""
    db = op.get_bind()
    freed: dict[tuple[str, int], list[Any]] = defaultdict(list)
    shortenings = sa.text("SELECT body FROM events WHERE body LIKE :kind ORDER BY seq")
    for body in db.scalars(shortenings, {"kind": '%"type":"shortened"%'}):
        data = json.loads(body)["data"]
        freed[data["request"], data["revision"]] += [{"start": it["start"], "end": it["end"]} for it in data["freed"]]
    update = sa.text("UPDATE request_revisions SET freed = :freed WHERE request = :request AND revision = :revision")
    for (request, number), slots in freed.items():
        db.execute(update, {"freed": json.dumps(slots, separators=(",", ":")), "request": request, "revision": number})
