"""Asking the desk for the usage spreadsheet. Unlike a booking's dates, these are taken to lie in the past."""

import re
from calendar import monthrange
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta

from pydantic import JsonValue

from bot.chat.grammar.details import Details, details_of
from bot.chat.grammar.intent import Ask, Intent, Outcome, Wish, one_instrument, wish_of
from bot.chat.grammar.reading import QUOTED_BACK, Say, Scene
from bot.chat.grammar.times.when import Day, When
from bot.chat.grammar.tokens import Token, has_any, values
from ledger.booking.usage import ExportUsage
from ledger.core.callers import Role
from ledger.core.values import UserText

Days = tuple[date, date]

# Phrases that mean something only here, so they stay out of the vocabulary that every message is read with.
# They are matched without their spaces.
_OPTIONS = {
    "xlsx|excel|workbook": ("format", "xlsx"),
    "csv": ("format", "csv"),
    "(per|by)day|daily|按[天日]|每天": ("per", "day"),
    "(per|by)week|weekly|按周|每周": ("per", "week"),
    "(per|by)month|monthly|按月|每月": ("per", "month"),
    "(per|by)year|yearly|按年|每年": ("per", "year"),
    "(in)?total|合计|总计": ("per", "all"),
    "thisyear|今年": ("years_ago", "0"),
    "lastyear|去年": ("years_ago", "1"),
    "(per|by|and)(person|user|instrument)|export|download|spreadsheet|file|导出|下载|表格|文件|一份": ("", ""),
}
_YEAR_OR_MONTH = re.compile(r"(20\d\d)(?:年|[-/年](0?[1-9]|1[0-2])月?)?")
_LONGEST_PHRASE = 4
_UNREAD = ("number", "vague", "repeat", "impossible", "time", "length", "days", "part", "unit", "negation", "shift")
_RELATIVE = ("shift", "week_shift", "relative_day", "weekday", "weekend")


def _gather(details: Details, scene: Scene) -> tuple[Wish, Details]:
    tokens = details.words
    # The grammar reads a year that belongs to a day. One that it leaves over stands alone, or with a month.
    for with_years in (False, True):
        rest, options = _without_options(tokens, with_years)
        details = details_of(rest, scene)
        if not (unread := next((each.text for each in details.tokens if _is_unread(each)), None)):
            break
    days = [each for each in details.tokens if each.has("day")]
    unread = unread or next((each.text for each in days if len(each["day"].dates) > 1), None)
    more: dict[str, JsonValue] = {name: options[name] for name in ("format", "per") if name in options}
    try:
        first, last = _period(days, options, rest, scene.today)
        more |= {name: day.isoformat() for name, day in (("first", first), ("last", last)) if day}
    except ValueError:
        unread = unread or " ".join(each.text for each in days)
    wish = wish_of("usage", details)
    person = wish.person or next(iter(values(details.tokens, "mention")), None)
    several = len(details.people) > 1 or len(days) > 2
    wish = wish.but(when=When(), person=person, more=more, manner=unread)
    return wish, replace(details, tokens=(), several=several)


def _is_unread(token: Token) -> bool:
    """Leaving out a name or a period would send another file than the one that was asked for."""
    if token.has("filler", "usage", "plain", "near_miss", "a", "pronoun", "day"):
        return False
    return token.has(*_UNREAD) or (token.has("unknown") and token.text.isascii())


def _without_options(tokens: Sequence[Token], with_years: bool) -> tuple[list[Token], dict[str, str]]:
    rest: list[Token] = []
    options: dict[str, str] = {}
    index = 0
    while index < len(tokens):
        for stop in range(min(index + _LONGEST_PHRASE, len(tokens)), index, -1):
            run = tokens[index:stop]
            if not has_any(run, "instrument") and (found := _option(run, with_years and "year" not in options)):
                options |= found
                index = stop
                break
        else:
            rest.append(tokens[index])
            index += 1
    return rest, options


def _option(run: Sequence[Token], with_years: bool) -> dict[str, str] | None:
    text = "".join(each.text for each in run).replace(" ", "")
    if with_years and (found := _YEAR_OR_MONTH.fullmatch(text)):
        return {"year": found[1]} | ({"month": found[2]} if found[2] else {})
    return next(({name: value} for pattern, (name, value) in _OPTIONS.items() if re.fullmatch(pattern, text)), None)


def _period(
    days: Sequence[Token], options: dict[str, str], said: Sequence[Token], today: date
) -> tuple[date | None, date | None]:
    """Raises ValueError if the days do not fit together."""
    year = today.year - int(options["years_ago"]) if "years_ago" in options else int(options.get("year", 0))
    spans = [_span(each["day"], today) for each in days]
    if year and not spans:
        months = [int(options["month"])] * 2 if "month" in options else [1, 12]
        spans = [(date(year, months[0], 1), date(year, months[1], monthrange(year, months[1])[1]))]
    elif not spans:
        return None, None
    elif "month" in options or (year and any(re.search(r"\d{4}", each.text) for each in days)):
        raise ValueError
    first, last = spans[0][0], spans[-1][1]
    if days and not has_any(said, *_RELATIVE) and not any(re.search(r"\d{4}", each.text) for each in days):
        if year:  # It is written last, as in "November to February 2027".
            last = _in_year(last, year)
            first = max(each for each in (_in_year(first, year - 1), _in_year(first, year)) if each <= last)
        else:
            first = max(
                each for each in (_in_year(first, today.year - 1), _in_year(first, today.year)) if each <= today
            )
            last = min(each for each in (_in_year(last, first.year), _in_year(last, first.year + 1)) if each >= first)
    words = {each.text for each in said}
    if len(spans) == 1 and not (days and days[0]["day"].listed):
        if words & {"since", "以来", "起", "至今"} or ("from" in words and first == last):
            return first, None
        if words & {"before", "之前", "以前"}:
            return None, first - timedelta(days=1)
        if words & {"after", "之后", "以后"}:
            return last + timedelta(days=1), None
        if has_any(said, "until"):
            return None, last
    return first, last


def _span(day: Day, today: date) -> Days:
    if day.weekday is not None:
        return (latest := today - timedelta(days=(today.weekday() - day.weekday) % 7)), latest
    return day.stretch or (day.dates[0], day.dates[0])


def _in_year(day: date, year: int) -> date:
    """The end of February stays its end."""
    ends_month = day.day == monthrange(day.year, day.month)[1]
    return date(year, day.month, monthrange(year, day.month)[1] if ends_month else day.day)


def _act(wish: Wish, scene: Scene) -> Outcome:
    if wish.manner:
        return Say("ask.usage_how", {"word": UserText(wish.manner[:QUOTED_BACK])}, unread=True)
    instrument = one_instrument(wish, scene) if wish.instruments or wish.near_misses else None
    if isinstance(instrument, Ask):
        return instrument
    person = wish.person and wish.person[:64]
    return ExportUsage.model_validate({**wish.more, "instrument": instrument and instrument.id, "person": person})


def _asks_for_usage(details: Details, scene: Scene) -> bool:
    """To the proposer, a bare "usage" asks for help, and 使用情况 for what is free."""
    if scene.role == Role.DESK:
        return details.has("usage") and not details.has("request", "decline", "approve")
    return any(each.has("usage") and len(each.senses) == 1 for each in details.tokens) and not details.when.has_time


INTENTS = (
    Intent(name="usage", role=Role.DESK, cues=("usage",), claims=_asks_for_usage, rank=10, gather=_gather, act=_act),
)
