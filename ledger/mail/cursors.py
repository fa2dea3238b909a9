"""How far each channel has been stored. Times are milliseconds by the server's clock."""

import sqlalchemy as sa

from ledger.core.storage.tables import column, metadata
from ledger.core.transaction import Transaction

cursors = sa.Table("cursors", metadata, column("channel", key=True), column("position", sa.BigInteger))

_BEGINNING = "*"  # Not a channel: nothing from before this time is ever stored.


def beginning(tx: Transaction) -> int | None:
    return _position(tx, _BEGINNING)


def begin_at(tx: Transaction, position: int) -> None:
    tx.db.upsert(cursors, channel=_BEGINNING, position=position)


def heard_by(tx: Transaction, bot: str) -> int:
    """Until when that bot has stored all its channels, the quiet ones too."""
    return _position(tx, _BEGINNING + bot) or 0


def note_heard(tx: Transaction, bot: str, until: int) -> None:
    tx.db.upsert(cursors, channel=_BEGINNING + bot, position=until)


def positions(tx: Transaction) -> dict[str, int]:
    return {row.channel: row.position for row in tx.db.select(cursors) if not row.channel.startswith(_BEGINNING)}


def advance(tx: Transaction, channel: str, position: int) -> None:
    if position > (_position(tx, channel) or 0):
        tx.db.upsert(cursors, channel=channel, position=position)


def _position(tx: Transaction, channel: str) -> int | None:
    row = tx.db.find(cursors, channel=channel)
    return row.position if row else None
