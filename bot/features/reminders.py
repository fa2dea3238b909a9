"""Reminders before a booking. They go by direct message."""

from collections.abc import Iterator

from bot.features.faults import warning
from bot.speech import Feature, Message, Notice
from bot.wording.phrases import facts
from bot.wording.voice import Voice, lines
from ledger.approvals import known_revision
from ledger.features.reminders import RemindersAre
from ledger.state.reminders import Reminded
from ledger.transaction import Transaction


def switched(voice: Voice, result: RemindersAre) -> Message:
    return Message(voice("reminder.on" if result.on else "reminder.off"))


def on_reminded(tx: Transaction, event: Reminded) -> Iterator[Notice]:
    dates = [
        known_revision(tx, each.request, each.revision).model_copy(update={"slots": (each.slot,)})
        for each in event.dates
    ]

    def say(voice: Voice) -> Message:
        warnings = [warning(voice, instrument) for instrument in dict.fromkeys(each.instrument for each in dates)]
        if len(dates) == 1:
            shown = facts(voice, dates[0])
            text = lines(voice("reminder.one", **shown), *warnings, voice("reminder.how", **shown))
            return Message(text, about=dates[0])
        entries = voice.bullets(voice("mine.entry", **facts(voice, each)) for each in dates)
        return Message(
            lines(voice("reminder.several"), entries, *warnings, voice("reminder.how", request=dates[0].request))
        )

    yield Notice(event.user, None, say)


FEATURE = Feature(replies={RemindersAre: switched}, notices={Reminded: on_reminded})
