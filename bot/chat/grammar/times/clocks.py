"""The grammar of times of day, shared by all languages."""

from bot.chat.grammar.times.when import NOON, Clock, Day
from bot.chat.grammar.tokens import Match, Rules, Senses, Token, has_any
from ledger.core.lab import DAY_MINUTES

CLOCKS = Rules()

TIME = "clock|number|either"
LEADS_A_TIME = ("at", "from", "until", "after", "before", "between")


def clock_of(token: Token) -> Clock | None:
    """The token as a time of day: `9`, `930` and `1400` are times where the grammar expects one."""
    if token.has("clock", "either"):
        clock: Clock = token["clock"] if token.has("clock") else token["either"]
        return clock
    if not token.has("number"):
        return None
    number = token["number"]
    if token.text.isdigit() and len(token.text) in (3, 4):
        return Clock.written(*divmod(number, 100), padded=len(token.text) == 4) if number % 5 == 0 else None
    return Clock.written(number, padded=token.text.startswith("0"))


def as_clock(clock: Clock | None, minutes: int = 0) -> Senses | None:
    if clock is None or (minutes and clock.minute % 60) or abs(minutes) > 59:
        return None
    minute = clock.minute + minutes
    return {"clock": clock.model_copy(update={"minute": minute})} if 0 <= minute <= DAY_MINUTES else None


@CLOCKS.rule("c=named_clock", "n=number c=named_clock")
def _noon(m: Match) -> Senses | None:
    if "n" not in m and m.before().senses.get("number") == 12:
        return None
    if "n" in m and m["n"]["number"] != 12:
        return None
    return {"clock": Clock(minute=m["c"]["named_clock"], style="marked")}


@CLOCKS.rule("e=edge")
def _opening_or_closing(m: Match) -> Senses | None:
    is_one_word = " " not in m["e"].text and m["e"].text != "eod"
    if is_one_word and not (
        m.before().has(*LEADS_A_TIME, "to") or (m.after().has("to", "until") and m.after(2).has("edge"))
    ):
        return None
    return {"clock": Clock(style=m["e"]["edge"])}


@CLOCKS.rule(
    "short_of n=fraction|number minute_mark? h=number oclock", "h=number oclock short_of n=fraction|number minute_mark?"
)
def _short_of_the_hour(m: Match) -> Senses | None:
    return as_clock(clock_of(m["h"]), -m["n"].senses.get("fraction", m["n"].senses.get("number")))


@CLOCKS.rule("h=number oclock hand_at n=number|fraction", "h=number oclock n=number a? dial_mark")
def _by_the_dial(m: Match) -> Senses | None:
    """In Cantonese, 三点踏二 and 三点两个字 are ten past three."""
    return as_clock(clock_of(m["h"]), m["n"].senses.get("fraction") or 5 * m["n"]["number"])


@CLOCKS.rule("h=number oclock f=fraction", "h=number o=oclock n=number mark=minute_mark?", "h=number|clock oclock")
def _on_the_clock(m: Match) -> Senses | None:
    if "n" in m and (m["o"].language == "en" or m.after().has("oclock", "a", "month_mark")):
        return None
    if "n" in m and "mark" not in m and m["n"]["number"] < 10 and len(m["n"].text) < 2:
        return None
    return as_clock(clock_of(m["h"]), m["f"].senses.get("fraction", m["n"].senses.get("number", 0)))


@CLOCKS.rule("h=number gap=dash? n=number")
def _spoken_clock(m: Match) -> Senses | None:
    """ "Twelve thirty", and "2 30pm"."""
    minutes = m["n"]["number"]
    spoken = m["n"].language == "en" or (m["n"].has("spelled") and m["n"].text.isascii())
    typed = "gap" not in m and m["n"].text in ("00", "15", "30", "45")
    typed &= m.after().has("meridiem") or (m.before().has("at") and not m.after().has("month", "unit", "counted"))
    return as_clock(clock_of(m["h"]), minutes) if (spoken and minutes >= 15) or typed else None


@CLOCKS.rule("a? n=fraction|number|minute way=past|to|after h=number|clock|either", "n=fraction:30 h=number")
def _past_or_to(m: Match) -> Senses | None:
    token = m["n"]
    minutes = next(token[kind] for kind in ("fraction", "number", "length") if token.has(kind))
    is_spoken = not (token.text.isdigit() or token.has("minute")) and minutes in (20, 25)
    # "30 minutes after 3" and "30 minutes to 4pm" give the length, unless something else does.
    is_an_offset = m.elsewhere("length") and not m.before().has("for") if token.has("minute") else token.has("fraction")
    if token.language == "zh" or (m["way"].has("after") and not (is_an_offset or is_spoken)):
        return None
    if not m["way"].has("to"):
        return as_clock(clock_of(m["h"]), minutes)
    # "Ten to twelve" is two hours far more often than it is 11:50.
    return as_clock(clock_of(m["h"]), -minutes) if is_spoken or (is_an_offset and minutes != 30) else None


@CLOCKS.rule(f"c={TIME} half=meridiem")
def _am_or_pm(m: Match) -> Senses | None:
    clock, afternoon = clock_of(m["c"]), m["half"]["meridiem"] == "pm"
    if clock is None or (m["half"].has("a") and m["half"].start != m["c"].end):
        return None
    if not clock.is_open and (clock.minute >= NOON) != afternoon:
        return {"vague": True}
    return {"clock": Clock(minute=clock.minute % NOON + NOON * afternoon, style="marked")}


@CLOCKS.rule("n=number dash? ish")
def _roughly(m: Match) -> Senses | None:
    return as_clock(clock_of(m["n"]))


@CLOCKS.rule("half=meridiem")
def _half_of_a_day(m: Match) -> Senses | None:
    """ "Monday pm"."""
    if not m.before().has("day") or m["half"].has("a") or m.after().has("statement", "want"):
        return None
    return {"part": "afternoon" if m["half"]["meridiem"] == "pm" else "morning"}


@CLOCKS.rule("p=part")
def _an_hour_late(m: Match) -> Senses | None:
    """Before a length, 早 and 晚 are "earlier" and "later"."""
    return {"unknown": True} if len(m["p"].text) == 1 and m.after().has("length") else None


@CLOCKS.rule("shift:0 p=part")
def _this_afternoon(m: Match) -> Senses | None:
    return {"part": m["p"]["part"], "today": True}


@CLOCKS.rule("all of? the|on? x=part|day")
def _all_afternoon(m: Match) -> Senses | None:
    """ "All Tuesday's requests" are several, and need not last all day."""
    counts = m["x"].text.endswith("'s") or (m.after().has("booking") and m.after().text.endswith("s"))
    return None if counts else {**m["x"].senses, "whole": True}


@CLOCKS.rule("the? d=next_day")
def _next_day(m: Match) -> Senses | None:
    return {"next_day": Day(following=True)}


@CLOCKS.rule("in|at the? p=part")
def _in_the_afternoon(m: Match) -> Senses | None:
    return m["p"].senses


@CLOCKS.rule("n=number p=part")
def _one_in_the_afternoon(m: Match) -> Senses | None:
    """But "my Tuesday one in the afternoon" is a booking."""
    is_said_so = m["n"].has("pronoun") and " " in m["p"].text and not has_any(m.tokens[: m.first], "my", "the")
    return {"clock": Clock(minute=60, style="bare", part=m["p"]["part"])} if is_said_so else None


@CLOCKS.rule(f"p=part c={TIME}")
def _part_then_clock(m: Match) -> Senses | None:
    clock = clock_of(m["c"])
    if clock is None or m["p"].language != "zh":
        return None
    return {"clock": clock.model_copy(update={"part": m["p"]["part"]})}


@CLOCKS.rule("p=part:midday")
def _midday_as_an_end(m: Match) -> Senses | None:
    is_end = m.before().has("to", "dash") or m.after().has("to", "beforehand", "afterwards")
    return {"clock": Clock(minute=NOON, style="marked")} if is_end else None
