"""The account that a message names, in a lab that has any."""

import re
import tomllib
from pathlib import Path

from ledger.core.lab import Lab

_WORDS = tomllib.loads((Path(__file__).parent / "words" / "accounts.toml").read_text(encoding="utf-8"))
_EDGE = "[A-Za-z0-9_-]"


def without_account(text: str, lab: Lab) -> tuple[str, str | None]:
    """The message with blanks in its place, and its name."""
    known = sorted((each for group in lab.groups for each in group.accounts), key=len, reverse=True)
    if not known:
        return text, None
    names, label, lead = "|".join(map(re.escape, known)), _WORDS["label"], _WORDS["lead"]
    codes = "|".join(re.escape(each) for each in known if len(each) > 4 and re.search("[0-9]", each)) or "(?!)"
    for pattern in (
        rf"(?:{label})\s*[:：=#]?\s*(?P<name>{names})",
        rf"(?:{label})\s*(?:[:：=#]\s*|(?=[A-Za-z-]*[0-9]))(?P<name>[^\s,，;；()（）]{{1,200}}(?<![.。!]))",
        rf"(?P<name>{names})\s*(?:{label})",
        rf"(?P<name>{codes})",
    ):
        if found := re.search(rf"(?<!{_EDGE})(?:(?:{lead})\s*)?{pattern}(?!{_EDGE})", text, re.IGNORECASE):
            return text[: found.start()] + " " * len(found[0]) + text[found.end() :], found["name"]
    return text, None
