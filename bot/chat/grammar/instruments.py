"""The ways in which a lab's instruments may be named: whole, by a distinctive part, in the plural, or with a slip."""

import re
import tomllib
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from itertools import combinations
from pathlib import Path

from bot.chat.grammar.spelling import Spellings, near, swaps_of
from bot.chat.grammar.tokens import Senses
from bot.chat.grammar.vocabulary import Phrase, atoms_of, vocabulary
from ledger.core.values import InstrumentId

_LONG_ENOUGH_TO_MEND = 6  # One letter parts "HPLC" from "UPLC", but nothing else is one letter from "confocal".
_MOST_ATOMS = 12  # Of a name whose parts are worked out.


@dataclass(eq=False)
class Names:
    """Each phrase with the instruments that it could mean."""

    phrases: dict[Phrase, tuple[InstrumentId, ...]] = field(default_factory=dict)
    longest: dict[Phrase, int] = field(default_factory=dict)
    partial: frozenset[Phrase] = frozenset()
    models: dict[str, tuple[InstrumentId, ...]] = field(default_factory=dict)  # By a number, as in "the 980".

    @classmethod
    def of(cls, named: tuple[tuple[InstrumentId, str], ...]) -> "Names":
        """From each instrument's folded id, name and aliases."""
        whole, parts, models = cls(), cls(), cls()
        marks = {instrument: atoms_of(name)[-1:] for instrument, name in named if re.search(r" \w$", name)}
        for instrument, name in named:
            for spelling in _spellings(name):
                whole._add(spelling, instrument)
            for part in _parts(name) | _synonyms(name):
                parts._add(part, instrument)
            for number in re.findall(r"[0-9]{3,}", name):
                models._add((number,), instrument)
            if mark := marks.get(instrument):  # The B of "Glovebox B" tells it apart under each of its names.
                for base in {atoms_of(name), atoms_of(name)[:1]} if name.isascii() else {atoms_of(name)}:
                    parts._add((*base, *mark), instrument)
                    if not name.isascii():
                        parts._add((*mark, *base), instrument)
        partial = frozenset(parts.phrases) - set(whole.phrases)
        longest = {
            key: max(parts.longest.get(key, 0), whole.longest.get(key, 0)) for key in parts.longest | whole.longest
        }
        return cls(
            parts.phrases | whole.phrases, longest, partial, {key[0]: ids for key, ids in models.phrases.items()}
        )

    def _add(self, phrase: Phrase, instrument: InstrumentId) -> None:
        if phrase and instrument not in (known := self.phrases.get(phrase, ())):
            self.phrases[phrase] = (*known, instrument)
            self.longest[phrase[:2]] = max(len(phrase), self.longest.get(phrase[:2], 0))

    def senses(self, phrase: Phrase) -> Senses | None:
        if found := self.phrases.get(phrase):
            return {"instrument": found} | ({"partial": True} if phrase in self.partial else {})
        last = phrase[-1]
        singular = (*phrase[:-1], re.sub("(?<=[xh])es$|s$", "", last))
        if (found := self.phrases.get(singular)) and len(last) > 3 and phrase not in vocabulary().phrases:
            return {"instrument": found, "plural": True}
        return None

    def nicknamed(self, word: str) -> tuple[InstrumentId, ...]:
        """Those of which a word is the end or the start of a name, as "LC" and "scope" are."""
        return self._meant(self._nicknames.get(word, []))

    @lru_cache(maxsize=4096)  # noqa: B019 (a process has one lab, and keeps its names anyway)
    def misspelt(self, word: str) -> Senses | None:
        """The instrument that an unknown word surely means, or those that it nearly names."""
        if len(word) < 3:
            return None
        nearest = self._spellings.one_slip_from(word)
        long = [name for name in nearest if len(name) >= _LONG_ENOUGH_TO_MEND]
        swapped = [name for name in nearest if len(name) >= 4 and word in swaps_of(name)]
        if sure := self._meant(long + swapped):
            return {"instrument": sure}
        close = self._meant([name for name in nearest if name[1:] != word[1:] or len(word) > 3])
        alike = (name for name in self._spellings.begun_like(word) if len(name) > _LONG_ENOUGH_TO_MEND)
        close = close or self._meant(near(word, alike, 2))
        return {"unknown": True, "near_miss": close} if close else None

    @property
    def _words(self) -> list[str]:
        return [phrase[0] for phrase in self.phrases if len(phrase) == 1 and len(phrase[0]) >= 3]

    @cached_property
    def _spellings(self) -> Spellings:
        return Spellings(self._words)

    @cached_property
    def _nicknames(self) -> dict[str, list[str]]:
        found = defaultdict[str, list[str]](list)
        for name in self._words:
            ends = {name[-size:] for size in range(2, len(name))}
            for each in ends | {name[:size] for size in range(4, len(name))}:
                found[each].append(name)
        return found

    def _meant(self, names: list[str]) -> tuple[InstrumentId, ...]:
        return tuple(dict.fromkeys(instrument for name in names for instrument in self.phrases[name,]))


def _spellings(name: str) -> set[Phrase]:
    """`INS-01` may also be typed `ins01`, `ins 1` or `ins-1`, and `plate reader` as one word."""
    forms = {name, re.sub("[-_]", " ", name), re.sub("[-_ ]", "", name), name.replace(" ", "-")}
    if name.isascii() and name.isalpha() and 3 <= len(name) <= 5:  # As dictation writes it: "H P L C", "q PCR".
        forms |= {" ".join(name), *([f"{name[0]} {name[1:]}"] if len(name) > 3 and name[0] not in "ai" else [])}
    forms |= {re.sub("(?<![0-9])0+(?=[0-9])", "", form) for form in forms}
    return {atoms_of(form) for form in forms}


def _parts(name: str) -> set[Phrase]:
    """Runs of a name's words that mean nothing else: "plate reader" and "Tecan", but not "plate"."""
    words = name.split() if " " in name or name.isascii() else list(name)
    if len(words) > _MOST_ATOMS:
        return set()
    runs = (" ".join(words[first:stop]) for first, stop in combinations(range(len(words) + 1), 2))
    found = {spelling for run in runs for spelling in _spellings(run)} | {(atom,) for atom in atoms_of(name)}
    return set(filter(_is_distinctive, found))


def _is_distinctive(phrase: Phrase) -> bool:
    entry, text = vocabulary().phrases.get(phrase), "".join(phrase)
    if entry and ("device" not in entry.senses or "pronoun" in entry.senses):
        return False
    is_a_code = (phrase[0].isalpha() and text[-1].isdigit()) or (any(map(str.isdigit, text)) and phrase[0].isalpha())
    letters = sum(map(str.isalpha, text))
    return (is_a_code and len(phrase) > 1) or letters >= (3 if text.isascii() else 2)


def _synonyms(name: str) -> set[Phrase]:
    spelt = f" {' '.join(atoms_of(name))} "
    kinds = (each for each in _kinds() if any(f" {' '.join(one)} " in spelt for one in each))
    return {one for each in kinds for one in each if len("".join(one)) > 2 or not one[0].isascii()}


@cache
def _kinds() -> list[list[Phrase]]:
    listed = tomllib.loads((Path(__file__).parent / "words" / "instruments.toml").read_text(encoding="utf-8"))
    return [[atoms_of(each) for each in line.split(", ")] for line in listed["synonyms"].splitlines()]
