"""The ways in which a lab's instruments may be named."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from bot.chat.grammar.spelling import near
from bot.chat.grammar.tokens import Senses
from bot.chat.grammar.vocabulary import Phrase, atoms_of, vocabulary
from ledger.core.values import InstrumentId

_LONG_ENOUGH_TO_MEND = 7  # One letter parts "HPLC" from "UPLC", but nothing else is one letter from "confocal".


@dataclass(slots=True, eq=False)
class Names:
    """Each phrase with the instruments that it could mean."""

    phrases: dict[Phrase, tuple[InstrumentId, ...]] = field(default_factory=dict)
    longest: dict[Phrase, int] = field(default_factory=dict)
    partial: frozenset[Phrase] = frozenset()  # Single words of a longer name.

    @classmethod
    def of(cls, named: tuple[tuple[InstrumentId, str], ...]) -> "Names":
        """From each instrument's folded id, name and aliases. A word of a name will do where it has no other sense."""
        whole, parts = cls(), cls()
        for instrument, name in named:
            for spelling in _spellings(name):
                whole._add(spelling, instrument)
            for word in atoms_of(name):
                entry = vocabulary().phrases.get((word,))
                if len(word) >= 4 and word.isalpha() and (entry is None or entry.senses.keys() & {"device", "plain"}):
                    parts._add((word,), instrument)
        return cls(
            parts.phrases | whole.phrases, parts.longest | whole.longest, frozenset(parts.phrases) - set(whole.phrases)
        )

    def _add(self, phrase: Phrase, instrument: InstrumentId) -> None:
        if phrase and instrument not in (known := self.phrases.get(phrase, ())):
            self.phrases[phrase] = (*known, instrument)
            self.longest[phrase[:2]] = max(len(phrase), self.longest.get(phrase[:2], 0))

    @lru_cache(maxsize=4096)  # noqa: B019 (a process has one lab, and keeps its names anyway)
    def misspelt(self, word: str) -> Senses | None:
        """The instrument that an unknown word surely means, or those that it nearly names."""
        if len(word) < 3:
            return None
        names = [phrase[0] for phrase in self.phrases if len(phrase) == 1 and len(phrase[0]) >= 3]
        long = [name for name in names if len(name) >= _LONG_ENOUGH_TO_MEND]
        if len(sure := self._meant(near(word, long, 1))) == 1:
            return {"instrument": sure}
        begun = [name for name in long if len(word) >= 4 and name.startswith(word)]
        close = self._meant(near(word, names, 1) + near(word, long, 2) + begun)
        return {"unknown": True, "near_miss": close} if close else None

    def _meant(self, names: list[str]) -> tuple[InstrumentId, ...]:
        return tuple(dict.fromkeys(instrument for name in names for instrument in self.phrases[name,]))


def _spellings(name: str) -> set[Phrase]:
    """`INS-01` may also be typed `ins01`, `ins 1` or `ins-1`, and `plate reader` as one word."""
    forms = {name, re.sub("[-_]", " ", name), re.sub("[-_ ]", "", name), name.replace(" ", "-")}
    forms |= {re.sub("(?<![0-9])0+(?=[0-9])", "", form) for form in forms}
    return {atoms_of(form) for form in forms}
