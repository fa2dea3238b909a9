"""A day or a length of time, as people type it into a cell."""

import re
from calendar import monthrange
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

SERIALS = range(36526, 73051)  # The years 2000 to 2099, as a spreadsheet numbers its days.

_LONGEST = 80  # The patterns below would take minutes over a cell of thousands of letters.
_MONTHS = "january february march april may june july august september october november december"
_TIME = re.compile(r"[t ,]+\d{1,2}:\d\d(:\d\d(\.\d+)?)? ?([ap]m)? ?(z|utc|[+-]\d\d:?\d\d)?$")
_NOISE = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|\bof\b|星期.$")
_PARTS = re.compile(r"([a-z]+|\d{1,4})[-/., 年]*(?<!\d(?=\d))([a-z]+|\d{1,2})[-/., 月]*(?<!\d(?=\d))(\d{1,4})[.日号]?")
_UNITS = {
    "days?|d|天|jours?|tage?": (0, 1),
    "weeks?|w|周|semaines?|wochen?": (0, 7),
    "months?|mos?|m|个?月|mois|monate?": (1, 0),
    "years?|yrs?|y|年|ans?|jahre?": (12, 0),
}


class Length(NamedTuple):
    months: int
    days: int


class DateOrder:
    """Dates that are written alike have day, month and year in one order: 31.12.2027 shows what 04.03.2028 means."""

    def __init__(self, cells: Iterable[str]) -> None:
        self._possible: dict[str, set[str]] = {}
        for cell in cells:
            form, days = _readings(cell)
            if days:
                self._possible[form] = self._possible.get(form, set(days)) & set(days)

    def days(self, cell: str) -> list[date]:
        """As `days_meant`, less those that the other cells rule out. Cells that disagree rule out nothing."""
        form, days = _readings(cell)
        return sorted({days[order] for order in self._possible.get(form) or days})


def days_meant(text: str) -> list[date]:
    """Every day that the text can mean, in order: none if it is no date, and several if it is ambiguous."""
    return sorted(set(_readings(text)[1].values()))


@lru_cache(maxsize=4096)
def _readings(text: str) -> tuple[str, dict[str, date]]:
    """Its form, such as `n.n.yyyy`, and the day that it is in each order that gives one."""
    if len(text) > _LONGEST:
        return "", {}
    bare = _NOISE.sub("", _TIME.sub("", text.casefold())).strip(" ,.'")
    found = re.fullmatch(r"(\d{4})(\d\d)(\d\d)", bare) or _PARTS.fullmatch(bare)
    if not found:
        return "", {}
    first, second, third = found.groups()
    if first.isdigit() and (len(first) == 4 or "年" in bare):
        orders = {"ymd": (first, second, third)}
    else:
        orders = {"dmy": (third, second, first), "mdy": (third, first, second)}
        # 27/03/04 may begin with its year, but 04-Mar-27, which is how Excel shows a date, does not.
        orders |= {"ymd": (first, second, third)} if len(third) <= 2 and second.isdigit() else {}
    days = {}
    for order, (year, month, day) in orders.items():
        with suppress(ValueError):
            if len(year) in (2, 4):
                days[order] = date(int(year) + (2000 if len(year) == 2 else 0), _month(month), int(day))
    return re.sub(r"\d+", lambda digits: "yyyy" if len(digits[0]) == 4 else "n", bare.replace(" ", "")), days


def length_meant(text: str, heading: str = "") -> Length | None:
    """Such as "12 months", or "12" under "valid for (months)"."""
    found = re.fullmatch(r"(\d{1,3})[ -]?(\w*)", text.casefold())
    if not found:
        return None
    said = [found[2]] if found[2] else re.findall(r"[^\W\d_]+", re.sub(r"\w['’]", "", heading.casefold()))
    units = [unit for names, unit in _UNITS.items() if any(re.fullmatch(names, word) for word in said)]
    return Length(*(int(found[1]) * each for each in units[0])) if len(units) == 1 else None


def last_day_of(length: Length, first: date) -> date:
    """Twelve months from 14 March end on 13 March."""
    year, month = divmod(first.year * 12 + first.month - 1 + length.months, 12)
    day = min(first.day - 1, monthrange(year, month + 1)[1])
    return date(year, month + 1, 1) + timedelta(days=day + length.days - 1)


def day_numbered(text: str) -> list[date]:
    """A date cell that has lost its format shows a number. That is a date only in a column known to hold dates."""
    found = re.fullmatch(r"(\d{5})([.,]\d+)?", text)
    return [date(1899, 12, 30) + timedelta(days=int(found[1]))] if found and int(found[1]) in SERIALS else []


def _month(text: str) -> int:
    named = (number for number, name in enumerate(_MONTHS.split(), 1) if len(text) >= 3 and name.startswith(text))
    return next(named, None) or int(text)
