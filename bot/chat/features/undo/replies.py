"""What is said of one's last change, and of a booking that has come back."""

from bot.chat.features.undo import intents
from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import ChatFeature, Message, Outcome
from bot.chat.wording.phrases import MOST_NAMED, explain, facts
from bot.chat.wording.voice import Voice, lines
from ledger.booking.undo import BookedAgain, CardTakenBack, Change, NotBack, NotTheLast, Undo, WouldUndo

_OTHERS = ("waitlist_joined", "reminders_set", "fault_reported", "card_issued")


def booked_again(voice: Voice, result: BookedAgain) -> Message:
    return Message(voice("undo.booked_again", **facts(voice, result.revision)), Outcome.BOOKED, result.revision)


def _in_words(voice: Voice, change: Change) -> Markup:
    named = [
        voice(f"undo.did.{'changed' if kind == 'proposed' and each.revision > 1 else kind}", **facts(voice, each))
        for kind, each in change.touched[:MOST_NAMED]
    ]
    more = [voice("phrase.others")] * (len(change.touched) > MOST_NAMED)
    return voice.series(named + more) or voice(f"undo.did.{change.kind if change.kind in _OTHERS else 'other'}")


def would_undo(voice: Voice, view: WouldUndo) -> Message:
    change = view.last
    offer = Undo(request=change.touched[0][1].request if change.touched else None)
    return Message(voice("undo.shall_i", did=_in_words(voice, change)), Outcome.QUESTION, offer=offer)


def not_the_last(voice: Voice, refusal: NotTheLast) -> Message:
    return Message(
        voice("refusal.not_the_last", did=_in_words(voice, refusal.last)), Outcome.REFUSED, code=refusal.code
    )


def not_back(voice: Voice, refusal: NotBack) -> Message:
    gone = refusal.revision
    text = lines(
        voice("refusal.not_back", **facts(voice, gone)), explain(voice, refusal.why, gone.span, gone.instrument)
    )
    return Message(text, Outcome.REFUSED, code=refusal.why.code)


FEATURE = ChatFeature(
    replies={
        BookedAgain: booked_again,
        CardTakenBack: lambda voice, result: Message(voice("undo.card", card=result.card)),
        WouldUndo: would_undo,
        NotTheLast: not_the_last,
        NotBack: not_back,
    },
    intents=intents.INTENTS,
)
