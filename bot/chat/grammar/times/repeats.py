"""The grammar of "every Monday for six weeks": which days, from when, and until when."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from itertools import combinations

from pydantic import Field

from bot.chat.grammar.details import Details, details_of
from bot.chat.grammar.reading import Scene
from bot.chat.grammar.times.amounts import AMOUNTS
from bot.chat.grammar.times.calendar import coming, named_month, week_of
from bot.chat.grammar.times.clocks import CLOCKS
from bot.chat.grammar.times.days import DAYS, HAN_WEEKDAYS
from bot.chat.grammar.times.lookalikes import BEFORE_AMOUNTS
from bot.chat.grammar.times.when import Day
from bot.chat.grammar.tokens import Match, Rules, Senses, Token, has_any
from ledger.core.values import Record

ENDS = ("last", "count", "span", "months")

_PATTERN, _SPANS, _BOUNDS = Rules(), Rules(), Rules()
_COUNTS = ("oclock", "unit", "a", "occasions", "month_mark", "day_mark")


class Repeat(Record):
    """What was said about the dates of a series."""

    weekdays: tuple[int, ...] = ()
    cadence: int | None = Field(None, gt=0)  # In days.
    monthly: bool = False
    nth: int | None = None  # Which of that weekday in each month; -1 for the last.
    day_of_month: int | None = None
    skipped: tuple[Day, ...] = ()
    first: Day | None = None
    last: Day | None = None
    during: tuple[date, date] | None = None
    count: int | None = None
    span: int | None = None  # In days.
    months: int | None = None
    endless: bool = False
    day: Day | None = None  # Named with no word to say that it is the first.
    aside: Day | None = None  # Named after the end, or in a remark, so it may be one to leave out.
    dates: tuple[date, ...] = ()  # Those of an offer, which follow no pattern.


def repeat_in(tokens: Sequence[Token], scene: Scene) -> tuple[dict[str, object], Details]:
    """The fields of a `Repeat` that the message gives, and the details of the rest, which has no day left."""
    row = [part for token in tokens for part in _split(token)]
    for rules in (BEFORE_AMOUNTS, _PATTERN, AMOUNTS, _SPANS, DAYS, CLOCKS, _BOUNDS):
        row = rules.apply(row, scene)
    row = [part for token in row for part in _split(token)]
    details = details_of(row, scene)
    sayings = [token["recurs"] for token in row if token.has("recurs")]
    # A correction may have dropped one, and it is not known which.
    clash = len(sayings) != sum(token.has("recurs") for token in details.tokens)
    clash |= any(token.has("day") and not token.has("recurs") for token in details.tokens)
    said: dict[str, object] = {}
    days = [each["day"].dates if "day" in each else each["dates"] for each in sayings if each.keys() & {"day", "dates"}]
    if len(days) > 1 and has_any(row, "and", "both"):
        said["dates"] = tuple(sorted({each for dates in days for each in dates}))
        sayings = [each for each in sayings if not each.keys() & {"day", "dates"}]
    for saying in sayings:
        for name, value in saying.items():
            clash |= name != "weekdays" and said.setdefault(name, value) != value
    if any(one.keys() & ENDS and "day" in two for one, two in combinations(sayings, 2)):
        said["aside"] = said["day"]
    if weekdays := {each for saying in sayings for each in saying.get("weekdays", ())}:
        said["weekdays"] = tuple(sorted(weekdays))
    return said, replace(details, clash=details.clash or clash)


def _split(token: Token) -> list[Token]:
    """One token that says two things."""
    if token.has("week_of") and token.text != "week of":
        return [token.meaning({"unit": "week"}), token.meaning({"from": True})]
    if not (token.has("recurs") and token.has("part")):
        return [token]
    return [token.meaning(_said(**token["recurs"])), token.meaning({"part": token["part"]})]


def _said(**said: object) -> Senses:
    """To the rest of the grammar it is a day, though none in particular."""
    return {"day": Day(), "recurs": said}


def _weekdays(token: Token) -> tuple[int, ...]:
    return tuple(token.senses.get("recurs", {}).get("weekdays", ()))


def _is_monthly(m: Match) -> bool:
    return any(each.senses.get("recurs", {}).get("monthly") for each in m.tokens)


def _skipping(*days: Day) -> Senses:
    return {**_said(skipped=days), "skipped": days}


def _is_pattern(m: Match) -> bool:
    return m.elsewhere("recurs", "cadence", "each_weekday", "every")


@_PATTERN.rule("excepting on|for? w=each_weekday")
def _except_mondays(m: Match) -> Senses | None:
    return _skipping(*(Day(weekday=int(each)) for each in m["w"]["each_weekday"][1:]))


@_PATTERN.rule("every? the? n=ordinal|last a? w=weekday of the unit:month")
def _first_monday_of_the_month(m: Match) -> Senses | None:
    nth = m["n"].senses.get("ordinal", -1)
    return _said(monthly=True, weekdays=(m["w"]["weekday"],), nth=nth) if nth <= 5 else None


@_PATTERN.rule("the? n=ordinal|last w=weekday of|in a=month break? b=month? break? and c=month")
def _last_friday_of_some_months(m: Match) -> Senses | None:
    first, last = (named_month(m.today, m[each]["month"]) for each in "ac")
    is_a_run = (m["c"]["month"] - m["a"]["month"]) % 12 == 1 + ("b" in m)
    said = _first_monday_of_the_month(m)
    return _said(**said["recurs"], during=(first[0], last[1])) if said and is_a_run else {"vague": True}


@_PATTERN.rule("for|in? a=month and b=month")
def _in_two_months(m: Match) -> Senses | None:
    first, last = (named_month(m.today, m[each]["month"]) for each in "ab")
    return _said(during=(first[0], last[1])) if last[0] - first[1] == timedelta(days=1) else None


@_PATTERN.rule("of? e=every unit:month|month_mark", "monthly")
def _every_month(m: Match) -> Senses | None:
    return None if m["e"].has("alternate") else _said(monthly=True)


@_PATTERN.rule("the? n=ordinal|last a? w=weekday")
def _first_monday(m: Match) -> Senses | None:
    return _first_monday_of_the_month(m) if _is_monthly(m) and not m.before().has("until", "from") else None


@_PATTERN.rule("the? n=number ordinal_suffix|day_mark")
def _the_fifteenth(m: Match) -> Senses | None:
    is_a_date = m.before().has("until", "to", "from", "month", "month_mark") or has_any(
        (m.after(), m.after(2)), "month"
    )
    return (
        _said(day_of_month=m["n"]["number"]) if _is_monthly(m) and not is_a_date and 0 < m["n"]["number"] < 32 else None
    )


@_PATTERN.rule("every? w=each_weekday")
def _mondays(m: Match) -> Senses | None:
    other = {"cadence": 14} if m.tokens[m.first].has("alternate") else {}
    return _said(weekdays=tuple(map(int, m["w"]["each_weekday"][1:])), **other)


@_PATTERN.rule("e=every|alternate w=weekday|workday|weekend")
def _every_monday(m: Match) -> Senses | None:
    word = m["w"]
    if word.has("workday") and m["e"].has("alternate"):
        return None
    days = (word["weekday"],) if word.has("weekday") else (5, 6) if word.has("weekend") else tuple(range(5))
    return _said(weekdays=days, **({"cadence": 14} if m["e"].has("alternate") else {}))


@_PATTERN.rule("alternate w=recurs")
def _alternate_mondays(m: Match) -> Senses | None:
    return _said(**m["w"]["recurs"] | {"cadence": 14})


@_PATTERN.rule("e=every|alternate n=number|ordinal:2? a? u=unit:day|unit:week|part")
def _every_two_weeks(m: Match) -> Senses | None:
    count = m["n"].senses.get("number", m["n"].senses.get("ordinal", 1)) * (2 if m["e"].has("alternate") else 1)
    if not 0 < count <= 52:
        return None
    said = _said(cadence=count * (7 if m["u"].senses.get("unit") == "week" else 1))
    return {**said, "part": m["u"]["part"]} if m["u"].has("part") else said


@_PATTERN.rule("w=weekday p=each_part")
def _monday_mornings(m: Match) -> Senses | None:
    return {**_said(weekdays=(m["w"]["weekday"],)), "part": m["p"]["each_part"]}


@_PATTERN.rule("w=workday? c=cadence")
def _daily(m: Match) -> Senses | None:
    word = m["c"]
    said = _said(cadence=word["cadence"], **({"weekdays": tuple(range(5))} if "w" in m else {}))
    return {**said, "part": word["each_part"]} if word.has("each_part") else said


@_PATTERN.rule("from? a=recurs|weekday to|dash b=weekday|number")
def _monday_to_friday(m: Match) -> Senses | None:
    first = _weekdays(m["a"]) or ((m["a"]["weekday"],) if m["a"].has("weekday") and _is_pattern(m) else ())
    in_han = m["b"].text in HAN_WEEKDAYS and not m.after().has(*_COUNTS)
    if len(first) != 1 or not (m["b"].has("weekday") or in_han) or m.before().has("shift", "week_shift"):
        return None
    last = m["b"]["weekday"] if m["b"].has("weekday") else m["b"]["number"] - 1
    days = tuple((first[0] + step) % 7 for step in range((last - first[0]) % 7 + 1))
    return _said(**m["a"].senses.get("recurs", {}) | {"weekdays": days})


@_PATTERN.rule("w=number|vague|day_mark")
def _weekdays_by_numeral(m: Match) -> Senses | None:
    """The 三 and 五 of 每周一、三、五."""
    before = m.before(2) if m.before().has("break", "and") else m.before()
    weekly = _weekdays(before) or before.senses.get("recurs", {}).get("cadence") == 14
    if not weekly or m.after().has(*_COUNTS) or not set(m["w"].text) <= set(HAN_WEEKDAYS):
        return None
    return _said(weekdays=tuple(map(HAN_WEEKDAYS.index, m["w"].text)))


@_PATTERN.rule("s=slash")
def _between_weekdays(m: Match) -> Senses | None:
    return {"and": True} if all(each.has("weekday") or _weekdays(each) for each in (m.before(), m.after())) else None


@_PATTERN.rule("times n=number")
def _x3(m: Match) -> Senses | None:
    """But "2 x 30 min" is about each date."""
    return None if m.after().has("unit", "dash", "to") else _said(count=m["n"]["number"])


@_PATTERN.rule("the? next n=number w=recurs", "for n=number w=recurs")
def _four_mondays(m: Match) -> Senses | None:
    return _said(**m["w"]["recurs"], count=m["n"]["number"]) if len(_weekdays(m["w"])) in (1, 5) else None


@_PATTERN.rule("n=number occasions", "twice")
def _three_times(m: Match) -> Senses | None:
    """ "Twice a week" does not say on which days."""
    of_each = m.after().has("a", "repeat", "recurs") and not _weekdays(m.after())
    if of_each or m.before().has("dash", "to") or (m.before().has("recurs") and m.before().text.startswith("每")):
        return {"repeat": True}
    return _said(count=m["n"].senses.get("number", 2))


@_PATTERN.rule("repeats")
def _repeating(m: Match) -> Senses | None:
    return {"filler": True} if m.elsewhere("recurs") else None


@_SPANS.rule("in|within? the? next n=days", "n=days")
def _for_six_weeks(m: Match) -> Senses | None:
    if m.before().has("in", "from") or m.after().has("afterwards", "from_now", "aged") or m["n"].text.count("-"):
        return None
    return _said(span=m["n"]["days"])


@_SPANS.rule("the? next n=number a? unit:month|month_mark", "n=number|a unit:month", "n=number a month_mark")
def _for_two_months(m: Match) -> Senses | None:
    count = m["n"].senses.get("number", 1)
    if m.before().has("in", "from", "repeat", "recurs", "week_shift") and m["n"].has("a"):
        return None
    return _said(months=count) if 0 < count <= 120 and not m.before().has("in", "from") else None


@_SPANS.rule("n=number|a unit:year", "n=number|fraction:30 y=year_mark")
def _for_a_year(m: Match) -> Senses | None:
    months = 6 if m["n"].has("fraction") else 12 * m["n"].senses.get("number", 1)
    return _said(months=months) if 0 < months <= 120 else None


@_BOUNDS.rule("excepting d=day week_mark", "d=day week_mark excepted", "excepting the? week_of d=day")
def _except_a_week(m: Match) -> Senses | None:
    days = m["d"]["day"].dates
    return _skipping(Day(stretch=week_of(days[0]))) if days else None


@_BOUNDS.rule(
    "excepting on|for? the? d=day excepted?",
    "but not on? d=day",
    "d=day excepted",
    *["s=skipped and|or|break not? d=day"] * 8,
)
def _except_a_day(m: Match) -> Senses | None:
    is_another_clause = "s" in m and m.after().has("start_mark", "end_mark", "to", "until", "dash")
    return (
        None
        if m["d"].has("recurs") or is_another_clause
        else _skipping(*m["s"].senses.get("skipped", ()), m["d"]["day"])
    )


@_BOUNDS.rule("d=day pronoun|week_mark? no")
def _a_day_that_is_not_wanted(m: Match) -> Senses | None:
    """…，17号那次不要."""
    is_a_clause = m.before().has("break") and (not m.after().text or m.after().has("break", "particle"))
    day, is_a_week = m["d"]["day"], m.tokens[m.first + 1].has("week_mark")
    return _skipping(Day(stretch=week_of(day.dates[0])) if is_a_week else day) if is_a_clause and day.dates else None


@_BOUNDS.rule("w=until|to|before d=month|a_month")
def _until_a_month(m: Match) -> Senses | None:
    """ "Until March" ends as March begins, and "through March" as it ends."""
    first, last = m["d"]["day"].stretch if m["d"].has("day") else named_month(m.today, m["d"]["month"])
    if first <= m.today and not m["w"].has("through") and not m["d"].has("day"):
        return {"vague": True}  # It may be this month's end, or next year's.
    is_a_range = m.before().has("month", "a_month")  # "February to April".
    return _said(last=Day(dates=(last if m["w"].has("through") or is_a_range else first - timedelta(days=1),)))


@_BOUNDS.rule("until|to? further_notice")
def _until_further_notice(m: Match) -> Senses | None:
    return _said(endless=True)


@_BOUNDS.rule("for? the? all|whole of? the? u=unit:week|unit:month|unit:year")
def _the_rest_of(m: Match) -> Senses | None:
    today = m.today
    ends = {"week": coming(6, today), "month": named_month(today, today.month)[1], "year": date(today.year, 12, 31)}
    return _said(last=Day(dates=(ends[m["u"]["unit"]],)))


@_BOUNDS.rule("for? the? all of? d=month")
def _the_rest_of_a_month(m: Match) -> Senses | None:
    return _said(during=named_month(m.today, m["d"]["month"]))


@_BOUNDS.rule("w=from|in? d=month e=start_mark?")
def _in_a_month(m: Match) -> Senses | None:
    if m["d"].has("filler") and "w" not in m:
        return None
    days = named_month(m.today, m["d"]["month"])
    return _said(first=Day(stretch=days)) if m["w"].has("from") or "e" in m else _said(during=days)


@_BOUNDS.rule("w=day d=day")
def _monday_the_ninth(m: Match) -> Senses | None:
    weekday, dates = m["w"]["day"].weekday, m["d"]["day"].dates
    return m["d"].senses if len(dates) == 1 and dates[0].weekday() == weekday else None


@_BOUNDS.rule("w=until|to|dash on? d=day end_mark?", "d=day end_mark")
def _until_a_day(m: Match) -> Senses | None:
    """But "18:00 to Monday 08:00" ends one date, not the series."""
    after_a_start = m.before().has("clock", "number", "either") and not m.before(2).has("dash", "to", "until")
    ends_a_slot = after_a_start and any(each.has("clock", "number", "either") for each in (m.after(), m.after(2)))
    if ends_a_slot and not m.after().has("for", "break"):
        return None
    if m["d"].has("recurs") or (m["w"].has("dash") and not m.before().has("day")):
        return None
    day = m["d"]["day"]
    if day.stretch and m["w"].has("until") and day.stretch[0] > m.today:  # Like "until March".
        return _said(last=Day(dates=(day.stretch[0] - timedelta(days=1),)))
    return _said(last=Day(dates=day.stretch[1:]) if day.stretch else day)


@_BOUNDS.rule("w=before d=day")
def _before_a_day(m: Match) -> Senses | None:
    days = m["d"]["day"].dates
    return _said(last=Day(dates=(days[0] - timedelta(days=1),))) if len(days) == 1 and not m["w"].has("by") else None


@_BOUNDS.rule("from on? d=day start_mark?", "d=day start_mark")
def _from_a_day(m: Match) -> Senses | None:
    if m["d"].has("recurs"):
        return None
    return _said(during=m["d"]["day"].stretch) if m["d"]["day"].listed else _said(first=m["d"]["day"])


@_BOUNDS.rule("d=day")
def _any_other_day(m: Match) -> Senses | None:
    day: Day = m["d"]["day"]
    if m["d"].has("recurs") or m.before().has("to", "until", "dash"):
        return None
    if m.before().has("due", "by", "but") or (m.before(2).has("but") and m.before().has("on")):
        return {"vague": True}
    if day.weekday is not None:
        said = _said(weekdays=(day.weekday,))
    else:
        said = (
            _said(during=day.stretch)
            if day.stretch
            else _said(dates=day.dates)
            if m["d"].has("both")
            else _said(day=day)
        )
    return {**{kind: value for kind, value in m["d"].senses.items() if kind != "whole" or not day.stretch}, **said}
