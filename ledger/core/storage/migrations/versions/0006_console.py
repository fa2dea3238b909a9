"""The console: sign-ins and their sessions, links and codes, and what is said and read there."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    number = sa.Column("number", SERIAL, primary_key=True, autoincrement=False)
    op.create_table("sign_ins", number, *_texts("user_id", "username", "how", "browser", "at"))
    op.create_index("sign_ins_by_user", "sign_ins", ["user_id", "number"])
    op.create_table(
        "sessions",
        *_texts("hash", key=True),
        sa.Column("number", sa.BigInteger, nullable=False),
        *_texts("address", "seen_at"),
    )
    op.create_table(
        "passes",
        *_texts("hash", key=True),
        *_texts("how", "expires_at"),
        *_texts("user_id", "username", "code", "sent_by", "browser", "address", null=True),
    )
    op.create_table(
        "guesses", *_texts("user_id", key=True), sa.Column("count", sa.Integer, nullable=False), *_texts("until")
    )
    op.create_table(
        "letters",
        sa.Column("number", SERIAL, primary_key=True),
        *_texts("user_id", "bot"),
        sa.Column("own", sa.Boolean, nullable=False),
        *_texts("letter", "at"),
        sqlite_autoincrement=True,
    )
    op.create_index("letters_by_reader", "letters", ["user_id", "bot", "number"])
    op.create_table(
        "bookmarks", *_texts("user_id", "name", key=True), sa.Column("place", sa.BigInteger, nullable=False)
    )


def _texts(*names: str, key: bool = False, null: bool = False) -> list[sa.Column[str]]:
    return [sa.Column(name, TEXT, primary_key=key, nullable=null) for name in names]
