"""The account that a message names, in a lab that has any."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from ledger.core.derived import derived
from ledger.core.lab import Lab

_WORDS = tomllib.loads((Path(__file__).parent / "words" / "accounts.toml").read_text(encoding="utf-8"))
_LABEL, _LEAD, _ARTICLE, _ASIDE = (_WORDS[each] for each in ("label", "lead", "article", "aside"))
_FUND = _WORDS["fund"]  # Only after a name.
_CHARGING = _WORDS["charging"]  # After these, even a short name is an account's.
_SHORT_CODE = re.compile("[a-z]+-[0-9]+|[a-z]+[0-9]{3,}(?<![arwxgfu][0-9]{3})", re.IGNORECASE)  # R120 may be a request.
_EDGE = "[A-Za-z0-9_-]"


def without_account(text: str, lab: Lab) -> tuple[str, str | None]:
    """The message with blanks in its place, and its name: of two, the one after "on" or the like."""
    accounts = _accounts(lab)
    if not accounts.may_be_in(text):
        return text, None
    for left in dict.fromkeys((accounts.aside.sub(_blanks, text), text)):
        for way in (*accounts.by_name, *accounts.by_part):
            if found := max(reversed(list(way.finditer(left))), key=lambda each: bool(each["lead"]), default=None):
                name = accounts.whole.get(found["name"].casefold()) if way in accounts.by_part else None
                return left[: found.start()] + _blanks(found) + left[found.end() :], name or found["name"]
    return text, None


class _Accounts:
    """The ways in which a lab's accounts may be named, the surest first."""

    def __init__(self, lab: Lab) -> None:
        known = sorted((each for group in lab.groups for each in group.accounts), key=len, reverse=True)
        cut = [(part, each) for each in known for part in each.casefold().split("-") if len(part) > 2 and part != each]
        times = Counter(part for part, _ in cut)
        self.whole = {part: each for part, each in cut if times[part] == 1}  # "The R01" is NIH-R01.
        self._spellings = {*map(str.casefold, known), *self.whole}
        names, parts = _either(known), _either(self.whole)
        codes = _either(
            each for each in known if re.search("[0-9]", each) and (len(each) > 4 or _SHORT_CODE.fullmatch(each))
        )
        padded = _either(part for part in self.whole if re.fullmatch("[a-z]0[0-9]+", part))  # No request is called R01.
        self.aside = _alone(rf"(?:{_ASIDE})\s*(?:(?:{_LEAD})\s*)?(?:{_ARTICLE})?(?:{names}|{parts})")
        self.by_name = _ways(
            rf"(?:{_CHARGING}|on)\s*{_ARTICLE}[a-z]+\s+(?:{_LABEL})\s*(?P<name>{names})",  # "On the new account B-1".
            rf"(?:{_LABEL})\s*[:：=#]?\s*(?P<name>{names})",
            rf"(?P<name>{names})\s*(?:{_LABEL})",
            rf"(?:{_LABEL})\s*(?:[:：=#]\s*|(?=[A-Za-z-]*[0-9]))(?P<name>[^\s,，;；()（）]{{1,200}}(?<![.。!]))",
            rf"(?P<name>{codes})",
            rf"(?:{_CHARGING})\s*(?P<name>{names})",
            rf"{_ARTICLE}(?:new\s+)?(?P<name>(?=[A-Za-z-]*[0-9])[A-Za-z0-9-]{{4,40}})\s*(?:{_LABEL})",
        )
        self.by_part = _ways(
            rf"{_ARTICLE}(?P<name>{parts})(?:\s*(?:{_LABEL}|{_FUND}))?",
            rf"(?P<name>{parts})\s*(?:{_LABEL}|{_FUND})",
            rf"(?:{_LABEL})\s*[:：=#]?\s*(?P<name>{parts})",
            rf"(?P<name>{padded})",
            rf"(?<=\w\s)(?:{_LEAD})\s*(?P<name>{_either(filter(str.isalpha, self.whole))})",
        )

    def may_be_in(self, text: str) -> bool:
        """Each way needs a name, a part of one or a label, and most messages have none."""
        has_a_name = any(map(text.casefold().__contains__, self._spellings))
        return has_a_name or bool(self._spellings and re.search(_LABEL, text, re.IGNORECASE))


_accounts = derived(_Accounts)


def _ways(*patterns: str) -> list[re.Pattern[str]]:
    return [_alone(rf"(?P<lead>(?:{_LEAD})\s*)?{each}") for each in patterns]


def _alone(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!{_EDGE}){pattern}(?!{_EDGE})", re.IGNORECASE)


def _blanks(found: re.Match[str]) -> str:
    return " " * len(found[0])


def _either(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, names)) or "(?!)"
