"""Who may decide what, as of now."""

from dataclasses import dataclass
from functools import cached_property

from ledger.core.errors import LedgerError
from ledger.core.transaction import Transaction
from ledger.core.values import Holder, InstrumentId, UserId
from ledger.people.approvers.state import Seat, all_seats
from ledger.people.roster.state import former_members


@dataclass(frozen=True)
class Authority:
    pi: Holder
    seats: tuple[Seat, ...]

    @cached_property
    def _at(self) -> dict[InstrumentId | None, Holder]:
        return {seat.instrument: seat.holder for seat in self.seats}

    @cached_property
    def seated(self) -> set[UserId | None]:
        return {seat.holder.user for seat in self.seats}

    def deciders(self, instrument: InstrumentId | None, holder: UserId | None = None) -> tuple[Holder, ...]:
        """The manager, the deputy and the PI, in that order. A manager's or deputy's own is for the PI alone."""
        if holder != self.pi.user and holder in self.seated:
            return (self.pi,)
        return (*(self._at[place] for place in dict.fromkeys((instrument, None)) if place in self._at), self.pi)

    def approver(self, instrument: InstrumentId | None, holder: UserId | None = None) -> Holder:
        """Whom the card goes to."""
        return self.deciders(instrument, holder)[0]

    def may_decide(self, user: UserId | None, instrument: InstrumentId | None, holder: UserId | None = None) -> bool:
        return user == self.pi.user or any(each.user == user for each in self.deciders(instrument, holder))


def authority(tx: Transaction) -> Authority:
    if tx.pi is None:
        raise LedgerError("The ledger has no PI yet. Start `lq run` once, which records the PI of the lab file.")
    former = former_members(tx.db)
    current = tuple(seat for seat in unexpired_seats(tx) if not (seat.waiting or seat.holder.user in former))
    return Authority(tx.pi, current)


def unexpired_seats(tx: Transaction) -> tuple[Seat, ...]:
    """With those that do not count now, because their holder has left or they wait after a restore."""
    return tuple(seat for seat in all_seats(tx.db) if seat.until is None or tx.now < seat.until)


def is_pi(tx: Transaction, user: UserId | None) -> bool:
    return tx.pi is not None and user == tx.pi.user


def is_approver(tx: Transaction, user: UserId | None) -> bool:
    return tx.pi is not None and (is_pi(tx, user) or user in authority(tx).seated)
