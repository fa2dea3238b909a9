"""Replies about a request with several dates."""

from bot.chat.features.faults.replies import warning
from bot.chat.features.series import intents
from bot.chat.wording import phrases
from bot.chat.wording.messages import ChatFeature, Message, Outcome
from bot.chat.wording.voice import Voice, lines
from ledger.booking.series import SeriesUnavailable


def unavailable(voice: Voice, result: SeriesUnavailable) -> Message:
    instrument = result.instrument.id
    reasons = (
        voice("series.date", day=day, why=phrases.explain(voice, why, voice.lab.days(day), instrument))
        for day, why in result.refused
    )
    headline = voice("series.unavailable", instrument=result.instrument)
    text = lines(
        headline, voice.bullets(reasons, most=8), warning(voice, instrument), phrases.offered(voice, result.rest)
    )
    return Message(text, Outcome.REFUSED, code=result.refused[0][1].code, offer=result.rest)


FEATURE = ChatFeature(replies={SeriesUnavailable: unavailable}, intents=intents.INTENTS)
