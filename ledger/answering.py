"""Answering a card. It is no tool, and import-linter lets only the service's own verb for it reach this module."""

from ledger.cards.state import Card, CardClosed, close_cards, issue_card, known_card, open_cards
from ledger.cards.terms import (
    Answer,
    CardIsClosed,
    NotAddressee,
    OnCard,
    Option,
    Outdated,
    PutOff,
    Replaced,
    SecondStep,
    Terms,
    card_for,
    terms_on,
)
from ledger.core.callers import Caller, Level, Role
from ledger.core.refusals import NotPermitted, Refusal, Refused, WrittenByAi, overlong
from ledger.core.tools import Result
from ledger.core.transaction import Transaction
from ledger.core.values import Handle
from ledger.features import acting


def answer_card(tx: Transaction, caller: Caller, answer: Answer) -> Result:
    """The door has proved who answered. Whether they may, and whether it can still be done, is decided here."""
    if caller.role is not Role.CARD or not caller.proof:
        return NotPermitted()
    if caller.by_ai:
        return WrittenByAi()
    card = card_for(tx, answer.card, caller.user)
    if isinstance(card, Refusal):
        return card
    if card.state != "open":
        return CardIsClosed(card)
    if answer.hash not in (None, card.subject.hash):
        return Outdated(card.handle)
    terms = terms_on(card)
    if not terms.may_be_decided_by(tx, caller.user):
        return NotAddressee(card.handle)
    with acting(tx, caller, Level.PERSON, f"card:{card.handle}"):
        if answer.option is Option.LATER:
            close_cards(tx, card.subject.kind, card.subject.id, "later")
            return PutOff(card, terms.view(tx, card))
        if answer.option is Option.DECLINE:
            result = overlong(answer.reason) or terms.decline(tx, card, answer.reason)
        elif answer.shown_whole:
            result = _approve(tx, card, terms)
        else:
            return SecondStep(_second_card(tx, card))
        _close_first_step(tx, card)
        return result


def _approve(tx: Transaction, card: Card, terms: Terms) -> Result:
    try:
        result = terms.approve(tx, card)
    except Refused as refused:
        result = refused.refusal
    if not isinstance(result, Refusal | OnCard):
        close_cards(tx, card.subject.kind, card.subject.id, "approved")
    elif known_card(tx.db, card.handle).state == "open":
        tx.record(CardClosed(card=card.handle, how="failed" if isinstance(result, Refusal) else "replaced"))
    return Replaced(result.card) if type(result) is OnCard else result


def _second_card(tx: Transaction, card: Card) -> Handle:
    same = open_cards(tx.db, card.subject.kind, card.subject.id)
    waiting = next((each.handle for each in same if each.confirms == card.handle), None)
    return waiting or issue_card(tx, card.addressee, card.subject, confirms=card.handle)


def _close_first_step(tx: Transaction, second: Card) -> None:
    if second.confirms and known_card(tx.db, second.confirms).state == "open":
        how = known_card(tx.db, second.handle).state
        if how != "open":
            tx.record(CardClosed(card=second.confirms, how=how))
