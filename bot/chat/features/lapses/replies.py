"""Word to someone whose requests have lapsed: one message, however many there are."""

from bot.chat.wording import phrases
from bot.chat.wording.messages import ChatFeature, Message, Outcome
from bot.chat.wording.phrases import facts, still_booked
from bot.chat.wording.voice import Voice, lines
from ledger.booking.lapses import RanOut


def ran_out(voice: Voice, news: RanOut) -> Message:
    if len(news.lapses) == 1:
        [only] = news.lapses
        headline = voice("lapse.move" if only.was_a_move else "lapse.one", **facts(voice, only.revision))
        text = lines(
            headline, still_booked(voice, only.keeps), phrases.offered(voice, news.offer, only.revision.instrument)
        )
        return Message(text, Outcome.DECLINED, only.revision, offer=news.offer)
    entries = (
        voice.sentences(voice("lapse.entry", **facts(voice, each.revision)), still_booked(voice, each.keeps))
        for each in news.lapses
    )
    return Message(lines(voice("lapse.several", count=len(news.lapses)), voice.bullets(entries)), Outcome.DECLINED)


FEATURE = ChatFeature(replies={RanOut: ran_out})
