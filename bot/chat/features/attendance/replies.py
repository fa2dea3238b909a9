"""Replies and notices about whether booked time is taken up."""

from datetime import timedelta

from bot.chat.features.attendance import intents
from bot.chat.features.faults.replies import warning
from bot.chat.features.requests.approvals import gist, particulars, told
from bot.chat.wording import phrases
from bot.chat.wording.messages import ChatFeature, Face, Message, Outcome
from bot.chat.wording.phrases import entry_facts, facts
from bot.chat.wording.voice import Voice, lines
from ledger.booking.attendance.check_in import Begun, CheckIn, PleaseCheckIn
from ledger.booking.attendance.neighbours import NeighbourTold, WordPassed
from ledger.booking.attendance.no_shows import Missed, NoShowTerms, YouMissed
from ledger.cards.state import Card


def begun(voice: Voice, result: Begun) -> Message:
    each = (lines(voice("attendance.begun", **facts(voice, it)), warning(voice, it.instrument)) for it in result.dates)
    return Message(lines(*each), about=result.dates[0])


def please_check_in(voice: Voice, news: PleaseCheckIn) -> Message:
    return Message(
        voice("attendance.please", **facts(voice, news.date), by=news.by),
        about=news.date,
        offer=CheckIn(request=news.date.request),
        answers=(("yes", voice("attendance.here")),),
    )


def face(voice: Voice, card: Card, view: Missed) -> Face:
    return Face(
        voice("attendance.card.question"),
        particulars(voice, view.date, voice("attendance.card.effect")),
        voice("attendance.card.approved"),
        outcome=Outcome.CANCELLED,
        more_props={"request": view.date.request},
        gist=gist(voice, view.date),
        small_print=phrases.terms_hash(voice, card),
    )


def missed(voice: Voice, result: Missed) -> Message:
    text = voice.sentences(voice("attendance.missed", **facts(voice, result.date)), told(voice, result.date))
    return Message(text, Outcome.CANCELLED, result.date)


def you_missed(voice: Voice, news: YouMissed) -> Message:
    why = voice("attendance.marked_by", approver=news.by) if news.by else voice("attendance.no_check_in")
    text = voice.sentences(voice("attendance.missed", **facts(voice, news.date)), why)
    return Message(lines(text, voice("attendance.if_wrong", request=news.date.request)), Outcome.CANCELLED, news.date)


def word_passed(voice: Voice, result: WordPassed) -> Message:
    other = result.neighbour
    key = "attendance.nobody" if other is None else "attendance.told" if other.holder.user else "attendance.outsider"
    text = voice.sentences(
        voice(key, **(entry_facts(voice, other, result.own.slot) if other else {})),
        voice("attendance.unchanged", **entry_facts(voice, result.own)),
        voice("attendance.check_in_by", by=result.check_in_by) if result.check_in_by else None,
    )
    return Message(text)


def neighbour_told(voice: Voice, event: NeighbourTold) -> Message:
    instrument, length = voice.lab.instrument_or_retired(event.instrument), timedelta(minutes=event.minutes or 0)
    word = voice(f"attendance.word.{event.word}", who=event.by, instrument=instrument)
    by_how_much = voice("attendance.about", length=length) if length else None
    return Message(voice.sentences(word, by_how_much, voice("attendance.no_change")))


FEATURE = ChatFeature(
    replies={
        Begun: begun,
        PleaseCheckIn: please_check_in,
        Missed: missed,
        YouMissed: you_missed,
        WordPassed: word_passed,
        NeighbourTold: neighbour_told,
    },
    cards={NoShowTerms.kind: face},
    intents=intents.INTENTS,
)
