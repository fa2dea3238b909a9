"""Sentences that have the words of an order and the grammar of something else. Each is read back."""

from collections.abc import Iterator, Sequence
from itertools import dropwhile, takewhile

from bot.chat.grammar.doubts.terms import HARMLESS, Doubt, Kind, Terms
from bot.chat.grammar.tokens import NOTHING, Token, at, has_any

# These cues name a state as well as the wish for it.
_STATES = ("reminders_off", "reminders_on", "waitlist", "leave_wait")


def not_an_order(tokens: Sequence[Token], terms: Terms) -> Iterator[Doubt]:
    for index, token in enumerate(tokens):
        for kind in token.senses:
            if kind in _MOODS and _MOODS[kind](tokens, index, terms):
                yield Doubt(Kind.UNSURE, token.start, token.end)


def _orders(token: Token, terms: Terms) -> bool:
    return token.has(*terms.own) and token.has(*terms.rivals) and not token.has("statement", *HARMLESS)


def _next(tokens: Sequence[Token], index: int, *skipped: str) -> Token:
    return next(dropwhile(lambda token: token.has(*skipped), tokens[index + 1 :]), NOTHING)


def _has_a_subject(tokens: Sequence[Token], index: int) -> bool:
    return tokens[index].has("me") or at(tokens, index - 1).has("me")


def _muses(tokens: Sequence[Token], index: int, terms: Terms) -> bool:
    """ "I could cancel R12" and "I may use it"; but "any chance I could book it" asks."""
    token = tokens[index]
    opens = token.language == "en" and (index == 0 or tokens[index - 1].has("break"))
    if not (opens or _has_a_subject(tokens, index)):
        return False
    if token.has("doubtful_modal") and not opens:
        return True
    clause = list(takewhile(lambda each: not each.has("break"), reversed(tokens[:index])))
    if has_any(clause, "want", "wonder") or has_any(tokens, "please", "question"):
        return False
    verb = _next(tokens, index, "particle", "also", "bidding", "request")
    return _orders(verb, terms) or verb.has("book")


def _only_intends(tokens: Sequence[Token], index: int, terms: Terms) -> bool:
    """ "I plan to cancel R12" is not yet "cancel it". A plan to use an instrument does ask for it."""
    verb = _next(tokens, index, "to", "bidding", "request", "filler")
    return not terms.chatty and _orders(verb, terms)


def _only_allows(tokens: Sequence[Token], index: int, terms: Terms) -> bool:
    """R12可以取消 says that it could be; 可以帮我取消R12 asks for that."""
    verb = _next(tokens, index, "bidding", "request", "particle")
    asks = has_any(tokens, "please", "question", "for_me", "you")
    return not (terms.chatty or asks) and _orders(verb, terms)


def _asks_what_will_be(tokens: Sequence[Token], index: int, terms: Terms) -> bool:
    """ "Will R12 move?", R12会改到周三吗."""
    token = tokens[index]
    subject = at(tokens, index + 1 if token.language == "en" else index - 1)
    foretells = subject.has("request", "instrument", "the", "my", "pronoun")
    return foretells and not terms.chatty and not has_any(tokens[:index], "me", "you")


def _tells_of_a_move(tokens: Sequence[Token], index: int, terms: Terms) -> bool:
    """R12改到周三了 says that it has moved; 把R12改到周三 asks for that."""
    moved = has_any(tokens[:index], "move", "longer", "shorter", "revise")
    return moved and not terms.chatty and not has_any(tokens, "bidding", "please", "for_me", "want")


def _asks_if_it_must(tokens: Sequence[Token], index: int, terms: Terms) -> bool:
    """ "Need to move R12?", 要预约吗."""
    verb = _next(tokens, index, "to")
    if not (_orders(verb, terms) or verb.has("book")):
        return False
    end = next((token for token in tokens[index:] if token.has("break", "question")), NOTHING)
    return end.has("question") and not has_any(tokens[index:], "will", "please")


def _tells_a_state(tokens: Sequence[Token], index: int, terms: Terms) -> bool:
    """ "I got no reminders", "I'm on the waitlist"."""
    state = _next(tokens, index, "on", "the")
    return _has_a_subject(tokens, index) and state.has(*_STATES)


# Each by the kind of word that may show it.
_MOODS = {
    "modal": _muses,
    "intending": _only_intends,
    "allowing": _only_allows,
    "foretelling": _asks_what_will_be,
    "must": _asks_if_it_must,
    "completed": _tells_of_a_move,
    "stative": _tells_a_state,
}
