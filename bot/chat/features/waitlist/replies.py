"""Replies about the waitlist, and the offer when wanted time frees up."""

from collections.abc import Sequence
from datetime import timedelta

from bot.chat.features.faults.replies import warning
from bot.chat.features.waitlist import intents
from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import ChatFeature, Message, Outcome
from bot.chat.wording.voice import Voice, lines
from ledger.booking.changes import MoveRequest
from ledger.booking.waitlist.state import Opening, Wait
from ledger.booking.waitlist.tools import FreeAlready, NoLongerWaiting, OnWaitlist, TimeFreed, Waits
from ledger.core.values import stamp


def waiting(voice: Voice, result: OnWaitlist) -> Message:
    wait = result.wait
    return Message(voice("waitlist.joined", entry=wait.id, what=_wanted(voice, wait)), more_props={"wait": wait.id})


def free_already(voice: Voice, result: FreeAlready) -> Message:
    return _offer(voice, "waitlist.free_already", result, Outcome.QUESTION)


def freed(voice: Voice, news: TimeFreed) -> Message:
    also = voice.bullets(voice("waitlist.slot", **_facts(voice, each)) for each in news.others)
    return _offer(voice, "waitlist.freed", news, Outcome.INFO, also and lines(voice("waitlist.also"), also))


def listed(voice: Voice, result: Waits) -> Message:
    if not result.waits:
        return Message(voice("waitlist.none"))
    return Message(lines(voice("waitlist.yours"), _entries(voice, result.waits)))


def left(voice: Voice, result: NoLongerWaiting) -> Message:
    return Message(lines(voice("waitlist.left"), _entries(voice, result.waits)))


def _offer(voice: Voice, key: str, free: FreeAlready, outcome: Outcome, more: Markup | None = None) -> Message:
    instrument, slot, offer = free.opening.wait.instrument, free.opening.slot, free.offer
    how = (
        voice("waitlist.yes_moves", request=offer.request)
        if isinstance(offer, MoveRequest)
        else voice("waitlist.yes_asks")
    )
    text = lines(voice(key, **_facts(voice, free.opening)), warning(voice, instrument), how, more)
    props = {"instrument": instrument, "start": stamp(slot.start), "end": stamp(slot.end)}
    return Message(text, outcome, offer=offer, more_props=props)


def _facts(voice: Voice, opening: Opening) -> dict[str, object]:
    return {"instrument": voice.lab.instrument_or_retired(opening.wait.instrument), "when": voice.when([opening.slot])}


def _wanted(voice: Voice, wait: Wait) -> Markup:
    shown = _facts(voice, Opening(wait=wait, slot=wait.slot))
    if wait.minutes:
        return voice("waitlist.window", **shown, length=timedelta(minutes=wait.minutes))
    return voice("waitlist.slot", **shown)


def _entries(voice: Voice, waits: Sequence[Wait]) -> Markup:
    return voice.bullets(voice("waitlist.entry", entry=each.id, what=_wanted(voice, each)) for each in waits)


FEATURE = ChatFeature(
    replies={OnWaitlist: waiting, FreeAlready: free_already, Waits: listed, NoLongerWaiting: left, TimeFreed: freed},
    intents=intents.INTENTS,
)
