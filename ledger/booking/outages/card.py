"""Declaring or extending an outage, and displacing exactly what its card showed."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Annotated, Self

from ledger.booking import calendar
from ledger.booking.outages.state import (
    Blocked,
    Displaced,
    Outage,
    OutageChanged,
    OutageDeclared,
    known_outage,
    unended_outages,
)
from ledger.booking.requests.approvals import end_pending
from ledger.booking.requests.freeing import free_time
from ledger.booking.requests.state import known_request
from ledger.cards.state import Card, cards_of_kind
from ledger.cards.terms import Terms, put_on_card, terms_on
from ledger.core.refusals import Past, Refusal, Refused
from ledger.core.tools import Result
from ledger.core.transaction import Transaction
from ledger.core.values import FOREVER, UNLESS_EMPTY, Holder, InstrumentId, Record, RequestId, Slot, UserId, UserText
from ledger.people.approvers.authority import authority

MOST_DISPLACED = 120  # All of them have to fit on the card.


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
    moves: Annotated[bool, UNLESS_EMPTY] = False  # The one that it `extends` gets another start too.

    @property
    def slot(self) -> Slot:
        return Slot(self.start, self.end or FOREVER)

    def may_be_decided_by(self, tx: Transaction, user: UserId | None) -> bool:
        return authority(tx).may_decide(user, self.instrument)

    def as_of_now(self, tx: Transaction) -> Self:
        """Someone may have booked since, whom the approver has not seen."""
        losses = losses_from(tx, self)
        if len(losses) > MOST_DISPLACED:
            raise Refused(DisplacesTooMany())
        return self if are_among(losses, self.losses) else self.model_copy(update={"losses": losses})

    def approve(self, tx: Transaction, card: Card) -> Result:
        if self.slot.end <= tx.now:
            return Past(tx.now)
        if self.extends and all(each.id != self.extends for each in unended_outages(tx.db)):
            return NoSuchOutage()
        if self.extends and self.moves and known_outage(tx.db, self.extends).slot.start <= tx.now:
            return OutageHasBegun(self.extends)
        if (now := self.as_of_now(tx)) != self:
            return put_on_card(tx, card.addressee, now)
        losses = losses_from(tx, self)
        outage = self.extends or tx.next_name("X")
        if self.extends:
            tx.record(
                OutageChanged(outage=outage, end=self.end, start=max(self.start, tx.minute) if self.moves else None)
            )
        else:
            when = {"start": max(self.start, tx.minute), "end": self.end}
            tx.record(
                OutageDeclared(outage=outage, instrument=self.instrument, reason=self.reason, card=card.handle, **when)
            )
        ahead = Slot(max(self.start, tx.minute), self.slot.end)
        for request in dict.fromkeys(each.request for each in losses):
            _displace(tx, outage, request, [each.slot for each in losses if each.request == request], ahead)
        for request in (closed := self.closes(tx)):
            pending = known_request(tx.db, request).current.of
            blocked = Blocked(request=request, revision=pending.revision, outage=outage, user=pending.holder.user)
            end_pending(tx, blocked, "blocked")
        return OutageSet(known_outage(tx.db, outage), len(losses), closed, by_card=True)

    def closes(self, tx: Transaction) -> tuple[RequestId, ...]:
        """The requests that wait for some of its time."""
        asks = calendar.asked_on(tx.db, self.instrument, Slot(max(self.start, tx.minute), self.slot.end))
        return tuple(dict.fromkeys(each.request for each in asks))

    def view(self, tx: Transaction, card: Card) -> Result:
        declared = (
            each.outage
            for each in tx.recorded
            if isinstance(each, OutageDeclared)
            and (each.card, each.instrument, each.end) == (card.handle, self.instrument, self.end)
        )
        if card.state != "open":
            return OutageCard(self, next(declared, self.extends))
        others = (it for it in unended_outages(tx.db) if it.instrument == self.instrument and it.id != self.extends)
        return OutageCard(self, self.extends, self.closes(tx), tuple(others))


class OutageSet(Result):
    outage: Outage
    displaced: int = 0
    closed: tuple[RequestId, ...] = ()
    by_card: bool = False


class OutageCard(Result):
    terms: OutageTerms
    outage: str | None  # Its id, once it has one.
    closes: tuple[RequestId, ...] = ()
    others: tuple[Outage, ...] = ()  # Of its instrument. They stay as they are.


class NoSuchOutage(Refusal):
    code = "unknown_outage"


class OutageHasBegun(Refusal):
    code = "in_the_past"
    outage: str


class DisplacesTooMany(Refusal):
    code = "too_many_displaced"
    limit: int = MOST_DISPLACED


def outages_on_cards(tx: Transaction, user: UserId) -> Iterator[Outage]:
    """The new ones that this person has asked for and not decided, each under its card's name."""
    for card in cards_of_kind(tx.db, OutageTerms.kind):
        if card.addressee == user and isinstance(terms := terms_on(card), OutageTerms) and not terms.extends:
            yield Outage(card.handle, terms.instrument, terms.slot, terms.reason)


def losses_from(tx: Transaction, terms: OutageTerms) -> tuple[Loss, ...]:
    ahead = Slot(max(terms.start, tx.now), terms.slot.end)
    booked = calendar.booked_on(tx.db, terms.instrument, ahead)
    return tuple(Loss(request=each.request, holder=each.holder, slot=each.slot) for each in booked)


def are_among(losses: Iterable[Loss], shown: Sequence[Loss]) -> bool:
    return all(any(each.request == loss.request and each.slot.contains(loss.slot) for each in shown) for loss in losses)


def _displace(tx: Transaction, outage: str, request_id: RequestId, slots: list[Slot], ahead: Slot) -> None:
    """A booking that has not begun goes whole. One that is under way runs on until the outage starts."""
    request = known_request(tx.db, request_id)
    assert request.booked is not None
    booked = request.booked.of
    lost = tuple(Slot(ahead.start, slot.end) if slot.start < tx.minute else slot for slot in slots)
    tx.record(
        Displaced(outage=outage, request=request_id, revision=booked.revision, user=booked.holder.user, slots=lost)
    )
    free_time(tx, request, booked, lost, keep_move=True)
