"""Who may decide what, as of now."""

from dataclasses import dataclass

from ledger.errors import LedgerError
from ledger.state.members import has_left
from ledger.state.requests import Revision
from ledger.state.seats import Seat, all_seats
from ledger.transaction import Transaction
from ledger.values import Holder, InstrumentId, UserId, holder_of


@dataclass(frozen=True, slots=True)
class Authority:
    pi: Holder
    seats: tuple[Seat, ...]

    def deciders(self, instrument: InstrumentId | None, holder: UserId | None = None) -> tuple[Holder, ...]:
        """The manager, the deputy and the PI, in that order. A manager's or deputy's own is for the PI alone."""
        if holder != self.pi.user and any(seat.holder.user == holder for seat in self.seats):
            return (self.pi,)
        places = dict.fromkeys((instrument, None))
        return (*(seat.holder for place in places for seat in self.seats if seat.instrument == place), self.pi)

    def may_decide(self, user: UserId | None, instrument: InstrumentId | None, holder: UserId | None = None) -> bool:
        return any(each.user == user for each in self.deciders(instrument, holder))


def authority(tx: Transaction) -> Authority:
    if tx.pins is None:
        raise LedgerError("The ledger has no PI yet. Start `lq run` once, which pins the PI of the lab file.")
    current = tuple(seat for seat in unexpired_seats(tx) if not (seat.waiting or has_left(tx, seat.holder.user)))
    return Authority(holder_of(tx.pins.pi, tx.pins.pi_name), current)


def unexpired_seats(tx: Transaction) -> tuple[Seat, ...]:
    """With those that do not count now, because their holder has left or they wait after a restore."""
    return tuple(seat for seat in tx.once(all_seats) if seat.until is None or tx.now < seat.until)


def approver_of(tx: Transaction, revision: Revision) -> Holder:
    """Whom its card goes to."""
    return authority(tx).deciders(revision.instrument, revision.holder.user)[0]


def may_decide(tx: Transaction, user: UserId | None, revision: Revision) -> bool:
    return authority(tx).may_decide(user, revision.instrument, revision.holder.user)


def is_pi(tx: Transaction, user: UserId | None) -> bool:
    return tx.pins is not None and user == tx.pins.pi


def is_approver(tx: Transaction, user: UserId | None) -> bool:
    return tx.pins is not None and (is_pi(tx, user) or any(seat.holder.user == user for seat in authority(tx).seats))
