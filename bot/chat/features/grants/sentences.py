"""Standing approvals. A limit that was dropped would widen one, so any word that is left unread stops the card."""

import re

from pydantic import JsonValue

from bot.chat.grammar.intent import Ask, Draft, Outcome, Wish
from bot.chat.grammar.orders.asking import listing, order
from bot.chat.grammar.orders.last_days import COUNT, last_day, minutes_in, take_last_day
from bot.chat.grammar.orders.phrases import AND, INSTRUMENT, MENTION, NAME, Sentence, phrase
from bot.chat.grammar.reading import Say, Scene
from bot.chat.grammar.times.when import When
from bot.chat.grammar.tokens import values
from ledger.booking.grants.tools import ListGrants, RequestGrant, RevokeGrant
from ledger.core.callers import Role
from ledger.core.lab import DAY_MINUTES

_NOUN = "standing approvals?|standing permissions?|常设授权|长期授权"
_REVOKE = "revoke|end(?! of)|cancel|remove|withdraw|delete|stop|撤销|取消|收回|终止|删除|结束"
_USE = "(?:be (?:booked|reserved|used)|book|reserve|use|self-book)"
_MAY = "(?:may|can|(?:is|are) (?:allowed|free|permitted) to|(?:has|have) permission to)"
_AT_ONCE = (
    "auto-?approved?|pre-?approved?|automatically|without (?:asking(?: me)?|(?:my )?approval|a card)|directly|at once"
    "|(?:don't|do not|no longer) needs? (?:my )?approval|(?:无需|不用|不需要|免)(?:我的?)?(?:审批|批准)|自动(?:批准"
    "|通过)|直接"
)
_CUE = (
    rf"(?<!\bi\s)(?<!\bwe\s)(?<!\byou\s){_MAY} (?:not|now|only|also)? {_USE}|(?:let|allow)(?! me| us).{{1,80}}{_USE}"
    rf"|{_NOUN}|^ grant|auto-?approve|pre-?approve|approved?.{{1,80}}automatically|automatically approve"
    "|(?:don't|do not|no longer) needs? (?:my )?approval|自动(?:批准|通过)|(?:无需|不用|不需要|免)审批"
    "|(?<![我你])(?:可以?|能)(?:直接|自行)?(?:预约|约|预订|使用)|允许.{1,60}(?:约|预订|使用)"
    "|授权.{0,80}(?:约|最多|提前|每周|所有人|已培训)"
)

_HOURS = (
    rf"(?:[0-9]{{1,2}}h[0-9]{{2}}|half an hour|半个?小时|{COUNT} (?:and a half|个半|个|-)? "
    r"(?:hours?|hrs?|h|minutes?|mins?|小时|钟头|分钟)(?: and a half| [0-9]{1,2} (?:minutes|mins?|分钟))?)"
)
_DAYS = rf"(?:a fortnight|{COUNT} 个? (?:days?|weeks?|months?|天|周|星期|礼拜|月))"
_CAP = (
    r"(?:up to|at most|not? (?:more|longer|further) than|(?:a )?max(?:imum|\.)?(?: of)?|最多|最长|至多|不超过|不得超过"
    r"|上限)"
)
_CAPPED = "(?:max(?:imum)?|at most|or less|以内|之内)"
_EACH = "(?:at a (?:time|stretch)|in a row|(?:per|each|a) (?:booking|session|slot|time)|each(?! (?:week|day|month)))"
_LIMITS = {
    "weekly_minutes": (
        rf"(?:for )?{_CAP}? ({_HOURS}) {_CAPPED}? (?:each|per person)? (?:(?:a|per|each|every|/) (?:week|wk)|weekly)"
        r"(?: each| per person)?|(?:(?:a )?weekly (?:limit|cap)(?: of|:)?|(?:每人)?(?:每周|每星期"
        rf"|一周)(?:每人)?) {_CAP}? ({_HOURS}) {_CAPPED}?"
    ),
    "horizon_days": (
        rf"{_CAP}? ({_DAYS}) (?:ahead|in advance|out)|{_CAP}?可?以?提前{_CAP}? ({_DAYS}) {_CAPPED}?"
        rf"|horizon(?: of)? ({_DAYS})"
    ),
    "max_minutes": (
        rf"(?:for |每次|单次)?(?:{_CAP} ({_HOURS}|{_DAYS})|({_HOURS})) {_CAPPED}? {_EACH}?|(?:for )?({_DAYS}) {_EACH}"
    ),
}
_AGENTS = "(?:their )?(?:(?:ai|outside) )?(?:agents?|assistants?)|(?:他们|其)?的? (?:ai)? (?:助手|智能体|代理)"
_TRAINED = (
    "(?:if|once|when|who(?:'s|ever)?|that|provided|as long as)? (?:they(?:'re)?|he|she)? (?:is|are|(?:has|have) been)? "
    "(?:trained|certified|qualified)(?: on it)?|with (?:current )?training"
    "|(?:已经?|经过|受过|通过|完成)(?:了)?培训|培训(?:过|合格)"
)
_EVERYONE = (
    "every(?:one|body)(?: in the lab)?|any(?:one|body)(?: in the lab)?|(?:all|any|every)? (?:lab )?(?:members?|people"
    "|users?)"
    "|the (?:whole )?lab|(?:实验室)?(?:所有|任何|全体|全部)(?:人员?|成员)|大家|每个人|成员"
)
_EVERYTHING = (
    "(?:all|any|every) (?:of )?(?:the )?(?:instruments?|machines?|equipment)|anything|everything|(?:所有|全部"
    "|任何)的?(?:仪器|设备)"
)
_FILLER = (
    f"{_AT_ONCE}|{_NOUN}|{_MAY}|{_USE}|from now on|grant|give|create|make|add|new|let|allow|approved?|bookings?"
    "|requests?"
    "|a|to|for|on|by|from(?=\\s*\ue003)|of|but|only|now|also|with|授权|允许|可以|可|能|自行|预约|预订|约|使用|申请|都"
    "|均|给|从现在起|以后"
)


def _read(sentence: Sentence, wish: Wish) -> Wish | Say | None:
    if sentence.find(rf"r[0-9]+|g[0-9]+|'s|{_REVOKE}|^ (?:who|when|can|may|is)(?![a-z]).*\?|谁"):
        return None
    wish = _take_scope(sentence, wish)
    word = sentence.unread(_FILLER)
    if sentence.scene.role is not Role.DESK and not ("who" in wish.more and wish.instruments):
        return None
    return Say("ask.unread_grant", {"word": word}) if word else wish


def _answer(sentence: Sentence, draft: Draft) -> Wish | Say | None:
    before = sentence.left
    wish = _take_scope(sentence, draft.wish, draft.about)
    if sentence.left == before:
        return None
    word = sentence.unread(_FILLER)
    return Say("ask.unread_grant", {"word": word}) if word else wish


def _take_scope(sentence: Sentence, wish: Wish, about: str = "") -> Wish:
    more = {**wish.more, **_take_limits(sentence)}
    if sentence.take(f"(?:(?:but )?not|excluding|except|no|without|不包括|不含) (?:{_AGENTS})"):
        more["agents"] = False
    elif sentence.take(
        f"(?:including|and|plus|包括|含|以及|和|及) (?:{_AGENTS})(?: too|在内)?|(?:{_AGENTS}) (?:too|included)"
    ):
        more["agents"] = True
    wish = _take_instruments(sentence, wish, about)
    who = _take_who(sentence, about)
    return take_last_day(sentence, wish.but(more=more | who), bare=about == "last_day")


def _take_limits(sentence: Sentence) -> dict[str, JsonValue]:
    limits: dict[str, JsonValue] = {}
    for name, pattern in _LIMITS.items():
        found = sentence.find(pattern)
        if found and (minutes := minutes_in(found[found.lastindex or 0], sentence.scene)):
            limits[name] = minutes // DAY_MINUTES if name == "horizon_days" else minutes
            sentence.strike(*found.span())
    return limits


def _take_instruments(sentence: Sentence, wish: Wish, about: str) -> Wish:
    """They must stand in one list: "Sam the HPLC and Ana the confocal" is not both for both."""
    if sentence.take(_EVERYTHING) or (about == "instrument" and sentence.take("^ (?:all(?: of them)?|全部|所有) $")):
        return wish.but(instruments=tuple(each.id for each in sentence.scene.lab.instruments))
    named = values(sentence.within(sentence.take(f"{INSTRUMENT}(?: {AND}? (?:the)? {INSTRUMENT})*")), "instrument")
    if not named:
        return wish
    return wish.but(instruments=() if any(len(each) > 1 for each in named) else tuple(each[0] for each in named))


def _take_who(sentence: Sentence, about: str) -> dict[str, JsonValue]:
    trained: dict[str, JsonValue] = {"trained_only": True} if sentence.take(f"(?:all )?(?:{_TRAINED})") else {}
    if names := _take_names(sentence, about):
        return {"who": names, **trained}
    everyone = sentence.take(_EVERYONE) or (trained and sentence.take("those|的?(?:人员?|用户)"))
    return {"who": [], **trained} if everyone or (trained and about in ("", "person")) else trained


def _take_names(sentence: Sentence, about: str) -> list[JsonValue]:
    names = f"({NAME}(?: {AND} {NAME}){{0,49}})"
    places = [
        f"({MENTION}(?: {AND}? {MENTION}){{0,49}})",
        f"(?:let|allow|允许|授权) {names}",
        f"{names} (?:{_MAY}|可以|能)",
    ]
    for place in [*places, f"^ {names} $"] if about == "person" else places:
        if found := sentence.find(place):
            words = [
                each for each in phrase(NAME).finditer(sentence.left, *found.span(1)) if each[0] not in ("and", "or")
            ]
            people: list[JsonValue] = [sentence.username(*each.span()) for each in words]
            if all(people) and not re.fullmatch(phrase(_EVERYONE), found[1]):
                sentence.strike(*found.span(1))
                return people
    return []


def _act(wish: Wish, scene: Scene) -> Outcome:
    if wish.when != When() or wish.person:  # An answer with something in it that `_answer` could not place.
        return Ask(Say("ask.grant_until"), "last_day", wish=wish.but(when=When(), person=None, more=_undated(wish)))
    if not scene.lab.instruments:
        return Say("ask.no_instruments", outcome="info")
    if "who" not in wish.more:
        return Ask(Say("ask.grant_who"), "person")
    if not wish.instruments:
        return Ask(Say("ask.grant_what", {"options": scene.lab.instruments}), "instrument")
    until = last_day(wish, scene, Say("ask.grant_until"))
    if isinstance(until, Ask):
        return until
    limits = {name: value for name, value in _undated(wish).items() if name != "who"}
    return RequestGrant.model_validate(
        {**limits, "instruments": wish.instruments, "people": wish.more["who"], "until": until}
    )


def _undated(wish: Wish) -> dict[str, JsonValue]:
    return {name: value for name, value in wish.more.items() if name != "until"}


def _read_revoke(sentence: Sentence, wish: Wish) -> Wish | Say | None:
    if sentence.find("r[0-9]+|x[0-9]+|training|certification|培训") or (
        sentence.find(MENTION) and not sentence.find(f"grant|{_NOUN}")
    ):
        return None
    sentence.take(_REVOKE)
    if not (grant := sentence.take("g([0-9]{1,12})")):
        return Say("ask.which_grant") if sentence.scene.role is Role.DESK else wish
    word = sentence.unread(f"grant|{_NOUN}|now|授权|现在")
    return Say("ask.unread_revoke", {"word": word}) if word else wish.but(manner=f"G{int(grant[1])}")


INTENTS = (
    listing("grants", f"grants|{_NOUN}|授权列表|(?:哪些|什么|查看|列出)授权", ListGrants()),
    *order(
        "revoke_grant",
        cue=f"(?:{_REVOKE}).{{0,60}}(?:g[0-9]+|grants?|{_NOUN}|授权)|g[0-9]+ (?:{_REVOKE})|revoke.{{1,40}}one",
        read=_read_revoke,
        act=lambda wish, scene: RevokeGrant(grant=str(wish.manner)),
        actions=(RevokeGrant,),
    ),
    *order("grant", cue=_CUE, read=_read, answer=_answer, act=_act, actions=(RequestGrant,)),
)
