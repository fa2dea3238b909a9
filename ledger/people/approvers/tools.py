"""The PI names an instrument's manager, or a deputy until a date. Naming takes a card; removing does not."""

from collections.abc import Iterator
from datetime import datetime

from pydantic import Field

from ledger.cards.state import Card
from ledger.cards.terms import ForACard, Terms
from ledger.core.callers import Caller, Level, Role
from ledger.core.feature import Feature, Notice
from ledger.core.refusals import HasLeft, Past, Refusal, instrument_named
from ledger.core.tools import AboutMember, Action, Day, Result, Username, tool
from ledger.core.transaction import Transaction
from ledger.core.values import Holder, InstrumentId, UserId, holder_of
from ledger.people.approvers.authority import Authority, authority, is_pi, unexpired_seats
from ledger.people.approvers.state import Named, Seat, Unseated, all_seats
from ledger.people.roster.names import member_named, member_or_former
from ledger.people.roster.state import has_left


class NameManager(AboutMember):
    """Bring the card that makes a member an instrument's manager, who then gets its cards. This names nobody yet."""

    instrument: InstrumentId


class NameDeputy(AboutMember):
    """Bring the card that lets a member decide in the PI's place. This names nobody yet."""

    until: Day = Field(description="Their last day as deputy")


class RemoveApprover(Action):
    """End the authority of an instrument's manager, or with no instrument the deputy's."""

    instrument: InstrumentId | None = None
    username: Username | None = Field(None, description="If given, nobody else is removed")

    def usernames(self) -> tuple[str, ...]:
        return (self.username,) if self.username else ()


class ListApprovers(Action):
    """Say who decides: the PI, the deputy and each instrument's manager."""


class EndDeputyship(Action):
    """Record that the deputy's last day is over."""


class SeatTerms(Terms):
    kind = "seat"
    user: UserId
    username: str
    instrument: InstrumentId | None = None
    until: datetime | None = None

    def may_be_decided_by(self, tx: Transaction, user: UserId | None) -> bool:
        return is_pi(tx, user)

    def approve(self, tx: Transaction, card: Card) -> Result:
        if self.until and self.until <= tx.now:
            return Past(tx.now)
        if has_left(tx, self.user):
            return HasLeft(holder_of(self.user, self.username))
        if (before := seat_of(tx, self.instrument)) and before.holder.user != self.user:
            unseat(tx, before)
        tx.record(Named(**dict(self)))
        return Seated(self.seat)

    def view(self, tx: Transaction, card: Card) -> Result:
        before = seat_of(tx, self.instrument) if card.state == "open" else None
        return SeatCard(self.seat, before.holder if before and before.holder.user != self.user else None)

    @property
    def seat(self) -> Seat:
        return Seat(instrument=self.instrument, holder=holder_of(self.user, self.username), until=self.until)


class Seated(Result):
    seat: Seat


class SeatCard(Result):
    seat: Seat
    replaces: Holder | None


class Removed(Result):
    seat: Seat


class Approvers(Result):
    authority: Authority
    resting: tuple[Seat, ...]  # Their holders have left, or they wait after a restore.


class SeatEmpty(Refusal):
    code = "nobody_named"


class SeatIsAnothers(Refusal):
    code = "nobody_named"
    member: Holder


class AlreadyPi(Refusal):
    code = "already_pi"


@tool(Level.OWN, Role.DESK, admits=is_pi)
def name_manager(tx: Transaction, caller: Caller, action: NameManager) -> Result:
    instrument = instrument_named(tx, action.instrument)
    return instrument if isinstance(instrument, Refusal) else _name(tx, caller, action.username, instrument.id, None)


@tool(Level.OWN, Role.DESK, admits=is_pi)
def name_deputy(tx: Transaction, caller: Caller, action: NameDeputy) -> Result:
    until = tx.lab.days(action.until).end
    return Past(tx.now) if until <= tx.now else _name(tx, caller, action.username, None, until)


@tool(Level.GRANTED, Role.DESK, read_back=True, admits=is_pi)
def remove_approver(tx: Transaction, caller: Caller, action: RemoveApprover) -> Result:
    instrument = tx.lab.instrument_or_retired(action.instrument).id if action.instrument else None
    seat = seat_of(tx, instrument)
    if seat is None:
        return SeatEmpty()
    if (name := action.username) and name != seat.holder.name.raw:
        named = member_or_former(tx, caller, name)
        if isinstance(named, Refusal) or named.user != seat.holder.user:
            return SeatIsAnothers(seat.holder)
    unseat(tx, seat)
    return Removed(seat)


@tool(Level.OBSERVE, Role.DESK, Role.PROPOSER)
def list_approvers(tx: Transaction, caller: Caller, action: ListApprovers) -> Result:
    deciding = authority(tx)
    taken = {seat.instrument for seat in deciding.seats}
    return Approvers(deciding, tuple(seat for seat in unexpired_seats(tx) if seat.instrument not in taken))


def due(tx: Transaction) -> Iterator[Action]:
    return (EndDeputyship() for seat in all_seats(tx.db) if seat.until and seat.until <= tx.now)


@tool(Level.GRANTED, Role.TIMER, due=due)
def end_deputyship(tx: Transaction, caller: Caller, action: EndDeputyship) -> Result:
    return remove_approver.run(tx, caller, RemoveApprover()) if any(due(tx)) else SeatEmpty()


def seat_of(tx: Transaction, instrument: InstrumentId | None) -> Seat | None:
    return next((seat for seat in all_seats(tx.db) if seat.instrument == instrument), None)


def unseat(tx: Transaction, seat: Seat) -> None:
    assert seat.holder.user is not None
    tx.record(Unseated(instrument=seat.instrument, user=seat.holder.user, username=seat.holder.name.raw))


def _name(
    tx: Transaction, caller: Caller, name: str, instrument: InstrumentId | None, until: datetime | None
) -> Result:
    if isinstance(refusal := member_named(tx, caller, name), Refusal):
        return refusal
    if is_pi(tx, user := caller.named[name]):
        return AlreadyPi()
    return ForACard(SeatTerms(user=user, username=name, instrument=instrument, until=until))


FEATURE = Feature(
    tools=(name_manager, name_deputy, remove_approver, list_approvers, end_deputyship),
    events=(Named, Unseated),
    news=dict.fromkeys((Named, Unseated), lambda tx, event: [Notice(event.user, event, as_approver=True)]),
)
