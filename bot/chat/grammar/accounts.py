"""The account that a message names, in a lab that has any."""

import re
import tomllib
from pathlib import Path

from ledger.core.lab import Lab

_WORDS = tomllib.loads((Path(__file__).parent / "words" / "accounts.toml").read_text(encoding="utf-8"))
_EDGE = "[A-Za-z0-9_-]"


def without_account(text: str, lab: Lab) -> tuple[str, str | None]:
    """The message with blanks in its place, and its name: of two, the one after "on" or the like."""
    known = sorted((each for group in lab.groups for each in group.accounts), key=len, reverse=True)
    if not known:
        return text, None
    names, label, lead = _either(known), _WORDS["label"], _WORDS["lead"]
    codes = _either([each for each in known if len(each) > 4 and re.search("[0-9]", each)])
    parts = [(part, each) for each in known for part in each.casefold().split("-") if len(part) > 2 and part != each]
    whole = {part: each for part, each in parts if [it for it, _ in parts].count(part) == 1}
    short = rf"{_WORDS['article']}(?P<name>{_either(list(whole))})"  # "The R01" is NIH-R01.
    padded = _either([part for part in whole if re.fullmatch("[a-z]0[0-9]+", part)])  # No request is called R01.
    any_name = rf"(?:{_WORDS['article']})?(?:{names}|{_either(list(whole))})"
    aside = rf"(?<!{_EDGE})(?:{_WORDS['aside']})\s*(?:(?:{lead})\s*)?{any_name}(?!{_EDGE})"
    ways = (
        rf"(?:{label})\s*[:：=#]?\s*(?P<name>{names})",
        rf"(?P<name>{names})\s*(?:{label})",
        rf"(?:{label})\s*(?:[:：=#]\s*|(?=[A-Za-z-]*[0-9]))(?P<name>[^\s,，;；()（）]{{1,200}}(?<![.。!]))",
        rf"(?P<name>{codes})",
        rf"{_WORDS['article']}(?:new\s+)?(?P<name>(?=[A-Za-z-]*[0-9])[A-Za-z0-9-]{{4,40}})\s*(?:{label})",
        rf"{short}(?:\s*(?:{label}))?",
        rf"(?P<name>{padded})",
        rf"(?<=\w\s)(?:{lead})\s*(?P<name>{_either([each for each in whole if each.isalpha()])})",
    )
    for left in (re.sub(aside, lambda found: " " * len(found[0]), text, flags=re.IGNORECASE), text):
        for way in ways:
            places = re.finditer(rf"(?<!{_EDGE})(?P<lead>(?:{lead})\s*)?{way}(?!{_EDGE})", left, re.IGNORECASE)
            if found := max(reversed(list(places)), key=lambda each: bool(each["lead"]), default=None):
                name = whole.get(found["name"].casefold(), found["name"]) if way in ways[-3:] else found["name"]
                return left[: found.start()] + " " * len(found[0]) + left[found.end() :], name
    return text, None


def _either(names: list[str]) -> str:
    return "|".join(map(re.escape, names)) or "(?!)"
