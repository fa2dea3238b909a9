"""Words and numbers that look like a time or a length, and may be none. Such a token is `unsure` or `vague`."""

from functools import cache

from bot.chat.grammar.times.clocks import clock_of
from bot.chat.grammar.tokens import Match, Rules, Senses, has_any
from bot.chat.grammar.vocabulary import vocabulary
from ledger.core.callers import Role

BEFORE_AMOUNTS, AFTER_AMOUNTS = Rules(), Rules()

_A_TIME = ("number", "clock", "part", "weekday", "relative_day", "ordinal", "choice", "next")


@BEFORE_AMOUNTS.rule("the|a? w=instrument")
def _a_plate(m: Match) -> Senses | None:
    """ "I ran a plate on the qPCR" and "to plate them" name no plate reader, though PLATE is its id."""
    entry = vocabulary().phrases.get((m["w"].text,))
    is_a_word = (
        entry is not None and not entry.senses.keys().isdisjoint(("work", "counted")) and m.elsewhere("instrument")
    )
    is_used_so = m.tokens[m.first].has("a") or m.before().has("number", "my", "to", "ordinal", "last", "unknown")
    return {"work": True} if is_a_word and is_used_so else None


@BEFORE_AMOUNTS.rule("w=namesake")
def _tom(m: Match) -> Senses | None:
    """Tom is not tomorrow, also where the lab has none."""
    before = m.before(2) if m.before().has("break") and m.before(2).has("thanks", "regards") else m.before()
    named = before.has("behalf", "aside", "thanks", "regards") and not before.has("to")
    named |= not m.before().text and m.after().has("after_a_name", "possessive")  # "Tom can have it".
    return {"unknown": True, "capital": True} if named or m["w"].has("capital") else None


@BEFORE_AMOUNTS.rule("n=number")
def _the_last_two(m: Match) -> Senses | None:
    """ "Shift the last two to 2pm" names no hours from two."""
    is_a_count = m.before().has("last", "next", "ordinal") and not m["n"].text.isdigit() and m.after().has("to")
    return {"count": m["n"]["number"]} if is_a_count else None


@BEFORE_AMOUNTS.rule("w=now")
def _now_block_it(m: Match) -> Senses | None:
    """ "Now book the HPLC on Monday" only goes on with the talk."""
    opens = not m.before().text or m.before().has("break", "yes", "joint")
    opens |= m.after().has("question") and not m.before().has("from", "until", "to", "for")  # "Is Monday free now?"
    return (
        {"filler": True} if opens and m["w"].text == "now" and m.elsewhere("weekday", "relative_day", "month") else None
    )


@BEFORE_AMOUNTS.rule("arriving")
def _he_is_coming(m: Match) -> Senses | None:
    """ "He's coming Monday" is about no "coming Monday"."""
    return {"filler": True} if m.before().has("subject", "statement") else None


@BEFORE_AMOUNTS.rule("the|device? n=model")
def _the_980(m: Match) -> Senses | None:
    is_named_so = (
        m.stop - m.first > 1 or m.before().has("instrument") or m.after().has("instrument") or clock_of(m["n"]) is None
    )
    return {"instrument": m["n"]["model"]} if is_named_so and not m.after().has("counted", "work", "dash") else None


@BEFORE_AMOUNTS.rule(
    "w=nickname|instrument dash? mark=unknown|a|neutral", "mark=unknown|a|neutral day_mark? w=nickname|instrument"
)
def _box_b(m: Match) -> Senses | None:
    among, mark = m["w"].senses.get("nickname") or m["w"]["instrument"], f" {m['mark'].text}"
    meant = tuple(each for each in among if m.scene.lab.instrument_or_retired(each).name.lower().endswith(mark))
    is_an_article = m["mark"].has("a") and (m["mark"].start < m["w"].start or m.after().has("filler", "unit", "couple"))
    return {"instrument": meant} if len(among) > 1 and meant and not is_an_article else None


@BEFORE_AMOUNTS.rule("mark=unknown|a|neutral")
def _a_not_b(m: Match) -> Senses | None:
    """ "Sorry, A not B" and "B is fine", in talk of Glovebox A or B."""
    lab = m.scene.lab
    named = {one for each in m.tokens for one in each.senses.get("instrument", ())} or m.scene.subject.instruments
    names = {lab.instrument_or_retired(each).name.lower()[:-1] + m["mark"].text for each in named}
    meant = tuple(each.id for each in lab.instruments if each.name.lower() in names) if names else ()
    is_contrasted = has_any((m.before(), m.after()), "not", "revise", "correction")
    is_no_article = not m["mark"].has("a") or (is_contrasted and not m.after().has("filler", "unit"))
    return {"instrument": meant} if meant and is_no_article and not m.after().has("work", "counted") else None


@BEFORE_AMOUNTS.rule("n=number w=unknown")
def _13c(m: Match) -> Senses | None:
    return {"work": True} if m["n"].end == m["w"].start and m["w"].text.isascii() and len(m["w"].text) < 3 else None


@BEFORE_AMOUNTS.rule("w=each_weekday")
def _thursdays_slot(m: Match) -> Senses | None:
    """ "Thursdays HPLC" has lost its apostrophe, if the sender has that booking."""
    weekday, after = int(m["w"]["each_weekday"][1]), m.after()
    own = (
        each
        for each in (*m.scene.held, *m.scene.others)
        if each.instrument in after.senses.get("instrument", ()) or after.has("booking")
    )
    is_theirs = any(m.scene.lab.day_of(each.slot.start).weekday() == weekday for each in own)
    return {"weekday": weekday} if is_theirs and not m.elsewhere("number", "clock", "every") else None


@BEFORE_AMOUNTS.rule("label_word? n=number")
def _approve_8(m: Match) -> Senses | None:
    """At the desk, where requests are many and times few."""
    request, before = f"R{m['n']['number']}", m.before()
    is_ordered = before.has("order", "booking", "look") or (before.has("and") and m.before(2).has("request"))
    ends = not m.after().has("dash", "to", "unit", "meridiem", "oclock", "day_mark", "month", "ordinal_suffix", "a")
    ends &= not m.after().has("month_mark", "year_mark", "of")
    ends |= m.after().has("dash") and not m.after(2).has("number", "clock")
    known = m.scene.role is Role.DESK and not m["n"].has("pronoun") and m.scene.dates_of(request)
    return {"request": request} if known and is_ordered and ends else None


@BEFORE_AMOUNTS.rule("w=pronoun")
def _the_14_jan_one(m: Match) -> Senses | None:
    """It is a booking, and neither the first of January nor one o'clock."""
    is_dated = m.before().has("month") and m.before(2).has("number", "ordinal") and m.before(3).has("the", "my")
    return {"pronoun": True, "booking": True} if is_dated and m["w"].has("number") else None


@BEFORE_AMOUNTS.rule("w=nickname")
def _nickname(m: Match) -> Senses | None:
    """ "The LC" and "the PCR machine", where nothing else is named."""
    is_held = any(each.instrument in m["w"]["nickname"] for each in m.scene.held)
    if (
        is_held
        and m.before().has("my", "possessive", "weekday", "relative_day")
        and not m.after().has("work", "counted")
    ):
        return {"instrument": m["w"]["nickname"]}  # "My sort".
    if (
        m.elsewhere("instrument")
        or m.after().has("work", "counted")
        or (m["w"].has("work") and m.before().has("aside", "my"))
    ):
        return None
    is_sure = m["w"].has("device") or m.after().has("device") or m.before().has("the", "book")
    return {"instrument": m["w"]["nickname"]} if is_sure else {"unknown": True, "near_miss": m["w"]["nickname"]}


@BEFORE_AMOUNTS.rule("a=instrument dash|break|device? b=instrument")
def _two_names_of_one(m: Match) -> Senses | None:
    """ "The Bruker XRD"."""
    meant = tuple(each for each in m["a"]["instrument"] if each in m["b"]["instrument"])
    return {"instrument": meant} if meant else None


@BEFORE_AMOUNTS.rule("either_one i=instrument statement|possessive free", "any|either_one i=instrument")
def _any_of_them(m: Match) -> Senses | None:
    return {**m["i"].senses, "whichever": True}


@BEFORE_AMOUNTS.rule("w=counted")
def _surname(m: Match) -> Senses | None:
    """The 张 of 三张 counts slides; that of 帮张伟 is a name."""
    word = m["w"]
    if word.language != "zh" or len(word.text) > 1 or len(word.senses) > 1:
        return None
    counts = m.before().has("number", "vague", "a", "work", "counted", "pronoun", "week_shift")
    return None if counts else {"unknown": True}


@BEFORE_AMOUNTS.rule("but")
def _any_time_but(m: Match) -> Senses | None:
    after = m.after(2) if m.after().has("the", "at", "in", "on", "from", "between") else m.after()
    excepts = has_any(m.tokens[: m.first], "any", "whole", "all", "query")
    return {"vague": True} if excepts and after.has(*_A_TIME) else None


@BEFORE_AMOUNTS.rule("n=number:1 w=oclock")
def _a_bit(m: Match) -> Senses | None:
    """一点 is "a bit" as often as it is one o'clock."""
    placed = m.before().has("part", "to", "dash", "from") or m.after().has(
        "fraction", "number", "to", "dash", "start_mark"
    )
    return {"vague": True} if (m["n"].text, m["w"].text) == ("一", "点") and not placed else None


@BEFORE_AMOUNTS.rule("n=number w=day_mark")
def _second_of_its_kind(m: Match) -> Senses | None:
    """2号液相 may be the second HPLC."""
    numbers_it = m.after().has("instrument") and m["n"]["number"] <= 5 and not m.before().has("month_mark", "month")
    return {"vague": True} if numbers_it else None


@BEFORE_AMOUNTS.rule("w=unknown")
def _zulu(m: Match) -> Senses | None:
    return (
        {"zone": "UTC"} if m["w"].text == "z" and m.before().has("colon") and m.before().end == m["w"].start else None
    )


@AFTER_AMOUNTS.rule("length dash? age")
def _three_weeks_old(m: Match) -> Senses | None:
    return {"work": True}


@AFTER_AMOUNTS.rule("n=length")
def _length_of_each(m: Match) -> Senses | None:
    """ "3 runs of 30 min" and "the 4 hour samples" do not say how long the instrument is needed."""
    multiplied = (m.before(2) if m.before().has("of") else m.before()).has("count")
    describes = m.after().has("work", "counted") and (m.before().has("the", "my") or m.elsewhere("count"))
    lead = m.before(2) if m.before().has("a") else m.before()
    if lead.has("aside", "work") and m.after().has("work", "counted") and m.after().language == "en":
        return {"work": True}
    if describes and m.after().language == "en" and m.elsewhere("dash", "to", "until"):
        return {"work": True}
    return {**m["n"].senses, "unsure": True} if multiplied or (describes and m.after().language == "en") else None


@AFTER_AMOUNTS.rule("i=instrument")
def _something_else_of_that_name(m: Match) -> Senses | None:
    """ "The HPLC room", and "the old microscope" where the lab's is the confocal one."""
    word, before = m["i"], m.before()
    is_another = (
        word.has("partial") and word.text in _devices() and before.has("unknown", "modifier") and m.before(2).has("the")
    )
    return {**word.senses, "unsure": True} if is_another or m.after().has("adjunct") else None


@cache
def _devices() -> set[str]:
    return {"".join(phrase) for phrase in vocabulary().of_kind("device")}
