"""Which browser a code would sign in, and what came of it."""

from bot.chat.features.sessions import intents
from bot.chat.wording.messages import ChatFeature, Message, Outcome
from bot.chat.wording.voice import Voice
from ledger.core.values import UserText
from ledger.people.sessions.tools import CodeConfirmed, SessionsEnded, WouldSignIn


def would_sign_in(voice: Voice, view: WouldSignIn) -> Message:
    text = voice("session.ask", browser=view.browser, address=UserText(view.address))
    answers = tuple((word, voice(f"ask.{word}")) for word in ("yes", "no"))
    return Message(text, Outcome.QUESTION, offer=view.action, answers=answers)


def confirmed(voice: Voice, view: CodeConfirmed) -> Message:
    return Message(voice("session.confirmed", browser=view.browser))


def ended(voice: Voice, view: SessionsEnded) -> Message:
    return Message(voice("session.ended", count=view.count))


FEATURE = ChatFeature(
    replies={WouldSignIn: would_sign_in, CodeConfirmed: confirmed, SessionsEnded: ended},
    intents=intents.INTENTS,
    form=intents.form,
)
