"""."""

INTENTS = ()
