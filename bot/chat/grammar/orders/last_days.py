"""The last day of a standing approval or of a deputy. Where words could mean two ends, they mean the earlier."""

import re
from calendar import monthrange
from datetime import date, timedelta

from bot.chat.grammar.details import details_in
from bot.chat.grammar.intent import Ask, Wish
from bot.chat.grammar.lexer import lex
from bot.chat.grammar.orders.phrases import Sentence, folded, phrase
from bot.chat.grammar.reading import Say, Scene
from bot.chat.grammar.times.days import months_on
from bot.chat.grammar.tokens import values

_EN = "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|fourteen|fifteen|twenty|thirty|forty|sixty|ninety"
COUNT = rf"(?:(?<![0-9.])[0-9]{{1,5}}(?:\.[0-9]{{1,2}})?|{_EN}|an?|[一二两三四五六七八九十]{{1,3}})"
NO_END = "until further notice|indefinitely|for ?ever|for good|permanently|open-ended|no end|长期|永久|无限期|另行通知"

_SPAN = (
    rf"(?:for (?:the (?:next|coming))?|为期|有效期|接下来的?|未来) (?P<span>{COUNT}? 个? (?:days?|weeks?|months?|year"
    r"|天|周|星期|月|年))"
)
_THROUGH = "through to|through|thru|(?:up )?(?:to|until) and including|for the rest of|for(?= this)"
_UNTIL = "(?:valid )?(?:up )?(?:until|till|til)|up to|to|ending(?: on)?|ends(?: on)?|expires(?: on)?|expiring(?: on)?"
_LEADS = rf"(?P<through>{_THROUGH})|(?P<before>before)|{_UNTIL}|(?:有效期|截止|一直|直)?[到至]|截至|截止"
_WORDS = r"[^,;!?\ue000-\ue003]{1,40}"
_DAY = timedelta(days=1)


def minutes_in(words: str, scene: Scene) -> int | None:
    """A month counts as 30 days."""
    words = words.replace("a fortnight", "2 weeks")
    if months := re.fullmatch(r"(.*?)\s*(?:months?|个月)", words):
        days = minutes_in(f"{months[1]} days", scene)
        return days and days * 30
    details = details_in(f"for {words}", scene)
    return details.when.minutes if all(token.has("for", "a", "length") for token in details.tokens) else None


def take_last_day(sentence: Sentence, wish: Wish, *, bare: bool = False) -> Wish:
    """Keeps the days that the end may mean. With `bare`, a day needs no "until" before it."""
    if sentence.take(NO_END):
        return wish
    patterns = (
        _SPAN,
        rf"(?:{_LEADS}) (?P<day>{_WORDS}(?:, 20[0-9]{{2}})?)",
        rf"(?P<day>{_WORDS}前)(?:有效)?",
        *([rf"^ (?P<span>{COUNT} (?:days?|weeks?|months?|year|天|周|个月|年))", rf"(?P<day>{_WORDS})"] if bare else []),
    )
    for pattern in patterns:
        for found in phrase(pattern).finditer(sentence.left):
            if days := _days_meant(found.groupdict(), sentence.scene):
                sentence.strike(*found.span())
                return wish.but(more={**wish.more, "until": [each.isoformat() for each in days]})
    return wish


def last_day(wish: Wish, scene: Scene, question: Say) -> date | Ask:
    kept = wish.more.get("until")
    days = [date.fromisoformat(str(each)) for each in kept] if isinstance(kept, list) else []
    if len(days) > 1:
        choices = tuple(wish.but(more={**wish.more, "until": [each.isoformat()]}) for each in days)
        return Ask(Say("ask.which_day", {"options": tuple(days)}), "last_day", choices)
    return days[0] if days and days[0] >= scene.today else Ask(question, "last_day")


def _days_meant(said: dict[str, str | None], scene: Scene) -> tuple[date, ...]:
    today = scene.today
    if span := said.get("span"):
        return _after(span.strip(), today, scene)
    words = re.sub(r"(?:为止|有效|止|please|thanks|\b(?:but|and)|[\s.])+$", "", folded(said["day"] or "").strip())
    words, before = re.subn("[之以]?前$", "", words)
    words, to_its_end = re.subn(r"^(?:the )?end of |(?<=[月年])[底末]$| inclusive$", "", words)
    whole = bool(to_its_end or said.get("through"))
    if years := re.fullmatch(r"(?:the |this |今)?(?:year|年)|(next year|明年)|(20[0-9]{2})年?", words):
        year = int(years[2] or today.year + bool(years[1]))
        return (date(year if whole else year - 1, 12, 31),)
    words = {"the month": "this month", "月": "this month", "the week": "this week"}.get(words, words)
    if period := _month(words, today, scene):
        return (period[1] if whole else period[0] - _DAY,)
    words = words.replace("明年", f"{today.year + 1}年").replace("今年", f"{today.year}年")
    details = details_in(words, scene)
    when = details.when
    if not all(token.has("day", "the", "on", "of", "break") for token in details.tokens) or when.listed:
        return ()
    if when.stretch:
        return (when.stretch[1] if whole else when.stretch[0] - _DAY,)
    early = _DAY * bool(before or said.get("before"))
    return tuple(each - early for each in when.days)


def _month(words: str, today: date, scene: Scene) -> tuple[date, date] | None:
    """A month by its name, perhaps with its year."""
    dated = re.search(r"(20[0-9]{2})\s*年?|(明年|next year)|今年|this year", words)
    tokens = lex(words.replace(dated[0], "") if dated else words, scene)
    if len(tokens) == 2 and tokens[0].has("number") and tokens[1].has("month_mark"):
        months = [tokens[0]["number"]]
    else:
        months = values(tokens, "month") if len(tokens) == 1 else []
    if not months or not 1 <= (month := months[0]) <= 12:
        return None
    year = int(dated[1] or today.year + bool(dated[2])) if dated else today.year + (month < today.month)
    return date(year, month, 1), date(year, month, monthrange(year, month)[1])


def _after(span: str, today: date, scene: Scene) -> tuple[date, ...]:
    """Today is the first of its days."""
    counted = re.fullmatch(r"(.*?)\s*个?\s*(?:(months?|月)|(year|年))", span)
    if not counted:
        minutes = minutes_in(span if phrase(COUNT).match(span) or span[0].isdigit() else f"1 {span}", scene)
        return (today + timedelta(minutes=minutes) - _DAY,) if minutes else ()
    count, odd = divmod(minutes_in(f"{counted[1] or 1} hours", scene) or 0, 60)
    if odd or not 0 < count <= 120:
        return ()
    return (months_on(today, count * (12 if counted[3] else 1)) - _DAY,)
