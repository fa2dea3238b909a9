"""The words of every language, read from `words/*.en.toml`, and likewise `zh`.

A file gives each kind of word a comma-separated list of phrases: `thanks = "thanks, thank you"`. A kind whose words
carry a value is a table: `[weekday]` with `0 = "monday, mon"`. A phrase may be of several kinds.
"""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from sys import intern
from typing import Any, get_args

from ledger.core.lab import Language

HAN = "\u3007\u3400-\u9fff"

# The smallest pieces of folded text. Phrases are runs of these, so spacing never matters.
ATOM = re.compile(
    r"(?P<iso>[0-9]{4}(?P<joint>[-/.])[0-9]{1,2}(?P=joint)[0-9]{1,2}(?![0-9]|:[0-9])(?:t(?=[0-9]))?)"
    r"|(?P<figures>[0-9]{1,2}(?:/[0-9]{1,2}(?:/[0-9]{4}|/[0-9]{2})?|-[0-9]{1,2}-20[0-9]{2}"
    r"|\.[0-9]{1,2}(?:\.[0-9]{4}|\.[0-9]{2}(?![:.][0-9])|\.)?)(?![0-9]))"
    r"|(?P<colon>[0-9]{1,2}:[0-9]{2}(?::00)?(?![0-9]))"
    r"|(?P<digits>[0-9]+)"
    r"|(?P<link>https?://[!-~]+)"
    r"|(?P<mention>(?<![a-z0-9])@[a-z](?:[a-z0-9._-]*[a-z0-9_])?)"
    r"|(?P<emoji>(?<![a-z0-9]):(?:[a-z][a-z0-9_-]*|[+-]1):|[:;]-?[)(dp](?![a-z0-9])|<3(?![0-9]))"
    rf"|(?P<han>[{HAN}])"
    rf"|(?P<word>[^\W\d_{HAN}]+(?:'[a-z]+)?)"
    r"|(?P<mark>\n|\S)"
)

Phrase = tuple[str, ...]


@dataclass(slots=True)
class Entry:
    language: Language
    senses: dict[str, Any] = field(default_factory=dict)


@dataclass(slots=True)
class Vocabulary:
    phrases: dict[Phrase, Entry] = field(default_factory=dict)
    longest: dict[Phrase, int] = field(default_factory=dict)  # By their first two atoms.
    variants: dict[str, str] = field(default_factory=dict)  # Characters that stand for others.
    endings: tuple[str, ...] = ()  # A word that ends so names a piece of work, never a person or a time.

    def add(self, phrase: Phrase, language: Language, kind: str, value: Any) -> None:
        phrase = tuple(map(intern, phrase))
        self.phrases.setdefault(phrase, Entry(language)).senses[kind] = value
        self.longest[phrase[:2]] = max(len(phrase), self.longest.get(phrase[:2], 0))

    def of_kind(self, *kinds: str) -> list[Phrase]:
        return [phrase for phrase, entry in self.phrases.items() if not entry.senses.keys().isdisjoint(kinds)]


def atoms_of(folded: str) -> Phrase:
    return tuple(found[0] for found in ATOM.finditer(folded))


@cache
def vocabulary() -> Vocabulary:
    """Every language's words in one table, since people mix languages within a sentence."""
    words = Vocabulary()
    for language in get_args(Language):
        for file in sorted(Path(__file__).with_name("words").glob(f"*.{language}.toml")):
            table = tomllib.loads(file.read_text(encoding="utf-8"))
            words.variants |= {pair[0]: pair[1] for pair in table.pop("variants", "").split()}
            words.endings += tuple(table.pop("endings", "").split())
            for kind, value, phrase in _entries(table):
                words.add(atoms_of(phrase), language, kind, value)
    for written, entry in list(words.phrases.items()):
        hasty = tuple(atom.replace("'", "") for atom in written)
        if hasty not in words.phrases:  # "dont" is "don't", but "wed" is not "we'd".
            for kind, value in entry.senses.items():
                words.add(hasty, entry.language, kind, value)
    return words


def _entries(table: dict[str, Any]) -> Iterator[tuple[str, Any, str]]:
    for kind, listed in table.items():
        for key, phrases in listed.items() if isinstance(listed, dict) else [("", listed)]:
            value = int(key) if key.lstrip("-").isdigit() else key or True
            yield from ((kind, value, phrase.strip()) for phrase in re.split("[,\n]", phrases) if phrase.strip())
