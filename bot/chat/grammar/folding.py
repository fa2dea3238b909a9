"""One spelling for a message's text, and where its `purpose:` begins, which is kept as typed."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache

from bot.chat.grammar.vocabulary import vocabulary
from ledger.core.values import UserText

LONGEST = 1500  # Characters that are read. A purpose or a reason may run on beyond them.

_MARKS = {"’": "'", "‘": "'", "´": "'", "。": ".", "、": ",", "〜": "~", "½": ".5", "→": "-", "−": "-"}
_LABEL_ENDS = re.compile(":(?<![0-9]:)")


@lru_cache(maxsize=8192)
def _fold_character(character: str) -> str:
    if unicodedata.category(character) in ("Cf", "Mn"):
        return ""
    if unicodedata.category(character) == "Pd":
        return "-"
    plain = unicodedata.normalize("NFKC", _MARKS.get(character, character)).casefold()
    return "".join(vocabulary().variants.get(each, each) for each in plain)


def fold(text: str) -> str:
    """One spelling for upper and lower case, full and half width, traditional and simplified characters."""
    return text.lower() if text.isascii() else "".join(map(_fold_character, text))


def folded_in_place(text: str) -> tuple[str, Sequence[int]]:
    """With the place in the text that each character comes from."""
    if text.isascii():
        return fold(text), range(len(text))
    pieces = [_fold_character(character) for character in text]
    return "".join(pieces), [index for index, piece in enumerate(pieces) for _ in piece]


@cache
def _purpose_label() -> re.Pattern[str]:
    labels = "|".join(r"\s*".join(map(re.escape, phrase)) for phrase in vocabulary().of_kind("purpose"))
    return re.compile(rf"(?<![a-z])(?:{labels}) ?:")


def cut_purpose(text: str) -> tuple[str, UserText | None]:
    """The message up to `purpose:`, and what follows it, untouched."""
    folded, origins = folded_in_place(text[:LONGEST])
    if not (_LABEL_ENDS.search(folded) and (label := _purpose_label().search(folded))):
        return text, None
    purpose = text[origins[label.end() - 1] + 1 :].strip()
    return text[: origins[label.start()]], UserText(purpose) if purpose else None
