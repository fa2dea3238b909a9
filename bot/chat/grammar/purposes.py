"""Words in a booking's purpose that would ask for something else, or give a time, anywhere but there."""

from itertools import takewhile

from bot.chat.grammar.tokens import Match, Rules, Senses, Token, at, has_any
from ledger.core.callers import Role

PURPOSES = Rules()

_WORK = ("work", "counted", "label_word", "worklike")
_IN_A_PURPOSE = (*_WORK, "unknown", "homonym", "chore", "the", "a", "my", "slash", "dash")
_TIMES = ("number", "clock", "figures", "iso")


def _opens(token: Token) -> bool:
    """ "For", "to", or a verb such as 做."""
    return token.has("aside") or (token.has("for") and token.has("behalf"))


@PURPOSES.rule("w=homonym")
def _the_name_of_some_work(m: Match) -> Senses | None:
    """ "For a drug release assay" releases nothing. With no word of work after it, the booking is read back."""
    word = m["w"]
    earlier = list(takewhile(lambda each: each.has(*_IN_A_PURPOSE) and not _opens(each), m.tokens[: m.first][::-1]))
    later = list(takewhile(lambda each: each.has(*_IN_A_PURPOSE, "aside"), m.tokens[m.stop :]))
    head = m.first - len(earlier) - 1
    opener, ending = at(m.tokens, head), at(m.tokens, m.stop + len(later))
    if m.scene.role is Role.DESK or not _opens(opener) or not has_any(m.tokens[:head], "instrument"):
        return None
    if ending.text and not ending.has("break", "please", "thanks"):
        return None
    if opener.has("want"):  # "Gotta move my experiment."
        return None
    at_work = has_any((opener, *earlier, *later), *_WORK)
    if not (at_work or opener.has("for")):  # "I have the HPLC to release."
        return None
    is_a_verb = opener.language == "en" and not opener.has("for") and not earlier
    if is_a_verb and (at(m.tokens, head - 1).has("want") or not has_any(m.tokens[:head], "book")):
        return None  # "Confocal at 2, need to move my experiment."
    if not later and not word.has("cancel", "move"):  # "Check the HPLC for status."
        return None
    if word.has("remark") and not m.elsewhere(*_TIMES):
        return None
    may_be_news = word.has("remark") and not m.elsewhere("book", "want")  # "Confocal at 2 for broken laser."
    return {"work": True} if has_any(later, *_WORK) and not may_be_news else {"unknown": True, "unsure": True}


@PURPOSES.rule("e=every a? counted")
def _every_well(m: Match) -> Senses | None:
    """But beside a length, as in "each sample 10 min", it multiplies."""
    return None if m["e"].has("alternate") or m.elsewhere("unit", "length", "times") else {"work": True}


@PURPOSES.rule("number dash? unit:day|unit:week|unit:month dash? age")
def _three_week_old(m: Match) -> Senses | None:
    return {"work": True}


@PURPOSES.rule("unit:day|unit:week dash? number counted")
def _week_3_samples(m: Match) -> Senses | None:
    before = m.before(2) if m.before().has("my", "the") else m.before()
    return {"work": True} if _opens(before) else None
