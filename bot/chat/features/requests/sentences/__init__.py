"""Asking for time, and moving, cancelling and looking up one's own requests."""

from bot.chat.features.requests.sentences import booking, cancelling, looking, moving

INTENTS = (*booking.INTENTS, *moving.INTENTS, *cancelling.INTENTS, *looking.INTENTS)
