"""Asking what was used. Unlike a booking's days, these are taken to lie in the past."""

import re
from calendar import monthrange
from datetime import date, timedelta
from itertools import pairwise
from typing import get_args

from bot.chat.grammar.intent import Intent, Outcome, Question, Wish
from bot.chat.grammar.reading import Say, Scene
from bot.chat.grammar.said import Said
from bot.chat.grammar.times.calendar import month_of
from bot.chat.grammar.times.when import Day, When
from bot.chat.grammar.tokens import has_any
from ledger.booking.use.hours import ExportUsage, GroupHours, MyHours, OverDays, Per
from ledger.booking.use.recharge import ExportCharges, ListMissed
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
    if (
        any(
            one.has("for") and two.has("unknown") and not (two.has("group") or said.covers(two))
            for one, two in pairwise(words)
        )
        and not wish.instruments
    ):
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
    if wish.has("of_account") and not (wish.account or wish.has("say", "charges", "missed")):
        return None
    if wish.has("unclear") and not wish.when.stretch:
        raise Question("day", Say("ask.which_period"))
    if wish.has("stranger") and not (wish.people or wish.has("charges")):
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
    so_far = {
        "first": first or scene.today.replace(day=1),
        "last": last or (scene.today if first else month_of(scene.today, 0)[1]),
    }
    wish = wish.tagged(*["charges"] * bool(wish.account))
    is_own = wish.has("own") and not (wish.group or wish.has("my_group", "missed"))
    of_a_member = wish.people and scene.role is not Role.DESK and not is_own
    if scene.lab.groups and (of_a_member or wish.group or wish.has("my_group")) and not wish.has("charges", "missed"):
        return GroupHours.model_validate({**so_far, "group": wish.group, "username": next(iter(wish.people), None)})
    theirs = scene.lab.group_of(scene.username) if wish.has("my_group") or of_a_member else None
    paying = (each for each in scene.lab.groups if (wish.account or "").casefold() in map(str.casefold, each.accounts))
    theirs = next(paying, theirs)
    group = wish.group or (theirs and theirs.name)
    if scene.role is not Role.DESK and ((of_a_member and not group) or wish.has("missed")):
        return Say(scene.who_takes(), outcome="refused", code="wrong_agent")
    if (scene.role is not Role.DESK or is_own) and not wish.has("charges", "utilisation"):
        return MyHours(**so_far)
    about = {"first": first, "last": last, "person": next(iter(wish.people), None)}
    options = {
        "future": wish.has("future") or (first or scene.today) > scene.today,
        "format": "xlsx" if wish.has("xlsx") else "csv",
    }
    kind, per = _report(wish)
    per |= {"group": group} if group and kind is ExportCharges else {}
    per |= {"account": wish.account} if wish.account and kind is ExportCharges else {}
    return [
        kind.model_validate({**about, **options, **per, "instrument": each}) for each in wish.instruments or (None,)
    ]


def _report(wish: Wish) -> tuple[type[OverDays], dict[str, str]]:
    if wish.has("missed"):
        return ListMissed, {}
    if wish.has("charges", "utilisation", "per_booking"):
        return ExportCharges, {
            "per": "booking" if wish.has("per_booking") else "instrument" if wish.has("utilisation") else "account"
        }
    return ExportUsage, next(({"per": each} for each in get_args(Per) if wish.has(each)), {})


_ACTIONS = (ExportUsage, MyHours, GroupHours, ExportCharges, ListMissed)
INTENTS = (Intent("usage", _usage, _ACTIONS, ("instrument", "person", "group", "day"), "looking", gather=_gather),)
