"""Nudges for a card left waiting."""

from collections.abc import Iterator

from bot.speech import Feature, Message, Notice
from bot.wording.inert import Markup
from bot.wording.phrases import facts
from bot.wording.voice import Voice, lines
from ledger.approvals import REQUEST, known_revision
from ledger.state.cards import Card, find_card
from ledger.state.reminders import Nudged
from ledger.tools import Role
from ledger.transaction import Transaction


def on_nudged(tx: Transaction, event: Nudged) -> Iterator[Notice]:
    handles = sorted(event.cards, key=lambda handle: handle not in event.urgent)
    cards = [card for handle in handles if (card := find_card(tx.db, handle))]

    def say(voice: Voice) -> Message:
        entries = voice.bullets(_waiting(voice, card, urgent=card.handle in event.urgent) for card in cards)
        headline = voice("nudge.one") if len(cards) == 1 else voice("nudge.several", count=len(cards))
        return Message(lines(headline, entries, voice("nudge.how", card=cards[0].handle)))

    yield Notice(event.addressee, None, say, Role.DESK)


def _waiting(voice: Voice, card: Card, *, urgent: bool) -> Markup:
    if card.subject.kind != REQUEST:
        return voice("nudge.other", card=card.handle, since=card.issued_at)
    revision = known_revision(voice.tx, card.subject.id, card.subject.revision)
    entry = voice("nudge.request", card=card.handle, **facts(voice, revision))
    return voice.sentences(entry, voice("nudge.urgent") if urgent else None)


FEATURE = Feature(notices={Nudged: on_nudged})
