"""The card for one revision of a booking request."""

from collections.abc import Iterator
from typing import Self

from ledger.booking.grants.coverage import Shortfall, coverage
from ledger.booking.planning import obstacles_to, rivals_of
from ledger.booking.requests.approvals import (
    REQUEST,
    Altered,
    end_pending,
    is_intact,
    known_revision,
    may_decide,
    turn_down,
)
from ledger.booking.requests.commit import commit
from ledger.booking.requests.state import Lost, Revision, Stored, find_request, known_request
from ledger.booking.rules import Conflict
from ledger.cards.state import Card, CardClosed, close_cards
from ledger.cards.terms import Outdated, Terms
from ledger.core.feature import Notice
from ledger.core.refusals import Refusal
from ledger.core.tools import Result
from ledger.core.transaction import Transaction
from ledger.core.values import Entry, Handle, RequestId, UserId, UserText
from ledger.people.approvers.authority import is_approver


class Booked(Result):
    revision: Revision
    losers: tuple[RequestId, ...]


class CannotApprove(Result):
    revision: Revision
    reasons: tuple[Refusal, ...]


def as_shown(tx: Transaction, card: Handle, request_id: RequestId, revision: int, shown_hash: str) -> Stored | Refusal:
    """The pending revision, if it is to the letter what the card showed."""
    request = find_request(tx.db, request_id)
    pending = request.pending if request else None
    if request is None or pending is None or pending.of.revision != revision:
        return Outdated(card)
    return pending if is_intact(tx, request, pending, shown_hash) else Altered(request_id)


def check_and_commit(tx: Transaction, card: Handle, shown: Stored) -> Booked | CannotApprove:
    revision = shown.of
    if reasons := obstacles_to(tx, revision):
        if clash := next((each.clash for each in reasons if isinstance(each, Conflict)), None):
            end_pending(tx, Lost(request=revision.request, revision=revision.revision, winner=clash.request), "lost")
        else:
            close_cards(tx, REQUEST, revision.request, "failed")
        return CannotApprove(revision, reasons)
    return Booked(revision, commit(tx, revision, shown.hash_now, card))


class RequestCard(Result):
    revision: Revision
    obstacles: tuple[Refusal, ...] = ()  # As of now, or as they were when approving it failed.
    rivals: tuple[Entry, ...] = ()
    shortfall: Shortfall | None = None
    replaces: Revision | None = None
    reason: UserText | None = None  # Why it was declined.


class Undelivered(Result):
    revision: Revision


class RequestTerms(Terms):
    """The card stores no terms of its own: the revision is stored, and the card has its hash."""

    kind = REQUEST
    closes_as = "replaced"

    request: RequestId
    revision: int
    hash: str

    @classmethod
    def on(cls, card: Card) -> Self:
        return cls(request=RequestId(card.subject.id), revision=card.subject.revision, hash=card.subject.hash)

    def may_be_decided_by(self, tx: Transaction, user: UserId | None) -> bool:
        request = find_request(tx.db, self.request)
        return may_decide(tx, user, request.current.of) if request else is_approver(tx, user)

    def approve(self, tx: Transaction, card: Card) -> Result:
        shown = self._shown_or_closed(tx, card)
        return shown if isinstance(shown, Refusal) else check_and_commit(tx, card.handle, shown)

    def decline(self, tx: Transaction, card: Card, reason: UserText | None) -> Result:
        shown = self._shown_or_closed(tx, card)
        return shown if isinstance(shown, Refusal) else turn_down(tx, shown, reason)

    def view(self, tx: Transaction, card: Card) -> RequestCard | Altered:
        request = known_request(tx.db, self.request)
        stored = request.revision(self.revision)
        revision = stored.as_proposed
        if stored.hash_now != self.hash:
            return Altered(request.id)
        if card.state == "failed":
            intact = is_intact(tx, request, stored, self.hash)
            return RequestCard(revision, obstacles_to(tx, stored.of) if intact else (Altered(request.id),))
        if card.state != "open":
            return RequestCard(revision, reason=stored.reason if card.state == "declined" else None)
        covered, replaces = coverage(tx, revision), request.booking
        shortfall = covered if isinstance(covered, Shortfall) else None
        return RequestCard(revision, obstacles_to(tx, revision), tuple(rivals_of(tx, revision)), shortfall, replaces)

    def undelivered(self, tx: Transaction) -> Iterator[Notice]:
        revision = known_revision(tx, self.request, self.revision)
        yield Notice(revision.holder.user, Undelivered(revision), self.request)

    def _shown_or_closed(self, tx: Transaction, card: Card) -> Stored | Refusal:
        shown = as_shown(tx, card.handle, self.request, self.revision, self.hash)
        if isinstance(shown, Refusal):
            tx.record(CardClosed(card=card.handle, how="revised" if isinstance(shown, Outdated) else "failed"))
        return shown
