"""The grammar of days, shared by all languages."""

from collections.abc import Iterable
from datetime import date, timedelta

from bot.chat.grammar.times.calendar import (
    WEEK,
    coming,
    dates_of,
    month_of,
    named_month,
    nearest_date,
    week_of,
)
from bot.chat.grammar.times.when import Day
from bot.chat.grammar.tokens import Match, Rules, Senses, Token, values

DAYS = Rules()

HAN_WEEKDAYS = "一二三四五六日"
_STARTS_A_TIME = ("meridiem", "oclock", "dash", "to", "hour_mark")


def as_day(dates: Iterable[date | None]) -> Senses:
    found = tuple(sorted({each for each in dates if each}))
    return {"day": Day(dates=found)} if found else {"impossible": True}


def _tense(ahead: int) -> Senses:
    return {"past_tense": True} if ahead < 0 else {}


def _starts_a_time(m: Match) -> bool:
    """Of a number just matched. In "add 16 and 23 to my series" it does not."""
    return m.after().has(*_STARTS_A_TIME, "unit", "until") and not m.after(2).has("my")


def _count(token: Token) -> int:
    return int(token["ordinal"] if token.has("ordinal") else token["number"])


def day_of_month(today: date, number: int) -> Senses:
    months = (month_of(today, ahead) for ahead in range(2))
    dates = [first.replace(day=number) for first, last in months if 1 <= number <= last.day]
    ahead = tuple(each for each in dates if each >= today)[:1]
    return {"day": Day(dates=ahead, number_only=True)} if ahead else {"impossible": True}


@DAYS.rule("n=number ordinal_suffix")
def _ordinal(m: Match) -> Senses | None:
    return {"ordinal": m["n"]["number"], "dated": True}


@DAYS.rule("n=number day_mark")
def _numbered_day(m: Match) -> Senses | None:
    # "3号" before an instrument or a thing numbers that thing.
    return None if m.after().has("device", "label_word") else {"ordinal": m["n"]["number"], "dated": True}


@DAYS.rule("n=number month_mark")
def _numbered_month(m: Match) -> Senses | None:
    return {"month": m["n"]["number"], "leads": True} if 1 <= m["n"]["number"] <= 12 else None


@DAYS.rule("d=iso")
def _iso_date(m: Match) -> Senses | None:
    year, month, number = m["d"]["iso"]
    return as_day([nearest_date(m.today, month, number, year or 1)])


@DAYS.rule("d=holiday")
def _holiday(m: Match) -> Senses | None:
    is_a_name = m.after().has("unknown") and m.elsewhere("month")  # "The Christmas closure is 24 December to …".
    return {"work": True} if is_a_name else as_day([nearest_date(m.today, *divmod(m["d"]["holiday"], 100))])


@DAYS.rule("d=figures")
def _date_in_figures(m: Match) -> Senses | None:
    token = m["d"]
    if token.has("dotted"):
        in_range = m.before().has("dash", "to", "and") and m.before(2).has("clock", "number", "meridiem")
        timed = m.after().has(*_STARTS_A_TIME) or m.before().has("at", "from", "until") or in_range
        timed |= m.after().has("until") and m.after(2).has("dotted")
        dated = token.text.endswith(".") and m.after().text and not in_range
        if not dated and (timed or not m.elsewhere("clock", "meridiem", "oclock", "dotted", "dash")):
            return {"clock": token["dotted"]}
    one, other, *rest = token["figures"]
    year = (rest[0] if rest[0] > 99 else 2000 + rest[0]) if rest else None
    found = _in_year(m, year, (one, other), (other, one))
    return {"clock": token["dotted"]} if "impossible" in found and token.has("dotted") else found


@DAYS.rule("the? unit:week after next")
def _week_after_next(m: Match) -> Senses | None:
    return {"day": Day(stretch=week_of(m.today, 2))}


@DAYS.rule(
    "the? n=ordinal|last w=weekday of|in s=shift unit:month",
    "the? n=ordinal|last w=weekday of|in month=month",
    "s=week_shift a? month_mark of? n=ordinal|last a? w=weekday",
    "month=month of? n=nth|last a? w=weekday",
)
def _weekday_of_month(m: Match) -> Senses | None:
    if "month" in m and m["n"].has("dated") and m.after().has("number", "ordinal"):
        return None
    first, last = _month_meant(m)
    if m["n"].has("last"):
        return as_day([coming(m["w"]["weekday"], last - timedelta(days=6))])
    found = coming(m["w"]["weekday"], first) + (min(m["n"]["ordinal"], 6) - 1) * WEEK
    return as_day([found if first <= found <= last else None])


@DAYS.rule(
    "the? n=ordinal|last week_of|unit:week in? month=month",
    "the? n=ordinal|last week_of s=shift unit:month",
    "month=month of? n=nth|last a? unit:week|week_mark|days",
    "s=week_shift a? month_mark of? n=nth|last a? unit:week|week_mark|days",
)
def _week_of_month(m: Match) -> Senses | None:
    """The first is the 1st to the 7th, and the last is its last seven days."""
    if m.tokens[m.stop - 1].senses.get("days", WEEK.days) != WEEK.days:
        return None
    first, last = _month_meant(m)
    start = last - timedelta(days=6) if m["n"].has("last") else first + (min(m["n"]["ordinal"], 6) - 1) * WEEK
    return {"day": Day(stretch=(start, min(start + timedelta(days=6), last)))} if first <= start <= last else None


def _month_meant(m: Match) -> tuple[date, date]:
    if "month" in m:
        return named_month(m.today, m["month"]["month"])
    return month_of(m.today, m["s"].senses.get("shift", m["s"].senses.get("week_shift")))


@DAYS.rule("the? n=ordinal of? s=shift unit:month", "s=week_shift a? month_mark of? n=ordinal")
def _day_of_shifted_month(m: Match) -> Senses | None:
    first, _ = _month_meant(m)
    return as_day([nearest_date(m.today, first.month, m["n"]["ordinal"], first.year)])


def _dated(m: Match) -> Senses | None:
    year = m["y"]["number"] if "y" in m else None
    if year is not None and "marked" not in m:
        starts_time = m.after().has("dash", "to") and m.after(2).has("number") and m.after(2)["number"] > 99
        if not 2000 <= year <= m.today.year + 3 or starts_time:
            return None
    if "comma" in m and year is None:
        return None
    return _in_year(m, year, (m["m"]["month"], _count(m["n"])))


def _in_year(m: Match, year: int | None, *months_and_days: tuple[int, int]) -> Senses:
    found = as_day(nearest_date(m.today, *each, year) for each in months_and_days)
    is_past = "day" in found and not year and found["day"].dates[-1] < m.today
    return {"day": Day(dates=found["day"].dates, any_year=True)} if is_past else found


@DAYS.rule("the? n=ordinal|number of|dash? m=month comma=break|dash? y=number?")
def _day_then_month(m: Match) -> Senses | None:
    """In "2-4 Nov 12" and "at 2 Nov 12" the first number is a time; in "12 Nov 2-4" the second is."""
    if m["m"].has("leads") or _count(m["n"]) > 31:
        return None
    if "y" not in m and m.after().has("number", "ordinal"):
        is_time = m.before().has("at", "dash", "to", "until", "from", "and", "past") and m["n"].has("number")
        ends_no_range = m.before().has("to", "from") and not m.before(2).has("number", "clock", "meridiem")
        is_time &= not (ends_no_range and m.after(2).has("dash"))  # "To 11 Jan 9-12".
        may_be_the_day = is_time or m.after().has("ordinal") or not m.after(2).has(*_STARTS_A_TIME, "for", "unit")
        if may_be_the_day and not m.after(2).has("meridiem", "oclock"):
            return None
    return _dated(m)


@DAYS.rule("y=number marked=year_mark m=month n=ordinal|number", "m=month the? n=ordinal|number comma=break? y=number?")
def _month_then_day(m: Match) -> Senses | None:
    is_no_day = m["n"].has("number") and (m.after().has("meridiem", "oclock") or m["n"]["number"] > 2000)
    return None if is_no_day else _dated(m)


@DAYS.rule("w=weekday n=number")
def _monday_16(m: Match) -> Senses | None:
    found, to_a_day = day_of_month(m.today, m["n"]["number"]), m.after().has("to", "dash") and m.after(2).has("weekday")
    is_a_time = m.after().has(*_STARTS_A_TIME, "until", "unit", "for", "month", "counted") and not to_a_day
    fits = "day" in found and found["day"].dates[0].weekday() == m["w"]["weekday"]
    return (
        found if fits and not is_a_time and m.elsewhere("meridiem", "clock", "dash", "until", "to", "weekday") else None
    )


@DAYS.rule("on n=number")
def _on_15(m: Match) -> Senses | None:
    """ "At 8pm on 15"."""
    ends = not m.after().text or m.after().has("break", "at", "for", "from")
    return day_of_month(m.today, m["n"]["number"]) if ends and m.before().has("meridiem", "clock", "oclock") else None


@DAYS.rule("shift? w=weekday the? n=ordinal", "the n=ordinal|number", "n=dated")
def _day_alone(m: Match) -> Senses | None:
    token = m["n"]
    is_one_of = m.after().has("pronoun") and not token.has("dated")
    if is_one_of or m.after().has("meridiem", "oclock", "counted", "label_word", "free", "unit"):
        return None
    if token.has("number") and (
        token.has("spelled", "pronoun") or m.after().has("dash", "to", "plural") or m.before().has("my")
    ):
        return None
    if not token.has("dated", "number") and "w" not in m and (_count(token) < 3 or m.after().has("work", "unknown")):
        return None
    found = day_of_month(m.today, _count(token))
    if "w" in m and "day" in found and found["day"].dates[0].weekday() != m["w"]["weekday"]:
        return as_day([*found["day"].dates, coming(m["w"]["weekday"], m.today)])
    return found


@DAYS.rule(
    "d=day to|dash|until n=ordinal|number",
    "n=ordinal|number to|dash|until d=day",
    "n=ordinal|number j=and d=day",
    "d=day j=and n=ordinal|number",
)
def _two_days_of_a_month(m: Match) -> Senses | None:
    """ "Jan 12 to 14", and "17 and 24 Nov"."""
    word, leads = m["n"], m["n"].start < m["d"].start
    timed = m.before().has("at", "dash", "to", "day") if leads else _starts_a_time(m)
    if len(m["d"]["day"].dates) != 1 or not any(map(str.isdigit, m["d"].text)) or (timed and word.has("number")):
        return None
    known = m["d"]["day"].dates[0]
    other = nearest_date(m.today, known.month, _count(word), known.year)
    if other is None or (other >= known if leads else other <= known):
        return None
    first, last = sorted((known, other))
    return {**as_day([first, last]), "both": True} if "j" in m else {"day": Day(stretch=(first, last), listed=True)}


@DAYS.rule(
    "a=number? break? b=number? break? c=number break d=day", "d=day break a=ordinal|number break|and b=ordinal|number"
)
def _more_days_of_a_month(m: Match) -> Senses | None:
    """16、18、20号, and "Nov 10, 12 and 17"."""
    known, words = m["d"]["day"].dates, [m[each] for each in "abc" if each in m]
    is_listed = m["d"].text.endswith(("号", "日")) if "c" in m else not m.after().has(*_STARTS_A_TIME, "unit", "until")
    if not (known and is_listed) or m.before().has("dash", "to", "at"):
        return None
    return {
        **as_day([*known, *(nearest_date(m.today, known[0].month, _count(each), known[0].year) for each in words)]),
        "both": True,
    }


@DAYS.rule("a=ordinal|number break d=both")
def _a_third_day(m: Match) -> Senses | None:
    if not m["d"].has("day"):  # The word "both" is of that kind too.
        return None
    known = m["d"]["day"].dates
    is_one = known and _count(m["a"]) < known[0].day and not m.before().has("dash", "to", "at")
    return (
        {**as_day([*known, known[0].replace(day=_count(m["a"]))]), "both": True} if is_one and _count(m["a"]) else None
    )


@DAYS.rule("d=both pronoun|week_shift? days")
def _those_days(m: Match) -> Senses | None:
    return m["d"].senses


@DAYS.rule("the? s=shift unit:year", "s=year_shift")
def _named_year(m: Match) -> Senses | None:
    year = m.today.year + m["s"].senses.get("shift", m["s"].senses.get("year_shift"))
    if m.after().has("month", "day"):
        return {"number": year, "year": True}
    return {"day": Day(stretch=(date(year, 1, 1), date(year, 12, 31)))}


@DAYS.rule("y=year d=day")
def _day_of_that_year(m: Match) -> Senses | None:
    return as_day(nearest_date(m.today, each.month, each.day, m["y"]["number"]) for each in m["d"]["day"].dates)


@DAYS.rule("m=month of|break? y=number", "y=number year_mark|dash? m=month")
def _month_of_a_year(m: Match) -> Senses | None:
    year = m["y"]["number"]
    return (
        {"day": Day(stretch=month_of(date(year, m["m"]["month"], 1), 0)), "a_month": True}
        if 2000 < year < 2200
        else None
    )


@DAYS.rule("week_mark n=number|day_mark")
def _then_a_weekday(m: Match) -> Senses | None:
    """那周日 is "then Sunday", and not "that week"."""
    is_one = not m.before().has("day", "ordinal") and m["n"].text in HAN_WEEKDAYS
    return {"weekday": HAN_WEEKDAYS.index(m["n"].text)} if is_one else None


@DAYS.rule("s=week_shift a? w=weekday")
def _weekday_of_week(m: Match) -> Senses | None:
    ahead = m["s"]["week_shift"]
    return {**as_day([coming(m["w"]["weekday"], week_of(m.today, ahead)[0])]), **_tense(ahead)}


@DAYS.rule("the? s=shift|week_shift a? u=unit:week|unit:month|month_mark|weekend", "the? u=weekend")
def _named_stretch(m: Match) -> Senses | None:
    if (
        m["u"].has("weekend") and m.after().has("of") and m.after(2).has("day", "number")
    ):  # "The weekend of 23-24 January".
        return {"filler": True}
    ahead = m["s"].senses.get("shift", m["s"].senses.get("week_shift", 0))
    if m["u"].has("month_mark") or m["u"].senses.get("unit") == "month":
        return {"day": Day(stretch=month_of(m.today, ahead)), **_tense(ahead)}
    first, last = week_of(m.today, ahead)
    first = last - timedelta(days=1) if m["u"].has("weekend") else first
    return {"day": Day(stretch=(first, last)), **_tense(ahead)}


@DAYS.rule("the? middle dash? m=month", "m=month of? middle")
def _middle_of_a_month(m: Match) -> Senses | None:
    """As an end, it is the 15th."""
    return as_day([named_month(m.today, m["m"]["month"])[0].replace(day=15)]) if m.before().has("until", "to") else None


@DAYS.rule("the? end_of d=weekday|relative_day")
def _end_of_a_day(m: Match) -> Senses | None:
    return m["d"].senses if m.before().has("until", "to") else None


@DAYS.rule(
    "the? e=end_of|start_of the? u=month|day|number|unit:week|unit:month|unit:year",
    "u=month|day|month_mark|year_mark of? e=last_part year_mark?",
    "u=number year_mark year_mark? e=last_part",
    "u=day year_mark|month_mark e=last_part",
    "u=unit:year|unit:month dash? e=until",
)
def _end_of_a_stretch(m: Match) -> Senses | None:
    """ "The end of March", "the end of 2027", 年底."""
    word, unit = m["u"], m["u"].senses.get("unit")
    if m["e"].has("until") and m["e"].text != "end":
        return None
    stretch: tuple[date, date] | None
    if word.has("month"):
        stretch = named_month(m.today, word["month"])
    elif word.has("day"):
        stretch = word["day"].stretch
    elif unit == "week":
        stretch = week_of(m.today, 0)
    elif unit == "month" or word.has("month_mark"):
        stretch = month_of(m.today, 0)
    else:
        year = word.senses.get("number", m.today.year)
        stretch = (date(year, 1, 1), date(year, 12, 31)) if 2000 < year < 2200 else None
    return as_day([stretch[0 if m["e"].has("start_of") else 1]]) if stretch else None


@DAYS.rule("s=week_shift")
def _softened_verb(m: Match) -> Senses | None:
    """The 下 of 约下 only softens the verb, and the 上 of 上流式 is one."""
    is_of_a_time = m.after().has("unit", "a", "number", "part", "fraction", "length", "month_mark", "oclock")
    return None if is_of_a_time and not m.before().has("book", "want", "look", "cancel") else {"filler": True}


@DAYS.rule("the? w=weekday after next")
def _weekday_after_next(m: Match) -> Senses | None:
    return as_day(each + WEEK for each in _next(m["w"]["weekday"], m.today))


def _next(weekday: int, today: date) -> tuple[date, date]:
    """ "Next Saturday", said on a Friday, is tomorrow to some and eight days on to others."""
    return coming(weekday, today + timedelta(days=1)), coming(weekday, week_of(today, 1)[0])


@DAYS.rule("the? s=shift w=weekday")
def _shifted_weekday(m: Match) -> Senses | None:
    weekday, shift = m["w"]["weekday"], m["s"]["shift"]
    if shift < 0:
        return {"day": Day(dates=(coming(weekday, m.today - WEEK),)), "past_tense": True}
    if shift == 0:
        return as_day([coming(weekday, m.today + timedelta(days=m["s"].has("ahead")))])
    return as_day(_next(weekday, m.today))


@DAYS.rule("w=weekday")
def _weekday(m: Match) -> Senses | None:
    return {"day": Day(weekday=m["w"]["weekday"])}


@DAYS.rule("d=day w=vague|number")
def _more_weekdays(m: Match) -> Senses | None:
    """The 三五 of 下周一三五."""
    dates, numerals = dates_of(m["d"]["day"], m.today)[:1], "一二三四五六"
    if not (dates and m["d"].text[-1] in numerals and len(m["w"].text) > 1 and set(m["w"].text) <= set(numerals)):
        return None
    more = (coming(numerals.index(each), dates[0]) for each in m["w"].text)
    return None if m.after().has("oclock", "unit", "a") else {**as_day([*dates, *more]), "both": True}


@DAYS.rule("d=relative_day")
def _relative_day(m: Match) -> Senses | None:
    ahead = m["d"]["relative_day"]
    return {**as_day([m.today + timedelta(days=ahead)]), **_tense(ahead)}


@DAYS.rule("the? open_day")
def _next_open_day(m: Match) -> Senses | None:
    named = next((token["instrument"][0] for token in m.tokens if token.has("instrument")), "")
    return as_day([m.scene.lab.next_open_day(m.today, m.scene.lab.instrument(named))])


@DAYS.rule("n=days from|after|on d=day")
def _days_from(m: Match) -> Senses | None:
    """In "a week from Monday"; but "for 3 days from Monday" is a length and a start."""
    is_british = m.tokens[m.first + 1].has("on") and m["n"]["days"] == WEEK.days
    if not is_british and (m.before().has("for") or m.tokens[m.first + 1].has("on")):
        return None
    has_a_length = m.elsewhere("length") or m.tokens[m.first + 1].has("after")
    if (m["n"]["days"] % 7 and not has_a_length) or m["d"]["day"].stretch:
        return None
    return as_day(each + timedelta(days=m["n"]["days"]) for each in dates_of(m["d"]["day"], m.today))


@DAYS.rule("in|for|within? the? last n=days")
def _last_days(m: Match) -> Senses | None:
    return {"day": Day(stretch=(m.today - timedelta(days=m["n"]["days"]), m.today))}


@DAYS.rule("n=days d=day")
def _a_week_tomorrow(m: Match) -> Senses | None:
    british = m["n"]["days"] == WEEK.days and not m.before().has("for", "in") and m["d"]["day"].dates
    return as_day(each + WEEK for each in m["d"]["day"].dates) if british else None


@DAYS.rule("d=day u=unit:week")
def _monday_week(m: Match) -> Senses | None:
    """A week on Monday."""
    goes_on = m.after().has("of", "after", "start_mark", "from", "day") or m.elsewhere("repeat")
    goes_on |= m.after().has("number") and not m.after(2).has("dash", "to", "until", "meridiem", "oclock")  # "Week 3".
    is_british = not (goes_on or m["d"]["day"].stretch)
    return as_day(each + WEEK for each in dates_of(m["d"]["day"], m.today)) if is_british else None


@DAYS.rule("in n=days", "n=days afterwards|from_now")
def _days_ahead(m: Match) -> Senses | None:
    weeks, days = divmod(m["n"]["days"], 7)
    weekday = next((each.weekday for each in values(m.tokens, "day") if each.weekday is not None), None)
    if not days and weekday is not None:  # "Tuesday in two weeks" may come before two weeks are up, or after.
        that_week = coming(weekday, week_of(m.today, weeks)[0])
        return as_day([that_week, coming(weekday, m.today + weeks * WEEK)])
    return as_day([m.today + timedelta(days=m["n"]["days"])])


@DAYS.rule("in|within? the? next n=days")
def _next_days(m: Match) -> Senses | None:
    return {"day": Day(stretch=(m.today, m.today + timedelta(days=m["n"]["days"])))}
