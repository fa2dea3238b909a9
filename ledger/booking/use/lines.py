"""One line for each date that was booked or used: the calendar, with what was given up late and what was corrected."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cache
from heapq import merge
from operator import attrgetter
from typing import Literal, NamedTuple

import sqlalchemy as sa

from ledger.booking.calendar import bookings
from ledger.booking.requests.approvals import known_revision
from ledger.booking.requests.state import Revision, unused_time
from ledger.booking.rules import LONGEST
from ledger.booking.use.entered import EnteredUse, all_entered
from ledger.core.storage.database import Row
from ledger.core.storage.tables import unindexed
from ledger.core.transaction import Transaction
from ledger.core.values import FOREVER, Holder, InstrumentId, Slot, holder_of

Mark = Literal["", "no_show", "late_cancellation", "unbooked", "corrected"]

_NAMES = ("request", "revision", "instrument", "holder", "holder_name", "start", "end")


@cache
def _during(table: sa.Table, last: str, *match: str) -> sa.Executable:
    start = unindexed(table.c.start)
    during = (table.c.end > sa.bindparam("after"), start < sa.bindparam("before"))
    chosen = (table.c[name] == sa.bindparam(name) for name in match)
    return sa.select(*(table.c[name] for name in (*_NAMES, last))).where(*during, *chosen).order_by(start)


class Line(NamedTuple):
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


def lines_in(tx: Transaction, during: Slot, **match: str) -> Iterator[Line]:
    """Those of which any time lies in the period, whole, and by start.

    `match` is a `holder`, an `instrument`, or a `request`, which may also be an entered use's name.
    """
    # A booking that ended early may have only its used part, or only its unused part, in the period.
    unused = tx.db.execute(
        _during(unused_time, "why", *match), {"after": during.start - LONGEST, "before": FOREVER, **match}
    )
    columns = {"name" if key == "request" else key: value for key, value in match.items() if key != "holder"}
    entered = [each for each in all_entered(tx.db, **columns) if match.get("holder") in (None, each.holder.user)]
    early = {(row.request, row.start): row.end for row in unused if row.why == "finished_early"}
    corrected = {(each.name, each.booked.start) for each in entered if each.booked}

    def booked(row: Row) -> Line:
        request, revision, instrument, user, name, start, end, basis = row
        used = whole = Slot(start, end)
        while (request, whole.end) in early:
            whole = Slot(start, early[request, whole.end])
        return Line(request, instrument, holder_of(user, name), whole, used, "", revision, None, basis == "seed")

    def given_up(row: Row) -> Line:
        who = holder_of(row.holder, row.holder_name)
        return Line(row.request, row.instrument, who, Slot(row.start, row.end), None, row.why, row.revision)

    near = {"after": during.start - timedelta(days=1), "before": during.end, **match}
    rows, start = tx.db.stream(_during(bookings, "basis", *match), near), attrgetter("start")
    lines = merge(map(booked, rows), (given_up(it) for it in unused if it.why != "finished_early"), key=start)
    standing = (each for each in lines if (each.name, each.start) not in corrected)
    marks = {(row.request, row.start): row.why for row in unused if row.why != "finished_early"}

    def mark_of(use: EnteredUse) -> Mark:
        if use.booked is None:
            return "unbooked"
        kept: Mark = marks.get((use.name, use.booked.start), "corrected")
        return "corrected" if use.used else kept

    added = (
        Line(it.name, it.instrument, it.holder, it.booked, it.used, mark_of(it), entered=it)
        for it in entered
        if it.booked or it.used
    )
    return (
        it
        for it in merge(standing, sorted(added, key=start), key=start)
        if (it.booked and it.booked.overlaps(during)) or (it.used and it.used.overlaps(during))
    )


def details_of(tx: Transaction, line: Line) -> EnteredUse | Revision:
    return line.entered or known_revision(tx, line.name, line.revision or 1)


def length_in(slot: Slot | None, during: Slot) -> timedelta:
    return slot.within(during).length if slot and slot.overlaps(during) else timedelta()
