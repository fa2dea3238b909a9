"""Hours and charges: for each booking, for each group's account, and as each instrument's utilisation."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from decimal import ROUND_HALF_UP, Decimal
from functools import cache, partial
from typing import Literal, Self
from zoneinfo import ZoneInfo

from pydantic import Field

from ledger.booking.outages.state import outages_during
from ledger.booking.pools import instruments_named
from ledger.booking.use.hours import NotTheLead, OverDays, in_reach
from ledger.booking.use.lines import Line, details_of, length_in, lines_in
from ledger.booking.use.tariffs import all_tariffs
from ledger.core.callers import Caller, Level, Role
from ledger.core.feature import Feature
from ledger.core.lab import Instrument, without
from ledger.core.tools import Result, tool
from ledger.core.transaction import Transaction
from ledger.core.values import FOREVER, InstrumentId, Slot, UserText
from ledger.people.groups import Payer, UnknownGroup
from ledger.people.roster.names import name_of

_CENT = Decimal("0.01")


class ExportCharges(OverDays):
    """Send a spreadsheet of hours and charges: by booking, by account, or by instrument with its utilisation."""

    per: Literal["booking", "account", "instrument"] = "account"
    group: str | None = Field(None, max_length=200, description="A member gets their own, and a lead their group's")
    account: str | None = Field(None, max_length=200, description="Only what is charged to it")


class ListMissed(OverDays):
    """List the no-shows and the late cancellations."""


@dataclass(frozen=True, slots=True)
class Charge:
    """Of the part of one date that lies in the period."""

    line: Line
    person: UserText
    payer: Payer | None
    purpose: UserText | None
    booked: timedelta
    used: timedelta
    rate: Decimal | None
    currency: str | None

    @property
    def amount(self) -> Decimal | None:
        """For the time that was used, at the rate that held when it began."""
        seconds = self.used // timedelta(seconds=1)
        return None if self.rate is None else (self.rate * seconds / 3600).quantize(_CENT, ROUND_HALF_UP)


@dataclass(frozen=True, slots=True)
class Total:
    bookings: int
    booked: timedelta
    used: timedelta
    no_shows: int
    late_cancellations: int
    amount: Decimal | None

    @classmethod
    def of(cls, charges: Sequence[Charge]) -> Self:
        marks = [each.line.mark for each in charges]
        amounts = [it for each in charges if (it := each.amount) is not None]
        booked = sum((each.booked for each in charges), timedelta())
        used = sum((each.used for each in charges), timedelta())
        amount = sum(amounts, Decimal()) if amounts else None
        return cls(len(charges), booked, used, marks.count("no_show"), marks.count("late_cancellation"), amount)


class Charges(Result):
    asked: ExportCharges
    during: Slot
    zone: ZoneInfo
    charges: tuple[Charge, ...]
    # Amounts in two currencies are never added up.
    accounts: tuple[tuple[Payer | None, str | None, Total], ...]
    instruments: tuple[tuple[Instrument, timedelta, Total], ...]  # Each with the time for which it was open.
    only: tuple[Instrument, ...]  # Empty if it covers every instrument.

    @property
    def used(self) -> timedelta:
        return sum((total.used for _, _, total in self.accounts), timedelta())

    @property
    def amounts(self) -> dict[str | None, Decimal]:
        """Of all accounts together, by currency."""
        sums = defaultdict[str | None, Decimal](Decimal)
        for _, currency, total in self.accounts:
            if total.amount is not None:
                sums[currency] += total.amount
        return dict(sums)


class MissedOnes(Result):
    charges: tuple[Charge, ...]


@tool(Level.OBSERVE, Role.PROPOSER, Role.DESK, Role.OPERATOR, is_slow=True)
def export_charges(tx: Transaction, caller: Caller, action: ExportCharges) -> Result:
    during, group = action.period(tx), tx.lab.group(action.group) if action.group else None
    if action.group and group is None:
        return UnknownGroup(UserText(action.group))
    if caller.role is not Role.PROPOSER:
        only = in_reach(tx, caller, action.instrument)
    elif group and group.lead != caller.username.casefold():
        return NotTheLead()
    else:
        only = instruments_named(tx, action.instrument) if action.instrument else ()
        action = action if group else action.model_copy(update={"person": caller.username})
    charges = _charges(tx, lines_in(tx, during), during, only, action.person)
    charges = [each for each in charges if group is None or (each.payer and each.payer.group == group.name)]
    if account := (action.account or "").casefold():
        charges = [each for each in charges if each.payer and (each.payer.account or "").casefold() == account]
    ends = [it for each in charges for it in (each.line.booked, each.line.used) if it] or [Slot(tx.now, tx.now)]
    start = during.start if action.first else tx.lab.at(tx.lab.day_of(min(each.start for each in ends)))
    during = Slot(start, during.end if during.end < FOREVER else max(each.end for each in ends))
    accounts = defaultdict[tuple[Payer | None, str | None], list[Charge]](list)
    instruments = defaultdict[str, list[Charge]](list)
    for each in charges:
        accounts[each.payer, each.currency].append(each)
        instruments[each.line.instrument].append(each)
    retired = (tx.lab.instrument_or_retired(InstrumentId(each)) for each in instruments if not tx.lab.instrument(each))
    by_instrument = tuple(
        (each, _open_time(tx, each, during), Total.of(instruments[each.id]))
        for each in only or (*tx.lab.instruments, *retired)
    )
    in_order = sorted(
        accounts, key=lambda it: (it[0] is None, it[0] and (it[0].group, it[0].account or ""), it[1] or "")
    )
    by_account = tuple((*each, Total.of(accounts[each])) for each in in_order)
    return Charges(action, during, tx.lab.zone, tuple(charges), by_account, by_instrument, only)


@tool(Level.OBSERVE, Role.DESK)
def list_missed(tx: Transaction, caller: Caller, action: ListMissed) -> Result:
    during = action.model_copy(update={"future": True}).period(tx)  # What was cancelled late may lie ahead still.
    missed = (each for each in lines_in(tx, during) if each.mark in ("no_show", "late_cancellation"))
    return MissedOnes(tuple(_charges(tx, missed, during, in_reach(tx, caller, action.instrument), action.person)))


def _charges(
    tx: Transaction, lines: Iterable[Line], during: Slot, only: Sequence[Instrument], person: str | None
) -> list[Charge]:
    tariffs, wanted, named = all_tariffs(tx.db), {each.id for each in only}, cache(partial(name_of, tx))
    found = []
    for line in lines:
        name = named(line.holder)
        if (not wanted or line.instrument in wanted) and (person is None or name.casefold() == person.casefold()):
            tariff, details = tariffs.at(line.start), details_of(tx, line)
            payer = details.payer or (tariff.payers.get(name) if line.holder.user else None)
            lengths = length_in(line.booked, during), length_in(line.used, during)
            found.append(
                Charge(
                    line, UserText(name), payer, details.purpose, *lengths, *tariffs.price(line.instrument, line.start)
                )
            )
    return sorted(found, key=lambda each: (each.line.start, each.line.name))


def _open_time(tx: Transaction, instrument: Instrument, during: Slot) -> timedelta:
    """By its opening hours as they are now, less its outages."""
    out = [each.slot for each in outages_during(tx.db, during) if each.instrument == instrument.id]
    spans = without(tx.lab.open_spans(instrument, during), out) if during.length > timedelta() else ()
    return sum((each.length for each in spans), timedelta())


FEATURE = Feature(tools=(export_charges, list_missed))
