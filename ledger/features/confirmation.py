"""After a restore, standing approvals, the deputy and the managers wait until the PI confirms them on a card."""

from dataclasses import dataclass

from ledger.authority import authority, is_pi, unexpired_seats
from ledger.decisions import OnCard, Terms, put_on_card
from ledger.refusals import Refusal
from ledger.state.cards import CardClosed, all_open_cards
from ledger.state.grants import Grant, grants_in_force, waiting_grants
from ledger.state.restores import AuthoritySuspended
from ledger.state.seats import Seat, all_seats
from ledger.tools import Action, Caller, Level, Result, Role, tool
from ledger.transaction import Transaction
from ledger.values import DAWN, UserId


class RequestConfirmation(Action):
    """Bring the card that puts standing approvals and approvers back in force after a restore. This changes nothing."""


class ConfirmationTerms(Terms):
    kind = "confirmation"
    grants: tuple[Grant, ...]
    seats: tuple[Seat, ...]

    def may_be_decided_by(self, tx: Transaction, user: UserId | None) -> bool:
        return is_pi(tx, user)


@dataclass(frozen=True)
class Settled(Result):
    confirmed: bool


@dataclass(frozen=True)
class NothingToConfirm(Refusal):
    code = "nothing_to_confirm"


@tool(Level.OWN, Role.DESK, admits=is_pi)
def request_confirmation(tx: Transaction, caller: Caller, action: RequestConfirmation) -> Result:
    return ask_to_confirm(tx) or NothingToConfirm()


def suspend_authority(tx: Transaction) -> None:
    """Also what seems to have run out: a restore is offline, so nothing vouches for its clock."""
    grants = tuple(each.id for each in grants_in_force(tx.db, DAWN))
    seats = tuple(each for each in tx.once(all_seats) if not each.waiting)
    if grants or seats:
        tx.record(AuthoritySuspended(grants=grants, seats=seats))


def what_waits(tx: Transaction) -> ConfirmationTerms:
    seats = tuple(each for each in unexpired_seats(tx) if each.waiting)
    return ConfirmationTerms(grants=tuple(waiting_grants(tx.db, tx.now)), seats=seats)


def ask_to_confirm(tx: Transaction) -> OnCard | None:
    """The card takes the place of any earlier one. None if nothing waits."""
    terms = what_waits(tx)
    waits = bool(terms.grants or terms.seats)
    for card in all_open_cards(tx.db):
        if card.subject.kind == terms.kind:
            tx.record(CardClosed(card=card.handle, how="replaced" if waits else "moot"))
    return put_on_card(tx, authority(tx).pi.user, terms) if waits else None


def renew_confirmation(tx: Transaction, *, even_if_none: bool = False) -> None:
    """After something was revoked or named anew, an open card must not go on showing it."""
    cards = [card for card in all_open_cards(tx.db) if card.subject.kind == ConfirmationTerms.kind]
    if any(ConfirmationTerms.on(card) != what_waits(tx) for card in cards) or (even_if_none and not cards):
        ask_to_confirm(tx)


TOOLS = (request_confirmation,)
