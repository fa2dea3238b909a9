"""Turning one's reminders off and on."""

from bot.chat.grammar.intent import TIME, Intent, Outcome, Wish
from bot.chat.grammar.reading import Say, Scene
from ledger.booking.reminders import StartReminders, StopReminders

_HOW = Say("ask.reminders_how", outcome="info")


def _switch(wish: Wish, scene: Scene) -> Outcome:
    # "No reminders for R12" must not silence all the others.
    if wish.requests or wish.instruments or wish.when.has_day or wish.has("timing") or not wish.has("on", "off"):
        return _HOW
    return StopReminders() if wish.has("off") else StartReminders()


INTENTS = (
    Intent("reminders", _switch, (StartReminders, StopReminders), ("request", "instrument", *TIME), "reminders"),
)
