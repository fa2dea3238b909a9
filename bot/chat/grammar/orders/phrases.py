"""Reading an approver's order phrase by phrase.

Its words ("may", "down", "manager") mean other things in a member's request, so they stay out of the shared
vocabulary. Each phrase that is read is struck out, and an order counts only if nothing is left.
"""

import re
from functools import cache, lru_cache

from bot.chat.grammar.details import Details, details_in
from bot.chat.grammar.lexer import fold, lex
from bot.chat.grammar.reading import QUOTED_BACK, Scene
from bot.chat.grammar.tokens import Token
from bot.chat.grammar.vocabulary import vocabulary
from ledger.core.values import UserText

_INSTRUMENT, _MENTION, _PAD, _STRUCK = "\ue000", "\ue001", "\ue002", "\ue003"
INSTRUMENT = f"(?:{_INSTRUMENT}{_PAD}*)"
MENTION = f"(?:{_MENTION}{_PAD}*)"
NAME = rf"(?:{MENTION}|[a-z](?:[a-z0-9._-]{{0,62}}[a-z0-9])?(?![a-z0-9]))"
AND = "(?:, and|,|and|&|or|/|和|与|及|以及|跟|或)"
BECAUSE = r"(?:(?<![0-9]):|:(?![0-9]{2})|because of|because|due to|reason :?|因为|由于|(?:原因|理由)[是:]?)"

_POLITE = r"^(?:(?:hi|hello|hey|ok|okay|你好)[,!]? )?(?:(?:can|could|would|will) you|能不能|能否|可以帮我|能帮我)"
_FILLER = "please|pls|thanks|thank you|hi|hello|hey|ok|okay|the|and|请|麻烦|谢谢|帮我|一下|吧|了|的|把|将"
_EDGE = "(?!(?<=[a-z0-9])[a-z0-9])"


@cache
def phrase(pattern: str) -> re.Pattern[str]:
    """It matches whole words only. A space in it may be left out, as in Chinese."""
    spaced = pattern.replace(" ", r"\s{0,3}")
    return re.compile(f"{_EDGE}(?:{spaced}){_EDGE}")


@lru_cache(maxsize=4)  # Every word form asks for it.
def folded(text: str) -> str:
    """One character for each that was typed, so that positions fit both."""
    if text.isascii():
        return fold(text)
    return "".join("\ufffd" if _INSTRUMENT <= each <= _STRUCK else (fold(each) or " ")[0] for each in text)


class Sentence:
    def __init__(self, text: str, scene: Scene) -> None:
        self.typed, self.scene, self.tokens = text, scene, lex(text, scene)
        self.left = folded(text)
        named = False
        for token in self.tokens:
            if token.has("instrument", "mention"):
                head = _INSTRUMENT if token.has("instrument") else _MENTION
                self._put(token.start, head.ljust(token.end - token.start, _PAD))
            elif token.has("bot") or (named and token.has("device")):
                self._put(token.start, " " * (token.end - token.start))
            named = token.has("instrument") or (named and token.has("device"))
        if self.take(_POLITE):
            self.take(r"吗? \? $|吗 $")

    def find(self, pattern: str) -> re.Match[str] | None:
        return phrase(pattern).search(self.left)

    def take(self, pattern: str) -> re.Match[str] | None:
        """Strike out the first such phrase. A second one stays unread."""
        if found := self.find(pattern):
            self.strike(*found.span())
        return found

    def skip(self, pattern: str) -> None:
        self.left = phrase(pattern).sub(lambda found: _STRUCK * len(found[0]), self.left)

    def strike(self, start: int, end: int) -> None:
        self._put(start, _STRUCK * (end - start))

    def take_text_after(self, pattern: str) -> UserText | None:
        """All that follows, as it was typed, up to what has been read already."""
        if not (found := self.find(pattern)):
            return None
        end = (self.left + _STRUCK).index(_STRUCK, found.end())
        self.strike(found.start(), end)
        text = self.typed[found.end() : end].strip(" \t\n,，;；:：")
        return UserText(text) if text else None

    def within(self, found: re.Match[str] | None, group: int | str = 0) -> list[Token]:
        start, end = found.span(group) if found else (0, 0)
        return [token for token in self.tokens if start <= token.start and token.end <= end]

    def take_instrument(self) -> tuple[str, ...]:
        """Those that the first name of an instrument could mean."""
        return next((each["instrument"] for each in self.within(self.take(INSTRUMENT)) if each.has("instrument")), ())

    def username(self, start: int, end: int) -> str | None:
        """A name without its @ will do where a card shows whom it means, unless it is an everyday word."""
        word = fold(self.typed[start:end])
        if word.startswith("@"):
            return word[1:] if len(word) <= 65 else None
        entry = vocabulary().phrases.get((word,))
        may_be_a_name = entry is None or "given_name" in entry.senses or entry.senses.keys() <= {"plain", "work"}
        return word if entry is None or (may_be_a_name and self.typed[start].isupper()) else None

    def take_person(self, pattern: str) -> str | None:
        """The first mention, or else the name that stands where the pattern's group does."""
        if found := self.take(MENTION):
            return self.username(*found.span())
        for found in phrase(pattern).finditer(self.left):
            span = found.span(found.lastindex or 0)
            if name := self.username(*span):
                self.strike(*span)
                return name
        return None

    def rest(self) -> str:
        """What is left as it was typed, with a space for each character that has been read."""
        return "".join(" " if mark == _STRUCK else each for each, mark in zip(self.typed, self.left, strict=True))

    def details(self) -> Details:
        return details_in(self.rest(), self.scene)

    def unread(self, filler: str = _FILLER) -> UserText | None:
        self.skip(filler)
        self.skip(_FILLER)
        found = re.search(rf"[^\s,.;:!(){_STRUCK}-][^,;{_STRUCK}]*", self.left)
        return self.quote(*found.span()) if found else None

    def quote(self, start: int, end: int) -> UserText:
        return UserText(self.typed[start:end].strip()[:QUOTED_BACK])

    def _put(self, start: int, marks: str) -> None:
        self.left = self.left[:start] + marks + self.left[start + len(marks) :]
