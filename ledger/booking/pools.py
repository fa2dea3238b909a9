"""Choosing among instruments that are interchangeable."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ledger.booking.faults import open_faults
from ledger.booking.planning import Placed, Planner, Unavailable
from ledger.core.lab import Instrument
from ledger.core.refusals import instrument_named, unless_refused
from ledger.core.transaction import Transaction
from ledger.core.values import FOREVER, Slot


def instruments_named(tx: Transaction, name: str) -> tuple[Instrument, ...]:
    """One instrument, or all of a pool. Raises `Refused`."""
    if not tx.lab.instrument(name) and (pool := tx.lab.pool(name)):
        return pool
    return (unless_refused(instrument_named(tx, name)),)


def soundest_first(tx: Transaction, instruments: Sequence[Instrument]) -> list[Instrument]:
    faulty = {each.instrument for each in open_faults(tx.db)} if len(instruments) > 1 else ()
    return sorted(instruments, key=lambda each: each.id in faulty)


def place_on_any(
    tx: Transaction,
    instruments: Sequence[Instrument],
    planner: Callable[[Instrument], Planner],
    wanted: Slot,
    minutes: int | None,
    *,
    under_way: bool = False,
) -> tuple[Instrument, Placed] | Unavailable:
    """The first that breaks no rule, and that nobody else has asked for if there is such a one."""
    planners = {each.id: planner(each) for each in soundest_first(tx, instruments)}
    tried = [(each.case.instrument, each.place(wanted, minutes, under_way=under_way)) for each in planners.values()]
    if placed := [(each, result) for each, result in tried if isinstance(result, Placed)]:
        return min(placed, key=lambda it: (len(placed) > 1 and bool(planners[it[0].id].rivals(it[1].slot)), it[1].slot))
    refused = min(
        (result for _, result in tried if isinstance(result, Unavailable)),
        key=lambda each: each.nearest.start if each.nearest else FOREVER,
    )
    siblings = [each for each in tx.lab.pool(refused.instrument.pool) if each.id not in planners]
    for other in soundest_first(tx, siblings):
        if isinstance(there := planner(other).place(wanted, minutes), Placed):
            return replace(refused, nearest=there.slot, instead=other)
    return refused
