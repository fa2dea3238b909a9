"""Where an order ends and its reason begins."""

from collections.abc import Collection, Sequence

from bot.chat.grammar.message import COURTESY, Fit, Message, is_of_substance
from bot.chat.grammar.tokens import Token, has_any
from ledger.core.callers import Role

_IN_A_SCOPE = (*COURTESY, "and", "on", "at", "from", "the", "of", "until", "to", "dash", "booking", "question", "or")
SECOND_THOUGHTS = ("correction", "no", "negation", "request", "id", "query", "question", "condition", "may_i")
_NO_REASON = (*COURTESY, "me", "for", "behalf", "pronoun", "yes", "booking", "the")
_LONGEST_WORD = 30
_BEFORE_A_MARK = 3  # Words that may stand between the id and the colon without being the reason.
_HAVE_HEADINGS = ("outage", "close_lab")  # "Service for the SEM: Friday 9-12".


def is_a_terse_reason(words: Sequence[Token], message: Message) -> bool:
    """An approver's "too long", of which the grammar knows each word."""
    is_plain = message.scene.role is Role.DESK and not has_any(words, *SECOND_THOUGHTS)
    return is_plain and sum(each.has("statement") or not each.has(*_NO_REASON) for each in words) > 1


def reason_at(message: Message, fit: Fit, takes: Collection[str]) -> tuple[int | None, bool]:
    """In `fault INS-01: TEXT`, `decline R12 because TEXT` and `decline R12 TEXT`, no word of the text counts."""
    tokens, entities = message.tokens, message.entities
    verbs = [message.tokens_in(each.places) for each in fit.found if each.sentence.triggers and each.places]
    verb = min(verbs, key=lambda each: (min(each), len(each)), default=set())
    if not verb or any(map(is_of_substance, tokens[: min(verb)])):
        return None, False
    added = message.tokens_in(place for each in fit.found if not each.sentence.triggers for place in each.places)
    rest = range(max(verb) + 1, len(tokens))
    scope = {each for each in rest if each in added or entities[each] not in (None, "person", "quoted")}
    mark = next((each for each in rest if tokens[each].has("because") or tokens[each].text == ":"), None)
    word = next((each for each in rest if each not in scope and not tokens[each].has(*_IN_A_SCOPE, "but")), len(tokens))
    ids = [each for each in range(word) if entities[each] in takes and tokens[each].has("request", "id")]
    if mark and (mark < word + _BEFORE_A_MARK or not ids):
        is_a_heading = {"instrument", "time"} <= set(entities[mark:]) - set(entities[:mark]) and "form" not in fit.tags
        is_a_heading |= fit.intent in _HAVE_HEADINGS and "day" in entities[mark : mark + 2] and not ids
        return (mark, True) if (any(entities[:mark]) or "form" in fit.tags) and not is_a_heading else (None, False)
    is_a_reason = any(
        is_of_substance(each) or each.has("person", "statement", "not", "quoted") for each in tokens[word:]
    )
    is_a_reason |= is_a_terse_reason(tokens[word:], message)
    if not (ids and (is_a_reason or any(len(each.text) > _LONGEST_WORD for each in tokens[word:]))):
        return None, False
    clause = next(each for each in message.clauses if word in each)
    if "whole" in takes and not has_any(tokens[ids[-1] : word], "question"):
        return ids[-1] + 1, False
    if ids[-1] < clause[0]:  # "Cancel R7, Tuesday is a holiday" names no date.
        return clause[0], False
    is_a_subject = tokens[word].has("statement", "want")  # "Cancel R9 tomorrow is a holiday".
    named = (each for each in scope if each < word - is_a_subject and entities[each] != "instrument")
    return max(*verb, *named, ids[-1]) + 1, False
