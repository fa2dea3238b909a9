"""Small facts that `lq run` leaves for itself and for other processes, such as the bots' names."""

import sqlalchemy as sa

from ledger.core.storage.tables import column, metadata
from ledger.core.transaction import Transaction

notes = sa.Table("notes", metadata, column("name", key=True), column("value"))

PUBLIC_URL = "public_url"  # Empty if there is none.
LOCAL_URL = "local_url"  # At which it listens on its own machine.
CAUGHT_UP = "caught_up"  # When the service last came back from being down, or behind with its posts.
AUDITED = "audited"  # How the last verification ended.


def read_all(tx: Transaction) -> dict[str, str]:
    return {row.name: row.value for row in tx.db.select(notes)}


def leave(tx: Transaction, name: str, value: str) -> None:
    tx.db.upsert(notes, name=name, value=value)
