"""Which messages a model may see: those for which the reader lacked words, and in which it found no ambiguity."""

from bot.chat.grammar.details import Details, details_in
from bot.chat.grammar.intent import Draft
from bot.chat.grammar.lexer import cut_purpose
from bot.chat.grammar.reading import Reading, Say, Scene
from bot.chat.grammar.times.placing import Unsettled
from bot.chat.grammar.times.slots import slot_to_book

# These ask for something that was not found, which an unread word may well have said. Any other question is about what
# was read, and stands even if an unread word came with it.
_FOUND_NOTHING = frozenset(
    f"ask.{name}"
    for name in (
        *("unread", "unread_desk", "unread_word", "which_instrument", "when", "what_day", "what_time", "from_when"),
        *("how_long", "move_where", "no_request", "who_trained"),
    )
)


def admits(text: str, scene: Scene, reading: Reading) -> bool:
    say, draft = reading.meaning, Draft.of(scene)
    if scene.overheard or not (isinstance(say, Say) and say.unread and say.key in _FOUND_NOTHING):
        return False
    if draft and draft.choices:  # The person was asked to pick between readings. Only they can, however they word it.
        return False
    details = details_in(cut_purpose(text)[0], scene)
    if details.several or details.has("or") or len(details.instruments) > 1:
        return False
    return not (_is_rough(details) or _is_ambiguous(details, scene))


def _is_rough(details: Details) -> bool:
    """ "2-3 hours" and "a couple of hours" are no length, whoever reads them."""
    return any(token.has("rough") and (token.has("vague") or details.has("unit")) for token in details.tokens)


def _is_ambiguous(details: Details, scene: Scene) -> bool:
    """Whether the reader would have asked about what it did read, had an unread word not come first."""
    if len(details.when.days) > 1 and not details.when.weekday_only:
        return True
    try:
        slot_to_book(details.when, scene.lab.instrument(next(iter(details.instruments), "")), scene)
    except Unsettled as gap:
        return gap.say.key not in _FOUND_NOTHING
    return False
