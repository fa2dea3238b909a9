"""Asking what was used. Unlike a booking's days, these are taken to lie in the past."""

import re
from calendar import monthrange
from datetime import date, timedelta
from itertools import pairwise
from typing import get_args

from bot.chat.grammar.intent import Intent, Outcome, Question, Wish
from bot.chat.grammar.reading import Say, Scene
from bot.chat.grammar.said import Said
from bot.chat.grammar.times.when import Day, When
from bot.chat.grammar.tokens import has_any
from ledger.booking.use.hours import ExportUsage, MyHours, Per
from ledger.core.callers import Role

_DAY = timedelta(days=1)


def _gather(wish: Wish, said: Said) -> tuple[Wish, None]:
    today = said.message.scene.today
    days = [each for each in said.core if each.has("day")]
    spans = [_span(each["day"], today) for each in days]
    year = next((each["number"] for each in said.core if 2000 < each.senses.get("number", 0) < 2200), None)
    if year and not spans:
        spans = [(date(year, 1, 1), date(year, 12, 31))]
    words = (*said.core, *(each for run in said.tails for each in said.tokens_at(run)))
    is_unread = any(
        each.has("vague", "impossible", "fraction", "label", "figures") and not said.covers(each) for each in words
    )
    if (is_unread and not spans) or any(len(each["day"].dates) > 1 for each in days):
        return wish.tagged("unclear").but(when=When()), None
    if any(one.has("for") and two.has("unknown") for one, two in pairwise(words)) and not wish.instruments:
        wish = wish.tagged("stranger")
    if not spans:
        return wish.but(when=When()), None
    first, last = spans[0][0], spans[-1][1]
    # A month or a date with no year is the last one that has begun.
    if (
        first > today
        and has_any(said.words, "month", "month_mark", "figures")
        and not any(re.search("[0-9]{4}", each.text) for each in days)
        and not has_any(said.words, "shift", "week_shift")
    ):
        first = _in_year(first, first.year - 1)
        last = min(each for each in (_in_year(last, first.year), _in_year(last, first.year + 1)) if each >= first)
    return wish.but(when=When(stretch=(first, last))), None


def _span(day: Day, today: date) -> tuple[date, date]:
    if day.weekday is not None:
        return (latest := today - (today.weekday() - day.weekday) % 7 * _DAY), latest
    return day.stretch or (day.dates[0], day.dates[0])


def _in_year(day: date, year: int) -> date:
    """The end of February stays its end."""
    ends_month = day.day == monthrange(day.year, day.month)[1]
    return date(year, day.month, monthrange(year, day.month)[1] if ends_month else day.day)


def _usage(wish: Wish, scene: Scene) -> Outcome:
    if wish.has("unclear") and not wish.when.stretch:
        raise Question("day", Say("ask.which_period"))
    if wish.has("stranger") and not wish.people:
        raise Question("person", Say("ask.who"), wish=wish.but(note=None))  # "Usage for" a name that is nobody's.
    first, last = wish.when.stretch or (None, None)
    if first and last and wish.has("since", "before", "after", "up_to"):
        bounds = {
            "since": (first, None),
            "before": (None, first - _DAY),
            "after": (last + _DAY, None),
            "up_to": (None, last),
        }
        first, last = next(bounds[each] for each in bounds if wish.has(each))
    if scene.role is not Role.DESK and wish.people and not wish.has("own"):
        return Say(scene.who_takes(), outcome="refused", code="wrong_agent")
    if scene.role is not Role.DESK or wish.has("own"):
        return MyHours(first=first or scene.today.replace(day=1), last=last or scene.today)
    per = next((each for each in get_args(Per) if wish.has(each)), None)
    options = ({"per": per} if per else {}) | ({"format": "xlsx"} if wish.has("xlsx") else {})
    about = {"first": first, "last": last, "person": next(iter(wish.people), None), **options}
    return [ExportUsage.model_validate({**about, "instrument": each}) for each in wish.instruments or (None,)]


INTENTS = (Intent("usage", _usage, (ExportUsage, MyHours), ("instrument", "person", "day"), "looking", gather=_gather),)
