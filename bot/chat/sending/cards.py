"""Draws any card: its subject's face, its state, what to type, and its buttons."""

from collections.abc import Sequence

from bot.chat.feature_list import FACES
from bot.chat.wording import phrases
from bot.chat.wording.bots import Bot
from bot.chat.wording.folding import fits_a_phone
from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import Face, Message, Outcome
from bot.chat.wording.voice import Voice, lines
from ledger.cards.bundles import BundleCard
from ledger.cards.state import Card
from ledger.cards.terms import Option, TermsAltered
from ledger.mail.outbox import Address, Outgoing
from ledger.overview import LabView

_OUTCOMES = {"open": Outcome.CARD} | dict.fromkeys(("declined", "lost", "blocked"), Outcome.DECLINED)


def face_of(voice: Voice, card: Card, view: object) -> Face:
    if isinstance(view, TermsAltered):
        return Face(title := voice("card.title.failed"), phrases.explain(voice, view), title)
    if isinstance(view, BundleCard):
        return _bundled(voice, card, [face_of(voice, *each) for each in view.parts])
    return FACES[card.subject.kind](voice, card, view)


def _bundled(voice: Voice, card: Card, faces: Sequence[Face]) -> Face:
    """A line that every part has, such as the reason, is shown once, at the end."""
    first, parts = faces[0], [each.facts.strip().splitlines() for each in faces]
    shared = [line for line in parts[0] if all(line in each for each in parts)]
    blocks = [*([line for line in each if line not in shared] for each in parts), shared]
    return Face(
        voice("card.bundle", count=len(faces), question=first.question),
        Markup("".join("\n".join(each) + "\n\n" for each in blocks if each)),
        first.approved,
        outcome=first.outcome,
        more_props=faces[-1].more_props,
        gist=voice("card.bundle_gist", count=len(faces), first=first.gist or first.facts),
        small_print=phrases.terms_hash(voice, card),
    )


def draw(lab: LabView, card: Card, view: object) -> tuple[Outgoing, bool]:
    """Its post, and whether a phone would fold some of the facts away.

    The facts go in the post's own text, since a notification shows that, and an attachment is folded much sooner.
    """
    voice = Voice(lab, card.addressee, Bot.DESK)
    face = face_of(voice, card, view)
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
    to = Address(bot=Bot.DESK, reader=card.addressee)
    return Outgoing(to=to, text=text, props=props, buttons=buttons, card=card.handle, renewable=True), folded
