"""A project's memory: received material, and what of it has been reviewed."""

from datetime import datetime

import sqlalchemy as sa

from ledger.core.storage.database import Database
from ledger.core.storage.tables import column
from ledger.core.values import UserText
from ledger.hub.state.tables import InProject, ProjectTable
from ledger.hub.values import MemoryEntry, Objection, Verification

MEMORY = ProjectTable("memory", MemoryEntry, column("status"))

_WITH_STATUS = MEMORY.in_order.where(MEMORY.table.c.status.in_(sa.bindparam("wanted", expanding=True)))


class OnEntry(InProject):
    entry: str


class MemoryAdded(OnEntry):
    kind = "memory_added"
    content: MemoryEntry

    def apply(self, db: Database) -> None:
        MEMORY.add(db, self.project, self.entry, self.content, status="unreviewed")


class MemoryEdited(OnEntry):
    kind = "memory_edited"
    number: int
    text: UserText
    source: UserText
    at: datetime

    def apply(self, db: Database) -> None:
        new = {"version": self.number, "text": self.text, "source": self.source, "at": self.at}
        MEMORY.change(db, self.project, self.entry, **new, review=None)
        is_flagged = MEMORY.get(db, self.project, self.entry).flag is not None
        MEMORY.file_under(db, self.project, self.entry, status="flagged" if is_flagged else "unreviewed")


class MemoryReviewed(OnEntry):
    kind = "memory_reviewed"
    review: Verification

    def apply(self, db: Database) -> None:
        MEMORY.change(db, self.project, self.entry, review=self.review, flag=None)
        MEMORY.file_under(db, self.project, self.entry, status="reviewed")


class MemoryFlagged(OnEntry):
    kind = "memory_flagged"
    flag: Objection

    def apply(self, db: Database) -> None:
        MEMORY.change(db, self.project, self.entry, flag=self.flag, review=None)
        MEMORY.file_under(db, self.project, self.entry, status="flagged")


class MemoryRetired(OnEntry):
    kind = "memory_retired"

    def apply(self, db: Database) -> None:
        MEMORY.change(db, self.project, self.entry, retired=True)
        MEMORY.file_under(db, self.project, self.entry, status="retired")


def entries_with(db: Database, project: str, *statuses: str) -> list[MemoryEntry]:
    """The latest first."""
    return MEMORY.select(db, project, _WITH_STATUS, wanted=statuses)[::-1]


EVENTS = (MemoryAdded, MemoryEdited, MemoryReviewed, MemoryFlagged, MemoryRetired)
