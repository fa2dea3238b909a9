"""Answering a card: the only way in which anything is committed.

It is in no tool table, and import-linter lets only the router's card module reach this package.
"""

import hmac

from ledger.answers import batches, delegation, grants, hub, outages, overrides, requests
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
    Typed,
    UnknownCard,
    WrongPlace,
)
from ledger.errors import NotYet
from ledger.mail import card_posts
from ledger.refusals import NotPermitted, Refusal, overlong
from ledger.state.cards import close_cards, find_card
from ledger.tools import Caller, Level, Result, Role
from ledger.transaction import Transaction

_FEATURES = (requests, batches, grants, delegation, overrides, outages, hub)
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
    if option is Option.APPROVE:
        return decider.approve(tx, card)
    reason = answer.reason if isinstance(answer, Typed) else None
    return overlong(reason) or decider.decline(tx, card, reason)


def _clicked(tx: Transaction, click: Click) -> Option | Refusal:
    post = card_posts.find(tx, click.card)
    secrets = post.secrets if post else {}
    given = click.secret.encode(errors="replace")
    option = next((each for each, secret in secrets.items() if hmac.compare_digest(secret.encode(), given)), None)
    if post is None or option is None:
        return BadClick()
    if post.on_its_way:
        raise NotYet
    return option if (click.post, click.channel) == (post.post, post.channel) else BadClick()


def _typed(tx: Transaction, typed: Typed) -> Option | Refusal:
    post = card_posts.find(tx, typed.card)
    if post and post.on_its_way:
        raise NotYet
    if post is None or post.posted_at is None:
        return BeforeCard(typed.card)
    if typed.channel != post.channel:
        return WrongPlace(typed.card)
    return typed.option if typed.written_at > post.posted_at else BeforeCard(typed.card)
