"""The grammar of runs of days, and of what else can be read only once the times are."""

from datetime import timedelta

from bot.chat.grammar.times.calendar import (
    dates_of,
    named_month,
    week_of,
)
from bot.chat.grammar.times.days import as_day
from bot.chat.grammar.times.when import Day
from bot.chat.grammar.tokens import Match, Rules, Senses

STRETCHES = Rules()  # Applied after the times, which have the first claim on "to".


@STRETCHES.rule("w=due|by statement? on|by? day")
def _deadline(m: Match) -> Senses | None:
    """ "The paper is due Friday" gives the reason for a request, if that has a day of its own."""
    about_work = m["w"].has("due") or m.before().has("work", "counted")
    return {"work": True} if about_work and m.elsewhere("day") and not m.after().has("time") else None


@STRETCHES.rule("from|between? a=day to|dash|until b=day", "between a=day and b=day")
def _from_day_to_day(m: Match) -> Senses | None:
    firsts, end = dates_of(m["a"]["day"], m.today), m["b"]["day"]
    if len(firsts) != 1 or len(lasts := dates_of(end, firsts[0] + timedelta(days=1))[:2]) == 0:
        return None
    if (len(lasts) > 1 and end.weekday is None) or lasts[0] <= firsts[0]:
        return None
    if m["a"]["day"].weekday == lasts[0].weekday() and end.weekday is None:  # "Monday - 9 Nov" is one day.
        return None
    return {"day": Day(stretch=(firsts[0], lasts[0]), listed=True)}


@STRETCHES.rule("s=slash")
def _separator(m: Match) -> Senses | None:
    """In "HPLC / Monday / 2-4" the slashes part fields; in "Monday / Tuesday" one offers a choice."""
    spaced = m.before().end < m["s"].start and m["s"].end < m.after().start
    alike = m.before().senses.keys() & m.after().senses.keys()
    return {"filler": True, "symbol": True} if spaced and not alike else None


@STRETCHES.rule("in? m=month")
def _whole_month(m: Match) -> Senses | None:
    return None if m["m"].has("filler") else {"day": Day(stretch=named_month(m.today, m["m"]["month"]))}


@STRETCHES.rule("the? week_of d=day", "d=day week_mark")
def _week_of_a_day(m: Match) -> Senses | None:
    days = dates_of(m["d"]["day"], m.today)
    return {"day": Day(stretch=week_of(days[0], 0)), "a_week": True} if days else None


@STRETCHES.rule("the? d=days_on|next_day")
def _beside_the_day_spoken_of(m: Match) -> Senses | None:
    """ "The day before, then"."""
    days, ahead = m.scene.subject.when.days[:1], m["d"].senses.get("days_on", 1)
    is_its_own = m.elsewhere("day") or m.before().has("me", "until", "to") or m.after().has("my", "the")
    return None if is_its_own or not days else as_day([days[0] + timedelta(days=ahead)])
