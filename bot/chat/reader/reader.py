"""From one message to one action or one question."""

from dataclasses import replace
from functools import cache

from bot.chat.feature_list import INTENTS
from bot.chat.grammar.drafts import awaiting
from bot.chat.grammar.intent import Ask, Draft, Intent
from bot.chat.grammar.lexer import language_of
from bot.chat.grammar.orders.reasons import awaits_a_reason, may_be_a_reason
from bot.chat.grammar.reading import Memory, Reading, Scene
from bot.chat.reader.turn import BY_NAME, CUES, Answer, Turn, offered, without_bots
from ledger.core.callers import Role
from ledger.core.tools import Action


def read(text: str, scene: Scene) -> Reading:
    """What the message means. Any text gets a reading: whatever is not understood for certain becomes a question."""
    if order := _another_order(text, scene):
        return order
    if formed := _word_form(text, scene):
        return Reading(language_of(text, scene), *formed)
    turn = Turn(text, scene)
    return Reading(turn.language, *turn.answer())


def _another_order(text: str, scene: Scene) -> Reading | None:
    """At the desk, a message that is a whole order by itself is no answer to the question that is open."""
    if scene.role is not Role.DESK or scene.overheard or not scene.memory.awaits_answer:
        return None
    alone = replace(scene, memory=Memory())
    turn, formed = Turn(text, alone), _word_form(text, alone)
    action, memory = formed or turn.answer()
    if not isinstance(action, Action):
        return None
    if awaits_a_reason(scene):
        whole = not may_be_a_reason(turn.tokens, action, by_form=bool(formed))
    else:
        # More words about the order that was asked about complete it, or confirm it.
        asking = BY_NAME.get(draft.wish.intent) if (draft := Draft.of(scene)) else offered(scene)
        whole = not (asking and type(action) in asking.actions)
    spoken = formed or any(token.has(*CUES, "look") and not token.has("yes") for token in turn.tokens)
    reported = any(each.interrupts and type(action) in each.actions for each in INTENTS)
    return Reading(turn.language, action, memory) if whole and (spoken or reported) else None


def _word_form(text: str, scene: Scene) -> Answer | None:
    if scene.overheard:
        return None
    bare = without_bots(text, scene)
    for intent in _with_forms(scene.role):
        if intent.form and (meaning := intent.form(bare, scene)):
            if isinstance(meaning, Ask):
                return meaning.say, awaiting(meaning, scene)
            return meaning, Memory(request=scene.memory.request)
    return None


@cache
def _with_forms(role: Role) -> tuple[Intent, ...]:
    return tuple(intent for intent in INTENTS if intent.form and intent.role in (None, role))
