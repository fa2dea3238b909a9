"""Answering a card: the only way in which anything is committed.

It is in no tool table, and import-linter lets only the router's card module reach this package.
"""

from ledger.answers import batches, confirmation, delegation, grants, hub, outages, overrides, requests
from ledger.answers.deciders import Decider
from ledger.decisions import (
    Answer,
    BadClick,
    BeforeCard,
    CardIsClosed,
    Click,
    NotAddressee,
    Option,
    PutOff,
    SecondStep,
    Typed,
    UnknownCard,
    WrongPlace,
)
from ledger.errors import NotYet
from ledger.mail import card_posts
from ledger.refusals import NotPermitted, Refusal, WrittenByAi, overlong
from ledger.state.cards import Card, CardClosed, close_cards, find_card, issue_card, open_cards
from ledger.tools import Caller, Level, Result, Role
from ledger.transaction import Transaction
from ledger.values import Handle

_FEATURES = (requests, batches, grants, delegation, overrides, outages, confirmation, hub)
_DECIDERS: dict[str, Decider] = {each.kind: each for feature in _FEATURES for each in feature.DECIDERS}


def answer_card(tx: Transaction, caller: Caller, answer: Answer) -> Result:
    """Check who answered, how and when; then let the card's subject decide.

    Raises `NotYet` while the card is on its way to Mattermost.
    """
    if caller.role is not Role.CARD:
        return NotPermitted()
    if isinstance(answer, Click) and answer.trigger is not None and not card_posts.spend_trigger(tx, answer.trigger):
        return BadClick()
    card = find_card(tx.db, answer.card)
    if card is None:
        return UnknownCard(answer.card)
    if caller.user != card.addressee:
        return NotAddressee(card.handle)
    option = _clicked(tx, answer) if isinstance(answer, Click) else _typed(tx, answer)
    if isinstance(option, Refusal):
        return option
    if card.state != "open":
        return CardIsClosed(card)
    decider = _DECIDERS[card.subject.kind]
    if not decider.admits(tx, caller.user, card):
        return NotAddressee(card.handle)
    tx.act_as(caller, Level.PERSON, f"card:{card.handle}")
    if option is Option.LATER:
        close_cards(tx, card.subject.kind, card.subject.id, "later")
        return PutOff(card)
    if option is Option.DECLINE:
        reason = answer.reason if isinstance(answer, Typed) else None
        result = overlong(reason) or decider.decline(tx, card, reason)
    elif (post := card_posts.find(tx, card.handle)) and post.folded:
        return SecondStep(_second_card(tx, card))
    else:
        result = decider.approve(tx, card)
    _close_first_step(tx, card)
    return result


def _second_card(tx: Transaction, card: Card) -> Handle:
    same = open_cards(tx.db, card.subject.kind, card.subject.id)
    waiting = next((each.handle for each in same if each.confirms == card.handle), None)
    return waiting or issue_card(tx, card.addressee, card.subject, confirms=card.handle)


def _close_first_step(tx: Transaction, second: Card) -> None:
    first, answered = second.confirms and find_card(tx.db, second.confirms), find_card(tx.db, second.handle)
    if first and first.state == "open" and answered and answered.state != "open":
        tx.record(CardClosed(card=first.handle, how=answered.state))


def _clicked(tx: Transaction, click: Click) -> Option | Refusal:
    post = card_posts.find(tx, click.card)
    option = post.option_with(click.secret) if post else None
    if post is None or option is None:
        return BadClick()
    if post.on_its_way:
        raise NotYet
    return option if (click.post, click.channel) == (post.post, post.channel) else BadClick()


def _typed(tx: Transaction, typed: Typed) -> Option | Refusal:
    if typed.by_ai:
        return WrittenByAi()
    post = card_posts.find(tx, typed.card)
    if post and post.on_its_way:
        raise NotYet
    if post is None or post.posted_at is None:
        return BeforeCard(typed.card)
    if typed.channel != post.channel:
        return WrongPlace(typed.card)
    return typed.option if typed.written_at > post.posted_at else BeforeCard(typed.card)
