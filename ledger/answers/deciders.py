"""What each kind of card supplies: who may answer it, and what its Approve and its Decline do."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from ledger.decisions import OnCard, Rejected, Terms, TermsAltered
from ledger.integrity import terms_are_intact
from ledger.refusals import Refusal
from ledger.state.cards import Card, CardClosed, close_cards
from ledger.tools import Result
from ledger.transaction import Transaction
from ledger.values import UserId, UserText

T = TypeVar("T", bound=Terms)


@dataclass(frozen=True, slots=True)
class Decider:
    kind: str
    admits: Callable[[Transaction, UserId | None, Card], bool]
    approve: Callable[[Transaction, Card], Result]
    decline: Callable[[Transaction, Card, UserText | None], Result]


def on_terms(kind: type[T], enact: Callable[[Transaction, Card, T], Result]) -> Decider:
    """`enact` checks everything as of now before it records anything. It may answer with a newer card."""

    def admits(tx: Transaction, user: UserId | None, card: Card) -> bool:
        # An altered one only ever closes.
        return not terms_are_intact(card) or kind.on(card).may_be_decided_by(tx, user)

    def approve(tx: Transaction, card: Card) -> Result:
        result = enact(tx, card, kind.on(card)) if terms_are_intact(card) else TermsAltered(card.handle)
        if isinstance(result, Refusal | OnCard):
            tx.record(CardClosed(card=card.handle, how="failed" if isinstance(result, Refusal) else "replaced"))
        else:
            close_cards(tx, kind.kind, card.subject.id, "approved")
        return result

    def decline(tx: Transaction, card: Card, reason: UserText | None) -> Result:
        close_cards(tx, kind.kind, card.subject.id, "declined")
        return Rejected(card.handle)

    return Decider(kind.kind, admits, approve, decline)
