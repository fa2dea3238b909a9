"""A project's memory: received material, and what of it has been reviewed."""

from collections.abc import Collection
from datetime import datetime

from ledger.core.storage.database import Database
from ledger.core.storage.tables import column
from ledger.core.values import UserText
from ledger.hub.state.tables import InProject, ProjectTable
from ledger.hub.state.words import WordIndex, each_of, keys_of
from ledger.hub.values import MemoryEntry, Objection, Verification

MEMORY = ProjectTable("memory", MemoryEntry, column("status"))


def searched_text(entry: MemoryEntry) -> str:
    return f"{entry.id} {entry.text.raw} {entry.source.raw}"


def _texts_at(db: Database, project: str, places: Collection[int]) -> dict[int, str]:
    return {place: searched_text(each) for place, each in MEMORY.at(db, project, places).items()}


MEMORY_WORDS = WordIndex("memory", _texts_at)  # Each entry is also labelled with its status.


def _status_of(entry: MemoryEntry) -> str:
    return "retired" if entry.retired else "flagged" if entry.flag else "reviewed" if entry.review else "unreviewed"


class OnEntry(InProject):
    entry: str

    def _change(self, db: Database, **fields: object) -> None:
        [row] = db.select(MEMORY.table, project=self.project, id=self.entry)
        before = MemoryEntry.model_validate_json(row.body)
        after = before.model_copy(update=fields)
        status = _status_of(after)
        old, new = {f"#{row.status}"}, {f"#{status}"}
        if "text" in fields:
            old |= keys_of(searched_text(before))
            new |= keys_of(searched_text(after))
        MEMORY.put(db, self.project, self.entry, after, status=status)
        MEMORY_WORDS.refile(db, self.project, row.place, old, new)


class MemoryAdded(OnEntry):
    kind = "memory_added"
    content: MemoryEntry

    def apply(self, db: Database) -> None:
        place = MEMORY.add(db, self.project, self.entry, self.content, status="unreviewed")
        MEMORY_WORDS.refile(db, self.project, place, set(), {"#unreviewed", *keys_of(searched_text(self.content))})


class MemoryEdited(OnEntry):
    kind = "memory_edited"
    number: int
    text: UserText
    source: UserText
    at: datetime

    def apply(self, db: Database) -> None:
        self._change(db, version=self.number, text=self.text, source=self.source, at=self.at, review=None)


class MemoryReviewed(OnEntry):
    kind = "memory_reviewed"
    review: Verification

    def apply(self, db: Database) -> None:
        self._change(db, review=self.review, flag=None)


class MemoryFlagged(OnEntry):
    kind = "memory_flagged"
    flag: Objection

    def apply(self, db: Database) -> None:
        self._change(db, flag=self.flag, review=None)


class MemoryRetired(OnEntry):
    kind = "memory_retired"

    def apply(self, db: Database) -> None:
        self._change(db, retired=True)


def flagged_entries(db: Database, project: str) -> list[MemoryEntry]:
    """The latest first."""
    return [*MEMORY.at(db, project, [*each_of(MEMORY_WORDS.labelled(db, project, "#flagged"))]).values()]


EVENTS = (MemoryAdded, MemoryEdited, MemoryReviewed, MemoryFlagged, MemoryRetired)
