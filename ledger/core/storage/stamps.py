"""Tables that nearly every transaction reads whole and few change, such as the roster, are read once for each change.

Each change gives its table a new random stamp, in the same transaction. So one stamp always stands for the same rows,
whichever process wrote them, and whatever was rolled back.
"""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TypeVar

import sqlalchemy as sa

from ledger.core.storage.database import Database

T = TypeVar("T")


def stamped(table: sa.Table) -> sa.Table:
    """It must only be changed through `insert`, `upsert`, `update` and `delete` of `Database`."""
    table.info["stamped"] = True
    return table


def until_changed(*tables: sa.Table) -> Callable[[Callable[[Database], T]], Callable[[Database], T]]:
    """For a function that reads those stamped tables and nothing else. Its callers share what it returns."""

    def declare(read: Callable[[Database], T]) -> Callable[[Database], T]:
        @lru_cache(maxsize=4)
        def known_under(stamps: tuple[str | None, ...]) -> list[T]:
            return []

        @wraps(read)
        def once(db: Database) -> T:
            stamps = tuple(db.stamps.get(each.name) for each in tables)
            known = [] if None in stamps else known_under(stamps)
            if not known:
                known.append(read(db))
            return known[0]

        return once

    return declare
