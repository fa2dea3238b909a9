"""The days on which a form's time comes again."""

from collections.abc import Iterator
from datetime import date, timedelta
from itertools import islice
from typing import Literal

from bot.console.forms import Form
from ledger.cards.bundles import MOST_PARTS
from ledger.core.tools import Action, Day, Moment


class _Repeat(Action):
    start: Moment
    end: Moment
    every: Literal["day", "workday", "week", "fortnight", "month", "month_by_weekday"]
    until: Day

    def falls_on(self, first: date, day: date) -> bool:
        return {
            "day": True,
            "workday": day.weekday() < 5,
            "week": (day - first).days % 7 == 0,
            "fortnight": (day - first).days % 14 == 0,
            "month": day.day == first.day,
            "month_by_weekday": day.weekday() == first.weekday() and (day.day - 1) // 7 == (first.day - 1) // 7,
        }[self.every]

    def days_from(self, first: date) -> Iterator[date]:
        days = (first + timedelta(days=each) for each in range((self.until - first).days + 1))
        return (day for day in days if day == first or self.falls_on(first, day))


def repeats(form: Form) -> bool:
    """With only one of the two fields, the other is asked for."""
    return bool(form.text("every") or form.text("until"))


def days_of(form: Form) -> list[date]:
    """The day of its start, and each repeat. Too many stay too many, for the ledger to refuse. Raises `ConfigError`."""
    repeat = form.action(_Repeat)
    first = form.lab.day_of(repeat.start)
    if repeat.until < first:
        raise form.mistake("invalid.ends_first")
    return list(islice(repeat.days_from(first), MOST_PARTS + 1))
