"""Which intent a message leans to, by the weights that `python -m benchmarks.talk.learn` wrote.

Sentences say how people can ask. The weights say how they mostly do, and so reach the ways that nobody wrote down.
"""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass
from functools import cache, lru_cache
from math import exp
from pathlib import Path

from bot.chat.grammar.message import Fit, Found, Message
from bot.chat.grammar.sentences import Sentence
from bot.chat.grammar.signs import ALWAYS, signs_of
from bot.chat.grammar.tokens import Token, has_any

WEIGHTS = Path(__file__).parent / "words" / "weights.tsv"
NO_ORDER = "nothing"
# The odds from which an intent is tried; needs no sentence behind it; and is not put in doubt by any mere talk.
LIKELY, SURE, CERTAIN = 0.55, 0.8, 0.97
_TELLING = 0.35  # The pull from which a word is accounted for.
UNIT = 100  # The file has whole numbers.


@dataclass(frozen=True, slots=True)
class Leaning:
    """A class is an intent, some that answer alike (`free|timetable`), or one with a tag (`limit.rate`)."""

    intents: tuple[str, ...]
    tags: tuple[str, ...]
    odds: float  # From 0 to 1.
    pulls: dict[int, float]  # How far the word in each place speaks for it.

    def to(self, intent: str, least: float = LIKELY) -> bool:
        return intent in self.intents and self.odds >= least


@cache
def _rows() -> list[bytes]:
    """Sorted, which takes half the memory of a dictionary."""
    return sorted(WEIGHTS.read_bytes().splitlines())


@lru_cache(maxsize=4096)
def _weights(sign: str) -> dict[str, float]:
    rows, start = _rows(), f"{sign}\t".encode(errors="replace")
    row = b"".join(rows[(place := bisect_left(rows, start)) : place + 1])
    cells = (each.split("=") for each in row[len(start) :].decode().split()) if row.startswith(start) else ()
    return {name: int(weight) / UNIT for name, weight in cells}


@cache
def learned_intents() -> frozenset[str]:
    return frozenset(each for name in _weights(ALWAYS) for each in name.partition(".")[0].split("|"))


@lru_cache(maxsize=8)
def leaning_of(message: Message) -> Leaning:
    signs, sums = signs_of(message), defaultdict[str, float](float)
    for sign in signs:
        for name, weight in _weights(sign).items():
            sums[name] += weight
    best = max(sums, key=sums.__getitem__)
    intents, _, tag = best.partition(".")
    shares = {name: exp(each - sums[best]) for name, each in sums.items()}
    alike = sum(each for name, each in shares.items() if name.partition(".")[0] == intents)
    pulls = defaultdict[int, float](float)
    for sign, places in signs.items():
        for place in places:
            pulls[place] += _weights(sign).get(best, 0) / len(places)
    return Leaning(tuple(intents.split("|")), tuple(filter(None, [tag])), alike / sum(shares.values()), pulls)


def learned_fit(message: Message, intent: str) -> Fit:
    """What its sentences found, and as one more, the telling words of the clause that speaks most for it."""
    leaning, fit = leaning_of(message), message.fit_of(intent)
    spoken = {place: index for place, (_, index) in enumerate(message.places) if index is not None}
    clauses = ([place for place in spoken if spoken[place] in each] for each in message.clauses)
    main = max(clauses, key=lambda each: sum(map(leaning.pulls.__getitem__, each)), default=[])
    words = [place for place in main if not message.entities[spoken[place]]] or main
    least = min(_TELLING, max(map(leaning.pulls.__getitem__, words), default=0))
    telling = frozenset(place for place in words if leaning.pulls[place] >= least and not fit.is_cued)
    tags = ("say", *["learned"] * (not fit.is_cued), *leaning.tags)
    return Fit(intent, [*fit.found, *(Found(Sentence(intent, each, True), telling, {}) for each in tags)])


def pull_of(message: Message, token: Token) -> float:
    pulls, places = leaning_of(message).pulls, enumerate(message.places)
    return sum(pulls[place] for place, (_, at) in places if at is not None and message.tokens[at].start == token.start)


def is_sure(message: Message, fit: Fit) -> bool:
    """A sentence and the weights are two witnesses, so together they need lesser odds."""
    has_a_sentence = fit.is_cued and "learned" not in fit.tags and fit.intent != "book"
    leaning = leaning_of(message)
    is_a_new_one = fit.intent == "book" and leaning.to("move", SURE) and not may_move_ones_own(message)
    return is_a_new_one or leaning.to(fit.intent, LIKELY if has_a_sentence else SURE)


def may_move_ones_own(message: Message) -> bool:
    """It leans to a move, and speaks of what its writer holds: "sorter to Friday 10-12"."""
    if not leaning_of(message).to("move"):
        return False
    named, scene = message.instruments, message.scene
    holds_it = any(each.instrument in named for each in scene.own)
    return holds_it or has_any(message.tokens, "my", "possessive")
