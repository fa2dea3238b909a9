"""After a restore, standing approvals, the deputy and the managers wait until the PI confirms them on a card."""

from typing import ClassVar

from ledger.booking.grants.state import Grant, GrantRevoked, grants_in_force, waiting_grants
from ledger.booking.grants.state import grants as grants_table
from ledger.cards.state import Card, CardClosed, cards_of_kind
from ledger.cards.terms import OnCard, Terms, put_on_card, terms_on
from ledger.core.callers import Caller, Level, Role
from ledger.core.events import Event
from ledger.core.refusals import Refusal
from ledger.core.storage.database import Database
from ledger.core.tools import Action, Result, tool
from ledger.core.transaction import Transaction
from ledger.core.values import DAWN, UserId, UserText
from ledger.people.approvers.authority import authority, is_pi, unexpired_seats
from ledger.people.approvers.state import Seat, all_seats, mark_seat_waiting
from ledger.people.approvers.tools import unseat


class _AboutAuthority(Event):
    waiting: ClassVar[bool]  # Whether they wait for the PI afterwards.
    grants: tuple[str, ...]
    seats: tuple[Seat, ...]

    def apply(self, db: Database) -> None:
        for grant in self.grants:
            db.update(grants_table, {"id": grant}, waiting=self.waiting)
        for seat in self.seats:
            mark_seat_waiting(db, seat, waiting=self.waiting)


class AuthoritySuspended(_AboutAuthority):
    """A backup cannot know which of these were revoked after it was made."""

    kind = "authority_suspended"
    waiting = True


class AuthorityConfirmed(_AboutAuthority):
    kind = "authority_confirmed"
    waiting = False


class RequestConfirmation(Action):
    """Bring the card that puts standing approvals and approvers back in force after a restore. This changes nothing."""


class ConfirmationTerms(Terms):
    kind = "confirmation"
    grants: tuple[Grant, ...]
    seats: tuple[Seat, ...]

    def may_be_decided_by(self, tx: Transaction, user: UserId | None) -> bool:
        return is_pi(tx, user)

    def approve(self, tx: Transaction, card: Card) -> Result:
        grants, seats = _still_waiting(tx, self)
        tx.record(
            AuthorityConfirmed(grants=grants, seats=tuple(each.model_copy(update={"waiting": False}) for each in seats))
        )
        return Settled(confirmed=True)

    def decline(self, tx: Transaction, card: Card, reason: UserText | None) -> Result:
        super().decline(tx, card, reason)
        grants, seats = _still_waiting(tx, self)
        for grant in grants:
            tx.record(GrantRevoked(grant=grant))
        for seat in seats:
            unseat(tx, seat)
        return Settled(confirmed=False)


class Settled(Result):
    confirmed: bool


class NothingToConfirm(Refusal):
    code = "nothing_to_confirm"


@tool(Level.OWN, Role.DESK, admits=is_pi)
def request_confirmation(tx: Transaction, caller: Caller, action: RequestConfirmation) -> Result:
    return ask_to_confirm(tx) or NothingToConfirm()


def suspend_authority(tx: Transaction) -> None:
    """Also what seems to have run out: a restore is offline, so nothing vouches for its clock."""
    grants = tuple(each.id for each in grants_in_force(tx.db, DAWN))
    seats = tuple(each for each in all_seats(tx.db) if not each.waiting)
    if grants or seats:
        tx.record(AuthoritySuspended(grants=grants, seats=seats))


def what_waits(tx: Transaction) -> ConfirmationTerms:
    seats = tuple(each for each in unexpired_seats(tx) if each.waiting)
    return ConfirmationTerms(grants=tuple(waiting_grants(tx.db, tx.now)), seats=seats)


def ask_to_confirm(tx: Transaction) -> OnCard | None:
    """The card takes the place of any earlier one. None if nothing waits."""
    terms = what_waits(tx)
    waits = bool(terms.grants or terms.seats)
    for card in cards_of_kind(tx.db, terms.kind):
        tx.record(CardClosed(card=card.handle, how="replaced" if waits else "moot"))
    return put_on_card(tx, authority(tx).pi.user, terms) if waits else None


def renew_confirmation(tx: Transaction, *, even_if_none: bool = False) -> None:
    """After something was revoked or named anew, an open card must not go on showing it."""
    cards = cards_of_kind(tx.db, ConfirmationTerms.kind)
    if any(terms_on(card) != what_waits(tx) for card in cards) or (even_if_none and not cards):
        ask_to_confirm(tx)


def _still_waiting(tx: Transaction, shown: ConfirmationTerms) -> tuple[tuple[str, ...], tuple[Seat, ...]]:
    now = what_waits(tx)
    grants = tuple(each.id for each in now.grants if each in shown.grants)
    return grants, tuple(each for each in now.seats if each in shown.seats)
