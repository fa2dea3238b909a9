"""Telling an approver's reason from a second thought, and taking a reason that was asked for."""

from collections.abc import Sequence
from itertools import pairwise

from bot.chat.grammar.doubts import HARMLESS
from bot.chat.grammar.orders.phrases import BECAUSE, INSTRUMENT, MENTION, Sentence
from bot.chat.grammar.reading import Scene
from bot.chat.grammar.tokens import Token, at, has_any
from ledger.booking.desk import PolicyCheck
from ledger.booking.overrides.tools import BookFor, CancelBooking, WaiveRules
from ledger.core.tools import Action

_NEEDS_A_REASON: dict[str, type[Action]] = {
    "cancel_booking": CancelBooking,
    "waive_rules": WaiveRules,
    "book_for": BookFor,
}
_HESITANT = ("no", "negation", "retraction", "correction", "dismissal", "later", "or", "condition")
_TELLING = ("statement", "past_tense", "remark", "aside", "other", "unknown", "work", "negation")
# Orders that may get a question of their own. One that is whole has been taken already.
_COMMANDS = (
    "^ (?:approve|decline|reject|cancel|waive|hand|show|check|book|train|untrain|grant|revoke|outage|extend|end|close"
    "|remove|批准|驳回|拒绝|取消|豁免|查看|检查|撤销|停用|延长|结束)"
    f" (?:[a-z][0-9]+|all|it $|[a-z]+'s|{INSTRUMENT}|{MENTION})"
    "|^ (?:help|today|帮助) $"
)


def second_thought(reason: Sequence[Token]) -> bool:
    """Whether what follows an order takes it back or puts it in doubt. "No gas left" and "sorry, it is down" do not."""
    words = [token for token in reason if token.has("question") or not token.has("break", "symbol", "dash")]
    if sum(token.text == "*" for token in words) > 1:  # Emphasis. Only a lone asterisk corrects.
        words = [token for token in words if token.text != "*"]
    if not words or words[0].has("because"):
        return False
    opening = next((each for each in words if not each.has("no", "correction") or each.has("retraction")), words[0])
    approves = any(token.has("approve") and not token.has("chore") for token in words)  # "Card" is both.
    turns = approves and has_any(words[:2], "no", "correction")
    return (
        turns
        or opening.has("question", "retraction", "or", "query", "if")
        or (opening.has("condition") and not opening.has("still"))
        or (opening.has("statement", "will") and at(words, 1).has("query"))
        or words[-1].has("question")
        or (has_any(words, "request") and _bare(words))
        or (has_any(words, *_HESITANT) and all(token.has(*_HESITANT, *HARMLESS) for token in words))
    )


def _bare(words: Sequence[Token]) -> bool:
    return all(token.has("request", *_HESITANT, *HARMLESS) for token in words)


def awaits_a_reason(scene: Scene) -> bool:
    offer = scene.memory.offer
    return offer is not None and offer.tool in _NEEDS_A_REASON and not offer.arguments.get("reason")


def may_be_a_reason(tokens: Sequence[Token], action: Action, *, by_form: bool) -> bool:
    """ "The confocal is down" and "clashes with R14" read as orders, but after "why?" they say why."""
    words = [token for token in tokens if not token.has("symbol", "break", "the")]
    if at(words, 0).has("instrument", "because"):
        return True
    if by_form:
        return False
    checks = any(one.has("check") and two.has("request") for one, two in pairwise(words))
    if isinstance(action, PolicyCheck) and not checks:  # "Conflict", 和R14冲突.
        return True
    heading = at(words, 0).has("fault", "faults", "close_fault")
    asks = has_any(words, "query")
    return not (heading or asks) and any(token.has(*_TELLING) and not token.has("request") for token in words)


def reason_given(text: str, scene: Scene) -> Action | None:
    """The action that lacked only its reason. It brings a card, which shows what was taken for one."""
    offer = scene.memory.offer
    if not offer or not awaits_a_reason(scene):
        return None
    sentence = Sentence(text, scene)
    if sentence.find(_COMMANDS) or second_thought(sentence.tokens):
        return None
    if all(token.has("yes", "thanks", "please", "break", "symbol") for token in sentence.tokens):
        return None
    reason = sentence.take_text_after(f"^ {BECAUSE}?")
    return _NEEDS_A_REASON[offer.tool].model_validate({**offer.arguments, "reason": reason}) if reason else None
