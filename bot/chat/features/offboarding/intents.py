"""Offboarding someone. It brings a card."""

from bot.chat.grammar.intent import Intent, Outcome, Wish, people
from bot.chat.grammar.reading import Scene
from ledger.operating.offboarding import Offboard


def _offboard(wish: Wish, scene: Scene) -> Outcome:
    if wish.instruments:
        return None  # "Remove his access to the SEM" is about a training.
    return [Offboard(username=each, reason=wish.note) for each in people(wish, scene)]


INTENTS = (Intent("offboard", _offboard, (Offboard,), ("person", "instrument"), "people", explains=True),)
