"""The sentences of every feature, read from each `sentences.en.toml` and `sentences.zh.toml`, and how one is matched.

docs/language.md describes their form. A sentence becomes a regular expression over a *line*: the message with each
word or entity in ‹marks›, and a bar where a clause ends.
"""

import re
import tomllib
from collections import ChainMap, Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate, count
from pathlib import Path
from sys import intern
from typing import get_args

from bot.chat.grammar.vocabulary import atoms_of, vocabulary
from ledger.core.lab import Language

_PIECE = re.compile(r"\.\.\.|!\(|\{[^}]*\}|[()\[\]|^$*]|(?:(?!\.\.\.)[^(){}\[\]|^$!*])+")
_GAP = "(?:‹[^›]*›){0,9}?"
_ALIASES = {
    "when": ("day", "part", "time", "end", "now"),
    "clock": ("time", "end"),
    "any": ("instrument", "request", "day", "part", "time", "end", "now", "length"),
    "length": ("length", "more"),
}


def spelt(atom: str) -> str:
    """One word of a line. "Dont" is "don't"."""
    return atom.replace("'", "").replace("‹", "").replace("›", "")


@cache
def skipped() -> frozenset[str]:
    """Words such as "the", which neither a line nor a sentence keeps."""
    return frozenset(phrase[0] for phrase in vocabulary().of_kind("skip") if len(phrase) == 1 and phrase[0].isascii())


@dataclass(frozen=True)
class Sentence:
    intent: str
    tag: str  # What it says beside the intent, such as "later".
    triggers: bool  # Otherwise it counts only beside one that does.
    patterns: tuple[str, ...] = ()  # All must be found.
    runs: tuple[str, ...] = ()  # Each row of words that it holds, as a line has them.
    needs: tuple[frozenset[str], ...] = ()  # It can fit only a line that has one word of each.

    @property
    def is_cued(self) -> bool:
        """A `bare` sentence has only entities, and no word that says what is wanted."""
        return self.tag != "bare"

    @cached_property
    def _compiled(self) -> list[re.Pattern[str]]:
        return [re.compile(each) for each in self.patterns]

    def found_in(self, line: str) -> list[re.Match[str]]:
        found = [list(each.finditer(line)) for each in self._compiled]
        return [one for each in found for one in each] if all(found) else []


class _Parser:
    def __init__(self, written: str) -> None:
        self._pieces, self._numbers = _PIECE.findall(written)[::-1], count()
        self.runs: set[str] = set()

    def row(self) -> tuple[str, list[frozenset[str]]]:
        pattern, needs = "", list[frozenset[str]]()
        while self._pieces and self._pieces[-1] not in ")]|":
            part, needed = self._element(self._pieces.pop())
            pattern, needs = pattern + part, needs + needed
        return pattern, needs

    def _element(self, piece: str) -> tuple[str, list[frozenset[str]]]:
        if piece in ("(", "[", "!("):
            rows = [self.row()]
            while self._pieces.pop() == "|":
                rows.append(self.row())
            either = "|".join(pattern for pattern, needs in sorted(rows, key=lambda row: -len(row[1])))
            if piece != "(":
                return f"(?:{either})?" if piece == "[" else f"(?!{either})", []
            every_way = [max(needs, key=lambda each: min(map(len, each))) for _, needs in rows if needs]
            return f"(?:{either})", [frozenset().union(*every_way)] if len(every_way) == len(rows) else []
        if piece.startswith("{"):
            kinds, _, name = piece[1:-1].partition(":")
            fitting = [kind for each in kinds.split("|") for kind in _ALIASES.get(each, (each,))]
            group = f"?P<{name}_{next(self._numbers)}>" if name else "?:"
            return f"({group}‹§(?:{'|'.join(fitting)})›)", [frozenset(f"§{each}" for each in fitting)]
        if piece in ("...", "^", "$", "*"):
            return {"^": r"(?<=\|)", "$": r"(?=\|)", "*": "(?:‹[^›]*›){0,20}"}.get(
                piece
            ) or f"(?P<_{next(self._numbers)}>{_GAP})", []
        words = [intern(spelt(each)) for each in atoms_of(piece) if each not in skipped()]
        self.runs.add("".join(f"‹{each}›" for each in words))
        return "".join(f"‹{re.escape(each)}›" for each in words), [frozenset([each]) for each in words]


@cache
def _shared(words: frozenset[str]) -> frozenset[str]:
    """One copy for the hundreds of sentences that have it."""
    return words


def _sentence(intent: str, tag: str, triggers: bool, written: str, phrases: Mapping[str, str]) -> Sentence:
    while "<" in written:
        written = re.sub(r"<(\w+)>", lambda found: f"({phrases[found[1]]})", written)
    parsers = [_Parser(each) for each in written.removeprefix("=").split(" & ")]
    rows, runs = [each.row() for each in parsers], tuple({intern(run) for each in parsers for run in each.runs if run})
    patterns = tuple(rf"\A\|{pattern}\|\Z" if written.startswith("=") else pattern for pattern, _ in rows)
    return Sentence(
        intent, tag, triggers, patterns, runs, tuple({_shared(each) for _, needs in rows for each in needs})
    )


def _lines(listed: str) -> Iterator[str]:
    """A bar outside all brackets is as good as a new line."""
    for line in listed.splitlines():
        depths = accumulate((each in "([{") - (each in ")]}") for each in line)
        marked = "".join("\n" if each == "|" and not depth else each for each, depth in zip(line, depths, strict=True))
        yield from filter(None, map(str.strip, marked.splitlines()))


@cache
def sentences() -> tuple[Sentence, ...]:
    """Every language's, since people mix languages within a message."""
    found: list[Sentence] = []
    for language in get_args(Language):
        files = sorted(Path(__file__).parents[1].rglob(f"sentences.{language}.toml"))
        tables = [tomllib.loads(each.read_text(encoding="utf-8")) for each in files]
        own = [{name: "|".join(_lines(text)) for name, text in each.pop("phrases", {}).items()} for each in tables]
        for table, phrases in zip(tables, (ChainMap(each, *own) for each in own), strict=True):
            for intent, tags in table.items():
                for triggers, lines in ((False, tags.pop("also", {})), (True, tags)):
                    found += [
                        _sentence(intent, tag, triggers, one, phrases) for tag in lines for one in _lines(lines[tag])
                    ]
    return tuple(found)


def sentences_for(words: frozenset[str]) -> list[Sentence]:
    """Those that may fit a line with these words, in the order of `sentences`."""
    filed, every = _by_rarest_need(), sentences()
    places = {place for word in (None, *words) for place in filed.get(word, ())}
    return [every[each] for each in sorted(places) if not any(map(words.isdisjoint, every[each].needs))]


@cache
def _by_rarest_need() -> dict[str | None, list[int]]:
    """Each sentence's place, under the words of the need that fewest others share. Under None if it has no need."""
    shared = Counter(word for sentence in sentences() for need in sentence.needs for word in need)
    filed = defaultdict[str | None, list[int]](list)
    for place, sentence in enumerate(sentences()):
        for word in min(sentence.needs, key=lambda need: sum(map(shared.__getitem__, need)), default=None) or (None,):
            filed[word].append(place)
    return filed


@cache
def known_words() -> frozenset[str]:
    return frozenset(word for run in intents_by_run() for word in re.findall("‹([a-z]+)›", run))


@cache
def respellings() -> dict[str, str]:
    """The sentences' words by their forms in -s and -ing, and the longer ones by each way to mistype one letter."""
    forms: dict[str, str] = {}
    for word in sorted(each for each in known_words() if len(each) > 2):
        forms |= dict.fromkeys(
            (word + "s", word + "ing", word.removesuffix("e") + "ing", word + word[-1] + "ing"), word
        )
        for at in range(1, len(word) - 1) if len(word) >= 6 else ():
            head, letter, tail = word[:at], word[at], word[at + 1 :]
            forms |= dict.fromkeys((head + tail, head + letter * 2 + tail, head + tail[0] + letter + tail[1:]), word)
    return {form: word for form, word in forms.items() if form not in known_words()}


@cache
def intents_by_run() -> dict[str, frozenset[str]]:
    """The intents in whose sentences each row of words stands."""
    found = defaultdict[str, set[str]](set)
    for each in sentences():
        for run in each.runs if each.triggers else ():
            found[run].add(each.intent)
    return {run: _shared(frozenset(intents)) for run, intents in found.items()}
