"""The desk's replies to an approver."""

from bot.chat.features.desk import intents
from bot.chat.features.requests.approvals import origin
from bot.chat.features.requests.replies import standing
from bot.chat.wording import phrases
from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import ChatFeature, Message
from bot.chat.wording.phrases import entry_facts, facts
from bot.chat.wording.voice import Voice, lines
from ledger.booking.desk import CardBrought, Checked, Details, ReasonPassedOn, Waiting, YourReason
from ledger.core.values import Entry, Handle


def waiting(voice: Voice, result: Waiting) -> Message:
    by_request: dict[str, list[Entry]] = {}
    for each in result.asks:
        by_request.setdefault(each.request, []).append(each)

    def entry(asks: list[Entry]) -> Markup:
        when, request = voice.dates([each.slot for each in asks]), asks[0].request
        about = entry_facts(voice, asks[0]) | {"when": when}
        return voice("desk.entry", **about, next=_next(voice, request, result.cards.get(request)))

    entries = voice.listed(list(by_request.values()), entry, most=50, narrow="desk.narrow")
    text = lines(
        voice("desk.waiting", count=len(by_request)) if entries else None,
        entries,
        voice("desk.left_out" if entries else "desk.only_others", count=result.left_out) if result.left_out else None,
        voice("desk.other_cards", cards=voice.series(result.other_cards)) if result.other_cards else None,
    )
    return Message(lines(text or voice("desk.nothing_waits"), phrases.narrowed(voice, result.only)))


def details(voice: Voice, result: Details) -> Message:
    current = result.request.current
    text = lines(
        standing(voice, result.request),
        voice("desk.revision", revision=current.of.revision, hash=Markup(current.hash)),
        *origin(voice, current.of),
        phrases.purpose(voice, current.of.purpose),
        _next(voice, result.request.id, result.card) if result.request.pending else None,
    )
    return Message(text, about=current.of)


def checked(voice: Voice, result: Checked) -> Message:
    revision = result.revision
    text = lines(
        voice("desk.fails" if result.obstacles else "desk.passes", **facts(voice, revision)),
        phrases.explain_all(voice, result.obstacles, revision.span) if result.obstacles else None,
        phrases.rivals(voice, result.rivals, revision.span),
    )
    return Message(text, about=revision)


def card_brought(voice: Voice, result: CardBrought) -> Message:
    text = voice("desk.card_sent", request=result.revision.request, card=result.card)
    return Message(text, about=result.revision, card=result.card)


def _next(voice: Voice, request: str, card: Handle | None) -> Markup:
    return voice("desk.has_card", card=card) if card else voice("desk.no_card", request=request)


def reason_passed_on(voice: Voice, result: ReasonPassedOn) -> Message:
    return Message(voice("desk.reason_passed_on", **facts(voice, result.revision)))


def your_reason(voice: Voice, news: YourReason) -> Message:
    headline = voice("desk.your_reason", **facts(voice, news.revision), by=news.by)
    return Message(lines(headline, phrases.reason(voice, news.reason)), about=news.revision)


FEATURE = ChatFeature(
    replies={
        Waiting: waiting,
        Details: details,
        Checked: checked,
        CardBrought: card_brought,
        ReasonPassedOn: reason_passed_on,
        YourReason: your_reason,
    },
    intents=intents.INTENTS,
)
