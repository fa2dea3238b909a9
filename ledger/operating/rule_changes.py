"""Changing the lab's rules by card. It cancels no booking, and those whom it affects are told."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from decimal import Decimal
from functools import reduce
from itertools import count, pairwise
from typing import Annotated, Literal, Self
from unicodedata import normalize

from pydantic import AfterValidator, Field

from ledger.booking.pools import instruments_named
from ledger.booking.quotas import peak_hours
from ledger.cards.state import Card
from ledger.cards.terms import ForACard, Terms, put_on_card
from ledger.core.callers import Caller, Level, Role
from ledger.core.edits import Edit, EditOverridden, EditWritten, Limit, RulesEdited, standing_edits
from ledger.core.feature import Feature, News, Notice
from ledger.core.lab import DAY_MINUTES, Closure, Instrument, Lab, Quota
from ledger.core.refusals import Backwards, Past, Refusal, Refused, instrument_named, unless_refused
from ledger.core.tools import Action, Day, Recorded, Result, tool
from ledger.core.transaction import Transaction
from ledger.core.values import UNLESS_EMPTY, InstrumentId, UserId, UserText
from ledger.operating.lab_file import Affected, LabChange, affected_by, as_first_spelt, ids_on_record, record_change
from ledger.people.approvers.authority import is_pi
from ledger.people.groups import UnknownGroup

# As the lab file would read it back.
_Name = Annotated[
    str, Field(min_length=1, max_length=200), AfterValidator(lambda text: normalize("NFC", " ".join(text.split())))
]
_HIGHEST: dict[Limit, int] = {
    "cleaning_minutes": DAY_MINUTES,
    "check_in_minutes": DAY_MINUTES,
    "horizon_days": 3660,
    "cancel_notice_hours": 8760,
    "rate": 10**9 - 1,
    "exempt_from_closures": 1,
}
_DAY = timedelta(days=1)


class CloseLab(Action):
    """Bring the card that closes the lab on those days. It lists the bookings that are affected, and cancels none."""

    first: Day
    last: Annotated[Day | None, Field(description="Included")] = None
    reason: _Name | None = None


class ReopenLab(Action):
    """Bring the card that calls off the closure in which that day lies."""

    day: Day
    days: tuple[Day, ...] = Field((), max_length=400, description="Only these days of it; the others stay closed")


class AddInstrument(Action):
    """Bring the card that adds an instrument."""

    name: _Name


class SetLimit(Action):
    """Bring the card that sets one limit of an instrument, or its rate for an hour. With no value, it has none."""

    instrument: InstrumentId
    limit: Limit
    value: Annotated[Decimal | None, Field(ge=0, max_digits=14, decimal_places=4)] = None


class SetQuota(Action):
    """Bring the card that sets a weekly quota on some instruments together. With no hours, it removes that quota."""

    instruments: tuple[InstrumentId, ...] = Field(min_length=1, max_length=200)
    hours_a_week: Annotated[Decimal | None, Field(gt=0, le=100_000, decimal_places=4)] = None
    per: Literal["person", "group"] = "person"
    group: _Name | None = Field(None, description="If it holds for one group only")
    peak: bool = Field(False, description="Whether only peak hours count")


class NoteEditsWritten(Action):
    """Record which of the cards' changes that lab file has."""

    lab: Lab


class RuleTerms(Terms):
    kind = "rule"
    edit: Edit
    affected: tuple[Affected, ...] = ()
    stay_closed: Annotated[tuple[Closure, ...], UNLESS_EMPTY] = ()  # The rest of a closure that is called off in part.

    @property
    def edits(self) -> tuple[Edit, ...]:
        return (self.edit, *(Edit(closure=each) for each in self.stay_closed))

    def may_be_decided_by(self, tx: Transaction, user: UserId | None) -> bool:
        return is_pi(tx, user)

    def as_of_now(self, tx: Transaction) -> Self:
        edit = self.edit.model_copy(update={"was": self.edit.value_in(tx.lab)})
        if edit.instrument:
            _check_is_new(tx, edit.instrument.name)
            edit = Edit(instrument=edit.instrument.model_copy(update={"id": free_id(tx)}))
        if (new := edit.applied_to(tx.lab)) == tx.lab:
            raise Refused(ClosedAlready() if edit.closure and not edit.removes else IsSoAlready())
        if any(each.max_minutes and (each.min_minutes or 0) > each.max_minutes for each in new.instruments):
            raise Refused(UnfitLimit())
        affected = affected_by(tx, _with(self.edits[1:], new), by_limits=True)
        is_shown = edit == self.edit and set(affected) <= set(self.affected)
        return self if is_shown else self.model_copy(update={"edit": edit, "affected": affected})

    def approve(self, tx: Transaction, card: Card) -> Result:
        if (now := self.as_of_now(tx)) != self:
            return put_on_card(tx, card.addressee, now)
        new = _with([tx.record(RulesEdited(edit=each, card=card.handle)).edit for each in self.edits], tx.lab)
        record_change(tx, change := LabChange(new, affected_by(tx, new, by_limits=True)))
        return RulesChanged(self.edits, len(change.affected))


def _with(edits: Sequence[Edit], lab: Lab) -> Lab:
    return reduce(lambda so_far, edit: edit.applied_to(so_far), edits, lab)


class RulesChanged(Result):
    edits: tuple[Edit, ...]
    affected: int


class IsSoAlready(Refusal):
    code = "unchanged"


class ClosedAlready(IsSoAlready):
    pass


class NotClosed(IsSoAlready):
    pass


class UnfitName(Refusal):
    code = "bad_name"


class InstrumentExists(Refusal):
    code = "instrument_exists"
    instrument: Instrument


class UnfitLimit(Refusal):
    code = "bad_number"


def _ask(tx: Transaction, edit: Edit) -> Result:
    return ForACard(RuleTerms(edit=edit).as_of_now(tx))


@tool(Level.OWN, Role.DESK, admits=is_pi)
def close_lab(tx: Transaction, caller: Caller, action: CloseLab) -> Result:
    first, last = action.first, action.last or action.first
    if last < first or last.year > 2100:
        return Backwards()
    if last < tx.lab.day_of(tx.now):
        return Past(tx.now)
    if not (action.reason or "").isprintable():
        return UnfitName()
    return _ask(tx, Edit(closure=Closure(first=first, last=last, reason=action.reason or "")))


@tool(Level.OWN, Role.DESK, admits=is_pi)
def reopen_lab(tx: Transaction, caller: Caller, action: ReopenLab) -> Result:
    closure = tx.lab.closure_during(tx.lab.days(action.day))
    if closure is None:
        return NotClosed()
    opened = sorted({each for each in action.days if closure.first <= each <= closure.last})
    edges = pairwise([closure.first - _DAY, *opened, closure.last + _DAY]) if action.days else ()
    rest = (Closure(first=a + _DAY, last=b - _DAY, reason=closure.reason) for a, b in edges if b - a > _DAY)
    terms = RuleTerms(edit=Edit(closure=closure, removes=True), stay_closed=tuple(rest))
    return ForACard(terms.as_of_now(tx)) if opened or not action.days else NotClosed()


@tool(Level.OWN, Role.DESK, admits=is_pi)
def add_instrument(tx: Transaction, caller: Caller, action: AddInstrument) -> Result:
    return _ask(tx, Edit(instrument=Instrument(id=free_id(tx), name=action.name)))


@tool(Level.OWN, Role.DESK, admits=is_pi)
def set_limit(tx: Transaction, caller: Caller, action: SetLimit) -> Result:
    instrument, is_money = unless_refused(instrument_named(tx, action.instrument)), action.limit == "rate"
    value = action.value if is_money else action.value or None
    if value and (value > _HIGHEST.get(action.limit, 366 * DAY_MINUTES) or (value % 1 and not is_money)):
        return UnfitLimit()
    return _ask(tx, Edit(on=instrument.id, limit=action.limit, value=value))


@tool(Level.OWN, Role.DESK, admits=is_pi)
def set_quota(tx: Transaction, caller: Caller, action: SetQuota) -> Result:
    ids = tuple(sorted({each.id for name in action.instruments for each in instruments_named(tx, name)}))
    group = tx.lab.group(action.group) if action.group else None
    if (action.group and group is None) or (action.per == "group" and not tx.lab.groups):
        return UnknownGroup(UserText(action.group or ""))
    during = peak_hours(tx.lab, ids) if action.peak else None
    quota = Quota(
        instruments=ids,
        per=action.per,
        hours_a_week=action.hours_a_week or Decimal(1),
        during=during,
        group=group and group.name,
    )
    for known in tx.lab.quotas:  # The file may name the same instruments in another way.
        covered = tuple(sorted(each.id for each in tx.lab.instruments if known.covers(each)))
        if (covered, known.per, known.group, bool(known.during)) == (ids, quota.per, quota.group, action.peak):
            quota = known.model_copy(update={"hours_a_week": action.hours_a_week or known.hours_a_week})
    return _ask(tx, Edit(quota=quota, removes=action.hours_a_week is None))


@tool(Level.OWN, Role.OPERATOR)
def note_edits_written(tx: Transaction, caller: Caller, action: NoteEditsWritten) -> Result:
    lab = as_first_spelt(tx, action.lab)
    for each in standing_edits(tx.db):
        if not (each.is_written or each.edit.conflicts_with(lab)) and each.edit.applied_to(lab) == lab:
            tx.record(EditWritten(about=each.edit.about))
    return Recorded(changed=bool(tx.recorded))


def _check_is_new(tx: Transaction, name: str) -> None:
    if not (name.isprintable() and any(map(str.isalpha, name))):
        raise Refused(UnfitName())
    for each in tx.lab.instruments:
        if name.casefold() in {known.casefold() for known in (each.id, each.name, each.pool or "", *each.aliases)}:
            raise Refused(InstrumentExists(each))


def free_id(tx: Transaction) -> InstrumentId:
    """An id that has records would bring a retired instrument's bookings with it."""
    used = {each.casefold() for each in (*ids_on_record(tx), *(known.id for known in tx.lab.instruments))}
    return next(InstrumentId(each) for number in count(1) if (each := f"INS-{number:02}").casefold() not in used)


def on_overridden(tx: Transaction, event: EditOverridden) -> Iterator[News]:
    if tx.pi and tx.actor.user != tx.pi.user:
        yield Notice(tx.pi.user, event, as_approver=True)


FEATURE = Feature(
    tools=(close_lab, reopen_lab, add_instrument, set_limit, set_quota, note_edits_written),
    events=(RulesEdited, EditWritten, EditOverridden),
    news={EditOverridden: on_overridden},
)
