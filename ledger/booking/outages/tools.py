"""Taking an instrument out of service. More outage takes a card that lists whom it displaces; less takes none."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from pydantic import Field

from ledger.booking.offers import Offered, nearest_to, offer
from ledger.booking.outages.card import (
    NoSuchOutage,
    OutageHasBegun,
    OutageSet,
    OutageTerms,
)
from ledger.booking.outages.state import (
    Blocked,
    Displaced,
    Outage,
    OutageChanged,
    OutageDeclared,
    OutageEnded,
    displaced_by,
    known_outage,
    unended_outages,
)
from ledger.booking.planning import Planner
from ledger.booking.requests.approvals import booking_of, known_revision
from ledger.booking.requests.news import on_overtaken
from ledger.booking.requests.state import Revision
from ledger.cards.terms import ForACard
from ledger.core.callers import Caller, Level, Role
from ledger.core.feature import Feature, News, Notice
from ledger.core.history import past_events
from ledger.core.lab import DAY_MINUTES
from ledger.core.refusals import Backwards, OutOfScope, Past, Refusal, instrument_named, overlong, unless_refused
from ledger.core.tools import Action, Day, Moment, Result, tool
from ledger.core.transaction import Transaction
from ledger.core.values import FOREVER, InstrumentId, UserId, UserText
from ledger.people.approvers.authority import authority

LONGEST_SHIFT = 1000 * DAY_MINUTES
_REMEMBERED = timedelta(days=90)  # Time that was lost longer ago is not offered again.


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


class MoveOutage(_AboutOutage):
    """Bring the card that puts an outage at another time. This changes nothing yet."""

    to_day: Day | None = Field(None, description="It keeps its hours")
    start: Moment | None = Field(None, description="In place of `to_day`")
    end: Moment | None = Field(None, description="Leave out to keep its length")
    later_minutes: int | None = Field(None, ge=-LONGEST_SHIFT, le=LONGEST_SHIFT, description="In place of `to_day`")


class EndOutage(_AboutOutage):
    """Put an instrument back in service now, or call off a planned outage."""

    under_way: bool = Field(False, description="Whether only an outage that has begun is meant")


class BackInService(Result):
    outage: Outage
    others: tuple[Outage, ...]  # Those of its instrument that are still to end.
    offer: Offered | None = None


class OutageMoved(Result):
    outage: Outage
    offer: Offered | None = None  # Of the time that its reader lost.


class TimeLost(Result):
    lost: Revision
    outage: Outage
    keeps: Revision | None
    offer: Offered | None


class OnlyPlanned(Refusal):
    code = "unknown_outage"
    outage: str


class NoEndToShift(Refusal):
    code = "open_ended"
    outage: str


class WhichOutage(Refusal):
    code = "which_outage"
    asks = True
    outages: tuple[str, ...]


@tool(Level.OWN, Role.DESK)
def request_outage(tx: Transaction, caller: Caller, action: RequestOutage) -> Result:
    instrument = unless_refused(overlong(action.reason) or instrument_named(tx, action.instrument))
    if not authority(tx).may_decide(caller.user, instrument.id):
        return OutOfScope()
    if action.end and action.end <= tx.now:
        return Past(tx.now)
    start = max(action.start or tx.minute, tx.minute)
    if action.end and action.end <= start:
        return Backwards()
    terms = OutageTerms(instrument=instrument.id, start=start, end=action.end, reason=action.reason, losses=())
    return ForACard(terms.as_of_now(tx))


@tool(Level.GRANTED, Role.DESK, read_back=True)
def change_outage(tx: Transaction, caller: Caller, action: ChangeOutage) -> Result:
    outage = unless_refused(_meant(tx, caller, action))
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
        return ForACard(terms.as_of_now(tx))
    if end < outage.slot.end:
        tx.record(OutageChanged(outage=outage.id, end=end))
    return OutageSet(known_outage(tx.db, outage.id))


@tool(Level.OWN, Role.DESK)
def move_outage(tx: Transaction, caller: Caller, action: MoveOutage) -> Result:
    old, zone = unless_refused(_meant(tx, caller, action)), tx.lab.zone
    if old.slot.start <= tx.now:
        return OutageHasBegun(old.id)
    began = old.slot.start.astimezone(zone)
    start = (action.start or datetime.combine(action.to_day or began, began.timetz())).astimezone(zone)
    start += timedelta(minutes=action.later_minutes or 0)
    end = action.end or (None if old.slot.end == FOREVER else old.slot.end.astimezone(zone) + (start - began))
    new = RequestOutage(instrument=old.instrument, start=start, end=end, reason=old.reason)
    result = request_outage.run(tx, caller, new)
    moved = {"extends": old.id, "moves": True}
    return ForACard(result.terms.model_copy(update=moved)) if isinstance(result, ForACard) else result


def due(tx: Transaction) -> Iterator[Action]:
    return (EndOutage(outage=each.id) for each in unended_outages(tx.db) if each.slot.end <= tx.now)


@tool(Level.GRANTED, Role.DESK, Role.TIMER, read_back=True, due=due)
def end_outage(tx: Transaction, caller: Caller, action: EndOutage) -> Result:
    outage = unless_refused(_meant(tx, caller, action))
    tx.record(OutageEnded(outage=outage.id, end=max(outage.slot.start, min(outage.slot.end, tx.minute))))
    return _back_in_service(tx, outage)


def _meant(tx: Transaction, caller: Caller, action: _AboutOutage) -> Outage | Refusal:
    instrument = tx.lab.instrument_or_retired(action.instrument).id if action.instrument else None
    unended = unended_outages(tx.db)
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


def on_displaced(tx: Transaction, event: Displaced) -> Iterator[News]:
    lost, first = known_revision(tx, event.request, event.revision).only(event.slots), event.slots[0]
    view = TimeLost(
        lost,
        known_outage(tx.db, event.outage),
        booking_of(tx, lost.request),
        offer(*nearest_to(tx, lost, first), lost.purpose, account=lost.account),
    )
    yield Notice(event.user, view, event.request)


def on_ended(tx: Transaction, event: OutageEnded) -> Iterator[News]:
    view = _back_in_service(tx, known_outage(tx.db, event.outage))
    told = displaced_by(tx.db, event.outage)
    offers = _free_again(tx, event.outage) if told and tx.actor.role is not Role.TIMER else {}
    return (Notice(user, replace(view, offer=offers.get(user))) for user in told)


def on_changed(tx: Transaction, event: OutageChanged) -> Iterator[News]:
    just_hit = {each.user for each in tx.recorded if isinstance(each, Displaced | Blocked)}  # They hear that instead.
    told = [user for user in displaced_by(tx.db, event.outage) if user not in just_hit]
    outage, offers = known_outage(tx.db, event.outage), _free_again(tx, event.outage) if told else {}
    return (Notice(user, OutageMoved(outage, offers.get(user))) for user in told if event.start or user in offers)


def _free_again(tx: Transaction, outage: str) -> dict[UserId | None, Offered | None]:
    """For each person, the first booking that the outage took and that could now be had again."""
    events = (each for _, _, each in past_events(tx.db, Displaced, since=tx.now - _REMEMBERED) if each.outage == outage)
    found: dict[UserId | None, Offered | None] = {}
    for slot, event in sorted(((slot, each) for each in events for slot in each.slots), key=lambda each: each[0]):
        lost = known_revision(tx, event.request, event.revision)
        instrument = tx.lab.instrument(lost.instrument)
        if event.user not in found and instrument and not Planner(tx, instrument, event.user).broken_by(slot):
            found[event.user] = offer(lost.instrument, slot, lost.purpose, account=lost.account)
    return found


def _back_in_service(tx: Transaction, outage: Outage) -> BackInService:
    others = (
        each for each in unended_outages(tx.db) if each.instrument == outage.instrument and each.slot.end > tx.now
    )
    return BackInService(outage, tuple(others))


FEATURE = Feature(
    tools=(request_outage, change_outage, move_outage, end_outage),
    events=(OutageDeclared, OutageChanged, OutageEnded, Displaced, Blocked),
    news={Displaced: on_displaced, Blocked: on_overtaken, OutageChanged: on_changed, OutageEnded: on_ended},
)
