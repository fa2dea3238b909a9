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


class OnEntry(InProject):
    entry: str

    def _change(self, db: Database, status: str, **fields: object) -> None:
        [row] = db.select(MEMORY.table, project=self.project, id=self.entry)
        old, new = {f"#{row.status}"}, {f"#{status}"}
        if "text" in fields:
            before = MemoryEntry.model_validate_json(row.body)
            old |= keys_of(searched_text(before))
            new |= keys_of(searched_text(before.model_copy(update=fields)))
        MEMORY.change(db, self.project, self.entry, **fields)
        MEMORY.file_under(db, self.project, self.entry, status=status)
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
        new = {"version": self.number, "text": self.text, "source": self.source, "at": self.at}
        is_flagged = MEMORY.get(db, self.project, self.entry).flag is not None
        self._change(db, "flagged" if is_flagged else "unreviewed", **new, review=None)


class MemoryReviewed(OnEntry):
    kind = "memory_reviewed"
    review: Verification

    def apply(self, db: Database) -> None:
        self._change(db, "reviewed", review=self.review, flag=None)


class MemoryFlagged(OnEntry):
    kind = "memory_flagged"
    flag: Objection

    def apply(self, db: Database) -> None:
        self._change(db, "flagged", flag=self.flag, review=None)


class MemoryRetired(OnEntry):
    kind = "memory_retired"

    def apply(self, db: Database) -> None:
        self._change(db, "retired", retired=True)


def flagged_entries(db: Database, project: str) -> list[MemoryEntry]:
    """The latest first."""
    return [*MEMORY.at(db, project, [*each_of(MEMORY_WORDS.labelled(db, project, "#flagged"))]).values()]


EVENTS = (MemoryAdded, MemoryEdited, MemoryReviewed, MemoryFlagged, MemoryRetired)
