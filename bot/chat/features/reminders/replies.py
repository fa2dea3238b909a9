"""Reminders before a booking. They go by direct message."""

from bot.chat.features.faults.replies import warning
from bot.chat.features.reminders import intents
from bot.chat.wording.messages import ChatFeature, Message
from bot.chat.wording.phrases import facts
from bot.chat.wording.voice import Voice, lines
from ledger.booking.reminders import AboutToStart, RemindersAre


def switched(voice: Voice, result: RemindersAre) -> Message:
    return Message(voice("reminder.on" if result.on else "reminder.off"))


def about_to_start(voice: Voice, news: AboutToStart) -> Message:
    dates, first = news.dates, facts(voice, news.dates[0])
    warnings = [warning(voice, instrument) for instrument in dict.fromkeys(each.instrument for each in dates)]
    if len(dates) == 1:
        return Message(lines(voice("reminder.one", **first), *warnings, voice("reminder.how", **first)), about=dates[0])
    entries = voice.bullets(voice("mine.entry", **facts(voice, each)) for each in dates)
    return Message(lines(voice("reminder.several"), entries, *warnings, voice("reminder.how", **first)))


FEATURE = ChatFeature(replies={RemindersAre: switched, AboutToStart: about_to_start}, intents=intents.INTENTS)
