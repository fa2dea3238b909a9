"""Counting days, weeks and months from today."""

from calendar import monthrange
from collections.abc import Iterable
from datetime import date, timedelta

from bot.chat.grammar.times.when import Day

WEEK = timedelta(days=7)
# "3 November", said on the 6th, is a slip about this year rather than a plan for the next.
_RECENT = timedelta(days=90)


def coming(weekday: int, since: date) -> date:
    """The first such weekday on or after that date."""
    return since + timedelta(days=(weekday - since.weekday()) % 7)


def dates_of(day: Day, today: date) -> tuple[date, ...]:
    if day.weekday is None:
        return day.dates
    first = coming(day.weekday, today)
    return (first, first + WEEK) if first == today else (first,)


def nearest_date(today: date, month: int, number: int, year: int | None = None) -> date | None:
    """None if there is no such day. Without a year, it is the first that is not long past."""
    for each in (year,) if year else range(today.year - 1, today.year + 2):
        if 2000 <= each < 2200 and 1 <= month <= 12 and 1 <= number <= monthrange(each, month)[1]:
            found = date(each, month, number)
            if year or found >= today - _RECENT:
                return found
    return None


def month_of(today: date, ahead: int) -> tuple[date, date]:
    year, month = divmod(today.year * 12 + today.month - 1 + ahead, 12)
    return date(year, month + 1, 1), date(year, month + 1, monthrange(year, month + 1)[1])


def months_on(day: date, months: int) -> date:
    first, last = month_of(day, months)
    return first.replace(day=min(day.day, last.day))


def named_month(today: date, month: int) -> tuple[date, date]:
    return month_of(today, (month - today.month) % 12)


def week_of(today: date, ahead: int = 0) -> tuple[date, date]:
    monday = today - timedelta(days=today.weekday()) + ahead * WEEK
    return monday, monday + timedelta(days=6)


def first_of_each_weekday(days: Iterable[date]) -> list[date]:
    return sorted({each.weekday(): each for each in sorted(days, reverse=True)}.values())
