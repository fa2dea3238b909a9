"""Small facts that `lq run` leaves for itself and for other processes, such as the bots' names."""

from collections.abc import Mapping

import sqlalchemy as sa

from ledger.core.storage.database import Database
from ledger.core.storage.stamps import stamped, until_changed
from ledger.core.storage.tables import column, metadata
from ledger.core.transaction import Transaction

notes = stamped(sa.Table("notes", metadata, column("name", key=True), column("value")))

PUBLIC_URL = "public_url"  # Empty if there is none.
LOCAL_URL = "local_url"  # At which it listens on its own machine.
CAUGHT_UP = "caught_up"  # When the service last came back from being down, or behind with its posts.
AUDITED = "audited"  # How the last verification ended.


def read_all(tx: Transaction) -> Mapping[str, str]:
    return _all(tx.db)


@until_changed(notes)
def _all(db: Database) -> Mapping[str, str]:
    return dict(db.select(notes))


def leave(tx: Transaction, name: str, value: str) -> None:
    tx.db.upsert(notes, name=name, value=value)
