"""What people may want, one module per feature. A new feature adds its module here, and its words under `words/`."""

from importlib import import_module

from bot.understanding.intent import Intent

_FEATURES = (
    "hub",  # First, since the free text of its word forms may hold any other.
    *("requests.booking", "requests.moving", "requests.cancelling", "requests.looking"),
    *("schedule", "desk", "training", "series", "changes", "faults", "grants", "delegation", "batches", "overrides"),
    *("outages", "reminders", "digest", "waitlist", "week", "usage", "calendars", "confirmation", "manners"),
)
INTENTS: tuple[Intent, ...] = tuple(
    intent for feature in _FEATURES for intent in import_module(f"{__name__}.{feature}").INTENTS
)
