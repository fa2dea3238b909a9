"""The calendar file that comes with word of a booking, the feeds, and replies about their links."""

from collections.abc import Iterator

from adapters.calendars.writing import Item, write_calendar
from bot.speech import Feature, Message, Outcome
from bot.wording.catalogue import catalogue
from bot.wording.inert import Markup
from bot.wording.voice import Voice, lines
from ledger.features.calendars import Appointment, FeedsEnded, NewFeed, appointments_in, appointments_of
from ledger.mail.outbox import Attachment
from ledger.mail.people import name_of
from ledger.state.calendars import Feed
from ledger.state.requests import known_request
from ledger.transaction import Transaction

FEED_PATH = "/feeds/{secret}.ics"


def calendar_file(voice: Voice, message: Message) -> Iterator[Attachment]:
    about = message.about
    if not about or message.outcome not in (Outcome.BOOKED, Outcome.CANCELLED):
        return
    if about.holder.user is None or about.holder.user != voice.reader:
        return
    request = known_request(voice.tx.db, about.request)
    if request.revision(about.revision).state in ("booked", "released"):  # Not a request that was only withdrawn.
        items = [_item(voice, each) for each in appointments_of(voice.tx, request)]
        yield Attachment(name=f"{request.id}.ics", content=write_calendar(items, voice.tx.now))


def feed_contents(tx: Transaction, feed: Feed) -> tuple[str, list[Item]]:
    """Its name and its events, as its owner may see them."""
    voice = Voice(tx, feed.user)
    items = [_item(voice, each, by_holder=bool(feed.instrument)) for each in appointments_in(tx, feed)]
    if feed.instrument is None:
        return _plain(voice, "calendar.own_name", lab=tx.lab.name), items
    instrument = tx.lab.instrument_or_retired(feed.instrument)
    return _plain(voice, "calendar.instrument_name", lab=tx.lab.name, instrument=instrument.name), items


def _item(voice: Voice, appointment: Appointment, *, by_holder: bool = False) -> Item:
    entry, purpose = appointment.entry, None if voice.in_public else appointment.purpose
    instrument = voice.lab.instrument_or_retired(entry.instrument)
    what = name_of(voice.tx, entry.holder) if by_holder else instrument.name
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


FEATURE = Feature(replies={NewFeed: new_feed, FeedsEnded: feeds_ended}, encloses=calendar_file)
