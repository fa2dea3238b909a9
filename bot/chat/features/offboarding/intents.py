"""Offboarding someone. It brings a card."""

from bot.chat.grammar.details import details_from
from bot.chat.grammar.intent import Checked, Intent, Outcome, Wish, people
from bot.chat.grammar.reading import Scene
from bot.chat.grammar.said import Said
from bot.chat.grammar.tokens import has_any
from ledger.operating.offboarding import Offboard


def _gather(wish: Wish, said: Said) -> tuple[Wish, None]:
    """A last day may be named in any clause."""
    days = [each for each in said.message.tokens if each.has("day")]
    is_past = has_any(said.message.words, "past_tense")
    return wish if is_past else wish.but(hint=details_from(days, said.message.scene).when), None


def _offboard(wish: Wish, scene: Scene) -> Outcome:
    if wish.instruments:
        return None  # "Remove his access to the SEM" is about a training.
    first, *more = (Offboard(username=each, reason=wish.note) for each in people(wish, scene))
    is_later = min(wish.hint.stretch or wish.hint.days, default=scene.today) > scene.today
    return Checked(first, more) if is_later else [first, *more]  # It cannot wait for that day.


INTENTS = (
    Intent("offboard", _offboard, (Offboard,), ("person", "instrument"), "people", explains=True, gather=_gather),
)
