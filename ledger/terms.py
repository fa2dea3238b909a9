"""What a card asks when it is not about a request: a grant, a deputy, an outage. The words alone change nothing."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

from ledger.events import canonical, digest, fields_of
from ledger.state.cards import Card, Subject, issue_card
from ledger.tools import Result
from ledger.transaction import Transaction
from ledger.values import Handle, Record, UserId

_KINDS: dict[str, type["Terms"]] = {}


class Terms(Record):
    """All that approving the card would do. The card stores them, and its hash covers them."""

    kind: ClassVar[str]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "kind" in vars(cls):
            _KINDS[cls.kind] = cls

    def may_be_decided_by(self, tx: Transaction, user: UserId | None) -> bool:
        raise NotImplementedError

    @classmethod
    def on(cls, card: Card) -> Self:
        return cls.model_validate_json(card.subject.terms or "")


@dataclass(frozen=True)
class OnCard(Result):
    card: Handle


def terms_on(card: Card) -> Terms:
    return _KINDS[card.subject.kind].on(card)


def put_on_card(tx: Transaction, addressee: UserId | None, terms: Terms) -> OnCard:
    """The same terms asked for twice are one subject, so deciding either card closes both."""
    assert addressee is not None
    text = canonical(fields_of(terms))
    subject = Subject(kind=terms.kind, id=digest(text)[:16], revision=1, hash=digest(text), terms=text)
    return OnCard(issue_card(tx, addressee, subject))
