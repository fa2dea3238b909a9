"""Words and numbers that look like a time or a length, and may be none. Such a token is `unsure` or `vague`."""

from bot.chat.grammar.tokens import Match, Rules, Senses, has_any

BEFORE_AMOUNTS, AFTER_AMOUNTS = Rules(), Rules()

_A_TIME = ("number", "clock", "part", "weekday", "relative_day", "ordinal", "choice", "next")


@BEFORE_AMOUNTS.rule("w=namesake")
def _tom(m: Match) -> Senses | None:
    """Tom is not tomorrow."""
    before = m.before(2) if m.before().has("break") and m.before(2).has("thanks", "regards") else m.before()
    named = before.has("behalf", "aside", "thanks", "regards") and not before.has("to")
    if not (named or (m["w"].has("capital") and m["w"].has("relative_day"))):
        return None
    dated = m.elsewhere("weekday", "relative_day", "month", "iso")
    return {"unknown": True, "capital": True} | ({} if dated else {"unsure": True})


@BEFORE_AMOUNTS.rule("w=counted")
def _surname(m: Match) -> Senses | None:
    """The 张 of 三张 counts slides; that of 帮张伟 is a name."""
    word = m["w"]
    if word.language != "zh" or len(word.text) > 1 or len(word.senses) > 1:
        return None
    counts = m.before().has("number", "vague", "hazy", "a", "work", "counted", "pronoun", "week_shift")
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


@AFTER_AMOUNTS.rule("n=length")
def _length_of_each(m: Match) -> Senses | None:
    """ "3 runs of 30 min" and "the 4 hour samples" do not say how long the instrument is needed."""
    multiplied = (m.before(2) if m.before().has("of") else m.before()).has("count")
    describes = m.after().has("work", "counted") and (m.before().has("the", "my") or m.elsewhere("count"))
    return {**m["n"].senses, "unsure": True} if multiplied or (describes and m.after().language == "en") else None


@AFTER_AMOUNTS.rule("i=instrument")
def _something_else_of_that_name(m: Match) -> Senses | None:
    """ "The HPLC room", and "the old microscope" where the lab's is the confocal one."""
    word, before = m["i"], m.before()
    modified = (
        before.has("unknown", "work", "modifier") and not before.has("aside") and not m.before(2).has("instrument")
    )
    alone = word.has("partial") and not m.elsewhere("instrument")
    doubtful = m.after().has("adjunct") or (alone and (modified or m.after(2).has("ish")))
    return {**word.senses, "unsure": True} if doubtful else None


@AFTER_AMOUNTS.rule("w=device")
def _another_device(m: Match) -> Senses | None:
    """ "The HPLC and the plate reader" names something that the lab does not book."""
    if not m.elsewhere("instrument") or m["w"].has("work", "counted") or m.after().text == ":":
        return None
    for side in (m.before, m.after):
        distance = 1
        while side(distance).has("device", "of", "dash", "symbol") or side(distance).text in ("(", ")"):
            distance += 1
        if side(distance).has("instrument"):
            return None
    return {**m["w"].senses, "unsure": True}
