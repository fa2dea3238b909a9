"""Which of a question's choices a message picks."""

from collections.abc import Sequence

from bot.chat.grammar.folding import fold
from bot.chat.grammar.intent import Draft, Wish
from bot.chat.grammar.message import COURTESY, HARMLESS, Message
from bot.chat.grammar.reading import Scene
from bot.chat.grammar.times.when import When
from bot.chat.grammar.tokens import Token, has_any, values
from bot.chat.grammar.vocabulary import atoms_of

SMALL_TALK = (*HARMLESS, "correction", "statement", "option", "revise")
SHOWS_THE_TARGET = ("meaning", "request", "date", "part")


def picked_by(draft: Draft, message: Message) -> Wish | None:
    """By its number or its place, by a word of its own, or by "either"."""
    choices, tokens = draft.choices, message.words
    pause = next((place for place, each in enumerate(tokens) if each.has("break", "because") and place), len(tokens))
    rest = [each for each in tokens[pause:] if not each.has("pronoun", "counted")]
    if not has_any(rest, "correction", "number", "weekday", "relative_day", "or"):
        tokens = tokens[:pause]  # "B, my samples are in there".
    is_more = message.account and draft.about == "meaning"  # "Put the last one on ERC-7" picks no meaning.
    if not choices or has_any(tokens, "but") or says_all(message) or is_more:
        return None
    if (
        message.says_only("either_one", "statement")
        and has_any(tokens, "either_one")
        and draft.about not in SHOWS_THE_TARGET
    ):
        return choices[0]
    if len(choices) == 1 and message.says_only("yes"):
        return choices[0]
    if draft.about == "instrument" and choices[0].instruments and (marked := _marked(choices, tokens, message.scene)):
        return marked
    words = [each for each in tokens if not (each.has(*SMALL_TALK) or each.text == "#") or each.has("choice", "shift")]
    words = words or [each for each in tokens if not each.has(*COURTESY, "the") or each.has("a")][-1:]
    if len(words) != 1:
        return None
    word = words[0]
    if word.has("shift") and draft.about == "day" and len(choices) == 2:
        place = word["shift"] + 1
    elif word.has("choice"):
        place = word["choice"] if word["choice"] > 0 else len(choices)
    elif word.has("ordinal", "number") and not (word.has("pronoun") and len(tokens) > 1):
        place = word.senses.get("ordinal", word.senses.get("number"))
    else:
        return None
    return choices[place - 1] if 1 <= place <= len(choices) else None


def says_all(message: Message) -> bool:
    """ "All three" is not the third."""
    return has_any(message.words, "all", "both", "everything") and not any(message.entities)


def all_of(draft: Draft, message: Message) -> Wish | None:
    """Every request that was offered, if the answer counts them right."""
    ids, counts = tuple(each for it in draft.choices for each in it.requests), set(values(message.words, "number"))
    is_plain = message.says_only("all", "both", "everything", "number", "yes", "want", "pronoun", "a", "of")
    if draft.about != "request" or not (says_all(message) and is_plain) or not counts <= {len(ids)} or len(ids) < 2:
        return None
    is_needed = counts or draft.wish.intent == "move"  # A plain "all" is a scope, which also reaches those not shown.
    return draft.choices[0].but(requests=tuple(dict.fromkeys(ids))).tagged("together").doubting() if is_needed else None


def _marked(choices: Sequence[Wish], tokens: Sequence[Token], scene: Scene) -> Wish | None:
    """ "The A one", where the choices are Glovebox A and Glovebox B."""
    words = [
        each
        for each in tokens
        if not each.has(*COURTESY, "pronoun", "filler", "yes", "want", "device", "nickname") or each.has("a")
    ]
    words = [each for each in words if each.text.isascii()] or words
    names = [atoms_of(fold(scene.lab.instrument_or_retired(each.instruments[0]).name)) for each in choices]
    fitting = [each for each, name in zip(choices, names, strict=True) if len(words) == 1 and words[0].text in name]
    return fitting[0] if len(fitting) == 1 else None


def described_by(draft: Draft, when: When) -> Wish | None:
    """The one choice that the answer describes: "next week", "in the afternoon", "3 hours"."""

    def fits(choice: When) -> bool:
        if draft.about == "day" and when.stretch and when == When(stretch=when.stretch):
            return bool(choice.days) and when.stretch[0] <= choice.days[0] <= when.stretch[1]
        if draft.about == "hour" and when in (When(part=when.part), When(start=when.start)):
            clock = choice.start if len({each.when.start for each in draft.choices}) > 1 else choice.end
            return clock is not None and (
                clock.minute in when.start.readings() if when.start else bool(clock.readings(when.part))
            )
        return draft.about == "span" and when == When(minutes=when.minutes) and choice.minutes == when.minutes

    fitting = [each for each in draft.choices if when != When() and fits(each.when)]
    return fitting[0] if len(fitting) == 1 else None
