"""Which messages a model may see: those for which the reader lacked words, and in which it found no ambiguity."""

from bot.chat.grammar.details import details_from
from bot.chat.grammar.intent import Draft
from bot.chat.grammar.message import Message
from bot.chat.grammar.reading import Reading, Say, Scene
from bot.chat.grammar.times.placing import Unsettled
from bot.chat.grammar.times.slots import slot_to_book

# These ask for something that was not found, which an unread word may well have said.
_FOUND_NOTHING = frozenset(
    f"ask.{name}"
    for name in (
        *("unread", "unread_desk", "nearest", "which_meaning", "which_instrument", "when", "what_day", "what_time"),
        *("from_when", "how_long", "move_where", "no_request", "who"),
    )
)


def admits(text: str, scene: Scene, reading: Reading) -> bool:
    say, draft = reading.meaning, Draft.of(scene)
    if scene.overheard or not (isinstance(say, Say) and say.unread and say.key in _FOUND_NOTHING):
        return False
    if draft and draft.choices:  # The person was asked to pick between readings. Only they can, however they word it.
        return False
    details = details_from(Message(text, scene).tokens, scene)
    if details.clash or details.has("or", "rough") or len(details.instruments) > 1:
        return False
    if len(details.when.days) > 1 and not details.when.weekday_only:
        return False
    try:
        slot_to_book(details.when, scene.lab.instrument(next(iter(details.instruments), "")), scene)
    except Unsettled as gap:
        return gap.say.key in _FOUND_NOTHING
    return True
