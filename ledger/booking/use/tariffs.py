"""The rates and the groups as they were at each time, so that a change of either does not alter the past."""

from bisect import bisect_right
from datetime import datetime
from decimal import Decimal
from functools import cache, lru_cache
from typing import Annotated, Self

import sqlalchemy as sa
from pydantic import Field

from ledger.booking.calendar import bookings, last_begun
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
from ledger.core.values import DAWN, FOREVER, UNLESS_EMPTY, Holder, InstrumentId, Record
from ledger.people.groups import Payer, default_payer

tariffs = stamped(state_table("tariffs", column("since", Time, key=True), column("content")))
_ANY_USE = sa.select(bookings.c.start).where(bookings.c.start < sa.bindparam("now")).limit(1)


class Tariff(Record):
    currency: str | None = None
    rates: dict[InstrumentId, Decimal] = Field(default_factory=dict)
    payers: dict[str, Payer] = Field(default_factory=dict)  # Each username's default, for a booking that names none.
    # Instruments that had no use and no rate yet. Their rate here also holds for earlier use that is entered later.
    first_rated: Annotated[tuple[InstrumentId, ...], UNLESS_EMPTY] = ()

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
        self._prices = lru_cache(maxsize=4096)(self._price)

    def at(self, moment: datetime) -> Tariff:
        return self._nth(bisect_right(self._since, moment))

    def price(self, instrument: InstrumentId, moment: datetime) -> tuple[Decimal | None, str | None]:
        """Its rate then, and the currency. A lab that names its currency only later has meant it all along."""
        return self._prices(instrument, bisect_right(self._since, moment))

    def _price(self, instrument: InstrumentId, first: int) -> tuple[Decimal | None, str | None]:
        then, *later = map(self._nth, range(first, len(self._since) + 1))
        rated = next((each for each in later if instrument in each.first_rated), then)
        currencies = (each.currency for each in (then, *later) if each.currency)
        return then.rates.get(instrument, rated.rates.get(instrument)), next(currencies, None)

    def ever_rated(self) -> set[InstrumentId]:
        return {each for number in range(len(self._since)) for each in self._nth(number + 1).rates}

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
    known, new = all_tariffs(tx.db), Tariff.of(event.lab)
    if new != known.at(FOREVER).model_copy(update={"first_rated": ()}):
        is_first = not (tx.db.find(tariffs) or tx.db.find(entered_use) or tx.db.first(_ANY_USE, {"now": tx.now}))
        unused = (each for each in new.rates.keys() - known.ever_rated() if not (is_first or _was_used(tx, each)))
        same_second = known.at(tx.now).first_rated if tx.db.find(tariffs, since=tx.now) else ()
        new = new.model_copy(update={"first_rated": tuple(sorted({*unused, *same_second}))})
        tx.record(TariffSet(since=DAWN if is_first else tx.now, tariff=new))


def _was_used(tx: Transaction, instrument: InstrumentId) -> bool:
    return bool(last_begun(tx.db, instrument, tx.now, 1) or tx.db.find(entered_use, instrument=instrument))


FEATURE = Feature(events=(TariffSet,), follows={LabConfigured: note_tariff})
