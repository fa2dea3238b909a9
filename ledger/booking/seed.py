"""Synthetic bookings, so that a new ledger has something to clash with."""

from datetime import date, timedelta

import sqlalchemy as sa

from ledger.booking import calendar
from ledger.booking.requests.events import Entered
from ledger.booking.requests.proposals import first_revision
from ledger.booking.requests.state import Revision, revisions
from ledger.core.callers import Caller, Level, Role
from ledger.core.events import digest
from ledger.core.feature import Feature
from ledger.core.refusals import Refusal
from ledger.core.tools import Action, Day, Result, tool
from ledger.core.transaction import Transaction
from ledger.core.values import Holder, Slot, UserText

# Who, which instrument by its place in the lab file, days after the anchor, and minutes after midnight.
_SYNTHETIC = (
    ("Dr. Lena Okafor", 0, 0, 14 * 60, 15 * 60 + 30),
    ("Tomas Lindqvist", 1, 0, 8 * 60, 9 * 60),
    ("Priya Nair", 3, -1, 8 * 60, 9 * 60),
    ("Tomas Lindqvist", 2, 2, 18 * 60, 19 * 60 + 30),
)

_REAL = sa.select(revisions.c.request).where(
    revisions.c.request.not_in(sa.select(calendar.bookings.c.request).where(calendar.bookings.c.basis == "seed"))
)


class SeedDemo(Action):
    """Enter synthetic bookings around a day: by default the next open one."""

    anchor: Day | None = None


class Seeded(Result):
    anchor: date
    bookings: tuple[Revision, ...]


class HasRealRecords(Refusal):
    code = "ledger_in_use"


@tool(Level.GRANTED, Role.OPERATOR)
def seed_demo(tx: Transaction, caller: Caller, action: SeedDemo) -> Result:
    if tx.db.first(_REAL.limit(1)):
        return HasRealRecords()
    lab, entered = tx.lab, []
    today = lab.day_of(tx.now)
    anchor = action.anchor or lab.next_open_day(today) or today
    for name, place, days, start, end in _SYNTHETIC:
        if place >= len(lab.instruments):
            continue
        instrument, day = lab.instruments[place], anchor + timedelta(days=days)
        slot = Slot(lab.at(day, start), lab.at(day, end))
        if calendar.booked_on(tx.db, instrument.id, slot.padded(instrument.cleaning)):
            continue
        if day != anchor and lab.open_spans(instrument, slot) != [slot]:
            continue
        revision = first_revision(
            tx,
            holder=Holder(user=None, name=UserText(name)),
            instrument=instrument.id,
            slots=(slot,),
            purpose=UserText("Synthetic demo record"),
        )
        entered.append(tx.record(Entered(content=revision, hash=digest(revision.content), basis="seed")).content)
    return Seeded(anchor, tuple(entered))


FEATURE = Feature(tools=(seed_demo,))
