"""Nudges for a card left waiting."""

from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import ChatFeature, Message
from bot.chat.wording.phrases import facts
from bot.chat.wording.voice import Voice, lines
from ledger.booking.nudges import CardsWaiting
from ledger.booking.requests.state import Revision
from ledger.cards.state import Card


def waiting(voice: Voice, news: CardsWaiting) -> Message:
    entries = voice.bullets(_entry(voice, card, about, urgent=card.handle in news.urgent) for card, about in news.cards)
    headline = voice("nudge.one") if len(news.cards) == 1 else voice("nudge.several", count=len(news.cards))
    return Message(lines(headline, entries, voice("nudge.how", card=news.cards[0][0].handle)))


def _entry(voice: Voice, card: Card, about: Revision | None, *, urgent: bool) -> Markup:
    if about is None:
        return voice("nudge.other", card=card.handle, since=card.issued_at)
    return voice.sentences(
        voice("nudge.request", card=card.handle, **facts(voice, about)), voice("nudge.urgent") if urgent else None
    )


FEATURE = ChatFeature(replies={CardsWaiting: waiting})
