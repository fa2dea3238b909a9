"""Putting the record of past use right. A member or an approver says what happened, and a card enters it."""

from datetime import timedelta
from typing import Self

from pydantic import Field

from ledger.booking.requests.freeing import WhichDate
from ledger.booking.requests.tools import Account
from ledger.booking.use.entered import EnteredUse, UseEntered, all_entered
from ledger.booking.use.lines import Line, details_of, lines_in
from ledger.booking.use.tariffs import all_tariffs
from ledger.cards.state import Card, open_cards
from ledger.cards.terms import ForACard, Terms, put_on_card, subject_of
from ledger.core.callers import Caller, Level, Role
from ledger.core.events import Event
from ledger.core.feature import Feature, Notice
from ledger.core.refusals import Backwards, OutOfScope, Refusal, Refused, instrument_named, overlong, unless_refused
from ledger.core.storage.database import Database
from ledger.core.tools import Action, Day, Moment, Result, Username, tool
from ledger.core.transaction import Transaction
from ledger.core.values import Holder, InstrumentId, RequestId, Slot, UserId, UserText
from ledger.people.approvers.authority import authority
from ledger.people.groups import Payer, payer_for
from ledger.people.roster.names import member_or_former, name_of

_LOOKS_BACK = timedelta(days=366)


class ReportUse(Action):
    """Ask for use that was not booked to be put on record. It is entered once an approver has approved it."""

    instrument: InstrumentId
    start: Moment
    end: Moment
    username: Username | None = Field(None, description="At the desk: whose use it was")
    purpose: UserText | None = None
    account: Account = None

    def usernames(self) -> tuple[str, ...]:
        return (self.username,) if self.username else ()


class CorrectUse(Action):
    """Ask for a past booking's hours or account to be corrected. With neither, it was not used at all."""

    name: str = Field(pattern=r"^[RU][0-9]{1,12}$", description="The request, or the entered use, such as R12 or U1")
    start: Moment | None = None
    end: Moment | None = None
    day: Day | None = Field(None, description="Of a series, with no times: the date meant")
    reason: UserText | None = None
    account: Account = None


class UseTerms(Terms):
    kind = "use"
    passes_on_a_reason = True
    use: EnteredUse
    was: Slot | None = None  # What counts as used until then, and who pays for it.
    was_on: Payer | None = None
    reason: UserText | None = None

    def may_be_decided_by(self, tx: Transaction, user: UserId | None) -> bool:
        return authority(tx).may_decide(user, self.use.instrument, self.use.holder.user)

    def as_of_now(self, tx: Transaction) -> Self:
        """What another correction has changed since stays changed, unless this one changes it too."""
        use = self.use
        other = next((each for each in all_entered(tx.db, name=use.name) if each.booked == use.booked), None)
        if other is None:
            return self
        used = other.used if use.used == self.was else use.used
        payer = other.payer if use.payer == self.was_on else use.payer
        use = use.model_copy(update={"used": used, "payer": payer})
        return self.model_copy(update={"use": use, "was": other.used, "was_on": other.payer})

    def approve(self, tx: Transaction, card: Card) -> Result:
        if (now := self.as_of_now(tx)) != self:
            return put_on_card(tx, card.addressee, now)
        _check(tx, self.use)
        use = self.use if self.use.name else self.use.model_copy(update={"name": tx.next_name("U")})
        return UseOnRecord(tx.record(UseEntered(use=use, reason=self.reason, card=card.handle)).use)

    def decline(self, tx: Transaction, card: Card, reason: UserText | None) -> Result:
        tx.record(UseDeclined(use=self.use, reason=reason))
        return super().decline(tx, card, reason)

    def view(self, tx: Transaction, card: Card) -> Result:
        others = (each for each in _overlapping(tx, self.use) if each.holder.user != self.use.holder.user)
        return UseCard(self, tuple(others))


class UseDeclined(Event):
    kind = "use_declined"
    use: EnteredUse
    reason: UserText | None = None

    def apply(self, db: Database) -> None:
        pass


class UseCard(Result):
    terms: UseTerms
    overlaps: tuple[Line, ...]  # Other people's.


class UseReported(Result):
    use: EnteredUse
    approver: Holder


class UseOnRecord(Result):
    use: EnteredUse


class NotOver(Refusal):
    code = "not_over"


class TooLongAgo(Refusal):
    code = "too_long_ago"


class CountsAlready(Refusal):
    code = "counts_already"
    name: str


class NoSuchUse(Refusal):
    code = "unknown_use"
    name: str


@tool(Level.OWN, Role.PROPOSER, Role.DESK)
def report_use(tx: Transaction, caller: Caller, action: ReportUse) -> Result:
    instrument = unless_refused(overlong(action.purpose) or instrument_named(tx, action.instrument))
    holder = unless_refused(member_or_former(tx, caller, action.username)) if action.username else caller.holder
    used = Slot(action.start, action.end)
    for line in lines_in(tx, used, instrument=instrument.id) if used.start < used.end else ():
        if (line.mark, line.holder.user) == ("no_show", holder.user):
            assert line.booked is not None  # They were there after all, and only forgot to check in.
            times = {"start": used.start, "end": used.end, "day": tx.lab.day_of(line.booked.start)}
            return correct_use.run(
                tx, caller, CorrectUse.model_validate({"name": line.name, "account": action.account, **times})
            )
    then = None if action.account else all_tariffs(tx.db).at(action.start).payers.get(name_of(tx, holder))
    payer = then or payer_for(tx, holder, action.account)
    what = {"used": used, "purpose": action.purpose, "payer": payer}
    return _ask(tx, caller, UseTerms(use=EnteredUse(name="", instrument=instrument.id, holder=holder, **what)))


@tool(Level.OWN, Role.PROPOSER, Role.DESK)
def correct_use(tx: Transaction, caller: Caller, action: CorrectUse) -> Result:
    unless_refused(overlong(action.reason))
    if (action.start is None) != (action.end is None):
        return Backwards()
    used = Slot(action.start, action.end) if action.start and action.end else None
    dates = list(lines_in(tx, Slot(tx.now - _LOOKS_BACK, tx.now), request=action.name))
    day = action.day or (tx.lab.day_of(used.start) if used and len(dates) > 1 else None)
    meant = sorted((each for each in dates if day in (None, tx.lab.day_of(each.start))), key=lambda each: not each.used)
    if not meant:
        return NoSuchUse(action.name)
    if day is None and len({tx.lab.day_of(each.start) for each in meant}) > 1:
        return WhichDate(RequestId(action.name), tuple(sorted(each.booked for each in meant if each.booked))[-5:])
    line, details = meant[0], details_of(tx, meant[0])
    if line.used and line.used.end > tx.now:
        return NotOver()
    same = {"instrument": line.instrument, "holder": line.holder, "purpose": details.purpose, "payer": details.payer}
    if action.account:
        same["payer"], used = payer_for(tx, line.holder, action.account), used or line.used
    use = EnteredUse(name=line.name, booked=line.booked, used=used, **same)
    return _ask(tx, caller, UseTerms(use=use, was=line.used, was_on=details.payer, reason=action.reason))


def _ask(tx: Transaction, caller: Caller, terms: UseTerms) -> Result:
    use = terms.use
    if not (terms.may_be_decided_by(tx, caller.user) if caller.role is Role.DESK else use.holder.user == caller.user):
        return OutOfScope()
    _check(tx, use)
    if caller.role is Role.DESK:
        return ForACard(terms)
    approver = authority(tx).approver(use.instrument, caller.user)
    if not open_cards(tx.db, terms.kind, subject_of(terms).id):
        put_on_card(tx, approver.user, terms)
    return UseReported(use, approver)


def _check(tx: Transaction, use: EnteredUse) -> None:
    if use.used is None:
        return
    if use.used.end <= use.used.start:
        raise Refused(Backwards())
    if not tx.now - _LOOKS_BACK <= use.used.start < use.used.end <= tx.now:
        raise Refused(NotOver() if use.used.end > tx.now else TooLongAgo())
    for each in _overlapping(tx, use):
        if each.holder.user == use.holder.user:
            raise Refused(CountsAlready(each.name))


def _overlapping(tx: Transaction, use: EnteredUse) -> list[Line]:
    if (used := use.used) is None:
        return []
    there = (each for each in lines_in(tx, used, instrument=use.instrument) if each.used and each.used.overlaps(used))
    return [each for each in there if (each.name, each.booked) != (use.name, use.booked)]


FEATURE = Feature(
    tools=(report_use, correct_use),
    events=(UseEntered, UseDeclined),
    news=dict.fromkeys((UseEntered, UseDeclined), lambda tx, event: [Notice(event.use.holder.user, event)]),
)
