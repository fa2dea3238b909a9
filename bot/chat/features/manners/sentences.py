"""Asking for help, greeting and thanking."""

from bot.chat.grammar.details import FACTS, Details
from bot.chat.grammar.intent import Intent
from bot.chat.grammar.reading import Say, Scene


def _wants_help(details: Details, scene: Scene) -> bool:
    if details.has("how_to"):
        return True
    bare = not details.has(*FACTS) and all(
        token.has("greeting", "break", "symbol", "please") for token in details.tokens
    )
    return (details.has("help") and not details.has(*FACTS)) or (bare and not details.has("quoted"))


def _thanks(details: Details, scene: Scene) -> bool:
    return details.has("thanks") and not details.has(*FACTS)


INTENTS = (
    Intent(
        name="help",
        role=None,
        cues=("help", "how_to"),
        claims=_wants_help,
        rank=9,
        act=lambda wish, scene: Say("help", outcome="info"),
    ),
    Intent(
        name="thanks",
        role=None,
        cues=(),
        claims=_thanks,
        rank=-2,
        act=lambda wish, scene: Say("ask.welcome", outcome="info"),
    ),
)
