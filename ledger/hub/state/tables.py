"""Records that are kept and numbered per project. Every read names its project, which is what makes the wall."""

from typing import Any, Generic, TypeVar

import sqlalchemy as sa

from ledger.core.events import Event, canonical, fields_of
from ledger.core.storage.database import Database
from ledger.core.storage.tables import column, counters, state_table, upsert
from ledger.core.transaction import Transaction
from ledger.core.values import Record
from ledger.hub.values import ID_LETTERS

R = TypeVar("R", bound=Record)

# A restore raises these, and every project counts on from them: the backup may not have known its ids, or the project.
FLOORS = tuple(f"{letter}:" for letter in ID_LETTERS)

_COUNT = upsert(counters, "last")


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
        self._one = sa.select(c.body).where(here, c.id == sa.bindparam("of"))
        self._last = sa.select(sa.func.max(c.place)).where(here)
        self._add = self.table.insert()
        self._set = self.table.update().where(here, c.id == sa.bindparam("of"))

    def find(self, db: Database, project: str, name: str) -> R | None:
        return next(iter(self.select(db, project, self._one, of=name)), None)

    def get(self, db: Database, project: str, name: str) -> R:
        [found] = self.select(db, project, self._one, of=name)
        return found

    def select(self, db: Database, project: str, query: sa.Executable, **values: object) -> list[R]:
        return [self._kind.model_validate_json(body) for body in db.scalars(query, {"within": project, **values})]

    def add(self, db: Database, project: str, name: str, record: R, **columns: object) -> None:
        db.execute(_COUNT, {"prefix": f"{name[0]}:{project}", "last": int(name[1:])})
        place = (db.scalar(self._last, {"within": project}) or 0) + 1
        row = {"project": project, "id": name, "place": place, "body": canonical(fields_of(record))}
        db.execute(self._add, row | columns)

    def change(self, db: Database, project: str, name: str, **fields: object) -> None:
        changed = self.get(db, project, name).model_copy(update=fields)
        self.file_under(db, project, name, body=canonical(fields_of(changed)))

    def file_under(self, db: Database, project: str, name: str, **columns: object) -> None:
        db.execute(self._set, {"within": project, "of": name, **columns})
