"""Doubts about a message that only asks to see something."""

from collections.abc import Sequence

from bot.chat.grammar.details import FACTS
from bot.chat.grammar.doubts.terms import HARMLESS, OF_TIME, READ, Doubt, Kind, Terms, clauses_of
from bot.chat.grammar.tokens import Token, has_any


def about_a_question(tokens: Sequence[Token], terms: Terms) -> Doubt | None:
    """Answering a question does no harm, unless a word of time was not read or a request came with it."""
    clauses = list(clauses_of(tokens, "and", "also"))
    asking = [clause for clause in clauses if has_any(clause, *terms.own)]
    # "I need the confocal at 2. Is it free?" is one question.
    about_the_rest = any(has_any(clause, "free") and not has_any(clause, "instrument") for clause in asking)
    for clause in clauses:
        ordered = any(token.has(*terms.rivals) and not token.has(*HARMLESS) for token in clause)
        wanted = has_any(clause, "want") and has_any(clause, "instrument") and not about_the_rest
        if asking and clause not in asking and (ordered or wanted) and has_any(clause, *FACTS):
            return Doubt(Kind.SEVERAL)
    for token in tokens:
        if token.has(*OF_TIME) and not token.has(*HARMLESS, *READ, *terms.own):
            return Doubt(Kind.IMPOSSIBLE if token.has("impossible") else Kind.UNREAD, token.start, token.end)
    return None
