"""The single values of a lab file. Each reader raises a ValueError that goes on from the name of its key."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from datetime import date, datetime
from decimal import Decimal
from functools import cache
from importlib import resources
from typing import Any

from config.text import nearest, quoted
from ledger.core.lab import DAY_MINUTES

MAX_TEXT = 200
_LANGUAGES = {"en": "en", "english": "en", "zh": "zh", "chinese": "zh", "中文": "zh"}
_YES_OR_NO = {"true": True, "yes": True, "false": False, "no": False}
# The zone database has these, but as fixed offsets: a lab that chose one would be an hour off all summer.
_WITHOUT_SUMMER_TIME = {"est": "America/New_York", "mst": "America/Denver"}
_TIME = r"([0-9]{1,2})(?:[:.]([0-5][0-9]))?"
_RANGE = re.compile(rf"{_TIME}\s*(?:[-‐‑‒–—−~〜]+|to)\s*{_TIME}")
_HOURS_FORM = 'Write "08:00-20:00" on the 24-hour clock, or "closed".'


def optional_text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("is not text. Write one value, in double quotes.")
    text = unicodedata.normalize("NFC", " ".join(value.split()))
    if re.search("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", text):
        raise ValueError("has a control character in it. Type it again.")
    if len(text) > MAX_TEXT:
        raise ValueError(f"is longer than {MAX_TEXT} characters. Shorten it.")
    return text


def text(value: object) -> str:
    if not (written := optional_text(value)):
        raise ValueError("is empty. Fill it in.")
    return written


def folded(name: str) -> str:
    """The form in which two names that read alike in a chat are equal."""
    return unicodedata.normalize("NFKC", name).casefold()


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def aliases(value: object) -> tuple[str, ...]:
    items = _listed(value)
    if not all(isinstance(item, str) for item in items):
        raise ValueError('is not a list of words. Write it like ["confocal", "scope"].')
    # A comma inside the quotes is a list written as one text, or one whose inner quotes an editor has curled.
    parts = (optional_text(part).strip("“”") for item in items for part in re.split("[,，、]", item))
    return tuple(dict.fromkeys(part for part in parts if part))


def instrument_id(value: object) -> str:
    written = unicodedata.normalize("NFKC", text(value))
    written = re.sub("[‐‒–—−]", "-", written)
    if not re.fullmatch(r"\w([\w.-]{0,38}\w)?", written):
        raise ValueError(
            f'is {quoted(written)}. Use one word of up to 40 letters, digits and hyphens, such as "INS-01".'
        )
    if found := re.fullmatch("([RA]?)[0-9]+", written.upper()):
        mistaken = {"R": "a request, like R12", "A": "a card, like A7", "": "a time or a number"}[found[1]]
        raise ValueError(f'is {quoted(written)}, which a chat would take for {mistaken}. Use an id such as "INS-01".')
    return written


def url_name(value: object) -> str:
    name = folded(text(value)).lstrip("@~# ")
    if not re.fullmatch("[a-z0-9][a-z0-9_-]*", name):
        raise ValueError(f"is {quoted(name)}. Use only its name from the channel's URL: .../TEAM/channels/CHANNEL.")
    return name


def username(value: object) -> str:
    name = folded(text(value)).lstrip("@ ")
    if not re.fullmatch("[a-z0-9._-]+", name):
        raise ValueError(f'is {quoted(name)}. Use a username, such as "rao", not a full name or an email.')
    return name


def language(value: object) -> str:
    written = text(value)
    if code := _LANGUAGES.get(re.split("[-_]", folded(written))[0]):
        return code
    raise ValueError(f'is {quoted(written)}. Use "en" for English or "zh" for Chinese.')


def zone(value: object) -> str:
    written = text(value)
    key = re.sub(" ?/ ?", "/", written).replace(" ", "_").lower()
    if place := _WITHOUT_SUMMER_TIME.get(key):
        raise ValueError(f'is {quoted(written)}, which has no summer time. Name a place, such as "{place}".')
    zones = _zones()
    if key in zones:
        return zones[key]
    places = {name: zones[name] for name in zones if "/" in name and not name.startswith("etc/")}
    places |= {name.rpartition("/")[2]: proper for name, proper in places.items()}
    meant = nearest(key, places, 0.8)
    fix = f'Did you mean "{places[meant]}"?' if meant else 'Name one such as "America/New_York" or "Asia/Shanghai".'
    raise ValueError(f"is {quoted(written)}, which is not a time zone. {fix}")


def places() -> list[str]:
    """The zones to choose from."""
    return sorted(each for each in _zones().values() if re.match("(A[a-z]+|Europe|Indian|Pacific)/", each))


@cache
def _zones() -> dict[str, str]:
    # Not `available_timezones`, which adds names that only this computer knows, such as "localtime".
    names = resources.files("tzdata").joinpath("zones").read_text(encoding="utf-8").split()
    return {name.lower(): name for name in names}


def day(value: object) -> date:
    if isinstance(value, str) and (found := re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", value.strip())):
        try:
            value = date(*map(int, found.groups()))
        except ValueError:
            raise ValueError(f"is {quoted(found[0])}, and there is no such day. Write year-month-day.") from None
    if isinstance(value, datetime):
        raise ValueError(f"has a time of day, but closures are whole days. Write {value.date()}.")
    if not isinstance(value, date):
        raise ValueError("is not a date. Write year-month-day, such as 2027-07-05.")
    if not 2000 <= value.year <= 2100:
        raise ValueError(f"is in the year {value.year}. Use a year from 2000 to 2100.")
    return value


def yes_or_no(value: object) -> bool:
    answer = _YES_OR_NO.get(str(value).strip().lower())
    if answer is None:
        raise ValueError("is neither true nor false. Use one of the two.")
    return answer


def whole_number(least: int, most: int) -> Callable[[object], int]:
    def read(value: object) -> int:
        found = re.fullmatch(r"([0-9]{1,9})(\.0)?", str(value).strip())
        if not found or not least <= int(found[1]) <= most:
            raise ValueError(
                f"is {quoted(str(value))}. Use a whole number from {least} to {most}, or leave the key out."
            )
        return int(found[1])

    return read


def opening_times(value: object) -> tuple[tuple[int, int], ...]:
    """One day's (opens, closes) pairs in minutes after its midnight, in order. Raises ValueError."""
    texts = _listed(value)
    if not all(isinstance(text, str) for text in texts):
        raise ValueError(f"is not text in quotes. {_HOURS_FORM}")
    written = unicodedata.normalize("NFKC", ",".join(texts)).lower()
    ranges = [part.strip() for part in re.split("[,;、]", written) if part.strip()]
    if ranges == ["closed"]:
        return ()
    if not ranges:
        raise ValueError(f"is empty. {_HOURS_FORM}")
    return tuple(sorted({_opens_and_closes(each) for each in ranges}))


def hours_text(spans: Sequence[tuple[int, int]]) -> str:
    """What `opening_times` would read as those."""
    ends = ((opens, closes - DAY_MINUTES * (closes > DAY_MINUTES)) for opens, closes in spans)
    return ", ".join(f"{_clock(opens)}-{_clock(closes)}" for opens, closes in ends)


def _opens_and_closes(text: str) -> tuple[int, int]:
    found = _RANGE.fullmatch(text)
    if not found:
        raise ValueError(f"has {quoted(text)}, which is not a range of times. {_HOURS_FORM}")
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


def amount(value: object) -> Decimal:
    """A price or a number of hours."""
    written = unicodedata.normalize("NFKC", str(value)).strip()
    if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]{1,4})?", written):
        raise ValueError(f"is {quoted(written)}. Use a plain number such as 42.50, with no unit, sign or comma.")
    return Decimal(written)


def names(value: object) -> tuple[str, ...]:
    """Unlike an alias, an account may be written as a number."""
    return aliases([str(each) if type(each) is int else each for each in _listed(value)])


def usernames(value: object) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(username, aliases(value))))


def one_of(*choices: str) -> Callable[[object], str]:
    def read(value: object) -> str:
        if (written := folded(text(value))) not in choices:
            raise ValueError(f"is {quoted(written)}. Use {' or '.join(map(quoted, choices))}.")
        return written

    return read


def link(value: object) -> str:
    if not re.fullmatch(r"https?://[^\s<>`]+", written := text(value)):
        raise ValueError(f"is {quoted(written)}. Give an address that begins with https://.")
    return written
