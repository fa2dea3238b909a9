"""Puts any result, or any piece of news, into words."""

from bot.chat.feature_list import REPLIES
from bot.chat.grammar.reading import Say
from bot.chat.sending.cards import face_of
from bot.chat.wording import phrases
from bot.chat.wording.bots import Bot
from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import Message, Outcome
from bot.chat.wording.voice import Voice
from ledger.cards.terms import OnCard, PutOff, Rejected, SecondStep, Several
from ledger.core.refusals import Refusal
from ledger.core.tools import Result
from ledger.mail.outbox import Address
from ledger.overview import LabView

# With several answers in one message, the post takes the first of these that any of them had.
_WEIGHTIEST = (Outcome.BOOKED, Outcome.CANCELLED, Outcome.DECLINED, Outcome.REFUSED, Outcome.INFO)


def reply(voice: Voice, view: object) -> Message:
    match view:
        case Say():
            return Message(voice(view.key, **view.fields), Outcome(view.outcome), code=view.code)
        case Refusal():
            outcome = Outcome.QUESTION if view.asks else Outcome.REFUSED
            return Message(phrases.explain(voice, view), outcome, code=None if view.asks else view.code)
        case OnCard(card):
            return Message(voice("card.sent", card=card), card=card)
        case SecondStep(card):
            return Message(voice("card.second_step", card=card), Outcome.QUESTION, card=card)
        case Rejected(card):
            return Message(voice("card.rejected", card=card), Outcome.DECLINED)
        case PutOff():
            face = face_of(voice, view.card, view.view)
            return Message(voice.sentences(voice("card.put_off", card=view.card.handle), face.later), about=face.about)
        case Several(results):
            parts = [reply(voice, each) for each in results]
            main = min(parts, key=lambda part: (*_WEIGHTIEST, part.outcome).index(part.outcome))
            return Message(Markup("\n\n".join(part.text for part in parts)), main.outcome, code=main.code)
    return REPLIES[type(view)](voice, view)


class Worded(Result):
    """A message as it can be said in one place, and the whole of it if that leaves something out."""

    message: Message
    whole: Message | None = None


def worded(lab: LabView, to: Address, view: object) -> Worded:
    voice = Voice(lab, to.reader, Bot(to.bot), in_public=not to.direct)
    message = reply(voice, view)
    return Worded(message, reply(Voice(lab, to.reader, Bot(to.bot)), view) if voice.withheld else None)
