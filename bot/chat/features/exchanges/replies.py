"""Word to both sides of a gift or a swap."""

from bot.chat.features.exchanges import intents
from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import ChatFeature, Message, Outcome
from bot.chat.wording.phrases import facts
from bot.chat.wording.voice import Voice, lines
from ledger.booking.exchanges import (
    AcceptExchange,
    Exchange,
    ExchangeAgreed,
    ExchangeForYou,
    ExchangeOff,
    ExchangeWaits,
    TurnDownExchange,
)
from ledger.booking.requests.together import ChangedHands


def _terms(voice: Voice, exchange: Exchange) -> Markup:
    passing = ((exchange.gives, exchange.to), (exchange.takes, exchange.gives.holder))
    return voice.bullets(voice("exchange.entry", **facts(voice, each), to=to) for each, to in passing if each)


def waits(voice: Voice, result: ExchangeWaits) -> Message:
    exchange = result.exchange
    asked = voice("exchange.waits", who=exchange.to, request=exchange.gives.request)
    return Message(
        lines(asked, _terms(voice, exchange)), Outcome.PENDING, more_props={"request": exchange.gives.request}
    )


def for_you(voice: Voice, news: ExchangeForYou) -> Message:
    exchange, request = news.exchange, news.exchange.gives.request
    headline = voice("exchange.swap_for_you" if exchange.takes else "exchange.gift_for_you", who=exchange.gives.holder)
    return Message(
        lines(headline, _terms(voice, exchange), voice("exchange.how", request=request)),
        Outcome.QUESTION,
        offer=AcceptExchange(request=request, in_return=exchange.takes and exchange.takes.request),
        otherwise=TurnDownExchange(request=request),
        answers=tuple((word, voice(f"ask.{word}")) for word in ("yes", "no")),
    )


def off(voice: Voice, news: ExchangeOff) -> Message:
    return Message(voice("exchange.off", who=news.by, **facts(voice, news.exchange.gives)))


def agreed(voice: Voice, news: ExchangeAgreed) -> Message:
    return Message(lines(voice("exchange.agreed", who=news.exchange.to), _terms(voice, news.exchange)), Outcome.PENDING)


def changed_hands(voice: Voice, news: ChangedHands) -> Message:
    return Message(
        voice("exchange.changed_hands", **facts(voice, news.revision)), more_props={"request": news.revision.request}
    )


FEATURE = ChatFeature(
    replies={
        ExchangeWaits: waits,
        ExchangeForYou: for_you,
        ExchangeOff: off,
        ExchangeAgreed: agreed,
        ChangedHands: changed_hands,
    },
    intents=intents.INTENTS,
)
