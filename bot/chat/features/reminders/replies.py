"""Reminders before a booking. They go by direct message."""

from bot.chat.features.faults.replies import warning
from bot.chat.features.reminders import intents
from bot.chat.wording.messages import ChatFeature, Message
from bot.chat.wording.phrases import facts
from bot.chat.wording.voice import Voice, lines
from ledger.booking.reminders import AboutToEnd, AboutToStart, RemindersAre


def switched(voice: Voice, result: RemindersAre) -> Message:
    lengths = {"start": result.before_start, "end": result.before_end}
    times = [voice(f"reminder.before.{name}", length=each) for name, each in lengths.items() if each]
    return Message(voice("reminder.on", times=times) if result.on and times else voice("reminder.off"))


def about_to_end(voice: Voice, news: AboutToEnd) -> Message:
    return Message(lines(*(voice("reminder.ends", **facts(voice, each)) for each in news.dates)), about=news.dates[0])


def about_to_start(voice: Voice, news: AboutToStart) -> Message:
    dates, first = news.dates, facts(voice, news.dates[0])
    warnings = [warning(voice, instrument) for instrument in dict.fromkeys(each.instrument for each in dates)]
    if any(voice.lab.instrument_or_retired(each.instrument).check_in_minutes for each in dates):
        warnings.append(voice("reminder.check_in"))
    if len(dates) == 1:
        return Message(lines(voice("reminder.one", **first), *warnings, voice("reminder.how", **first)), about=dates[0])
    entries = voice.bullets(voice("mine.entry", **facts(voice, each)) for each in dates)
    return Message(lines(voice("reminder.several"), entries, *warnings, voice("reminder.how", **first)))


FEATURE = ChatFeature(
    replies={RemindersAre: switched, AboutToStart: about_to_start, AboutToEnd: about_to_end}, intents=intents.INTENTS
)
