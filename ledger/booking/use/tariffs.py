"""The rates and the groups as they were at each time, so that a change of either does not alter the past."""

from bisect import bisect_right
from datetime import datetime
from decimal import Decimal
from functools import cache
from typing import Self

import sqlalchemy as sa
from pydantic import Field

from ledger.booking.calendar import bookings
from ledger.booking.use.entered import entered_use
from ledger.core.derived import derived
from ledger.core.events import Event, text_of
from ledger.core.feature import Feature
from ledger.core.lab import Group, Lab
from ledger.core.setup import LabConfigured
from ledger.core.storage.database import Database
from ledger.core.storage.stamps import stamped, until_changed
from ledger.core.storage.tables import Time, column, state_table
from ledger.core.transaction import Transaction
from ledger.core.values import DAWN, FOREVER, Holder, InstrumentId, Record
from ledger.people.groups import Payer, default_payer

tariffs = stamped(state_table("tariffs", column("since", Time, key=True), column("content")))
_ANY_USE = sa.select(bookings.c.start).where(bookings.c.start < sa.bindparam("now")).limit(1)


class Tariff(Record):
    currency: str | None = None
    rates: dict[InstrumentId, Decimal] = Field(default_factory=dict)
    payers: dict[str, Payer] = Field(default_factory=dict)  # Each username's default, for a booking that names none.

    @classmethod
    def of(cls, lab: Lab) -> Self:
        rates = {each.id: each.rate for each in lab.instruments if each.rate is not None}
        payers = {name: payer for group in lab.groups for name in group.people if (payer := default_payer(group))}
        return cls(currency=lab.currency, rates=rates, payers=payers)


@derived
def _by_group(tariff: Tariff) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name, payer in tariff.payers.items():
        found.setdefault(payer.group, []).append(name)
    return found


class TariffSet(Event):
    kind = "tariff_set"
    since: datetime
    tariff: Tariff

    def apply(self, db: Database) -> None:
        db.upsert(tariffs, since=self.since, content=text_of(self.tariff))


class Tariffs:
    def __init__(self, db: Database) -> None:
        rows = db.select(tariffs, order_by="since")
        self._since = [row.since for row in rows]
        self._nth = cache(lambda n: Tariff.model_validate_json(rows[n - 1].content) if n else Tariff())

    def at(self, moment: datetime) -> Tariff:
        return self._nth(bisect_right(self._since, moment))

    def was_in(self, group: Group, member: Holder, moment: datetime) -> bool:
        payer = self.at(moment).payers.get(member.name.raw.casefold())
        return payer is not None and payer.group == group.name

    def with_those_who_left(self, group: Group, since: datetime) -> Group:
        held = map(self._nth, range(bisect_right(self._since, since), len(self._since) + 1))
        names = {name for each in held for name in _by_group(each).get(group.name, ())}
        return group.model_copy(update={"members": tuple(sorted(names))})


all_tariffs = until_changed(tariffs)(Tariffs)


def note_tariff(tx: Transaction, event: LabConfigured) -> None:
    """A lab with no past yet has nothing to alter, and its first tariff also holds for what it imports or enters."""
    if (new := Tariff.of(event.lab)) != all_tariffs(tx.db).at(FOREVER):
        is_first = not (tx.db.find(tariffs) or tx.db.find(entered_use) or tx.db.first(_ANY_USE, {"now": tx.now}))
        tx.record(TariffSet(since=DAWN if is_first else tx.now, tariff=new))


FEATURE = Feature(events=(TariffSet,), follows={LabConfigured: note_tariff})
