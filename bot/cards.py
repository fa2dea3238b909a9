"""Draws any card from our records: its subject's face, its state, what to type, and its buttons."""

from collections.abc import Callable
from typing import Any

from bot.features import FEATURES
from bot.speech import CardKind, Face, Message, Outcome
from bot.wording import phrases
from bot.wording.folding import fits_a_phone
from bot.wording.voice import Voice, lines
from ledger.decisions import OnCard, Option, PutOff, Rejected, SecondStep, TermsAltered
from ledger.integrity import terms_are_intact
from ledger.mail import card_posts
from ledger.mail.outbox import Address, Letter
from ledger.state.cards import Card, all_open_cards
from ledger.tools import Result, Role
from ledger.transaction import Transaction

_KINDS = {name: kind for feature in FEATURES for name, kind in feature.cards.items()}
_OUTCOMES = {"open": Outcome.CARD} | dict.fromkeys(("declined", "lost", "blocked"), Outcome.DECLINED)


def kind_of(card: Card) -> CardKind:
    return _KINDS[card.subject.kind]


def _face(voice: Voice, card: Card) -> Face:
    if card.subject.terms is None or terms_are_intact(card):
        return kind_of(card).face(voice, card)
    title = voice("card.title.failed")
    return Face(title, phrases.explain(voice, TermsAltered(card.handle)), title)


def put_off(voice: Voice, result: PutOff) -> Message:
    card = result.card
    face = _face(voice, card)
    return Message(voice.sentences(voice("card.put_off", card=card.handle), face.later), about=face.about)


def on_card(voice: Voice, result: OnCard) -> Message:
    return Message(voice("card.sent", card=result.card), card=result.card)


def rejected(voice: Voice, result: Rejected) -> Message:
    return Message(voice("card.rejected", card=result.card), Outcome.DECLINED)


def second_step(voice: Voice, result: SecondStep) -> Message:
    return Message(voice("card.second_step", card=result.card), Outcome.QUESTION, card=result.card)


def draw(tx: Transaction, card: Card) -> tuple[Letter, bool]:
    """Its post, and whether a phone would fold some of the facts away.

    The facts go in the post's own text, since a notification shows that, and an attachment is folded much sooner.
    """
    voice = Voice(tx, card.addressee)
    face = _face(voice, card)
    buttons: tuple[tuple[str, str], ...] = ()
    facts, small_print, folded = face.facts, face.small_print, False
    if card.confirms:
        facts, small_print = face.gist or face.facts, None
    if card.state == "open":
        heading = voice("card.heading", card=card.handle, title=face.question)
        if card.confirms:
            facts = lines(facts, voice("card.confirms", card=card.confirms))
        elif folded := not fits_a_phone(lines(heading, facts)):
            facts = lines(face.gist, voice("card.long"), facts)
        text = lines(heading, facts, small_print, voice("card.how", card=card.handle))
        buttons = tuple((option.value, str(voice(f"card.button.{option}"))) for option in Option)
    else:
        title = face.approved if card.state == "approved" else voice(f"card.title.{card.state}")
        heading = voice("card.heading", card=card.handle, title=title)
        later = face.later if card.state == "later" else None
        text = lines(heading, facts, small_print, voice(f"card.closed.{card.state}"), later)
    outcome = face.outcome if card.state == "approved" else _OUTCOMES.get(card.state, Outcome.INFO)
    props = Message(text, outcome, face.about, more_props=face.more_props).props | {"card": card.handle}
    to = Address(bot=Role.DESK, reader=card.addressee)
    return Letter(to=to, text=text, props=props, buttons=buttons, card=card.handle, renewable=True), folded


def note_folded(tx: Transaction) -> None:
    """For cards that were posted by a release that did not measure them."""
    for card in all_open_cards(tx.db):
        if draw(tx, card)[1]:
            card_posts.mark_folded(tx, card.handle)


REPLIES: dict[type[Result], Callable[[Voice, Any], Message]] = {
    PutOff: put_off,
    OnCard: on_card,
    Rejected: rejected,
    SecondStep: second_step,
}
