"""Who hears what became of a request, and whose cards that changes."""

from collections.abc import Iterator

from ledger.booking.offers import Offered, instead_of
from ledger.booking.planning import obstacles_to, rivals_of
from ledger.booking.requests.approvals import REQUEST, Altered, booking_of, known_revision
from ledger.booking.requests.card import RequestCard, RequestTerms
from ledger.booking.requests.events import Committed, Declined, Ended, Lost, Proposed, Withdrawn
from ledger.booking.requests.state import Revision, known_request, part_approvals
from ledger.booking.requests.together import FellThrough, to_the_giver
from ledger.booking.rules import Conflict, OutOfService
from ledger.cards.state import CardClosed, cards_changed, known_card
from ledger.core.callers import Role
from ledger.core.feature import CardChanged, News, Notice
from ledger.core.refusals import Refusal
from ledger.core.tools import Result
from ledger.core.transaction import Transaction
from ledger.core.values import Holder, RequestId, UserText
from ledger.people.approvers.authority import authority

# Past this many, every card in the heap names rivals already, and redrawing them all would only flood the reader.
_MOST_REDRAWN = 20


class AskedInYourName(Result):
    revision: Revision
    approver: Holder


class Approved(Result):
    revision: Revision
    by: Holder
    grant: str | None


class NotApproved(Result):
    revision: Revision
    by: Holder
    reason: UserText | None
    keeps: Revision | None


class ApprovalFailed(Result):
    card: RequestCard | Altered
    by: Holder


class WithdrawnByApprover(Result):
    """They took back what they had asked for in its holder's name."""

    revision: Revision
    by: Holder
    keeps: Revision | None


class WithdrawnByAgent(Result):
    revision: Revision
    agent: str
    keeps: Revision | None


class Overtaken(Result):
    """Its time went to `winner`, or else to an outage."""

    revision: Revision
    winner: RequestId | None
    obstacles: tuple[Refusal, ...]
    keeps: Revision | None
    offer: Offered | None


def on_proposed(tx: Transaction, event: Proposed) -> Iterator[News]:
    new, actor = event.content, tx.actor
    if actor.role is not Role.PROPOSER and known_request(tx.db, new.request).pending:
        approver = actor.holder if actor.role is Role.DESK else authority(tx).approver(new.instrument, new.holder.user)
        yield Notice(new.holder.user, AskedInYourName(new, approver), new.request)
    yield from rivals_changed(tx, new)
    if new.revision > 1:
        yield from rivals_changed(tx, known_revision(tx, new.request, new.revision - 1))


def on_committed(tx: Transaction, event: Committed) -> Iterator[News]:
    revision = known_revision(tx, event.request, event.revision)
    yield from to_the_giver(tx, revision)
    for each in revision.together:  # An earlier card said that it waits for this.
        row = tx.db.find(part_approvals, request=each, revision=known_request(tx.db, each).current.of.revision)
        yield from [CardChanged(row.card)] if row else ()
    if tx.actor.role is not Role.PROPOSER or tx.actor.user != revision.holder.user:  # Otherwise the reply says it.
        yield Notice(
            revision.holder.user, Approved(revision, event.granted_by or tx.actor.holder, event.grant), event.request
        )


def on_declined(tx: Transaction, event: Declined) -> Iterator[News]:
    revision = known_revision(tx, event.request, event.revision)
    view = NotApproved(revision, tx.actor.holder, event.reason, booking_of(tx, event.request))
    yield Notice(revision.holder.user, view, event.request)
    yield from to_the_giver(tx, revision)
    yield from rivals_changed(tx, revision)


def on_withdrawn(tx: Transaction, event: Withdrawn) -> Iterator[News]:
    revision = known_revision(tx, event.request, event.revision)
    yield from to_the_giver(tx, revision)
    if revision.together and tx.actor.user != revision.holder.user:
        yield Notice(revision.holder.user, FellThrough(revision, revision.request, None))
    elif agent := tx.actor.agent:
        yield Notice(
            revision.holder.user, WithdrawnByAgent(revision, agent, booking_of(tx, event.request)), event.request
        )
    elif tx.actor.role is Role.DESK and revision.entered_by and tx.actor.user != revision.holder.user:
        view = WithdrawnByApprover(revision, tx.actor.holder, booking_of(tx, event.request))
        yield Notice(revision.holder.user, view, event.request)
    yield from rivals_changed(tx, revision)


def on_overtaken(tx: Transaction, event: Ended) -> Iterator[News]:
    revision, keeps = known_revision(tx, event.request, event.revision), booking_of(tx, event.request)
    obstacles = tuple(each for each in obstacles_to(tx, revision) if isinstance(each, Conflict | OutOfService))
    winner = event.winner if isinstance(event, Lost) else None
    view = Overtaken(revision, winner, obstacles, keeps, None if revision.together else instead_of(tx, revision, keeps))
    yield Notice(revision.holder.user, view, event.request)
    yield from rivals_changed(tx, revision)


def on_card_closed(tx: Transaction, event: CardClosed) -> Iterator[News]:
    if event.how != "failed":
        return
    card = known_card(tx.db, event.card)
    failed = (
        known_card(tx.db, each.card) for each in tx.recorded if isinstance(each, CardClosed) and each.how == "failed"
    )
    # One request may have had several cards.
    if card.subject.kind == REQUEST and card == next(each for each in failed if each.subject.id == card.subject.id):
        terms = RequestTerms.on(card.subject)
        holder = known_request(tx.db, terms.request).holder
        yield Notice(holder.user, ApprovalFailed(terms.view(tx, card), tx.actor.holder), terms.request)


def rivals_changed(tx: Transaction, revision: Revision) -> Iterator[CardChanged]:
    rivals = rivals_of(tx, revision)
    for each in rivals if len(rivals) <= _MOST_REDRAWN else ():
        yield from cards_changed(tx, REQUEST, each.request)
