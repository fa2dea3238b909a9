"""."""

INTENTS = ()


def unit_of(limit: str) -> int:
    return 1
