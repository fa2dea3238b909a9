"""Replies about giving up one's own time."""

from bot.chat.features.changes import intents
from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import ChatFeature, Message, Outcome
from bot.chat.wording.phrases import facts
from bot.chat.wording.voice import Voice, lines
from ledger.booking.changes import WouldShorten
from ledger.booking.requests.freeing import GivenUp, PartGivenUp


def given_up(voice: Voice, result: GivenUp) -> Message:
    used = voice("change.used", when=voice.dates(result.used)) if result.used else None
    partners = voice("change.partners", requests=list(result.partners)) if result.partners else None
    freed = [each for each in result.revision.slots if each not in result.used] or result.revision.slots
    released = voice("change.released", **facts(voice, result.revision) | {"when": voice.dates(freed)})
    text = lines(released, used, _lateness(voice, result), partners)
    return Message(text, Outcome.CANCELLED, result.revision)


def part_given_up(voice: Voice, result: PartGivenUp) -> Message:
    revision = result.revision
    left = revision.unfinished(voice.now)
    shown = facts(voice, revision) | {"freed": voice.dates(result.freed)}
    if left:
        text = voice("change.shortened", **shown | {"when": voice.when(left)})
    else:
        text = voice("change.finished", **shown | {"when": voice.when(revision.slots[-1:])})
    withdrawn = voice("change.move_withdrawn") if result.move_withdrawn else None
    # What is left of it still stands.
    return Message(lines(text, withdrawn, _lateness(voice, result)), Outcome.BOOKED, revision)


def _lateness(voice: Voice, result: GivenUp | PartGivenUp) -> Markup | None:
    hours = voice.lab.instrument_or_retired(result.revision.instrument).cancel_notice_hours
    return voice("change.late", hours=hours) if result.is_late else None


def would_shorten(voice: Voice, result: WouldShorten) -> Message:
    key = "change.ask_shorten" if result.freed else "change.ask_stay"
    text = voice(key, **facts(voice, result.revision), freed=voice.dates(result.freed))
    return Message(text, Outcome.QUESTION, offer=result.action)


FEATURE = ChatFeature(
    replies={GivenUp: given_up, PartGivenUp: part_given_up, WouldShorten: would_shorten}, intents=intents.INTENTS
)
