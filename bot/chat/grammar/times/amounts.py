"""The grammar of numbers, counts and lengths, shared by all languages."""

from bot.chat.grammar.times.clocks import LEADS_A_TIME, as_clock, clock_of
from bot.chat.grammar.times.when import Clock
from bot.chat.grammar.tokens import Match, Rules, Senses, has_any
from ledger.core.lab import DAY_MINUTES

AMOUNTS = Rules()  # Applied first, so that no count or length is taken for a day.

_UNITS = {"minute": 1, "hour": 60, "day": DAY_MINUTES, "week": 7 * DAY_MINUTES}
_LONGEST = 3660 * DAY_MINUTES


def as_length(minutes: float) -> Senses | None:
    # "1.30 hours" is not 78 minutes to the one who wrote it.
    return {"length": int(minutes)} if 0 < minutes <= _LONGEST and minutes == int(minutes) else None


@AMOUNTS.rule("a=number dash? b=number|ordinal")
def _tens_and_units(m: Match) -> Senses | None:
    kind = "number" if m["b"].has("number") else "ordinal"
    tens, units = m["a"]["number"], m["b"][kind]
    if not (m["a"].language == m["b"].language == "en" and tens >= 20 and tens % 10 == 0 and 0 < units < 10):
        return None
    return {kind: tens + units, "spelled": True}


@AMOUNTS.rule("counted|label_word a=number dash|to b=number")
def _numbered_samples(m: Match) -> Senses | None:
    """ "Samples 1-8" is no time, unless it is said to be one."""
    return None if m.after().has("meridiem", "oclock", "unit", "hour_mark", "month") else {"work": True}


@AMOUNTS.rule("a? fortnight")
def _a_fortnight(m: Match) -> Senses | None:
    return {"length": 14 * DAY_MINUTES, "days": 14}


@AMOUNTS.rule("a? couple unit:hour")
def _a_couple_of_hours(m: Match) -> Senses | None:
    return {"length": 120}


@AMOUNTS.rule("a=number to|dash|or b=number a? c=counted", "a=number|decimal dash|a? w=work|unknown? c=counted")
def _count(m: Match) -> Senses | None:
    """ "24 samples" and "63x" are about the work."""
    if m.before().has("month") or m["a"].has("pronoun"):
        return None
    if m["c"].has("times") and (m["a"].senses.get("number", 0) < 4 or "b" in m or m.after().has("number")):
        # "2x" may be twice, and "9-11 x3" is three times.
        return None
    ends_range = m.before().has("dash", "to") and m.before(2).has("number", "clock", "meridiem")
    if ends_range or ("w" in m and m.before().has(*LEADS_A_TIME)) or ("b" in m and m.after().has("work")):
        return None
    return {"work": True, "count": True}


@AMOUNTS.rule("number count")
def _two_96_well_plates(m: Match) -> Senses | None:
    return {"work": True, "count": True} if m.before().has("for", "aside", "break", "filler") else None


@AMOUNTS.rule("n=number whole")
def _two_whole_days(m: Match) -> Senses | None:
    return {"filler": True} if m["n"].language == "zh" and m.before().has("day_mark", "weekday") else None


@AMOUNTS.rule("the? n=ordinal|shift|any|next my|the? w=work|counted|label_word")
def _which_of_the_work(m: Match) -> Senses | None:
    """ "The second batch" and "any objective" say nothing of time."""
    return None if m.before().has("month", "weekday") else {"work": True}


@AMOUNTS.rule("n=number work")
def _wavelength(m: Match) -> Senses | None:
    """ "The 488 laser": a number that can be no time."""
    could_be_a_time = m["n"]["number"] < 200 or clock_of(m["n"]) is not None
    return None if could_be_a_time and not m.before().has("the") else {"work": True}


@AMOUNTS.rule("t=thanks|please|greeting title")
def _form_of_address(m: Match) -> Senses | None:
    """ "Thanks, Prof" names nobody whom the time is for."""
    return m["t"].senses if m.after().has("break", "symbol", "particle", "me") or not m.after().text else None


@AMOUNTS.rule("p=part")
def _greeting(m: Match) -> Senses | None:
    """ "Morning! Confocal at 2?" is not about the morning."""
    opens = all(token.has("symbol", "greeting") for token in m.tokens[: m.first])
    return (
        {"greeting": True}
        if opens and (m.after().has("break", "symbol") or m.after().text == "~") and m.after(2).text
        else None
    )


@AMOUNTS.rule("label_word n=number")
def _label(m: Match) -> Senses | None:
    """ "Room 204"; but in "my sample 2-4pm" the number is a time."""
    timed = m.after().has("meridiem", "oclock", "dash", "to", "until", "unit", "month", "month_mark", "day_mark", "a")
    return None if timed else {"work": True}


@AMOUNTS.rule("a=number dash|to|or b=number|decimal a? u=unit")
def _rough_length(m: Match) -> Senses | None:
    """ "2-3 hours" is no length, and no time either; "14-16h" and "1400-1600 hrs" are times."""
    if m["u"]["unit"] == "hour" and m["b"].senses.get("number", 0) >= 100:
        return None
    german = m["u"].has("hour_mark") and m["b"].senses.get("number", 0) >= 9 and not m.before().has("for")
    return None if german or m.before().has("month", "unit") else {"vague": True, "rough": True}


@AMOUNTS.rule("h=number mark=hour_mark n=number?")
def _hours_or_clock(m: Match) -> Senses | None:
    """ "2h15" and "14h30" are written alike, so what they are is left open until the rest has been read."""
    if "n" in m and (m["n"].start != m["mark"].end or len(m["n"].text) != 2 or m.after().has("unit:minute", "unit")):
        return None
    if "n" not in m and m.after().has("number") and m.after(2).senses.get("unit") == "minute":
        return None
    hours, minutes = m["h"]["number"], m["n"].senses.get("number", 0)
    if hours >= 100:
        return as_clock(clock_of(m["h"]))
    clock = Clock.written(hours, minutes, padded=len(m["h"].text) == 2)
    if clock is None or m.before().has("for", "in", "next"):
        return as_length(hours * 60 + minutes) if minutes < 60 else None
    return {"either": clock}


@AMOUNTS.rule("c=colon unit:hour", "for c=colon")
def _length_like_a_clock(m: Match) -> Senses | None:
    hours, minutes = m["c"]["colon"]
    if not m.tokens[m.stop - 1].has("unit"):  # "At 2 for 1:30", but not "book it for 1:30".
        timed = has_any(m.tokens[: m.first], "at", "from", "meridiem", "clock")
        return (
            as_length(hours * 60 + minutes)
            if timed and hours < 5 and not m.after().has("meridiem", "to", "dash")
            else None
        )
    return (
        as_length(hours * 60 + minutes)
        if hours < 5 and not m.before().has("dash", "to", "at")
        else as_clock(m["c"]["clock"])
    )


@AMOUNTS.rule(
    "n=number|a and a f=fraction u=unit",
    "n=number a f=fraction a? u=unit",
    "n=number|decimal|a dash|a|more? u=unit and a f=fraction",
    "n=number a? u=unit:hour f=fraction:30",
    "n=number|decimal dash|a|more? u=unit",
    "n=a more? u=unit",
)
def _amount_of_time(m: Match) -> Senses | None:
    count, unit = m["n"], m["u"]["unit"]
    if unit not in _UNITS or (count.has("a") and count.language != "en"):
        return None
    if unit == "hour" and count.text.isdigit() and len(count.text) == 4:
        return as_clock(clock_of(count))
    ends_range = m.before().has("dash", "to") and m.before(2).has("clock", "dotted")
    if unit == "hour" and count.has("dotted") and (ends_range or count["decimal"] >= 5):  # "14.00-16.00 hrs".
        return as_clock(count["dotted"])
    if unit == "hour" and ends_range and count.senses.get("number", 0) >= 9:  # "14:00-16 hrs" may be either.
        return {"vague": True}
    amount = count.senses.get("number", count.senses.get("decimal", 1)) + m["f"].senses.get("fraction", 0) / 60
    minutes = round(amount * _UNITS[unit], 6)
    if count.has("decimal") and minutes % 5:
        return {"vague": True}
    found, more = as_length(minutes), {"extra": True} if has_any(m.tokens[m.first : m.stop], "extra") else {}
    if found and unit in ("day", "week") and minutes % DAY_MINUTES == 0:
        return {**found, "days": int(minutes // DAY_MINUTES), **more}
    return found and {**found, **({unit: True} if unit in ("hour", "minute") else {}), **more}


@AMOUNTS.rule("n=number a half=length:30")
def _and_a_half(m: Match) -> Senses | None:
    """一个半小时 is an hour and a half."""
    return as_length(m["n"]["number"] * 60 + 30) if m["half"].language == "zh" else None


@AMOUNTS.rule("h=hour and? n=minute", "h=hour n=number mark=minute_mark?")
def _hours_and_minutes(m: Match) -> Senses | None:
    minutes = m["n"].senses.get("length", m["n"].senses.get("number"))
    if (
        m["n"].has("number")
        and "mark" not in m
        and (minutes not in (15, 30, 45) or (not m.after().has("break") and m.after().text))
    ):
        return None
    return as_length(m["h"]["length"] + minutes) if minutes < 60 else None


@AMOUNTS.rule("length|either dash? aged")
def _age_of_a_sample(m: Match) -> Senses | None:
    """ "The 48 h time point" is not how long the instrument is needed."""
    return {"work": True}


@AMOUNTS.rule("n=number a")
def _one_of_something(m: Match) -> Senses | None:
    """The 一个 of 约一个明天的 is only an article."""
    article = m["n"].language == "zh" and m["n"]["number"] == 1 and m.before().has("book", "want")
    return (
        {"filler": True}
        if article and not m.after().has("fraction", "more", "vague", "unit", "length", "month_mark")
        else None
    )


@AMOUNTS.rule("n=number")
def _two_for_to(m: Match) -> Senses | None:
    return (
        {"to": True, "aside": True}
        if m["n"].text == "2" and m.before().has("want") and m.after().has("book", "want")
        else None
    )


@AMOUNTS.rule("w=from|until b=break")
def _heading(m: Match) -> Senses | None:
    """ "Start: 2pm, end: 4pm"."""
    return m["w"].senses if m["b"].text == ":" else None


@AMOUNTS.rule("lasting n=length", "n=length cap")
def _lasting(m: Match) -> Senses | None:
    return m["n"].senses


@AMOUNTS.rule("unit:hour")
def _an_hour(m: Match) -> Senses | None:
    counted = m.before().has("any", "next", "soonest", "free", "another", "last", "ordinal", "extra")
    return {"length": 60} if counted and m.tokens[m.first].has("one") else None
