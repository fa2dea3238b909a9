"""One line for each date that was booked or used: the calendar, with what was given up late and what was corrected."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from itertools import chain
from typing import Literal

import sqlalchemy as sa

from ledger.booking.calendar import bookings
from ledger.booking.requests.approvals import known_revision
from ledger.booking.requests.state import Revision, unused_time
from ledger.booking.rules import LONGEST
from ledger.booking.use.entered import EnteredUse, all_entered
from ledger.core.storage.database import Row
from ledger.core.transaction import Transaction
from ledger.core.values import FOREVER, Holder, InstrumentId, Slot, holder_of

Mark = Literal["", "no_show", "late_cancellation", "unbooked", "corrected"]

_NAMES = ("request", "revision", "instrument", "holder", "holder_name", "start", "end")


def _during(table: sa.Table, last: str) -> sa.Executable:
    columns = (table.c[name] for name in (*_NAMES, last))
    return sa.select(*columns).where(table.c.end > sa.bindparam("after"), table.c.start < sa.bindparam("before"))


_BOOKED, _UNUSED = _during(bookings, "basis"), _during(unused_time, "why")


@dataclass(frozen=True, slots=True)
class Line:
    name: str  # A request's id, or an entered use's.
    instrument: InstrumentId
    holder: Holder
    booked: Slot | None
    used: Slot | None
    mark: Mark = ""
    revision: int | None = None  # Its purpose and its payer are that revision's, or else those of `entered`.
    entered: EnteredUse | None = None
    is_synthetic: bool = False

    @property
    def start(self) -> datetime:
        slot = self.used or self.booked
        assert slot is not None
        return slot.start


def lines_in(tx: Transaction, during: Slot) -> Iterator[Line]:
    """Those of which any time lies in the period, whole, and in no order."""
    # A booking that ended early may have only its used part, or only its unused part, in the period.
    wide = {"after": during.start - LONGEST, "before": during.end}
    unused, entered = tx.db.execute(_UNUSED, wide | {"before": FOREVER}), all_entered(tx.db)
    early = {(row.request, row.start): row.end for row in unused if row.why == "finished_early"}
    corrected = {(each.name, each.booked.start) for each in entered if each.booked}
    holder = cache(holder_of)

    def booked(row: Row) -> Line:
        end = row.end
        while (row.request, end) in early:
            end = early[row.request, end]
        times = Slot(row.start, end), Slot(row.start, row.end)
        who = holder(row.holder, row.holder_name)
        return Line(row.request, row.instrument, who, *times, revision=row.revision, is_synthetic=row.basis == "seed")

    rows = tx.db.stream(_BOOKED, wide | {"after": during.start - timedelta(days=1)})
    given_up = (
        Line(
            it.request,
            it.instrument,
            holder(it.holder, it.holder_name),
            Slot(it.start, it.end),
            None,
            it.why,
            it.revision,
        )
        for it in unused
        if it.why != "finished_early"
    )
    standing = (each for each in chain(map(booked, rows), given_up) if (each.name, each.start) not in corrected)
    marks = {(row.request, row.start): row.why for row in unused if row.why != "finished_early"}

    def mark_of(use: EnteredUse) -> Mark:
        if use.booked is None:
            return "unbooked"
        kept: Mark = marks.get((use.name, use.booked.start), "corrected")
        return "corrected" if use.used else kept

    added = (Line(it.name, it.instrument, it.holder, it.booked, it.used, mark_of(it), entered=it) for it in entered)
    return (it for it in chain(standing, added) if any(each and each.overlaps(during) for each in (it.booked, it.used)))


def details_of(tx: Transaction, line: Line) -> EnteredUse | Revision:
    return line.entered or known_revision(tx, line.name, line.revision or 1)


def length_in(slot: Slot | None, during: Slot) -> timedelta:
    return slot.within(during).length if slot and slot.overlaps(during) else timedelta()
