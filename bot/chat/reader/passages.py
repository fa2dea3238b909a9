"""A long message that reads badly as a whole may hold one plain order, among talk of other things."""

from collections.abc import Iterator
from dataclasses import replace

from bot.chat.grammar.details import FACTS
from bot.chat.grammar.intent import Doubt
from bot.chat.grammar.message import Message
from bot.chat.grammar.tokens import Token, has_any
from bot.chat.reader.steps import Step, best_steps, is_for
from bot.chat.reader.wishes import BY_NAME

_MOST_PAUSES = 8
_SECOND_THOUGHTS = ("retraction", "dismissal", "if", "aloud", "quoted")


def _pauses(message: Message) -> list[Token]:
    inner = message.tokens[1:-1]
    return [
        each for each in inner if each.has("break", "conjunction") or (each.has("symbol") and not each.text.isascii())
    ]


def endings(message: Message) -> Iterator[Message]:
    """What follows each pause, the longest first, unless what comes before it may take it back."""
    for pause in _pauses(message)[-_MOST_PAUSES:]:
        if not has_any([each for each in message.tokens if each.start < pause.start], *_SECOND_THOUGHTS):
            yield Message(message.text[pause.end :], message.scene)


def one_order(message: Message) -> Step | None:
    """The one passage that is a whole order by itself. It is read back if the rest could bear on it."""
    pauses, scene = _pauses(message), message.scene
    if not 0 < len(pauses) <= _MOST_PAUSES or message.purpose or message.account or message.is_cut:
        return None
    found = []
    for start, stop in zip([0, *(each.end for each in pauses)], [*(each.end for each in pauses), None], strict=True):
        steps = best_steps(Message(message.text[start:stop], scene))
        if len(steps) == 1 and _is_whole(steps[0]) and is_for(scene.role, BY_NAME[steps[0].wish.intent]):
            found.append((steps[0], start, stop or len(message.text)))
    if len(found) != 1:
        return None
    [(step, start, stop)] = found
    before = [each for each in message.tokens if each.end <= start]
    after = [each for each in message.tokens if each.start >= stop]
    is_clear = not has_any(before, *_SECOND_THOUGHTS, "request") and not has_any(
        after, *_SECOND_THOUGHTS, *FACTS, "correction", "no", "not"
    )
    return replace(step, wish=step.wish.doubting(Doubt.SLIGHT if is_clear else Doubt.UNSURE))


def _is_whole(step: Step) -> bool:
    wish = step.wish
    is_a_slot = wish.instruments and wish.when.has_day and wish.when.start
    is_news = wish.intent == "fault" or not (wish.tags - {"news", "cued", "question"})
    return bool(step.actions and wish.doubt < Doubt.UNSURE and ((step.is_cued and not is_news) or is_a_slot))
