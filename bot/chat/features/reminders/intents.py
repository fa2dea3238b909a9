"""Turning one's reminders off and on."""

from bot.chat.grammar.intent import TIME, Intent, Outcome, Wish
from bot.chat.grammar.reading import Say, Scene
from ledger.booking.reminders import StartReminders, StopReminders
from ledger.core.lab import DAY_MINUTES

_USUAL_BEFORE_THE_END = 10  # Minutes.
_HOW = Say("ask.reminders_how", outcome="info")


def _switch(wish: Wish, scene: Scene) -> Outcome:
    if wish.instruments and wish.when.start and wish.when.end and not wish.has("off"):
        return None  # "The HPLC tomorrow 2-4, and remind me" asks for the HPLC.
    # "No reminders for R12" must not silence all the others.
    if wish.requests or (wish.instruments and not wish.has("each")) or wish.when.has_day or wish.when.has_time:
        return _HOW
    minutes = DAY_MINUTES if wish.has("day_before") else wish.minutes.get("ahead")
    if wish.has("off") and wish.has("of_end"):
        return StartReminders(before_end=0)
    if wish.has("timing", "day_before") and not wish.has("off"):
        minutes = minutes or (_USUAL_BEFORE_THE_END if wish.has("of_end") else None)
        start, end = (wish.minutes.get("first"), minutes) if wish.has("of_end") else (minutes, None)
        return StartReminders(before_start=start, before_end=end) if minutes else _HOW
    if wish.has("timing", "day_before") or not wish.has("on", "off"):
        return _HOW
    return StopReminders() if wish.has("off") else StartReminders()


INTENTS = (
    Intent("reminders", _switch, (StartReminders, StopReminders), ("request", "instrument", *TIME), "reminders"),
)
