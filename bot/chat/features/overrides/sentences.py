"""What an approver does with other people's time: booking it, waiving a rule, handing it over, cancelling it."""

from pydantic import JsonValue

from bot.chat.grammar.doubts import Terms, gravest
from bot.chat.grammar.intent import Ask, Outcome, Wish, one_instrument, wish_of
from bot.chat.grammar.orders.asking import order, person_named
from bot.chat.grammar.orders.phrases import AND, BECAUSE, MENTION, NAME, Sentence, phrase
from bot.chat.grammar.orders.reasons import second_thought
from bot.chat.grammar.reading import Say, Scene
from bot.chat.grammar.times.slots import slot_to_book, which_day
from bot.chat.grammar.times.when import When
from ledger.booking.overrides.tools import BookFor, CancelBooking, HandOver, WaiveRules
from ledger.core.values import RequestId, UserText

_REQUEST = "r([0-9]{1,12})"
_WAIVE = "waive|waiving|豁免|免除"
_RULES = {
    "training": "training|培训",
    "hours": "(?:opening )?hours|开放时间",
    "length": "(?:max(?:imum)? )?(?:length|duration)|时长",
    "horizon": "horizon|提前天数",
}
_RULE = f"(?:the )?(?:{'|'.join(_RULES.values())})(?: rules?| requirement| limit|要求|限制)?"
_RULE_LIST = f"{_RULE}(?: {AND}? {_RULE})*"
_FOR = "(?:for|on behalf of|替|帮|给|为|代)"
_OUTSIDER = (
    rf"{_FOR} (?:an? |the )?(?:outsider|visitor|guest|访客|外来人员)? [\"“「]([^\"”」\n]{{1,200}})[\"”」]"
    rf"|for (?:an? |the |our )?(?:outsider|visitor|guest) ,? ((?:(?:dr|prof|mr|ms|mrs)\.? )?[a-z][a-z'-]+)"
    r"|for ((?:dr|prof|professor|mr|ms|mrs)\.?\s[a-z][a-z'-]+)"
)
_CANCEL = "cancel|取消"
_HAND = "hand|give|transfer|reassign|assign|转给|转交|交给|移交|转让"
_BOOK = "book|reserve|schedule|put|预约|预订|约|订"
_PURPOSE = "(?:purpose|用途|目的) :"


def _take_request(sentence: Sentence, wish: Wish) -> Wish:
    found = sentence.take(_REQUEST)
    return wish.but(request=RequestId(f"R{int(found[1])}")) if found else wish


def _take_rules(sentence: Sentence) -> tuple[list[JsonValue], int]:
    """The rules that are listed first, and where the list ends."""
    found = sentence.take(_RULE_LIST)
    if not found:
        return [], 0
    return _rules_in(found[0]), found.end()


def _rules_in(listed: str) -> list[JsonValue]:
    return [rule for rule, words in _RULES.items() if phrase(words).search(listed)]


def _take_reason(sentence: Sentence, start: int) -> UserText | Say | None:
    """All that follows that position."""
    after = [token for token in sentence.tokens if token.start >= start]
    text = sentence.typed[start:]
    lead_in = phrase(rf"[\s,;.-]{{0,9}}(?:{BECAUSE})?").match(sentence.left, start)
    sentence.strike(start, len(sentence.typed))
    if second_thought(after):
        return Say("ask.second_thought", {"word": sentence.quote(start, len(sentence.typed))})
    if all(token.has("please", "thanks", "break", "particle", "now") for token in after):
        return None
    reason = text[lead_in.end() - start if lead_in else 0 :].strip()
    return UserText(reason) if reason else None


def _read_booking(sentence: Sentence, wish: Wish) -> Wish | Say | None:
    if sentence.find(f"^.{{0,20}}(?<![a-z]){_REQUEST}"):
        return None
    more, purpose = _take_endings(sentence)
    outsider = _take_outsider(sentence)
    person = None if outsider else _take_holder(sentence)
    if not (outsider or person):
        meant = more or sentence.find(f"{_FOR} (?:an? )?(?:visitor|guest|outsider|访客)")
        return Say("ask.book_for_whom") if meant else None
    details = sentence.details()
    if doubt := gravest(details.tokens, Terms(own=("book",), rivals=(), asked=True, chatty=True)):
        return Say("ask.unread_booking", {"word": sentence.quote(doubt.start, doubt.end)})
    if details.several:
        return Say("ask.one_at_a_time")
    return wish_of(wish.intent, details).but(person=person, note=purpose, more={**more, "outsider": outsider})


def _take_endings(sentence: Sentence) -> tuple[dict[str, JsonValue], UserText | None]:
    """The waiver and the purpose, in either order. The later is taken first, and so ends the earlier."""
    waiving, labelled = sentence.find(f"(?:{_WAIVE}) ({_RULE_LIST})"), sentence.find(_PURPOSE)
    if not waiving:
        return {}, sentence.take_text_after(_PURPOSE)
    purpose = sentence.take_text_after(_PURPOSE) if labelled and labelled.start() > waiving.start() else None
    reason = sentence.take_text_after(f"(?:{_WAIVE}) {_RULE_LIST} ,? (?:{BECAUSE})?")
    waiver: dict[str, JsonValue] = {"waive": _rules_in(waiving[1]), "reason": reason.raw if reason else None}
    return waiver, purpose or sentence.take_text_after(_PURPOSE)


def _take_outsider(sentence: Sentence) -> str | None:
    if not (found := sentence.take(_OUTSIDER)):
        return None
    start, end = found.span(found.lastindex or 0)
    for token in sentence.tokens:
        if token.start == end + 1 and token.has("capital") and found.lastindex != 1:  # A surname, not in quotes.
            sentence.strike(end, end := token.end)
    return sentence.typed[start:end].strip()


def _take_holder(sentence: Sentence) -> str | None:
    """A name without its @ needs its capital, as "for calibration" is for nobody."""
    for found in phrase(f"{_FOR} ({NAME})|(?:book|put) ({MENTION}) (?:in|down)?").finditer(sentence.left):
        start, end = found.span(found.lastindex or 0)
        marked = sentence.typed[start] in "@＠" or sentence.typed[start:end].istitle() or not found[0].isascii()
        if marked and (name := sentence.username(start, end)):
            sentence.strike(*found.span())
            return name
    return None


def _book(wish: Wish, scene: Scene) -> Outcome:
    instrument = one_instrument(wish, scene)
    if isinstance(instrument, Ask):
        return instrument
    settled = slot_to_book(wish.when, instrument, scene)
    if settled.minutes:
        return Ask(Say("ask.exact_times"), "time", wish=wish.but(when=When(days=wish.when.days)))
    when = {"start": settled.slot.start, "end": settled.slot.end}
    holder = {"username": wish.person, "outsider": None} if wish.person else {}
    return BookFor.model_validate({**wish.more, **when, **holder, "instrument": instrument.id, "purpose": wish.note})


def _read_waiver(sentence: Sentence, wish: Wish) -> Wish | Say | None:
    head = sentence.find(BECAUSE)
    request = sentence.find(_REQUEST)
    rules, end = _take_rules(sentence)
    if not request or not rules or (head and max(end, request.end()) > head.start()):
        return Say("ask.waive_what")
    wish = _take_request(sentence, wish)
    reason = _take_reason(sentence, max(end, request.end()))
    if isinstance(reason, Say):
        return reason
    if sentence.unread(f"{_WAIVE}|approve|but|for|on|of|request|'s|批准|对|给") or (reason and _goes_on(reason)):
        return Say("ask.waive_what")
    return wish.but(note=reason, more={"waive": rules})


def _goes_on(reason: UserText) -> bool:
    """ "Training and overlap" lists a rule that cannot be waived, and gives no reason."""
    return phrase("and|or|overlap|和|及|重叠|冲突").match(reason.raw.casefold()) is not None


def _waive(wish: Wish, scene: Scene) -> Outcome:
    return WaiveRules.model_validate({**wish.more, "request": wish.request, "reason": wish.note})


def _read_handover(sentence: Sentence, wish: Wish) -> Wish | Say | None:
    person = sentence.take_person(f"(?:to|给) ({NAME})")
    wish = _take_request(sentence, wish)
    word = sentence.unread(f"{_HAND}|over|to|booking|belongs|给|预约")
    return Say("ask.unread_handover", {"word": word}) if word else wish.but(person=person)


def _hand_over(wish: Wish, scene: Scene) -> Outcome:
    if not wish.person:
        return Ask(Say("ask.hand_to_whom"), "person")
    return HandOver.model_validate({"request": wish.request, "username": wish.person})


def _read_cancellation(sentence: Sentence, wish: Wish) -> Wish | Say | None:
    request, verb = sentence.find(_REQUEST), sentence.find(_CANCEL)
    if not (request and verb):
        anothers = sentence.find(f"{MENTION}|'s") and not sentence.find("training|certification|outage|培训|停用")
        return Say("ask.cancel_by_id") if anothers else None
    if sentence.find(f"{_REQUEST} (?:{AND})? {_REQUEST}"):  # The second would pass for the reason.
        return Say("ask.one_at_a_time")
    start = max(request.end(), verb.end())
    if dated := _day_after(sentence, start):
        wish, start = wish.but(when=dated[0]), dated[1]
    wish = _take_request(sentence, wish)
    reason = _take_reason(sentence, start)
    if isinstance(reason, Say):
        return reason
    word = sentence.unread(f"{_CANCEL}|(?:{NAME})?'s|booking|request|预约")
    return Say("ask.unread_cancel", {"word": word}) if word else wish.but(note=reason)


def _day_after(sentence: Sentence, start: int) -> tuple[When, int] | None:
    """The "on Friday" of "cancel R12 on Friday: laser repair" picks one date, and is no part of the reason."""
    tokens = [token for token in sentence.details().tokens if token.start >= start]
    count = next(
        (n for n, each in enumerate(tokens) if not each.has("on", "of", "for", "the", "day", "time", "part")),
        len(tokens),
    )
    said = [token for token in tokens[:count] if token.has("day", "time", "part")]
    if not said or "'s" in said[-1].text:
        return None
    when = Sentence(sentence.typed[start : said[-1].end], sentence.scene).details().when
    sentence.strike(start, said[-1].end)
    return when, said[-1].end


def _cancel(wish: Wish, scene: Scene) -> Outcome:
    days = wish.when.days
    if len(days) > 1:
        raise which_day(days)
    if wish.when != When() and (not days or wish.when.has_time):
        return Say("ask.cancel_whole_dates")
    return CancelBooking.model_validate({"request": wish.request, "reason": wish.note, "day": next(iter(days), None)})


INTENTS = (
    *order(
        "cancel_booking", cue=_CANCEL, read=_read_cancellation, act=_cancel, actions=(CancelBooking,), members_too=True
    ),
    *order("book_for", cue=_BOOK, read=_read_booking, act=_book, actions=(BookFor,), members_too=True),
    *order("waive", cue=_WAIVE, read=_read_waiver, act=_waive, actions=(WaiveRules,)),
    *order(
        "hand_over",
        cue=f"(?:{_HAND}) (?:over)? (?:booking)? {_REQUEST}|{_REQUEST} (?:{_HAND}|belongs to)",
        read=_read_handover,
        answer=person_named,
        act=_hand_over,
        actions=(HandOver,),
    ),
)
