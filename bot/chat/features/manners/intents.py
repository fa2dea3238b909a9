"""Asking for help, and asking for what the bots cannot do."""

from bot.chat.grammar.intent import TIME, Intent, Outcome, Wish
from bot.chat.grammar.reading import Say, Scene
from ledger.core.callers import Role

TOPICS = (
    "booking",
    "looking",
    "changes",
    "waitlist",
    "faults",
    "reminders",
    "calendar",
    "requests",
    "grants",
    "people",
    "outages",
    "training",
    "rules",
    "hub",
    "all",
)
_LIMITS = ("ban", "change_instrument", "invoice", "waive_charge", "decisions", "restore", "other")


def _help(wish: Wish, scene: Scene) -> Outcome:
    """Nearly every question speaks of booking or of looking, so any other topic comes first."""
    topic = next((each for each in reversed(TOPICS) if wish.has(each)), "")
    return Say("help", {"topic": topic, "instruments": wish.instruments}, outcome="info")


def _cannot(wish: Wish, scene: Scene) -> Outcome:
    limit = next(each for each in _LIMITS if wish.has(each))
    if limit == "restore" and scene.role is not Role.DESK:
        return None
    return Say(f"cannot.{limit}", outcome="refused", code="cannot")


INTENTS = (
    Intent("help", _help, takes=("instrument",)),
    Intent("cannot", _cannot, takes=("instrument", "request", "person", *TIME)),
)
