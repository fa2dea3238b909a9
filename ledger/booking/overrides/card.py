"""Cancelling another's booking."""

from collections.abc import Iterator

from ledger.booking.requests.approvals import Altered, booking_of, known_revision, may_decide
from ledger.booking.requests.events import Overruled
from ledger.booking.requests.freeing import Over, free_time, release, running_booking, still_ahead
from ledger.booking.requests.state import Revision, known_request
from ledger.cards.state import Card
from ledger.cards.terms import Outdated, Terms
from ledger.core.feature import News, Notice
from ledger.core.refusals import Refusal
from ledger.core.tools import Result
from ledger.core.transaction import Transaction
from ledger.core.values import Holder, RequestId, Slot, UserId, UserText


class CancelTerms(Terms):
    kind = "cancellation"
    request: RequestId
    revision: int
    hash: str
    slots: tuple[Slot, ...]
    reason: UserText

    def may_be_decided_by(self, tx: Transaction, user: UserId | None) -> bool:
        return may_decide(tx, user, known_revision(tx, self.request, self.revision))

    def approve(self, tx: Transaction, card: Card) -> Result:
        request = known_request(tx.db, self.request)
        booked = running_booking(tx, request)
        if isinstance(booked, Refusal):
            return booked
        if booked.revision != self.revision:
            return Outdated(card.handle)
        if request.revision(booked.revision).hash_now != self.hash:
            return Altered(request.id)
        left = booked.unfinished(tx.now)
        meant = tuple(slot for slot in left if any(shown.contains(slot) for shown in self.slots))
        if not meant:
            return Over(request.id)
        slots = still_ahead(tx, meant)
        what = {"request": request.id, "revision": booked.revision, "instrument": booked.instrument}
        tx.record(Overruled(**what, slots=slots, reason=self.reason))
        if meant == left:
            release(tx, request, booked)
        else:
            free_time(tx, request, booked, meant)
        return BookingCancelled(booked.only(slots), self.reason, tx.actor.holder, booking_of(tx, request.id))

    def view(self, tx: Transaction, card: Card) -> Result:
        return CancelCard(
            known_revision(tx, self.request, self.revision).only(self.slots), self, booking_of(tx, self.request)
        )


class BookingCancelled(Result):
    revision: Revision  # With the slots that were cancelled.
    reason: UserText
    by: Holder
    keeps: Revision | None


class YoursCancelled(BookingCancelled):
    pass


class CancelCard(Result):
    revision: Revision  # With the slots that would be cancelled.
    terms: CancelTerms
    keeps: Revision | None


def on_overruled(tx: Transaction, event: Overruled) -> Iterator[News]:
    lost = known_revision(tx, event.request, event.revision).only(event.slots)
    view = YoursCancelled(lost, event.reason, tx.actor.holder, booking_of(tx, event.request))
    yield Notice(lost.holder.user, view, event.request)
