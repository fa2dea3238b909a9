"""Replies about requests that stand or fall together: an experiment's parts, and bookings that change hands."""

from collections.abc import Sequence

from bot.chat.features.experiments import intents
from bot.chat.wording import phrases
from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import ChatFeature, Message, Outcome
from bot.chat.wording.phrases import facts
from bot.chat.wording.voice import Voice, lines
from ledger.booking.requests.state import Revision
from ledger.booking.requests.together import AllBooked, AllPending, FellThrough, NoneBooked


def _listed(voice: Voice, parts: Sequence[Revision]) -> Markup:
    return voice.bullets(voice("together.entry", **facts(voice, each)) for each in parts)


def _readers_part(voice: Voice, parts: Sequence[Revision]) -> Revision:
    return next((each for each in parts if each.holder.user == voice.reader), parts[0])


def booked(voice: Voice, result: AllBooked) -> Message:
    grants = list(dict.fromkeys(each.id for each in result.grants))
    text = lines(
        voice("together.booked"),
        _listed(voice, result.parts),
        voice("together.grants", grants=grants) if grants else None,
    )
    return Message(text, Outcome.BOOKED, _readers_part(voice, result.parts))


def pending(voice: Voice, result: AllPending) -> Message:
    text = lines(
        voice("together.pending" if len(result.parts) > 1 else "together.pending_alone"),
        _listed(voice, result.parts),
        voice("together.waits", approvers=list(result.approvers)),
    )
    return Message(text, Outcome.PENDING, _readers_part(voice, result.parts), card=result.card)


def refused(voice: Voice, result: NoneBooked) -> Message:
    part = result.part
    reasons = phrases.explain_all(voice, result.reasons, part.span, part.instrument)
    return Message(
        lines(voice("together.refused", **facts(voice, part)), reasons), Outcome.REFUSED, code=result.reasons[0].code
    )


def fell_through(voice: Voice, news: FellThrough) -> Message:
    key = "together.off" if news.because_of == news.part.request else "together.fell_through"
    keeps = news.keeps
    return Message(
        lines(
            voice(key, **facts(voice, news.part), other=news.because_of),
            voice("together.stays", **facts(voice, keeps)) if keeps else None,
        ),
        Outcome.DECLINED,
        news.part,
    )


FEATURE = ChatFeature(
    replies={AllBooked: booked, AllPending: pending, NoneBooked: refused, FellThrough: fell_through},
    intents=intents.INTENTS,
)
