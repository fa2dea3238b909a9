"""The card for one revision of a booking request."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

from ledger.booking.grants.coverage import Shortfall, coverage
from ledger.booking.planning import rivals_of
from ledger.booking.requests.approvals import (
    REQUEST,
    Altered,
    end_as_lost,
    is_intact,
    known_revision,
    may_decide,
    parts_of,
    turn_down,
)
from ledger.booking.requests.commit import commit
from ledger.booking.requests.state import Revision, Stored, find_request, known_request
from ledger.booking.requests.together import approve_parts, obstacle_to_any
from ledger.booking.rules import Conflict
from ledger.cards.state import Card, CardClosed, Subject, close_cards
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


def check_and_commit(tx: Transaction, card: Handle, shown: Stored, *, alone: bool = False) -> Result:
    """`alone` if the card did not show the requests that go together with it."""
    parts = parts_of(tx, shown.of) or [shown]
    if len(parts) < len(shown.of.together):  # One has ended in this very step, and the rest are about to.
        return Outdated(card)
    for part in (each for each in parts if each != shown):
        if not is_intact(tx, known_request(tx.db, part.of.request), part, part.hash):
            return Altered(part.of.request)
    if refused := obstacle_to_any(tx, [each.of for each in parts]):
        revision, reasons = refused.part, refused.reasons
        if clash := next((each.clash for each in reasons if isinstance(each, Conflict)), None):
            end_as_lost(tx, [revision.request], clash.request)
        else:
            close_cards(tx, REQUEST, shown.of.request, "failed")
        return CannotApprove(revision, reasons)
    if shown.of.together:
        return approve_parts(tx, card, shown, alone=alone)
    return Booked(shown.of, commit(tx, shown.of, shown.hash_now, card))


class RequestCard(Result):
    revision: Revision
    obstacles: tuple[Refusal, ...] = ()  # As of now, or as they were when approving it failed.
    rivals: tuple[Entry, ...] = ()
    shortfall: Shortfall | None = None
    replaces: tuple[Revision, ...] = ()  # Its booking, and those of the others.
    reason: UserText | None = None  # Why it was declined.
    others: tuple[Revision, ...] = ()  # Those that go together with it.
    is_waiting: bool = False  # It is approved, and one of those is not yet.


class Undelivered(Result):
    revision: Revision


class RequestTerms(Terms):
    """The card stores no terms of its own: the revision is stored, and the card has its hash."""

    kind = REQUEST
    passes_on_a_reason = True
    closes_as = "replaced"

    request: RequestId
    revision: int
    hash: str

    @classmethod
    def on(cls, subject: Subject) -> Self:
        return cls(request=RequestId(subject.id), revision=subject.revision, hash=subject.hash)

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
        partners = () if card.state == "revised" else revision.together  # They may have been revised too.
        others = tuple(_partner(tx, each, revision) for each in partners if each != request.id)
        obstacles = obstacle_to_any(tx, (stored.of, *others)) if card.state in ("open", "failed") else None
        shown = RequestCard(revision, obstacles.reasons if obstacles else (), others=others)
        if card.state == "failed":
            return (
                shown if is_intact(tx, request, stored, self.hash) else replace(shown, obstacles=(Altered(request.id),))
            )
        if card.state != "open":
            is_waiting = bool(others) and stored.state not in ("booked", "superseded", "released")
            return replace(shown, reason=stored.reason if card.state == "declined" else None, is_waiting=is_waiting)
        bookings = (known_request(tx.db, each.request).booking for each in (revision, *others))
        covered, replaces = coverage(tx, revision), tuple(filter(None, bookings))
        shortfall = covered if isinstance(covered, Shortfall) else None
        rivals = tuple(rival for each in (revision, *others) for rival in rivals_of(tx, each))
        return replace(shown, rivals=rivals, shortfall=shortfall, replaces=replaces)

    def undelivered(self, tx: Transaction) -> Iterator[Notice]:
        revision = known_revision(tx, self.request, self.revision)
        yield Notice(revision.holder.user, Undelivered(revision), self.request)

    def _shown_or_closed(self, tx: Transaction, card: Card) -> Stored | Refusal:
        shown = as_shown(tx, card.handle, self.request, self.revision, self.hash)
        if isinstance(shown, Refusal):
            tx.record(CardClosed(card=card.handle, how="revised" if isinstance(shown, Outdated) else "failed"))
        return shown


def _partner(tx: Transaction, request: RequestId, of: Revision) -> Revision:
    revisions = reversed(known_request(tx.db, request).revisions)
    return next(each.as_proposed for each in revisions if each.of.together == of.together)
