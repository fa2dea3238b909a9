"""Who holds which time (bookings), and who has asked for which (asks, which take no slot)."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, timedelta
from functools import cache
from operator import attrgetter
from typing import Any

import sqlalchemy as sa

from ledger.core.storage.database import Database, Row
from ledger.core.storage.tables import Time, column, state_table, unindexed
from ledger.core.values import FOREVER, Entry, InstrumentId, RequestId, Slot, UserId, holder_of, stamp


def _entries(name: str, *more: sa.Column[Any]) -> sa.Table:
    return state_table(
        name,
        column("request", key=True),
        column("start", Time, key=True),
        column("end", Time),
        column("instrument"),
        column("holder", null=True),
        column("holder_name"),
        *more,
        # By end, so that a look-up skips the past however long it grows.
        sa.Index(f"{name}_by_instrument", "instrument", "end"),
        sa.Index(f"{name}_by_holder", "holder", "end"),
    )


bookings = _entries("bookings", column("revision", sa.Integer), column("basis"))
asks = _entries("requested_slots")
# Time that a person declined or cancelled. No standing approval may quietly undo that.
vetoes = state_table(
    "vetoed_slots", column("instrument", key=True), column("end", Time, key=True), column("start", Time, key=True)
)


class _Queries:
    def __init__(self, table: sa.Table) -> None:
        self.unfinished = sa.select(table).where(table.c.end > sa.bindparam("start"))
        during = self.unfinished.where(table.c.start < sa.bindparam("end"))
        self.anywhere = self.unfinished.where(unindexed(table.c.start) < sa.bindparam("end"))
        self.of_request = self.unfinished.where(table.c.request == sa.bindparam("request"))
        self.of_outsiders = self.unfinished.where(table.c.holder.is_(None))
        self.on_instrument = during.where(table.c.instrument == sa.bindparam("instrument"))
        self.of_holder = self.unfinished.where(table.c.holder == sa.bindparam("holder"))


_BOOKINGS, _ASKS = _Queries(bookings), _Queries(asks)
_IN_ORDER = attrgetter("slot.start", "request")
_HERE = bookings.c.instrument == sa.bindparam("instrument")
_ENDED = sa.select(bookings).where(_HERE, bookings.c.end <= sa.bindparam("end"))
_LAST_ENDED = _ENDED.order_by(bookings.c.end.desc()).limit(sa.bindparam("most"))
# Bookings of one instrument never overlap, so none that ends later than the first to outlast a period can touch it.
# That keeps the walk along the index short, however many lie before or after.
_NEXT_END = sa.select(sa.func.min(bookings.c.end)).where(_HERE, bookings.c.end >= sa.bindparam("end")).correlate(None)
_BOOKED_ON = _BOOKINGS.on_instrument.where(
    bookings.c.end <= sa.func.coalesce(_NEXT_END.scalar_subquery(), stamp(FOREVER))
)
_VETOED = sa.select(vetoes).where(
    vetoes.c.instrument == sa.bindparam("on"),
    vetoes.c.end > sa.bindparam("after"),
    vetoes.c.start < sa.bindparam("before"),
)


def booked_on(db: Database, instrument: InstrumentId, during: Slot) -> list[Entry]:
    return _read(db, _BOOKED_ON, instrument=instrument, start=during.start, end=during.end)


def asked_on(db: Database, instrument: InstrumentId, during: Slot) -> list[Entry]:
    return _read(db, _ASKS.on_instrument, instrument=instrument, start=during.start, end=during.end)


def last_begun(db: Database, instrument: InstrumentId, now: datetime, most: int) -> list[Entry]:
    """The latest first."""
    running = booked_on(db, instrument, Slot(now, now + timedelta(seconds=1)))
    return [*_read(db, _LAST_ENDED, instrument=instrument, end=now, most=most), *running][::-1][:most]


def booked_by(db: Database, user: UserId, after: datetime) -> list[Entry]:
    return _read(db, _BOOKINGS.of_holder, holder=user, start=after)


def booked_by_any(db: Database, users: Sequence[UserId], during: Slot) -> list[Entry]:
    holders = {f"holder{place}": each for place, each in enumerate(users)}
    return _read(db, _of_holders(len(users)), start=during.start, end=during.end, **holders)


@cache
def _of_holders(count: int) -> sa.Executable:
    """One statement for each count, since one with a list of any length is compiled at every call."""
    holders = bookings.c.holder.in_([sa.bindparam(f"holder{place}") for place in range(count)])
    return _BOOKINGS.unfinished.where(holders, unindexed(bookings.c.start) < sa.bindparam("end"))


def asked_by(db: Database, user: UserId, after: datetime) -> list[Entry]:
    return _read(db, _ASKS.of_holder, holder=user, start=after)


def booked_for(db: Database, request: RequestId) -> list[Entry]:
    return _in_order(db.select(bookings, request=request))


def asked_for(db: Database, request: RequestId) -> list[Entry]:
    return _in_order(db.select(asks, request=request))


def was_vetoed(db: Database, instrument: InstrumentId, during: Slot) -> bool:
    return db.first(_VETOED, {"on": instrument, "after": during.start, "before": during.end}) is not None


def all_asks(db: Database, after: datetime) -> list[Entry]:
    return _read(db, _ASKS.unfinished, start=after)


def fitting(
    db: Database,
    during: Slot,
    *,
    booked: bool,
    requests: Collection[RequestId] = (),
    holders: Collection[UserId] = (),
    instruments: Collection[InstrumentId] = (),
) -> list[Entry]:
    """At least those in the period that fit all that is given. Outsiders have only a name, and fit any holder."""
    queries, span = _BOOKINGS if booked else _ASKS, {"start": during.start, "end": during.end}
    if requests:
        rows = [row for each in requests for row in db.execute(queries.of_request, span | {"request": each})]
    elif holders:
        rows = [row for each in holders for row in db.execute(queries.of_holder, span | {"holder": each})]
        rows += db.execute(queries.of_outsiders, span)
    elif instruments:
        rows = [row for each in instruments for row in db.execute(queries.on_instrument, span | {"instrument": each})]
    else:
        rows = db.execute(queries.anywhere, span)
    return _in_order(rows)


def all_bookings(db: Database) -> Iterator[Entry]:
    return map(entry_of, db.stream(sa.select(bookings).order_by("start", "request")))


def _read(db: Database, query: sa.Executable, **values: object) -> list[Entry]:
    return _in_order(db.execute(query, values))


def _in_order(rows: list[Row]) -> list[Entry]:
    return sorted(map(entry_of, rows), key=_IN_ORDER)


def entry_of(row: Row) -> Entry:
    return Entry(row.request, row.instrument, Slot(row.start, row.end), holder_of(row.holder, row.holder_name))


def cut_bookings(db: Database, request: RequestId, keep: Sequence[Slot]) -> None:
    """Remove the request's bookings, all but the parts in `keep`."""
    rows = db.select(bookings, request=request)
    if rows:
        db.delete(bookings, request=request)
    for row in rows:
        for part in keep:
            if Slot(row.start, row.end).contains(part):
                db.insert(bookings, **row._asdict() | {"start": part.start, "end": part.end})
