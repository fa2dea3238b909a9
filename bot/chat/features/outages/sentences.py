"""Taking an instrument out of service, and putting it back."""

from datetime import datetime, timedelta

from bot.chat.grammar.details import details_in
from bot.chat.grammar.intent import Ask, Draft, Outcome, Wish, one_instrument
from bot.chat.grammar.orders.asking import order
from bot.chat.grammar.orders.last_days import COUNT, NO_END, minutes_in
from bot.chat.grammar.orders.phrases import BECAUSE, Sentence, folded, phrase
from bot.chat.grammar.reading import Say, Scene
from bot.chat.grammar.times.placing import Unsettled
from bot.chat.grammar.times.slots import period_to_show
from bot.chat.grammar.times.when import When
from bot.chat.grammar.tokens import has_any
from ledger.booking.outages.tools import LONGEST_SHIFT, ChangeOutage, EndOutage, RequestOutage
from ledger.core.callers import Role
from ledger.core.values import UserText

_ID = "x([0-9]{1,12})"
_NOUN = "outage|downtime|停用|停机"
_OUT = f"{_NOUN}|out of service|out of action|offline|暂停使用"
# From a member these report a fault.
_DOWN = (
    "(?:is|be|goes|going) (?:down|unavailable)|shut down|down(?= (?:until|till|from|for))|不能用|不可用"
    "|(?:block(?: off| out)?|close)(?=.{1,80}for (?:maintenance|servic|repair|calibration|cleaning))"
)
_UPKEEP = "maintenance|servicing|calibration|维修|维护|检修|保养|校准"  # An outage only with an instrument and a time.
_UNIT = "minutes?|mins?|hours?|h|days?|weeks?|分钟|小时|天|周|星期"
_BY = rf"(?:by|for another|for)? (?P<length>{COUNT} 个? (?:{_UNIT}))[.\s]*$"
_BACK = (
    "(?:is|are|'s|be) (?:now )?back(?: up| online| in service)?(?: and running)?|back in(?:to)? service|back online"
    "|up (?:and running|again)|恢复(?:使用|正常)?"
)
_END = "end(?! of)|cancel|call off|lift|stop|finish|(?:is )?over|结束|取消|解除"
_CHANGE = "extend|prolong|shorten|change|延长|缩短|延|改"
_UNTIL = "until|till|til|through|to|直到|到|至"
_FROM = "from|starting|as of|onwards?|从|自|起|开始"
_FILLER = "take|put|mark|schedule|plan|planned|declare|will|is|be|has|needs?|an?(?= \ue003)|要|需要|安排|计划|会"
_TIME = ("day", "start_day", "time", "length", "part", "whole", "today", "zone")
_SMALL = (
    *("on", "at", "the", "for", "of", "in", "from", "until", "to", "break", "dash", "start_mark", "end_mark", "a"),
    *("please", "thanks", "particle", "afterwards"),
)
_RISKY = (
    *("vague", "hazy", "negation", "retraction", "condition", "question", "query", "repeat", "number", "instrument"),
    *("impossible", "unit", "month", "correction", "quoted", "past_tense", "near_miss"),
)

_Period = tuple[datetime | None, datetime | None]


def _read(sentence: Sentence, wish: Wish) -> Wish | Say | None:
    reason = sentence.take_text_after(BECAUSE)
    at_desk = sentence.scene.role is Role.DESK
    if sentence.find("r[0-9]+") or not (at_desk or sentence.find("^ (?:outage|take|put|停用|把)")):
        return None
    upkeep = None if sentence.take(f"{_OUT}|{_DOWN}") else sentence.take(_UPKEEP)
    wish = wish.but(instruments=sentence.take_instrument())
    open_ended = sentence.take(f"(?:直到|直至)?(?:{NO_END})")
    sentence.skip(f"{_FILLER}|把|将|请")
    if upkeep:
        if not (at_desk and wish.instruments and sentence.details().timed) or _stray(sentence):
            return None
        reason = reason or sentence.quote(*upkeep.span())
    reason = reason or _take_loose_reason(sentence)
    if word := _stray(sentence):
        return Say("ask.unread_outage", {"word": word})
    wish = _with_period(wish.but(note=reason), sentence)
    if (
        reason
        and not open_ended
        and not sentence.details().timed
        and Sentence(reason.raw, sentence.scene).details().timed
    ):
        return wish.but(more={})  # "Outage confocal: laser repair on Friday" is hardly from now on.
    return wish


def _take_loose_reason(sentence: Sentence) -> UserText | None:
    """ "For maintenance", or a clause of its own, with nothing in it that could bear on the time."""
    tokens = sentence.details().tokens
    strays = [index for index, token in enumerate(tokens) if not token.has(*_TIME, *_SMALL)]
    if not strays:
        return None
    first, run = strays[0], tokens[strays[0] : strays[-1] + 1]
    while first and tokens[first - 1].has("a", "the"):
        first -= 1
    set_off = (first and tokens[first - 1].has("for", "break", "dash")) or run[0].has("remark")
    if not set_off or has_any(run, *_TIME, *_RISKY):
        return None
    start, end = tokens[first].start, run[-1].end
    sentence.strike(start, end)
    return UserText(sentence.typed[start:end])


def _stray(sentence: Sentence) -> UserText | None:
    strays = [each for each in sentence.details().tokens if each.has("question") or not each.has(*_TIME, *_SMALL)]
    return sentence.quote(strays[0].start, strays[-1].end) if strays else None


def _with_period(wish: Wish, sentence: Sentence) -> Wish:
    try:
        period = _period(sentence.rest(), sentence.scene)
    except Unsettled:
        return wish.but(more={})
    return wish.but(more={name: each and each.isoformat() for name, each in zip(("start", "end"), period, strict=True)})


def _when(words: str, scene: Scene) -> When:
    details = details_in(words, scene)
    if details.several or details.when.window:
        raise Unsettled("period", "outage_when")
    return details.when


def _period(words: str, scene: Scene) -> _Period:
    """A day that ends an outage is the last of it. Raises Unsettled."""
    when = _when(words, scene)
    if when.listed or (when.start and when.end):
        slot = period_to_show(when, None, scene)
        return slot.start, slot.end
    if until := phrase(_UNTIL).search(folded(words)):
        first, last = _when(words[: until.start()], scene), _when(words[until.end() :], scene)
        return _start(first, scene), _end(last if last.has_day else last.but(days=first.days), scene)
    start = _start(when.but(minutes=None), scene)
    if when.minutes:
        return start, (start or scene.now.replace(second=0, microsecond=0)) + timedelta(minutes=when.minutes)
    if start is None or phrase(_FROM).search(folded(words)):
        return start, None
    if when.start:
        raise Unsettled("period", "outage_when")
    return start, period_to_show(when, None, scene).end


def _start(when: When, scene: Scene) -> datetime | None:
    if when.end or when.minutes:
        raise Unsettled("period", "outage_when")
    now = when == When() or (when.moment is not None and when.moment <= scene.now)
    return None if now else period_to_show(when, None, scene).start


def _end(when: When, scene: Scene) -> datetime:
    if when.stretch or when.minutes or when.end or not (when.days or when.start) or (when.part and not when.start):
        raise Unsettled("period", "outage_when")
    slot = period_to_show(when, None, scene)
    return slot.start if when.start else slot.end


def _answer(sentence: Sentence, draft: Draft) -> Wish | None:
    open_ended = sentence.take(NO_END)
    if draft.about != "period" or _stray(sentence) or not (open_ended or sentence.details().timed):
        return None
    return _with_period(draft.wish, sentence)


def _act(wish: Wish, scene: Scene) -> Outcome:
    instrument = one_instrument(wish, scene)
    if isinstance(instrument, Ask):
        return instrument
    if not wish.more or wish.when != When():
        return Ask(Say("ask.outage_when"), "period", wish=wish.but(when=When(), more={}))
    return RequestOutage.model_validate({**wish.more, "instrument": instrument.id, "reason": wish.note})


def _read_change(sentence: Sentence, wish: Wish) -> Wish | Say | None:
    if sentence.find("r[0-9]+"):
        return None
    outage, back = sentence.take(_ID), sentence.take(_BACK)
    changing = sentence.take(_CHANGE)
    wish = wish.but(instruments=sentence.take_instrument(), manner="change" if changing else "back" if back else "end")
    if back and not (outage or wish.instruments):
        return None
    if back and sentence.find("will|should|将|会|预计") and not sentence.details().timed:
        wish = wish.but(manner="change")
    wish = wish.but(more={"outage": outage and f"X{int(outage[1])}"})
    if sentence.take(f"(?:直到|直至)?(?:{NO_END})") and changing:
        wish = wish.but(more={**wish.more, "end": None})
    if changing and (minutes := _take_shift(sentence, changing[0])):
        wish = wish.but(more={**wish.more, "end": None, "later_minutes": minutes})
    elif changing and sentence.take("by .{1,30}$"):
        return wish
    sentence.skip(f"{_END}|{_NOUN}|put|will|should|会|预计|early|again|now|'s|现在|已经|已|提前|把|请")
    if word := _stray(sentence):
        return Say("ask.unread_outage_end", {"word": word})
    return _with_end(wish, sentence) if sentence.details().timed else wish


def _take_shift(sentence: Sentence, verb: str) -> int | None:
    """ "By two days", as minutes. "To two days" and "change it by two days" do not say which way."""
    way = {"extend": 1, "prolong": 1, "延长": 1, "延": 1, "shorten": -1, "缩短": -1}.get(verb)
    found = sentence.find(_BY)
    if not (way and found) or sentence.find(_UNTIL):
        return None
    minutes = minutes_in(found["length"], sentence.scene)
    if not minutes or minutes > LONGEST_SHIFT:
        return None
    sentence.strike(*found.span())
    return way * minutes


def _with_end(wish: Wish, sentence: Sentence) -> Wish:
    """The reader does not know the outage's days, so a time alone is not enough."""
    words = sentence.rest()
    until = phrase(_UNTIL).search(folded(words))
    try:
        when = _when(words[until.end() :] if until else words, sentence.scene)
        end = _end(when, sentence.scene) if when.days and (when.start or wish.manner == "change") else None
    except Unsettled:
        end = None
    if end is None or (until and Sentence(words[: until.start()], sentence.scene).details().timed):
        return wish.but(manner="change")
    return wish.but(more={**wish.more, "end": end.isoformat()})


def _answer_change(sentence: Sentence, draft: Draft) -> Wish | None:
    if sentence.take(NO_END) and not _stray(sentence):
        return draft.wish.but(more={**draft.wish.more, "end": None})
    return _with_end(draft.wish, sentence) if sentence.details().timed and not _stray(sentence) else None


def _change(wish: Wish, scene: Scene) -> Outcome:
    meant = dict(wish.more)
    if wish.instruments:
        instrument = one_instrument(wish, scene)
        if isinstance(instrument, Ask):
            return instrument
        meant["instrument"] = instrument.id
    if "end" not in meant:
        if wish.manner == "change" or wish.when != When():
            return Ask(Say("ask.outage_until"), "period", wish=wish.but(when=When(), manner="change"))
        return EndOutage.model_validate({**meant, "under_way": wish.manner == "back"})
    action = ChangeOutage.model_validate(meant)
    if wish.manner == "change":
        return action
    return Ask(Say("ask.confirm_outage_end", {"end": action.end}), "offer", offer=action)


INTENTS = (
    *order(
        "outage_end",
        cue=f"(?:{_END}|{_CHANGE}).{{0,40}}(?:(?<![a-z]){_ID}|{_NOUN})|(?:{_ID}|{_NOUN}) (?:{_END}|{_CHANGE})|{_BACK}",
        read=_read_change,
        answer=_answer_change,
        act=_change,
        actions=(ChangeOutage, EndOutage),
    ),
    *order("outage", cue=f"{_OUT}|{_DOWN}|{_UPKEEP}", read=_read, answer=_answer, act=_act, actions=(RequestOutage,)),
)
