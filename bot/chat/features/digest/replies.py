"""The PI's daily digest of what standing approvals booked."""

from bot.chat.features.digest import intents
from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import ChatFeature, Message
from bot.chat.wording.phrases import facts
from bot.chat.wording.voice import Voice, lines
from ledger.booking.digest import Digest
from ledger.booking.requests.state import Stored

_MOST_LISTED = 60


def digest(voice: Voice, view: Digest) -> Message:
    if not view.bookings:
        return Message(voice("digest.none", since=view.since))
    entries = voice.listed(view.bookings, lambda each: _entry(voice, *each), most=_MOST_LISTED)
    return Message(
        lines(voice("digest.heading", count=len(view.bookings), since=view.since), entries, voice("digest.last"))
    )


def _entry(voice: Voice, stored: Stored, grant: str) -> Markup:
    entry = voice("digest.entry", **facts(voice, stored.of), grant=grant)
    if stored.state == "booked":
        return entry
    return voice.sentences(entry, voice("digest.cancelled" if stored.state == "released" else "digest.changed"))


FEATURE = ChatFeature(replies={Digest: digest}, intents=intents.INTENTS)
