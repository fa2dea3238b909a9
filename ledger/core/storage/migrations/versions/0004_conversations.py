"""Conversations as the reader now keeps them. An offer stays open, and so does a question about a new booking."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_UNCHANGED = {"intent", "instruments", "near_misses", "when", "note"}


def upgrade() -> None:
    table = sa.table("conversations", sa.column("user_id"), sa.column("place"), sa.column("memory"))
    for user, place, stored in op.get_bind().execute(sa.select(table)).all():
        memory = {name: value for name, value in json.loads(stored).items() if name != "viewed"}
        draft = memory.get("draft") or {}
        wishes = (draft.get("wish", {}), *draft.get("choices", ()))
        if not all(each.get("intent") == "book" and each.keys() <= _UNCHANGED for each in wishes):
            memory["draft"] = None
        op.execute(
            table.update().where(table.c.user_id == user, table.c.place == place).values(memory=json.dumps(memory))
        )
