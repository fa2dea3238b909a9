"""A shared facility: exchanges, check-ins, unused and entered time, tariffs, and the rules that cards have changed."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "unused_time",
        *_texts("request", "start", key=True),
        *_texts("end", "instrument"),
        *_texts("holder", null=True),
        *_texts("holder_name"),
        *_numbers("revision"),
        *_texts("why"),
    )
    op.create_index("unused_time_by_end", "unused_time", ["end"])
    op.create_index("bookings_by_end", "bookings", ["end"])
    op.create_table("part_approvals", *_texts("request", key=True), *_numbers("revision", key=True), *_texts("card"))
    op.create_table("exchanges", *_texts("request", key=True), *_texts("recipient", "content"))
    op.create_table("check_ins", *_texts("request", "start", "user_id", key=True), *_texts("since", null=True))
    op.create_table("reminded_of_end", *_texts("request", "end", key=True))
    op.create_table("reminder_times", *_texts("user_id", key=True), *_numbers("start", "end"))
    op.create_table("entered_use", *_texts("name", "date", key=True), *_texts("instrument", "content"))
    op.create_table("tariffs", *_texts("since", key=True), *_texts("content"))
    op.create_table("training_wishes", *_texts("user_id", "instrument", key=True), *_texts("at"))
    op.create_table("training_warnings", *_texts("user_id", "instrument", "until", key=True))
    written = sa.Column("written", sa.Boolean, nullable=False)
    op.create_table("lab_edits", *_texts("about", key=True), *_texts("card", "content"), written)


def _texts(*names: str, key: bool = False, null: bool = False) -> list[sa.Column[str]]:
    return [sa.Column(name, TEXT, primary_key=key, nullable=null) for name in names]


def _numbers(*names: str, key: bool = False) -> list[sa.Column[int]]:
    return [sa.Column(name, sa.Integer, primary_key=key, nullable=False, autoincrement=False) for name in names]
