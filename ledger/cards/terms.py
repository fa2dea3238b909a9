"""What a card asks, what an answer to it is made of, and what can come of one."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, ClassVar, Self

from ledger.cards.state import Card, CardClosed, Closing, Subject, all_open_cards, close_cards, find_card, issue_card
from ledger.core.events import digest, text_of
from ledger.core.feature import Notice
from ledger.core.refusals import Refusal
from ledger.core.tools import Result
from ledger.core.transaction import Transaction
from ledger.core.values import Handle, Record, UserId, UserText

_KINDS: dict[str, type["Terms"]] = {}


class Terms(Record):
    """What a card asks: all that approving it would do. The card's hash covers them."""

    kind: ClassVar[str]
    closes_as: ClassVar[Closing] = "void"  # If its addressee may no longer decide it.
    passes_on_a_reason: ClassVar[bool] = False  # Whether someone hears why it was declined.

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "kind" in vars(cls):
            _KINDS[cls.kind] = cls

    @classmethod
    def on(cls, subject: Subject) -> "Terms":
        text = subject.terms or ""
        return cls.model_validate_json(text) if digest(text) == subject.hash else _Altered()

    def may_be_decided_by(self, tx: Transaction, user: UserId | None) -> bool:
        raise NotImplementedError

    def approve(self, tx: Transaction, card: Card) -> Result:
        """Check everything as of now, and only then record. It may answer with a refusal, or with a newer card."""
        raise NotImplementedError

    def decline(self, tx: Transaction, card: Card, reason: UserText | None) -> Result:
        close_cards(tx, card.subject.kind, card.subject.id, "declined")
        return Rejected(card.handle, reason is not None and not self.passes_on_a_reason)

    def as_of_now(self, tx: Transaction) -> Self:
        """Itself, unless approving it would now do more than it shows."""
        return self

    def view(self, tx: Transaction, card: Card) -> "Terms | Result":
        """What its reader is shown."""
        return self

    def undelivered(self, tx: Transaction) -> Iterable[Notice]:
        """Who must hear that the card is not getting through."""
        return ()


class _Altered(Terms):
    """If the terms changed after their card was made, the card can close, and decides nothing."""

    def may_be_decided_by(self, tx: Transaction, user: UserId | None) -> bool:
        return True

    def approve(self, tx: Transaction, card: Card) -> Result:
        return TermsAltered(card.handle)

    def view(self, tx: Transaction, card: Card) -> Result:
        return TermsAltered(card.handle)


class OnCard(Result):
    card: Handle


class Replaced(OnCard):
    """An Approve decided nothing, since what its card showed has changed. This is the new card."""


class ForACard(Result):
    """What a tool would put to its caller. The gate puts all that come of one order on one card."""

    terms: Terms


def terms_on(card: Card) -> Terms:
    return terms_of(card.subject)


def terms_of(subject: Subject) -> Terms:
    return _KINDS[subject.kind].on(subject)


def subject_of(terms: Terms, about: str | None = None, revision: int = 1) -> Subject:
    text = text_of(terms)
    return Subject(kind=terms.kind, id=about or digest(text)[:16], revision=revision, hash=digest(text), terms=text)


def card_for(tx: Transaction, handle: Handle, user: UserId | None) -> Card | Refusal:
    """The card, if it was put to that person."""
    card = find_card(tx.db, handle)
    if card is None:
        return UnknownCard(handle)
    return card if card.addressee == user else NotAddressee(handle)


def close_undecidable(tx: Transaction) -> None:
    """After authority has changed, close the cards whose addressees may no longer decide them."""
    for card in all_open_cards(tx.db):
        if not (terms := terms_on(card)).may_be_decided_by(tx, card.addressee):
            tx.record(CardClosed(card=card.handle, how=terms.closes_as))


def put_on_card(
    tx: Transaction, addressee: UserId | None, terms: Terms, *, about: str | None = None, revision: int = 1
) -> OnCard:
    """Unless `about` names the subject, the same terms asked for twice are one, so deciding either card closes both."""
    assert addressee is not None
    return OnCard(issue_card(tx, addressee, subject_of(terms, about, revision)))


class Option(StrEnum):
    """In the order of their numbers on a card. The values are the buttons' ids."""

    APPROVE = "approve"
    DECLINE = "decline"
    LATER = "later"


@dataclass(frozen=True, slots=True)
class Answer:
    card: Handle
    option: Option
    reason: UserText | None = None
    shown_whole: bool = True  # If the door cannot be sure of that, approving takes a second, short card.
    hash: str | None = None  # As it was shown, where the door has no post that ties the answer to its card.


class PutOff(Result):
    card: Card
    view: Terms | Result


class SecondStep(Result):
    """A long card was approved. That decides nothing yet: this short one does."""

    card: Handle


class Rejected(Result):
    """A card that is not about a request was declined."""

    card: Handle
    reason_unheard: bool = False


class TermsAltered(Refusal):
    code = "altered"
    card: Handle


class UnknownCard(Refusal):
    code = "unknown_card"
    card: Handle


class NotAddressee(Refusal):
    code = "not_owner"
    card: Handle


class Outdated(Refusal):
    code = "outdated"
    card: Handle


class CardIsClosed(Refusal):
    code = "card_closed"
    card: Card


class Several(Result):
    """What came of several answers that were given at once."""

    results: tuple[Result, ...]
