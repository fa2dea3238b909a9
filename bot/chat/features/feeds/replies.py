"""The calendar file that comes with word of a booking, the feeds, and replies about their links."""

from collections.abc import Sequence

from adapters.calendars.writing import Item, write_calendar
from bot.chat.features.feeds import intents
from bot.chat.wording.catalogue import catalogue
from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import ChatFeature, Message
from bot.chat.wording.voice import Voice, lines
from ledger.booking.feeds.appointments import Appointment
from ledger.booking.feeds.state import Feed
from ledger.booking.feeds.tools import FeedsEnded, NewFeed
from ledger.mail.outbox import Attachment

FEED_PATH = "/feeds/{secret}.ics"


def calendar_file(voice: Voice, appointments: Sequence[Appointment]) -> Attachment:
    content = write_calendar([_item(voice, each) for each in appointments], voice.now)
    return Attachment(name=f"{appointments[0].entry.request}.ics", content=content)


def feed_file(voice: Voice, feed: Feed, appointments: Sequence[Appointment]) -> bytes:
    name = _plain(voice, "calendar.own_name", lab=voice.lab.name)
    if feed.instrument:
        instrument = voice.lab.instrument_or_retired(feed.instrument)
        name = _plain(voice, "calendar.instrument_name", lab=voice.lab.name, instrument=instrument.name)
    return write_calendar(
        [_item(voice, each, by_holder=bool(feed.instrument)) for each in appointments], voice.now, name
    )


def _item(voice: Voice, appointment: Appointment, *, by_holder: bool = False) -> Item:
    entry, purpose = appointment.entry, None if voice.in_public else appointment.purpose
    instrument = voice.lab.instrument_or_retired(entry.instrument)
    what = voice.view.name_of(entry.holder) if by_holder else instrument.name
    key = "calendar.cancelled" if appointment.cancelled else "calendar.summary"
    return Item(
        appointment.uid,
        appointment.sequence,
        entry.slot,
        summary=_plain(voice, key, what=what, request=entry.request),
        location=f"{instrument.name}, {voice.lab.name}",
        description=purpose.raw if purpose and entry.holder.user == voice.reader else None,
        cancelled=appointment.cancelled,
    )


def _plain(voice: Voice, key: str, **fields: str) -> str:
    """A calendar is not Markdown; its writer does the escaping."""
    return catalogue(voice.language)[key].format_map(fields)


def new_feed(voice: Voice, result: NewFeed) -> Message:
    url = result.public_url + FEED_PATH.format(secret=result.secret)
    instrument = result.instrument
    headline = voice("calendar.instrument_feed", instrument=instrument) if instrument else voice("calendar.own_feed")
    # As a link it would be fetched for a preview, by Mattermost or by its proxy.
    return Message(lines(headline, Markup(f"```\n{url}\n```"), voice("calendar.how")), private=True)


def feeds_ended(voice: Voice, result: FeedsEnded) -> Message:
    if result.member:
        key = "calendar.revoked_for" if result.count else "calendar.none_for"
        return Message(voice(key, count=result.count, member=result.member))
    return Message(voice("calendar.revoked", count=result.count) if result.count else voice("calendar.none"))


FEATURE = ChatFeature(replies={NewFeed: new_feed, FeedsEnded: feeds_ended}, intents=intents.INTENTS)
