"""Opening hours as people write them."""

import re
import unicodedata
from typing import Any

from config.text import quoted
from ledger.core.lab import DAY_MINUTES

_TIME = r"([0-9]{1,2})(?:[:.]([0-5][0-9]))?"
_RANGE = re.compile(rf"{_TIME}\s*(?:[-‐‑‒–—−~〜]+|to)\s*{_TIME}")
_FORM = 'Write "08:00-20:00" on the 24-hour clock, or "closed".'


def opening_times(value: object) -> tuple[tuple[int, int], ...]:
    """One day's (opens, closes) pairs in minutes after its midnight, in order. Raises ValueError."""
    texts: list[Any] = value if isinstance(value, list) else [value]
    if not all(isinstance(text, str) for text in texts):
        raise ValueError(f"is not text in quotes. {_FORM}")
    written = unicodedata.normalize("NFKC", ",".join(texts)).lower()
    ranges = [part.strip() for part in re.split("[,;、]", written) if part.strip()]
    if ranges == ["closed"]:
        return ()
    if not ranges:
        raise ValueError(f"is empty. {_FORM}")
    return tuple(sorted({_pair(each) for each in ranges}))


def _pair(text: str) -> tuple[int, int]:
    found = _RANGE.fullmatch(text)
    if not found:
        raise ValueError(f"has {quoted(text)}, which is not a range of times. {_FORM}")
    opens, closes = (int(found[group]) * 60 + int(found[group + 1] or 0) for group in (1, 3))
    if opens >= DAY_MINUTES or closes > DAY_MINUTES:
        raise ValueError(f'has {quoted(text)}, but a day ends at 24:00. Write a night as "22:00-06:00".')
    if opens == closes:
        raise ValueError(f'has {quoted(text)}, which closes as it opens. Write "00:00-24:00" for all day, or "closed".')
    if closes > opens:
        return opens, closes
    if re.fullmatch("[1-9]", found[3]) and opens < 13 * 60 and opens < closes + 12 * 60:  # "9:00-5:00" may mean 5 pm.
        start, evening, morning = (_clock(minutes) for minutes in (opens, closes + 12 * 60, closes))
        raise ValueError(
            f"has {quoted(text)}, which can be read in two ways. "
            f'Write "{start}-{evening}", or "{start}-{morning}" to close the next morning.'
        )
    return opens, closes + DAY_MINUTES


def _clock(minutes: int) -> str:
    return f"{minutes // 60:02}:{minutes % 60:02}"
