"""Records that are kept and numbered per project. Every read names its project, so none sees another's."""

from typing import Any, Generic, TypeVar

import sqlalchemy as sa

from ledger.core.events import Event, canonical, text_of
from ledger.core.storage.database import Database
from ledger.core.storage.tables import column, counters, state_table
from ledger.core.transaction import Transaction
from ledger.core.values import Record
from ledger.hub.values import ID_LETTERS

R = TypeVar("R", bound=Record)

# A restore raises these, and every project counts on from them: the backup may not have known its ids, or the project.
FLOORS = tuple(f"{letter}:" for letter in ID_LETTERS)


class InProject(Event):
    project: str


def next_id(tx: Transaction, project: str, letter: str) -> str:
    return f"{letter}{max(tx.last_number(f'{letter}:{project}'), tx.last_number(f'{letter}:')) + 1}"


class ProjectTable(Generic[R]):
    """A table of whole records in the order of their arrival, with further columns to look them up by."""

    def __init__(self, name: str, kind: type[R], *more: Any) -> None:
        own = (column("project", key=True), column("id", key=True), column("place", sa.BigInteger), column("body"))
        self.table = state_table(name, *own, *more, sa.Index(f"{name}_in_order", "project", "place"))
        self._kind, c = kind, self.table.c
        here = c.project == sa.bindparam("within")
        self.in_order = sa.select(c.body).where(here).order_by(c.place)
        self._last = sa.select(sa.func.max(c.place)).where(here)

    def having(self, field: str, value: str | bool) -> sa.Select[Any]:
        """It has no index to go by. Quotation marks in people's text are escaped, so their text cannot match."""
        return self.in_order.where(self.table.c.body.contains(canonical({field: value})[1:-1]))

    def find(self, db: Database, project: str, name: str) -> R | None:
        row = db.find(self.table, project=project, id=name)
        return self._kind.model_validate_json(row.body) if row else None

    def get(self, db: Database, project: str, name: str) -> R:
        [row] = db.select(self.table, project=project, id=name)
        return self._kind.model_validate_json(row.body)

    def select(self, db: Database, project: str, query: sa.Executable, **values: object) -> list[R]:
        return [self._kind.model_validate_json(body) for body in db.scalars(query, {"within": project, **values})]

    def add(self, db: Database, project: str, name: str, record: R, **columns: object) -> None:
        db.upsert(counters, prefix=f"{name[0]}:{project}", last=int(name[1:]))
        place = (db.scalar(self._last, {"within": project}) or 0) + 1
        db.insert(self.table, project=project, id=name, place=place, body=text_of(record), **columns)

    def change(self, db: Database, project: str, name: str, **fields: object) -> None:
        changed = self.get(db, project, name).model_copy(update=fields)
        self.file_under(db, project, name, body=text_of(changed))

    def file_under(self, db: Database, project: str, name: str, **columns: object) -> None:
        """Set the columns by which the record is looked up."""
        db.update(self.table, {"project": project, "id": name}, **columns)
