"""An approver's word to those who are booked, and the account of whom it reached."""

from bot.chat.features.announcements import intents
from bot.chat.wording.messages import ChatFeature, Message
from bot.chat.wording.voice import Voice, lines
from ledger.booking.announcements import BookedWereTold, Written


def written(voice: Voice, result: Written) -> Message:
    when, readers = voice.period(result.during), voice.series(result.readers, most=30)
    sent = voice("announcement.sent" if readers else "announcement.nobody", when=when, readers=readers)
    unreached = voice("announcement.unreached", people=voice.series(result.outsiders, most=30))
    return Message(lines(sent, unreached if result.outsiders else None))


def told(voice: Voice, event: BookedWereTold) -> Message:
    instruments = [voice.lab.instrument_or_retired(each) for each in event.instruments]
    when = voice.period(event.during)
    return Message(voice("announcement.notice", who=event.by, instruments=instruments, when=when, text=event.text))


FEATURE = ChatFeature(replies={Written: written, BookedWereTold: told}, intents=intents.INTENTS)
