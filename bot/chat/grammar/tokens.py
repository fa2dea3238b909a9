"""Tokens, and the rules that rewrite runs of them into larger ones."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from bot.chat.grammar.reading import Scene
from ledger.core.lab import Language

Senses = Mapping[str, Any]


@dataclass(slots=True, eq=False)  # Never changed, but a frozen one takes four times as long to make.
class Token:
    """A stretch of the message, with every kind of thing it could be and its value as each."""

    text: str  # Folded.
    start: int  # In the message as it was typed.
    end: int
    senses: Senses
    language: Language | None = None

    def __getitem__(self, kind: str) -> Any:
        return self.senses[kind]

    def has(self, *kinds: str) -> bool:
        return not self.senses.keys().isdisjoint(kinds)

    def meaning(self, senses: Senses) -> "Token":
        return Token(self.text, self.start, self.end, senses, self.language)


NOTHING = Token("", -1, -1, {})


def at(tokens: Sequence[Token], index: int) -> Token:
    return tokens[index] if 0 <= index < len(tokens) else NOTHING


def has_any(tokens: Iterable[Token], *kinds: str) -> bool:
    for token in tokens:  # noqa: SIM110 (a generator takes three times as long)
        if not token.senses.keys().isdisjoint(kinds):
            return True
    return False


def values(tokens: Iterable[Token], kind: str) -> list[Any]:
    """The distinct values of that kind, in order."""
    found = [token.senses[kind] for token in tokens if kind in token.senses]
    return list(dict.fromkeys(found)) if len(found) > 1 else found


@dataclass(slots=True)
class Match:
    """A run of tokens that fits a rule's pattern. `match["x"]` is the token named x, or NOTHING if it was left out."""

    named: Mapping[str, Token]
    tokens: Sequence[Token]
    first: int
    stop: int
    scene: Scene

    def __getitem__(self, name: str) -> Token:
        return self.named.get(name, NOTHING)

    def __contains__(self, name: str) -> bool:
        return name in self.named

    def before(self, distance: int = 1) -> Token:
        return at(self.tokens, self.first - distance)

    def after(self, distance: int = 1) -> Token:
        return at(self.tokens, self.stop + distance - 1)

    def elsewhere(self, *kinds: str) -> bool:
        return has_any((*self.tokens[: self.first], *self.tokens[self.stop :]), *kinds)

    @property
    def today(self) -> date:
        return self.scene.today


@dataclass(frozen=True, slots=True)
class _Step:
    name: str
    kinds: frozenset[str]
    valued: tuple[tuple[str, str], ...]  # Kinds that fit only with that value.
    optional: bool

    @classmethod
    def of(cls, written: str) -> "_Step":
        name, _, kinds = written.rstrip("?").rpartition("=")
        pairs = [kind.partition(":")[::2] for kind in kinds.split("|")]
        plain = frozenset(kind for kind, value in pairs if not value)
        return cls(name, plain, tuple(pair for pair in pairs if pair[1]), written.endswith("?"))

    @property
    def every_kind(self) -> frozenset[str]:
        return self.kinds.union(kind for kind, _ in self.valued)

    def has_the_value(self, token: Token) -> bool:
        return any(kind in token.senses and str(token[kind]) == value for kind, value in self.valued)


Build = Callable[[Match], Senses | None]


@dataclass(frozen=True, slots=True)
class _Rule:
    steps: tuple[_Step, ...]
    build: Build
    opening: frozenset[str]  # The kinds with which a run may begin.
    needed: tuple[frozenset[str], ...]  # Those of each step that cannot be left out.

    @classmethod
    def of(cls, pattern: str, build: Build) -> "_Rule":
        steps = tuple(map(_Step.of, pattern.split()))
        first = next(index for index, step in enumerate(steps) if not step.optional)
        opening = frozenset(kind for step in steps[: first + 1] for kind in step.every_kind)
        return cls(steps, build, opening, tuple(step.every_kind for step in steps if not step.optional))

    def rewrite(self, row: list[Token], scene: Scene) -> list[str]:
        """Changes the row in place, and returns the kinds of the tokens that it made."""
        made: list[str] = []
        for index, token in enumerate(row):
            if self.opening.isdisjoint(token.senses):
                continue
            for named, stop in _fits(self.steps, row, index):
                if (senses := self.build(Match(named, row, index, stop, scene))) is not None:
                    text = " ".join([each.text for each in row[index:stop]])
                    row[index:stop] = [Token(text, token.start, row[stop - 1].end, senses)]
                    made += senses
                    break
        return made


class Rules:
    """Rewriting rules, applied one after another in the order in which they were declared.

    A pattern is a row of steps such as `from? a=clock to|dash b=clock unit:hour`: an optional name, the kinds that
    fit (each perhaps with a value), and `?` if the step may be left out. The rule's function gives the senses of the
    one token that replaces the run, or None to leave it as it is.
    """

    def __init__(self, *first: "Rules") -> None:
        """It begins with the rules that those others have by now."""
        self._rules: list[_Rule] = [rule for rules in first for rule in rules._rules]

    def rule(self, *patterns: str) -> Callable[[Build], Build]:
        def declare(build: Build) -> Build:
            self._rules += [_Rule.of(pattern, build) for pattern in patterns]
            return build

        return declare

    def apply(self, tokens: Sequence[Token], scene: Scene) -> list[Token]:
        row = list(tokens)
        present = {kind for token in row for kind in token.senses}
        for rule in self._rules:
            if not any(map(present.isdisjoint, rule.needed)):
                present.update(rule.rewrite(row, scene))
        return row


def _fits(steps: tuple[_Step, ...], row: list[Token], index: int) -> list[tuple[dict[str, Token], int]]:
    """Every way in which the steps fit from that index on, those that take an optional step first."""
    ways: list[tuple[dict[str, Token], int]] = [({}, index)]
    for step in steps:
        so_far, ways = ways, []
        for named, stop in so_far:
            token = row[stop] if stop < len(row) else NOTHING
            if not step.kinds.isdisjoint(token.senses) or (step.valued and step.has_the_value(token)):
                ways.append(({**named, step.name: token}, stop + 1))
            if step.optional:
                ways.append((named, stop))
        if not ways:
            break
    return ways
