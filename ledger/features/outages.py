"""Taking an instrument out of service. More outage takes a card that lists whom it displaces; less takes none."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from pydantic import Field

from ledger.authority import authority
from ledger.decisions import Terms, put_on_card
from ledger.lab import DAY_MINUTES
from ledger.planning import instrument_named
from ledger.refusals import OutOfScope, Refusal, overlong
from ledger.rules import Backwards, Outage, Past
from ledger.state import calendar
from ledger.state.outages import OutageChanged, OutageEnded, known_outage, unended_outages
from ledger.tools import Action, Caller, Level, Moment, Result, Role, tool
from ledger.transaction import Transaction
from ledger.values import FOREVER, Holder, InstrumentId, Record, RequestId, Slot, UserId, UserText

MOST_DISPLACED = 120  # All of them have to fit on the card.
LONGEST_SHIFT = 1000 * DAY_MINUTES


class RequestOutage(Action):
    """Bring the card that takes an instrument out of service. This changes nothing yet."""

    instrument: InstrumentId
    start: Moment | None = Field(None, description="Leave out for now")
    end: Moment | None = Field(None, description="Leave out for until further notice")
    reason: UserText | None = None


class _AboutOutage(Action):
    outage: str | None = Field(None, pattern=r"^X[0-9]{1,12}$", description="Its id, such as X1")
    instrument: InstrumentId | None = Field(None, description="In place of the id, if it has only one outage")


class ChangeOutage(_AboutOutage):
    """Give an outage another end. A later one brings a card; an earlier one counts at once."""

    end: Moment | None = Field(None, description="Leave out for until further notice")
    later_minutes: int | None = Field(None, ge=-LONGEST_SHIFT, le=LONGEST_SHIFT, description="In place of `end`")


class EndOutage(_AboutOutage):
    """Put an instrument back in service now, or call off a planned outage."""

    under_way: bool = Field(False, description="Whether only an outage that has begun is meant")


class Loss(Record):
    request: RequestId
    holder: Holder
    slot: Slot


class OutageTerms(Terms):
    kind = "outage"
    instrument: InstrumentId
    start: datetime
    end: datetime | None = None
    reason: UserText | None = None
    extends: str | None = None
    losses: tuple[Loss, ...]

    @property
    def slot(self) -> Slot:
        return Slot(self.start, self.end or FOREVER)

    def may_be_decided_by(self, tx: Transaction, user: UserId | None) -> bool:
        return authority(tx).may_decide(user, self.instrument)


@dataclass(frozen=True)
class OutageSet(Result):
    outage: Outage
    displaced: int = 0
    by_card: bool = False


@dataclass(frozen=True)
class BackInService(Result):
    outage: Outage


@dataclass(frozen=True)
class NoSuchOutage(Refusal):
    code = "unknown_outage"


@dataclass(frozen=True)
class OnlyPlanned(Refusal):
    code = "unknown_outage"
    outage: str


@dataclass(frozen=True)
class NoEndToShift(Refusal):
    code = "open_ended"
    outage: str


@dataclass(frozen=True)
class WhichOutage(Refusal):
    code = "which_outage"
    asks = True
    outages: tuple[str, ...]


@dataclass(frozen=True)
class DisplacesTooMany(Refusal):
    code = "too_many_displaced"
    limit: int = MOST_DISPLACED


@tool(Level.OWN, Role.DESK)
def request_outage(tx: Transaction, caller: Caller, action: RequestOutage) -> Result:
    instrument = overlong(action.reason) or instrument_named(tx, action.instrument)
    if isinstance(instrument, Refusal):
        return instrument
    if not authority(tx).may_decide(caller.user, instrument.id):
        return OutOfScope()
    if action.end and action.end <= tx.now:
        return Past(tx.now)
    start = max(action.start or tx.minute, tx.minute)
    if action.end and action.end <= start:
        return Backwards()
    terms = OutageTerms(instrument=instrument.id, start=start, end=action.end, reason=action.reason, losses=())
    return with_losses_on_card(tx, caller.user, terms)


@tool(Level.GRANTED, Role.DESK, read_back=True)
def change_outage(tx: Transaction, caller: Caller, action: ChangeOutage) -> Result:
    outage = _meant(tx, caller, action)
    if isinstance(outage, Refusal):
        return outage
    end = action.end or FOREVER
    if action.later_minutes is not None and action.end is None:
        if outage.slot.end == FOREVER:
            return NoEndToShift(outage.id)
        # Whole days keep the time of day across a clock change.
        zone = UTC if action.later_minutes % DAY_MINUTES else tx.lab.zone
        end = (outage.slot.end.astimezone(zone) + timedelta(minutes=action.later_minutes)).astimezone(UTC)
    if end <= tx.now:
        return Past(tx.now)
    if end <= outage.slot.start:
        return Backwards()
    if end > outage.slot.end:
        same = {"instrument": outage.instrument, "start": outage.slot.start, "reason": outage.reason}
        terms = OutageTerms(**same, end=None if end == FOREVER else end, extends=outage.id, losses=())
        return with_losses_on_card(tx, caller.user, terms)
    if end < outage.slot.end:
        tx.record(OutageChanged(outage=outage.id, end=end))
    return OutageSet(known_outage(tx.db, outage.id))


def due(tx: Transaction) -> Iterator[Action]:
    return (EndOutage(outage=each.id) for each in tx.once(unended_outages) if each.slot.end <= tx.now)


@tool(Level.GRANTED, Role.DESK, Role.TIMER, read_back=True, due=due)
def end_outage(tx: Transaction, caller: Caller, action: EndOutage) -> Result:
    outage = _meant(tx, caller, action)
    if isinstance(outage, Refusal):
        return outage
    tx.record(OutageEnded(outage=outage.id, end=max(outage.slot.start, min(outage.slot.end, tx.minute))))
    return BackInService(outage)


def losses_from(tx: Transaction, terms: OutageTerms) -> tuple[Loss, ...]:
    ahead = Slot(max(terms.start, tx.now), terms.slot.end)
    booked = calendar.booked_on(tx.db, terms.instrument, ahead)
    return tuple(Loss(request=each.request, holder=each.holder, slot=each.slot) for each in booked)


def with_losses_on_card(tx: Transaction, addressee: UserId | None, terms: OutageTerms) -> Result:
    losses = losses_from(tx, terms)
    if len(losses) > MOST_DISPLACED:
        return DisplacesTooMany()
    return put_on_card(tx, addressee, terms.model_copy(update={"losses": losses}))


def _meant(tx: Transaction, caller: Caller, action: _AboutOutage) -> Outage | Refusal:
    instrument = tx.lab.instrument_or_retired(action.instrument).id if action.instrument else None
    unended = tx.once(unended_outages)
    fitting = [each for each in unended if action.outage in (None, each.id) and instrument in (None, each.instrument)]
    if isinstance(action, EndOutage) and action.under_way:
        begun = [each for each in fitting if each.slot.start <= tx.now]
        if fitting and not begun:
            return OnlyPlanned(fitting[0].id)
        fitting = begun
    if len(fitting) != 1:
        return WhichOutage(tuple(each.id for each in fitting)) if fitting else NoSuchOutage()
    if caller.role is Role.TIMER:
        return fitting[0] if fitting[0].slot.end <= tx.now else NoSuchOutage()
    return fitting[0] if authority(tx).may_decide(caller.user, fitting[0].instrument) else OutOfScope()


TOOLS = (request_outage, change_outage, end_outage)
