"""Synthetic bookings, so that a new ledger has something to clash with."""

from dataclasses import dataclass
from datetime import date, timedelta

import sqlalchemy as sa

from ledger.events import digest
from ledger.proposals import first_revision
from ledger.refusals import Refusal
from ledger.rules import Rules
from ledger.state import calendar
from ledger.state.requests import Entered, Revision, revisions
from ledger.tools import Action, Caller, Day, Level, Result, Role, tool
from ledger.transaction import Transaction
from ledger.values import Holder, Slot, UserText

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


@dataclass(frozen=True)
class Seeded(Result):
    anchor: date
    bookings: tuple[Revision, ...]


@dataclass(frozen=True)
class HasRealRecords(Refusal):
    code = "ledger_in_use"


@tool(Level.GRANTED, Role.OPERATOR)
def seed_demo(tx: Transaction, caller: Caller, action: SeedDemo) -> Result:
    if tx.db.execute(_REAL.limit(1)).first():
        return HasRealRecords()
    lab, entered = tx.lab, []
    today = lab.day_of(tx.now)
    anchor = action.anchor or lab.next_open_day(today) or today
    for name, place, days, start, end in _SYNTHETIC:
        if place >= len(lab.instruments):
            continue
        instrument, day = lab.instruments[place], anchor + timedelta(days=days)
        slot = Slot(lab.at(day, start), lab.at(day, end))
        rules = Rules(lab, instrument, tx.now, None)
        if calendar.booked_on(tx.db, instrument.id, slot.padded(instrument.cleaning)):
            continue
        if day != anchor and any(rules.against_hours(slot)):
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


TOOLS = (seed_demo,)
