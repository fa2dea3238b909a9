"""Each time that the ledger was put back from a backup, and whether `lq run` has taken it up since."""

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa
from pydantic import AwareDatetime

from ledger.core.events import Event
from ledger.core.storage.database import Database
from ledger.core.storage.tables import Time, column, counters, state_table

restores = state_table(
    "restores",
    column("backup_seq", sa.BigInteger, key=True),
    column("backup_at", Time),
    column("restored_at", sa.BigInteger),
    column("resumed_at", sa.BigInteger, null=True),
)

_RESUME = restores.update().where(restores.c.resumed_at.is_(None))


@dataclass(frozen=True, slots=True)
class Restore:
    backup_seq: int  # The backup's last event. The next one records the restore.
    backup_at: datetime
    restored_at: int  # Milliseconds, by the clock of the machine that restored it.
    resumed_at: int | None  # Milliseconds, by the server's clock. The bots' earlier posts are not of this ledger.


class _Skipping(Event):
    """Moves the counters ahead, so that no number is given out twice."""

    counters: dict[str, int]

    def apply(self, db: Database) -> None:
        for prefix, last in self.counters.items():
            db.upsert(counters, prefix=prefix, last=last)


class Restored(_Skipping):
    kind = "restored"
    backup_seq: int
    backup_at: AwareDatetime
    restored_at: int

    def apply(self, db: Database) -> None:
        super().apply(db)
        db.insert(restores, **self.model_dump(exclude={"counters"}))


class Resumed(_Skipping):
    kind = "resumed"
    resumed_at: int

    def apply(self, db: Database) -> None:
        super().apply(db)
        db.execute(_RESUME, {"resumed_at": self.resumed_at})


def all_restores(db: Database) -> list[Restore]:
    return [Restore(*row) for row in db.select(restores, order_by="backup_seq")]


def not_yet_resumed(db: Database) -> list[Restore]:
    """More than one if a restored ledger was backed up and restored again before it ran."""
    return [each for each in all_restores(db) if each.resumed_at is None]
