"""Deciding a card whose subject is one revision of a booking request."""

from ledger import approvals
from ledger.answers.deciders import Decider
from ledger.approvals import REQUEST, Altered, end_pending
from ledger.authority import is_approver, may_decide
from ledger.commits import commit
from ledger.decisions import Booked, CannotApprove, Outdated
from ledger.integrity import is_intact
from ledger.planning import obstacles_to
from ledger.refusals import Refusal
from ledger.rules import Conflict
from ledger.state.cards import Card, CardClosed, close_cards
from ledger.state.requests import Lost, Stored, find_request
from ledger.tools import Result
from ledger.transaction import Transaction
from ledger.values import Handle, RequestId, UserId, UserText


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


def _admits(tx: Transaction, user: UserId | None, card: Card) -> bool:
    request = find_request(tx.db, RequestId(card.subject.id))
    return may_decide(tx, user, request.current.of) if request else is_approver(tx, user)


def _approve(tx: Transaction, card: Card) -> Result:
    shown = _shown_or_closed(tx, card)
    return shown if isinstance(shown, Refusal) else check_and_commit(tx, card.handle, shown)


def _decline(tx: Transaction, card: Card, reason: UserText | None) -> Result:
    shown = _shown_or_closed(tx, card)
    return shown if isinstance(shown, Refusal) else approvals.decline(tx, shown, reason)


def _shown_or_closed(tx: Transaction, card: Card) -> Stored | Refusal:
    shown = as_shown(tx, card.handle, RequestId(card.subject.id), card.subject.revision, card.subject.hash)
    if isinstance(shown, Refusal):
        tx.record(CardClosed(card=card.handle, how="revised" if isinstance(shown, Outdated) else "failed"))
    return shown


DECIDERS = (Decider(REQUEST, _admits, _approve, _decline),)
