"""The card that offboards someone, and word to them."""

from bot.chat.features.approvers.replies import title_of
from bot.chat.features.offboarding import intents
from bot.chat.wording import phrases
from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import ChatFeature, Face, Message, Outcome
from bot.chat.wording.voice import Voice, lines
from ledger.cards.state import Card
from ledger.operating.offboarding import OffboardCard, Offboarded, OffboardTerms


def _what_is_left(voice: Voice, view: OffboardCard) -> Markup | None:
    if view.terms.only is not None:
        return voice("offboard.only", instruments=[voice.lab.instrument_or_retired(each) for each in view.terms.only])
    return voice("offboard.in_channel", member=view.terms.member) if view.is_in_channel else None


def face(voice: Voice, card: Card, view: OffboardCard) -> Face:
    terms, seats = view.terms, [title_of(voice, each) for each in view.held.seats]
    what = voice("offboard.card.what", member=terms.member, count=len(terms.losses))
    losses = (voice("outage.card.loss", request=it.request, holder=it.holder, when=it.slot) for it in terms.losses)
    shown = lines(
        what,
        voice.bullets(losses, most=100),
        voice("offboard.card.also" if terms.only is None else "offboard.card.also_there"),
        voice("offboard.card.seats", seats=seats) if seats and terms.only is None else None,
        phrases.reason(voice, terms.reason),
        _what_is_left(voice, view),
    )
    question, approved = voice("offboard.card.question"), voice("offboard.card.approved")
    return Face(
        question, shown, approved, outcome=Outcome.CANCELLED, gist=what, small_print=phrases.terms_hash(voice, card)
    )


def done(voice: Voice, result: OffboardCard) -> Message:
    text = voice("offboard.done", member=result.terms.member, count=len(result.terms.losses))
    return Message(lines(text, _what_is_left(voice, result)), Outcome.CANCELLED)


def yours(voice: Voice, event: Offboarded) -> Message:
    return Message(lines(voice("offboard.notice"), phrases.reason(voice, event.reason)), Outcome.CANCELLED)


FEATURE = ChatFeature(
    replies={OffboardCard: done, Offboarded: yours}, cards={OffboardTerms.kind: face}, intents=intents.INTENTS
)
