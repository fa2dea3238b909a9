"""Slips of the finger: which known word an unknown one was meant to be, and how sure that is."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import groupby

from bot.chat.grammar.tokens import Senses
from bot.chat.grammar.vocabulary import vocabulary

_GRAVE = ("weekday", "relative_day", "month", "part", "unit", "between")
_MENDED = (*_GRAVE, "thanks", "please")
_FUMBLED = ("book", "want", "please", "thanks", "from", "until", "weekday", "relative_day")
_DRAWN_OUT = re.compile(r"(.)\1{2,}")
_FEARED = ("weekday", "relative_day", "part", "overnight", "weekend")


def distance(one: str, other: str) -> int:
    """Insertions, deletions, substitutions and swaps of neighbours between two words; 3 stands for three or more."""
    if abs(len(one) - len(other)) > 2 or len(set(one) ^ set(other)) > 4:
        return 3
    older: list[int] = []
    old = list(range(len(other) + 1))
    for row, letter in enumerate(one, 1):
        new = [row]
        for column, theirs in enumerate(other, 1):
            cost = min(old[column] + 1, new[-1] + 1, old[column - 1] + (letter != theirs))
            if row > 1 and column > 1 and letter == other[column - 2] and one[row - 2] == theirs:
                cost = min(cost, older[column - 2] + 1)
            new.append(cost)
        older, old = old, new
    return min(old[-1], 3)


def near(word: str, known: Iterable[str], slips: int) -> list[str]:
    return [each for each in known if distance(word, each) <= slips]


class Spellings:
    """Words, filed so that those like another word are found without a look at each. They keep their order."""

    def __init__(self, words: Sequence[str]) -> None:
        self._words = words
        self._by_key, self._by_initial = defaultdict[str, list[int]](list), defaultdict[str, list[str]](list)
        for place, word in enumerate(words):
            self._by_initial[word[0]].append(word)
            for key in _less_a_letter(word):
                self._by_key[key].append(place)

    def one_slip_from(self, word: str) -> list[str]:
        places = {place for key in _less_a_letter(word) for place in self._by_key.get(key, ())}
        return near(word, (self._words[each] for each in sorted(places)), 1)

    def begun_like(self, word: str) -> list[str]:
        return self._by_initial.get(word[0], [])


def _less_a_letter(word: str) -> set[str]:
    """With the word itself. Two words that are one slip apart share one of these."""
    return {word[:index] + word[index + 1 :] for index in range(len(word) + 1)}


@cache
def _words(kinds: tuple[str, ...], shortest: int) -> tuple[str, ...]:
    return tuple(
        phrase[0] for phrase in vocabulary().of_kind(*kinds) if len(phrase) == 1 and len(phrase[0]) >= shortest
    )


def swaps_of(word: str) -> list[str]:
    """With two neighbours hit out of turn, the first letter apart."""
    return [word[:index] + word[index + 1] + word[index] + word[index + 2 :] for index in range(1, len(word) - 1)]


def _squeezed(word: str) -> str:
    return "".join(letter for letter, _ in groupby(word))


@cache
def _fumbles() -> dict[str, tuple[str, ...]]:
    """Keys held too long or hit out of turn: "pleeease", "nede". Shorter words would be taken for names."""
    found: dict[str, tuple[str, ...]] = {}
    for word in _words(_FUMBLED, 4):
        for key in {_squeezed(each) for each in (word, *swaps_of(word))}:
            found[key] = (*found.get(key, ()), word)
    return found


@lru_cache(maxsize=4096)
def senses_of_unknown(word: str) -> Senses:
    """One slip in a long word is mended. Anything else that looks like a word of time is never skipped."""
    words = vocabulary()
    for drawn_out in (_DRAWN_OUT.sub(r"\1\1", word), _DRAWN_OUT.sub(r"\1", word)):  # "Nooo", "youuu".
        if drawn_out != word and (entry := words.phrases.get((drawn_out,))):
            return entry.senses
    fumbled = [words.phrases[each,].senses for each in _fumbles().get(_squeezed(word), ())]
    if fumbled and all(each.keys() >= fumbled[0].keys() - {"neutral"} for each in fumbled):
        return fumbled[0]
    # "Mondays" is no slip for "Monday", nor is "Marcus" one for "March".
    close = [each for each in near(word, _words(_MENDED, 6), 1) if each[0] == word[0] and word != each + "s"]
    meant = [words.phrases[each,].senses for each in close]
    if meant and all(each == meant[0] for each in meant):
        return meant[0]
    feared = near(word, _words(_FEARED, 5), 1) + near(word, _words(_FEARED, 7), 2) if len(word) >= 4 else []
    if any(each[0] == word[0] for each in feared):
        return {"vague": True}
    if len(word) >= 7 and word.endswith(words.endings):
        return {"unknown": True, "worklike": True}
    return {"unknown": True}
