"""Asking to see a week or a day, or who had an instrument last."""

from bot.chat.grammar.details import Details
from bot.chat.grammar.intent import Ask, Intent, Outcome, Wish, one_instrument
from bot.chat.grammar.lexer import fold
from bot.chat.grammar.reading import Say, Scene
from bot.chat.grammar.times.slots import which_day
from bot.chat.grammar.tokens import Token
from ledger.booking.week import InstrumentHistory, ShowDay, ShowWeek
from ledger.core.callers import Role

_AROUND = ("symbol", "break", "please", "greeting", "the", "of", "for", "possessive", "particle")
_OTHER_BUSINESS = ("free", "busy", "who", "my", "mine", "book", "cancel", "move", "state", "instruments", "request")


def _is_a_week(token: Token) -> bool:
    return token.senses.get("unit") == "week"


def _only_looks(details: Details) -> bool:
    """Nothing in it asks what is free, is about the sender's own, or names a time to book."""
    if details.when.has_time or details.when.minutes:
        return False
    return not any(each.has(*_OTHER_BUSINESS) and not each.has("overview") for each in details.tokens)


def _asks_to_see(details: Details) -> bool:
    looking = False  # "I need the confocal next week to look at cells" says what it is wanted for.
    for token in details.tokens:
        looking = looking or token.has("look")
        if token.has("instrument", "day"):
            break
    if looking or (details.has("look") and not details.has("to", "work", "counted")):
        return True
    if any(each.text == "一下" for each in details.tokens):  # It makes a verb of 安排.
        return False
    # "Schedule the confocal next week" orders a booking; "the confocal schedule next week" names its calendar.
    named = False
    for token in details.tokens:
        if token.has("overview") and (named or not token.has("book")) and not details.has("want"):
            return True
        named = token.has("instrument", "day") or (named and token.has(*_AROUND))
    return False


def _asks_for_a_week(details: Details, scene: Scene) -> bool:
    if not _only_looks(details):
        return False
    words = [each for each in details.tokens if not each.has(*_AROUND)]
    if details.has("week_view"):
        return details.has("look") or not details.has("want")
    if any(map(_is_a_week, words)):
        bare = all(_is_a_week(each) or each.has("instrument", "near_miss", "day") for each in words)
        return bare or _asks_to_see(details)
    stretch = details.when.stretch
    if stretch is None or stretch[0].weekday() != 0 or (stretch[1] - stretch[0]).days != 6:
        return False
    return _asks_to_see(details) or (len(words) == 1 and not scene.memory.awaits_answer)


def _week(wish: Wish, scene: Scene) -> Outcome:
    instrument = one_instrument(wish, scene)
    if isinstance(instrument, Ask):
        return instrument
    when = wish.when
    days = when.days[:1] if when.weekday_only else when.days or when.stretch or ()
    if len({day.isocalendar()[:2] for day in days}) > 1:
        if when.days:
            raise which_day(days)
        return Ask(Say("ask.which_week", {"id": instrument.id, "date": days[0].isoformat()}), "day")
    return ShowWeek(instrument=instrument.id, day=next(iter(days), None))


def _asks_for_a_day(details: Details, scene: Scene) -> bool:
    if details.has("instrument", "near_miss") or details.when.stretch or not _only_looks(details):
        return False
    if details.has("day_view"):
        return True
    words = [each for each in details.tokens if not each.has(*_AROUND)]
    if len(words) == 1:
        return details.when.days == (scene.today,) and not scene.memory.awaits_answer
    plain = all(each.has("day", "look", "overview", "me", "query", "filler", "want", "statement") for each in words)
    return bool(details.when.days) and plain and _asks_to_see(details)


def _today(text: str, scene: Scene) -> ShowDay | None:
    """It may answer a question, but it must not be taken as "then book today" after an offer."""
    return ShowDay() if fold(text) in ("today", "今天") and scene.memory.draft is None else None


def _day(wish: Wish, scene: Scene) -> Outcome:
    days = wish.when.days[:1] if wish.when.weekday_only else wish.when.days
    if len(days) > 1:
        raise which_day(days)
    return ShowDay(day=next(iter(days), None))


def _asks_for_history(details: Details, scene: Scene) -> bool:
    return details.has("history") and not details.has("my", "book", "request") and not details.when.start


def _history(wish: Wish, scene: Scene) -> Outcome:
    if wish.when.days or wish.when.stretch:  # "Who had the confocal on 3 May?" may reach past its last few users.
        return _week(wish, scene)
    instrument = one_instrument(wish, scene)
    return instrument if isinstance(instrument, Ask) else InstrumentHistory(instrument=instrument.id)


INTENTS = (
    Intent(
        name="week",
        role=Role.PROPOSER,
        cues=("week_view",),
        also=("look", "overview", "unit"),
        claims=_asks_for_a_week,
        rank=5,
        act=_week,
    ),
    Intent(
        name="day",
        role=Role.PROPOSER,
        cues=("day_view",),
        also=("look", "overview"),
        claims=_asks_for_a_day,
        rank=5,
        form=_today,
        act=_day,
    ),
    Intent(
        name="history",
        role=Role.PROPOSER,
        cues=("history",),
        also=("look", "last", "shift", "week_shift", "before", "vague"),
        claims=_asks_for_history,
        rank=5,
        act=_history,
    ),
)
