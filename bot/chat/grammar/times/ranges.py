"""The grammar of starts, ends, ranges and windows, shared by all languages."""

from datetime import timedelta

from bot.chat.grammar.reading import Memory
from bot.chat.grammar.times.amounts import as_length
from bot.chat.grammar.times.clocks import TIME, clock_of
from bot.chat.grammar.times.when import NOON, Clock, When
from bot.chat.grammar.tokens import Match, Rules, Senses, Token, has_any

RANGES = Rules()


def _said(**said: object) -> Senses:
    return {"time": When.model_validate(said)}


def _in_part(clock: Clock, part: Token) -> Clock:
    return clock.model_copy(update={"part": part["part"]}) if part.has("part") else clock


@RANGES.rule("in n=length|either", "n=length afterwards|from_now")
def _from_now(m: Match) -> Senses | None:
    minutes = m["n"]["length"] if m["n"].has("length") else m["n"]["either"].minute
    return _said(moment=m.scene.this_minute + timedelta(minutes=minutes))


@RANGES.rule("n=length later")
def _later_than_now(m: Match) -> Senses | None:
    """Only where there is nothing else that it could be later than."""
    is_alone = m.scene.memory == Memory() and not m.elsewhere("day", "clock", "request", "my", "pronoun")
    return _from_now(m) if is_alone and has_any(m.tokens[:1], "book") else None


@RANGES.rule("next n=length")
def _the_next_gap(m: Match) -> Senses | None:
    return _said(soonest=True, minutes=m["n"]["length"]) if m.after().has("gap", "booking") else None


@RANGES.rule("w=within|in? the? next n=length", "w=within n=length")
def _the_next_hours(m: Match) -> Senses | None:
    now = m.scene.this_minute
    if not m.tokens[m.stop - 2].has("next") and (m.elsewhere("day", "clock") or m["w"].language != "en"):
        return None
    if m.after().has("gap", "booking"):
        return None
    if "w" not in m:
        return _said(moment=now, minutes=m["n"]["length"])
    end = (now + timedelta(minutes=m["n"]["length"])).astimezone(m.scene.lab.zone)
    if m["n"]["length"] > NOON:
        return None
    return _said(moment=now, end=Clock(minute=end.hour * 60 + end.minute), window=True, loose=True)


@RANGES.rule("from? now start_mark?")
def _now(m: Match) -> Senses | None:
    return _said(moment=m.scene.this_minute)


@RANGES.rule(
    f"w=between|within a={TIME} z=zone? p=part? and|to|dash on? e=day? b={TIME} inside=within?",
    f"from? a={TIME} z=zone? start_mark? on? d=day? p=part? break? to|until"
    f" on? e=day|next_day? q=part? at? b={TIME} inside=within?",
    f"from? a={TIME} z=zone? on? d=day? p=part? dash dash? e=day|next_day? b={TIME} inside=within?",
    f"a={TIME} and b={TIME} inside=within",
)
def _range(m: Match) -> Senses | None:
    start, end = clock_of(m["a"]), clock_of(m["b"])
    if start is None or end is None or m["p"].has("today"):
        return None
    if "d" in m and m["a"].has("number") and "e" not in m and not m.after().has("day", "on"):
        return None
    if "z" in m and m.tokens[m.stop - 2].has("dash") and not m.after().has("zone"):
        return None  # "3pm UTC-5".
    if m["b"].has("either") and not m["a"].has("either") and m["b"]["either"].minute < 9 * 60:
        return None  # "2pm - 2h" gives a length.
    said = When(
        start=_in_part(start, m["p"]),
        end=_in_part(end, m["q"]),
        end_day=m["e"].senses.get("day", m["e"].senses.get("next_day")),
        window="w" in m or "inside" in m,
        zone=m["z"].senses.get("zone"),
    )
    return {"time": said, "range": True, **({"start_day": m["d"]["day"]} if "d" in m else {})}


@RANGES.rule("r=range on? d=next_day")
def _ends_next_day(m: Match) -> Senses | None:
    return None if m["r"]["time"].end_day else {**m["r"].senses, "time": m["r"]["time"].but(end_day=m["d"]["next_day"])}


@RANGES.rule("r=range on? d=day p=part?", "r=range p=part")
def _end_of_range(m: Match) -> Senses | None:
    """What follows a range is about its end only if its start has the like: "6pm Friday to 8am Monday"."""
    said: When = m["r"]["time"]
    if said.start is None or said.end is None or m["p"].has("today"):
        return None
    if ("d" in m and (said.end_day or not m["r"].has("start_day"))) or (
        "d" not in m and not (said.start.part or said.end_day)
    ):
        return None
    said = said.but(end=_in_part(said.end, m["p"]), end_day=m["d"].senses.get("day", said.end_day))
    return {**m["r"].senses, "time": said}


@RANGES.rule(f"done_by c={TIME}")
def _done_by(m: Match) -> Senses | None:
    """After a start, "done by 4" is the end. With a length it only bounds a search."""
    started = has_any(m.tokens[: m.first], "clock", "at", "from")
    clock = clock_of(m["c"])
    return _said(end=clock) if clock and started and not m.elsewhere("length", "any", "either") else None


@RANGES.rule(f"after c={TIME}", f"from? c={TIME} afterwards")
def _after(m: Match) -> Senses | None:
    return _said(start=clock, window=True, loose=True) if (clock := clock_of(m["c"])) else None


@RANGES.rule(f"before c={TIME}", f"c={TIME} beforehand")
def _before(m: Match) -> Senses | None:
    return _said(end=clock, window=True, loose=True) if (clock := clock_of(m["c"])) else None


@RANGES.rule(f"w=until|to|dash on? e=day? at? c={TIME}", "c=clock end_mark")
def _until(m: Match) -> Senses | None:
    if m["w"].has("dash") and not m.before().has("time"):
        return None
    if m["w"].has("to") and m["c"].has("number") and not m.before().has("time"):
        return None
    clock = clock_of(m["c"])
    return _said(end=clock, end_day=m["e"].senses.get("day")) if clock else None


@RANGES.rule(f"at|from at? c={TIME} start_mark?", "c=clock start_mark?")
def _at(m: Match) -> Senses | None:
    return _said(start=clock) if (clock := clock_of(m["c"])) else None


@RANGES.rule("c=either")
def _clock_or_length(m: Match) -> Senses | None:
    clock: Clock = m["c"]["either"]
    has_start = any(token.has("time") and (token["time"].start or token["time"].moment) for token in m.tokens)
    if m["c"].text == "1 h" and m.elsewhere("range", "length"):  # A proton spectrum.
        return {"work": True}
    if has_start or m.elsewhere("any", "soonest") or clock.minute < 6 * 60:
        return as_length(clock.minute)
    return (
        _said(start=clock) if m.elsewhere("length", "either") or clock.minute >= 13 * 60 or clock.minute % 60 else None
    )


@RANGES.rule("c=number")
def _hour_beside_a_day(m: Match) -> Senses | None:
    """ "Tomorrow 2 for an hour", and "10, tonight"; but "confocal 2 tomorrow" may name a second confocal."""
    after = m.after(2) if m.after().has("break") else m.after()
    beside = m.before().has("day", "part", "revise") or after.has("day", "part")
    if (
        (m["c"].has("pronoun") and not m.after().has("for"))
        or not beside
        or m.after().has("unknown", "work", "a", "of")
        or m.elsewhere("time")
    ):
        return None
    if m.before().has("instrument", "device") and not m.elsewhere("part"):
        return None
    return _said(start=clock) if (clock := clock_of(m["c"])) else None


@RANGES.rule(
    "before|after|lasting my|the|a? unknown|work|filler|other? landmark|meal",
    "landmark|meal beforehand|afterwards",
    "meal",
)
def _landmark(m: Match) -> Senses | None:
    """ "Before my class" only explains a slot whose ends are given."""
    exact = any(token.has("range") and not token["time"].window for token in m.tokens)
    return {"filler": True} if exact and (m.stop - m.first > 1 or m.before().has("day", "at", "filler")) else None


@RANGES.rule("w=after|before lunch", "lunch w=afterwards|beforehand")
def _around_lunch(m: Match) -> Senses | None:
    edge = {"start": Clock(minute=13 * 60)} if m["w"].has("after", "afterwards") else {"end": Clock(minute=NOON)}
    return {**_said(**edge, window=True, loose=True), "unsure": True}


@RANGES.rule("then")
def _afterwards(m: Match) -> Senses | None:
    return {"filler": True, "also": True} if m.elsewhere("range") else None


@RANGES.rule("say t=time|length|day")
def _say(m: Match) -> Senses | None:
    return m["t"].senses if m.before().has("break", "day") else None


@RANGES.rule("z=zone")
def _stray_zone(m: Match) -> Senses | None:
    """A zone counts only next to a time, since its letters may as well be an abbreviation of the lab's."""
    neighbours = (m.before(), m.before(2), m.after(), m.after(2))
    return None if has_any(neighbours, "time") else {"vague": True}


@RANGES.rule("n=number")
def _instead_of_ten(m: Match) -> Senses | None:
    clock = clock_of(m["n"])
    return (
        _said(start=clock)
        if clock and m.before().has("not") and m.before(2).has("time") and m.before(2)["time"].start
        else None
    )


@RANGES.rule("n=number:1 a a?")
def _just_an_article(m: Match) -> Senses | None:
    return {"filler": True} if m["n"].language == "zh" else None
