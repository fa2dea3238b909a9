"""Records that are kept and numbered per project. Every read names its project, so none sees another's."""

from collections.abc import Collection
from typing import Any, Generic, TypeVar

import sqlalchemy as sa

from ledger.core.events import Event, text_of
from ledger.core.storage.database import Database
from ledger.core.storage.tables import column, counters, state_table
from ledger.core.transaction import Transaction
from ledger.core.values import Record
from ledger.hub.values import ID_LETTERS

R = TypeVar("R", bound=Record)

# A restore raises these, and every project counts on from them: the backup may not have known its ids, or the project.
FLOORS = tuple(f"{letter}:" for letter in ID_LETTERS)
_MOST_AT_ONCE = 500  # A statement takes only so many values.


class InProject(Event):
    project: str


def next_id(tx: Transaction, project: str, letter: str) -> str:
    return f"{letter}{max(tx.last_number(f'{letter}:{project}'), tx.last_number(f'{letter}:')) + 1}"


def index_where(condition: str, name: str, *columns: str) -> sa.Index:
    """An index of only those rows. A query gets it by stating the same condition."""
    return sa.Index(name, *columns, sqlite_where=sa.text(condition), postgresql_where=sa.text(condition))


class ProjectTable(Generic[R]):
    """A table of whole records in the order of their arrival, with further columns to look them up by."""

    def __init__(self, name: str, kind: type[R], *more: Any) -> None:
        own = (column("project", key=True), column("id", key=True), column("place", sa.BigInteger), column("body"))
        self.table = state_table(name, *own, *more, sa.Index(f"{name}_in_order", "project", "place"))
        self._kind, c = kind, self.table.c
        here = c.project == sa.bindparam("within")
        self.in_order = sa.select(c.body).where(here).order_by(c.place)
        self.latest = sa.select(c.body).where(here).order_by(c.place.desc()).limit(sa.bindparam("most"))
        self._last = sa.select(c.place).where(here).order_by(c.place.desc()).limit(1)
        self._at = sa.select(c.place, c.body).where(here, c.place.in_(sa.bindparam("places", expanding=True)))

    def find(self, db: Database, project: str, name: str) -> R | None:
        row = db.find(self.table, project=project, id=name)
        return self._kind.model_validate_json(row.body) if row else None

    def get(self, db: Database, project: str, name: str) -> R:
        [row] = db.select(self.table, project=project, id=name)
        return self._kind.model_validate_json(row.body)

    def select(self, db: Database, project: str, query: sa.Executable, **values: object) -> list[R]:
        return [self._kind.model_validate_json(body) for body in db.scalars(query, {"within": project, **values})]

    def at(self, db: Database, project: str, places: Collection[int]) -> dict[int, R]:
        """By place, in the order given."""
        found, listed = dict[int, str](), [*places]
        for start in range(0, len(listed), _MOST_AT_ONCE):
            rows = db.execute(self._at, {"within": project, "places": listed[start : start + _MOST_AT_ONCE]})
            found.update((row.place, row.body) for row in rows)
        return {place: self._kind.model_validate_json(found[place]) for place in listed}

    def place_of(self, db: Database, project: str, name: str) -> int:
        """The first record's is 1, and an unknown one's 0."""
        row = db.find(self.table, project=project, id=name)
        return int(row.place) if row else 0

    def count(self, db: Database, project: str) -> int:
        return int(db.scalar(self._last, {"within": project}) or 0)

    def add(self, db: Database, project: str, name: str, record: R, **columns: object) -> int:
        """Returns its place."""
        db.upsert(counters, prefix=f"{name[0]}:{project}", last=int(name[1:]))
        place = self.count(db, project) + 1
        db.insert(self.table, project=project, id=name, place=place, body=text_of(record), **columns)
        return place

    def change(self, db: Database, project: str, name: str, **fields: object) -> R:
        changed = self.get(db, project, name).model_copy(update=fields)
        self.put(db, project, name, changed)
        return changed

    def put(self, db: Database, project: str, name: str, record: R, **columns: object) -> None:
        """In place of the record of that name."""
        self.file_under(db, project, name, body=text_of(record), **columns)

    def file_under(self, db: Database, project: str, name: str, **columns: object) -> None:
        """Set the columns by which the record is looked up."""
        db.update(self.table, {"project": project, "id": name}, **columns)
