"""What a card asks, what an answer to it is made of, and what can come of one. `ledger.answers` does the deciding."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, ClassVar, Self

from ledger.events import canonical, digest, fields_of
from ledger.refusals import Refusal
from ledger.state.cards import Card, Subject, issue_card
from ledger.state.requests import Revision
from ledger.tools import Result
from ledger.transaction import Transaction
from ledger.values import Handle, Record, RequestId, UserId, UserText

_KINDS: dict[str, type["Terms"]] = {}


class Terms(Record):
    """What a card asks when it is not about a request: all that approving it would do. Its hash covers them."""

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


class Option(StrEnum):
    """In the order of their numbers on a card. The values are the buttons' ids."""

    APPROVE = "approve"
    DECLINE = "decline"
    LATER = "later"


@dataclass(frozen=True, slots=True)
class Typed:
    card: Handle
    option: Option
    reason: UserText | None
    channel: str
    written_at: int  # Milliseconds, by the server's clock.
    by_ai: bool = False


@dataclass(frozen=True, slots=True)
class Click:
    """The secret says which button it was."""

    card: Handle
    secret: str = field(repr=False)
    post: str
    channel: str
    trigger: str | None  # The random part of a verified trigger id; None where verifying is switched off.


Answer = Typed | Click


@dataclass(frozen=True)
class Booked(Result):
    revision: Revision
    losers: tuple[RequestId, ...]


@dataclass(frozen=True)
class CannotApprove(Result):
    revision: Revision
    reasons: tuple[Refusal, ...]


@dataclass(frozen=True)
class PutOff(Result):
    card: Card


@dataclass(frozen=True)
class SecondStep(Result):
    """A long card was approved. That decides nothing yet: this short one does."""

    card: Handle


@dataclass(frozen=True)
class Rejected(Result):
    """A card that is not about a request was declined."""

    card: Handle


@dataclass(frozen=True)
class TermsAltered(Refusal):
    code = "altered"
    card: Handle


@dataclass(frozen=True)
class UnknownCard(Refusal):
    code = "unknown_card"
    card: Handle


@dataclass(frozen=True)
class NotAddressee(Refusal):
    code = "not_owner"
    card: Handle


@dataclass(frozen=True)
class WrongPlace(Refusal):
    code = "wrong_channel"
    card: Handle


@dataclass(frozen=True)
class BeforeCard(Refusal):
    code = "before_card"
    card: Handle


@dataclass(frozen=True)
class BadClick(Refusal):
    code = "bad_click"


@dataclass(frozen=True)
class Outdated(Refusal):
    code = "outdated"
    card: Handle


@dataclass(frozen=True)
class CardIsClosed(Refusal):
    code = "card_closed"
    card: Card
