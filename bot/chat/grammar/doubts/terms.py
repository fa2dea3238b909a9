"""The kinds of doubt, and the terms and clauses in which a message is judged."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from bot.chat.grammar.details import FACTS
from bot.chat.grammar.tokens import Token, at


class Kind(IntEnum):
    """From the gravest down. Only the last leaves a reading that is worth offering."""

    NEGATED = 0
    FOR_ANOTHER = 1
    REMARK = 2
    REPEAT = 3
    SEVERAL = 4
    IMPOSSIBLE = 5
    UNREAD = 6
    UNSURE = 7


@dataclass(frozen=True, slots=True)
class Doubt:
    kind: Kind
    start: int = 0
    end: int = 0


@dataclass(frozen=True, slots=True)
class Terms:
    """The terms on which a message is judged."""

    own: Collection[str]  # The kinds of word that its intent accounts for.
    rivals: Collection[str]  # Those that ask for something, of any intent.
    asked: bool  # It asks in so many words ("book", "I need"), as opposed to naming an instrument and a time.
    chatty: bool  # Talk of the work may stand right beside the request.


READ = (*FACTS, "zone", "soonest", "whole", "overnight", "any")
WORK = ("work", "counted", "label_word")
HARMLESS = (
    *WORK,
    *("filler", "particle", "device", "me", "my", "pronoun", "aside", "behalf", "break", "conjunction", "also"),
    *("the", "a", "at", "in", "on", "for", "of", "to", "from", "and", "dash", "start_mark", "all", "more"),
    *("want", "booking", "please", "thanks", "greeting", "yes", "fine"),
)
OF_TIME = (
    *("vague", "impossible", "unit", "number", "ordinal", "until", "before", "after", "shift", "week_shift", "month"),
    *("either", "clock", "fraction", "next_day", "figures", "between", "repeat", "oclock"),
)


def clauses_of(tokens: Sequence[Token], *joints: str) -> Iterator[list[Token]]:
    clause: list[Token] = []
    for index, token in enumerate(tokens):
        if token.has("break", "conjunction", *joints) or (token.has("symbol", "dash", "and") and _parts(tokens, index)):
            yield clause
            clause = []
        else:
            clause.append(token)
    yield clause


def _parts(tokens: Sequence[Token], index: int) -> bool:
    before, token, after = at(tokens, index - 1), tokens[index], at(tokens, index + 1)
    pause = token.has("symbol", "dash") and (before.end < token.start or token.end < after.start)
    return pause or (token.has("and") and after.has("me", "my"))
