"""Requests that are booked together or not at all. Each part has its own basis: a card, or a standing approval."""

from collections.abc import Iterator, Sequence

from ledger.booking.grants.coverage import coverage
from ledger.booking.grants.state import Grant
from ledger.booking.planning import case_of
from ledger.booking.requests.approvals import (
    REQUEST,
    approval_of,
    ask_approver,
    booking_of,
    end_pending,
    is_spoken_for,
    known_revision,
    may_decide,
    parts_of,
)
from ledger.booking.requests.commit import commit
from ledger.booking.requests.events import Abandoned, Ended, PartApproved, Proposed
from ledger.booking.requests.proposals import propose
from ledger.booking.requests.state import Revision, Stored, known_request
from ledger.booking.rules import reasons_against
from ledger.cards.state import Card, close_cards, open_cards
from ledger.core.callers import Caller, Level
from ledger.core.feature import News, Notice
from ledger.core.refusals import Refusal
from ledger.core.tools import Result
from ledger.core.transaction import Transaction
from ledger.core.values import Handle, Holder, RequestId, UserId, holder_of
from ledger.people.approvers.authority import authority
from ledger.people.roster.names import name_of


class AllBooked(Result):
    parts: tuple[Revision, ...]
    grants: tuple[Grant, ...]


class AllPending(Result):
    parts: tuple[Revision, ...]
    approvers: tuple[Holder, ...]  # Those whom it waits for.
    card: Handle | None = None  # If one went to the caller.


class NoneBooked(Result):
    """This part breaks a rule, so nothing was done."""

    part: Revision
    reasons: tuple[Refusal, ...]


class PartOfAWhole(Refusal):
    code = "part_of_a_whole"
    request: RequestId
    together: tuple[RequestId, ...]


class FellThrough(Result):
    part: Revision
    because_of: RequestId
    keeps: Revision | None


class ChangedHands(Result):
    """To whoever held it before."""

    revision: Revision
    former: Holder


def obstacle_to_any(tx: Transaction, parts: Sequence[Revision]) -> NoneBooked | None:
    for part in parts:
        if reasons := reasons_against(case_of(tx, part, parts)):
            return NoneBooked(part, reasons)
    return None


def submit_all(tx: Transaction, caller: Caller, parts: Sequence[Revision], whom: UserId | None = None) -> Result:
    """For parts that break no rule. With `whom`, their card goes to that approver."""
    together = tuple(each.request for each in parts)
    for each in parts:
        propose(tx, each.model_copy(update={"together": together}))
    return _settle(tx, caller, known_request(tx.db, together[0]).current.of, whom)


def approve_parts(tx: Transaction, card: Handle, shown: Stored, *, alone: bool) -> Result:
    """Unless the card showed it `alone`, every part that its reader may decide. The caller has checked every rule."""
    for each in [shown] if alone else parts_of(tx, shown.of):
        if may_decide(tx, tx.actor.user, each.of):
            if not approval_of(tx, each.of):
                tx.record(PartApproved(request=each.of.request, revision=each.of.revision, hash=each.hash, card=card))
            close_cards(tx, REQUEST, each.of.request, "approved")
    return _settle(tx, tx.actor, shown.of)


def _settle(tx: Transaction, caller: Caller, revision: Revision, whom: UserId | None = None) -> Result:
    parts = parts_of(tx, revision)
    bases = [approval_of(tx, each.of) or _grant_for(tx, caller, each.of) for each in parts]
    revisions = tuple(each.of for each in parts)
    if waiting := [each for each, basis in zip(parts, bases, strict=True) if not basis]:
        cards = [ask_approver(tx, each.of, each.hash, whom) for each in waiting if not is_spoken_for(tx, each.of)]
        asked = (card.addressee for each in revisions for card in open_cards(tx.db, REQUEST, each.request))
        return AllPending(
            revisions, tuple(_named(tx, each) for each in dict.fromkeys(asked)), cards[0] if whom else None
        )
    for part, basis in zip(parts, bases, strict=True):
        if isinstance(basis, Card):
            tx.act_as(caller, Level.PERSON, f"card:{basis.handle}")
            by = None if basis.addressee == caller.user else _named(tx, basis.addressee)
            commit(tx, part.of, part.hash, basis.handle, by)
        elif basis:
            tx.act_as(caller, Level.GRANTED, f"grant:{basis.id}")
            commit(tx, part.of, part.hash, basis)
    return AllBooked(revisions, tuple(each for each in bases if isinstance(each, Grant)))


def _named(tx: Transaction, user: UserId) -> Holder:
    deciding = authority(tx)
    approvers = (deciding.pi, *(each.holder for each in deciding.seats))
    return holder_of(user, name_of(tx, next((each for each in approvers if each.user == user), holder_of(user, ""))))


def _grant_for(tx: Transaction, caller: Caller, part: Revision) -> Grant | None:
    """What a model chose, and nobody has confirmed, is always seen by a person."""
    covered = coverage(tx, part)
    return covered if isinstance(covered, Grant) and not caller.unconfirmed else None


def after_ended(tx: Transaction, event: Ended) -> None:
    _abandon_the_rest(tx, known_revision(tx, event.request, event.revision))


def after_proposed(tx: Transaction, event: Proposed) -> None:
    new = event.content
    before = known_request(tx.db, new.request).revision(new.revision - 1) if new.revision > 1 else None
    if before and before.state == "revised" and not set(before.of.together) <= set(new.together):
        _abandon_the_rest(tx, before.of)


def ask_anew_for_the_rest(tx: Transaction, revised: Revision) -> None:
    """The other parts' cards showed this one as it was, so they must not decide it as it is."""
    others = [each for each in parts_of(tx, revised) if each.of.request != revised.request]
    for each in others:
        close_cards(tx, REQUEST, each.of.request, "revised")
    for each in others:
        if not (is_spoken_for(tx, each.of) or isinstance(coverage(tx, each.of), Grant)):
            ask_approver(tx, each.of, each.hash)


def _abandon_the_rest(tx: Transaction, ended: Revision) -> None:
    for part in (each.of for each in parts_of(tx, ended)):
        end_pending(tx, Abandoned(request=part.request, revision=part.revision, because_of=ended.request), "withdrawn")


def on_abandoned(tx: Transaction, event: Abandoned) -> Iterator[News]:
    part = known_revision(tx, event.request, event.revision)
    yield Notice(part.holder.user, FellThrough(part, event.because_of, booking_of(tx, part.request)), part.request)


def to_the_giver(tx: Transaction, revision: Revision) -> Iterator[News]:
    """Once a change of hands is booked, or has come to nothing."""
    request = known_request(tx.db, revision.request)
    earlier = request.revisions[: revision.revision - 1]
    before = next((each for each in reversed(earlier) if each.state in ("booked", "superseded")), None)
    if before and before.of.holder.user not in (revision.holder.user, None):
        if request.revision(revision.revision).state == "booked":
            yield Notice(before.of.holder.user, ChangedHands(revision, before.of.holder))
        elif len(revision.together) < 2 and before.of.holder.user != tx.actor.user:
            yield Notice(before.of.holder.user, FellThrough(revision, revision.request, before.of))
