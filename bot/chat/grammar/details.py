"""From tokens to what a message says: instruments, requests, people and time, with its corrections followed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from typing import Any

from bot.chat.grammar.reading import Scene
from bot.chat.grammar.times.amounts import AMOUNTS
from bot.chat.grammar.times.calendar import dates_of
from bot.chat.grammar.times.clocks import CLOCKS
from bot.chat.grammar.times.days import DAYS
from bot.chat.grammar.times.lookalikes import AFTER_AMOUNTS, BEFORE_AMOUNTS
from bot.chat.grammar.times.ranges import RANGES
from bot.chat.grammar.times.stretches import STRETCHES
from bot.chat.grammar.times.when import Clock, Day, When
from bot.chat.grammar.tokens import Rules, Token, at, has_any, values
from ledger.core.values import InstrumentId, RequestId

# The kinds of token that say something about a request, as opposed to the words around them.
FACTS = ("instrument", "day", "time", "length", "part", "request")
_GRAMMAR = Rules(BEFORE_AMOUNTS, AMOUNTS, AFTER_AMOUNTS, DAYS, CLOCKS, RANGES, STRETCHES)
# The kinds of token that give a field of a `When`, or several.
_SAYINGS = {kind: kind for kind in ("time", "part", "zone", "soonest", "whole", "overnight")}
_SAYINGS |= {"length": "minutes", "any": "loose"}
_SKIPPED = ("the", "on", "at", "for", "a", "filler", "me", "statement", "want", "from", "in", "pronoun", "revise")


@dataclass(frozen=True, slots=True)
class Details:
    tokens: tuple[Token, ...]
    instruments: tuple[InstrumentId, ...]  # More than one is a list, or an ambiguity.
    requests: tuple[RequestId, ...]
    people: tuple[str, ...]
    when: When
    clash: bool  # Two things that it says of time cannot both hold.

    def has(self, *kinds: str) -> bool:
        return has_any(self.tokens, *kinds)


def parse(words: Sequence[Token], scene: Scene) -> list[Token]:
    """Joins words into days, times and lengths."""
    return _GRAMMAR.apply(words, scene)


def details_of(words: Sequence[Token], scene: Scene) -> Details:
    return details_from(parse(words, scene), scene)


def details_from(tokens: Sequence[Token], scene: Scene) -> Details:
    row, today = list(tokens), scene.today
    if has_any(row, "not", "correction"):
        row = _corrected(_without_denied(row, today), today)
    named = [set(each) for each in values(row, "instrument")]
    is_a_list = len(named) > 1 and (has_any(row, "plural") or any(map(_joins_instruments, pairwise(row))))
    meant = ((not is_a_list and set.intersection(*named)) or set.union(*named)) if named else set()
    instruments = tuple(each.id for each in scene.lab.instruments if each.id in meant) if meant else ()
    requests, people = tuple(values(row, "request")), tuple(values(row, "person"))
    return Details(tuple(row), instruments, requests, people, *_when(row, today))


def _joins_instruments(pair: tuple[Token, Token]) -> bool:
    return pair[0].has("instrument") and pair[1].has("and")


def _fact(token: Token) -> str | None:
    return next((kind for kind in FACTS if token.has(kind)), None)


def _facts_from(row: list[Token], index: int, skipped: tuple[str, ...]) -> list[int]:
    """The facts that follow one another from that index on, with nothing but small words between them."""
    found = []
    for position in range(index, len(row)):
        if _fact(row[position]):
            found.append(position)
        elif not row[position].has(*skipped) or row[position].has("also"):
            break
    return found


def _without_denied(row: list[Token], today: date) -> list[Token]:
    """ "Not Tuesday, Wednesday": a denial goes, with what it denies, only if something else takes that place."""
    for index, token in enumerate(row):
        if not token.has("not"):
            continue
        following = _facts_from(row, index + 1, ("the", "on", "at", "for", "in", "device"))
        for count in range(len(following), 0, -1):
            denied = [row[position] for position in following[:count]]
            rest = row[:index] + row[following[count - 1] + 1 :]
            if all(_is_replaced(each, rest) for each in denied):
                return _without_denied(_beside(rest, denied, today), today)
    return row


def _beside(new: list[Token], old: list[Token], today: date) -> list[Token]:
    """A bare "Wednesday" or "the 18th" that replaces a day is relative to that day."""
    if len(days := values(new, "day")) != 1:
        return new
    said = When(**_on_days(days, today))
    meant = said.beside(When(**_on_days(values(old, "day"), today)))
    if meant == said:
        return new
    return [each.meaning({**each.senses, "day": Day(dates=meant.days)}) if each.has("day") else each for each in new]


def _is_replaced(denied: Token, rest: list[Token]) -> bool:
    kind = _fact(denied) or ""
    others = values(rest, kind)
    if kind == "day":  # "Tomorrow, not Saturday" may be one and the same day.
        day: Day = denied["day"]
        weekdays = {each.weekday() for each in day.dates} | {day.weekday}
        if any(other.weekday in weekdays - {None} for other in others):
            return False
        if any(each in day.dates or each.weekday() == day.weekday for other in others for each in other.dates):
            return False
    return bool(others) and denied[kind] not in others


def _corrected(row: list[Token], today: date) -> list[Token]:
    """ "2-4, sorry, 3-5": what follows a correction replaces its like before it."""
    for index, token in enumerate(row):
        if not token.has("correction") or not _corrects(row, index):
            continue
        following = _facts_from(row, index + 1, (*_SKIPPED, "break", "correction", "dash"))
        kinds = {_fact(row[position]) for position in following}
        earlier = [each for each in row[:index] if _fact(each) not in kinds - {None}]
        if len(earlier) < index:
            pauses = [each for each in row[index : following[0]] if each.has("break")]
            old = next(iter(values(row[:index], "time")), When())
            later = [
                each.meaning({**each.senses, "time": each["time"].in_place_of(old)}) if each.has("time") else each
                for each in row[following[0] :]
            ]
            return _corrected([*earlier, *pauses, *_beside(later, row[:index], today)], today)
    return row


def _corrects(row: list[Token], index: int) -> bool:
    """ "No HPLC" corrects nothing, "sorry, Tuesday too" adds, and "my Tuesday one, make it 3" is about a request."""
    before, token, after = at(row, index - 1), row[index], at(row, index + 1)
    if has_any(row[index:], "also"):
        return False
    if token.has("negation"):
        return after.has("correction", "break") or not after.has(*FACTS, "the", "a")
    if token.has("revise"):
        return before.has("break", "correction", "dash") and not has_any(row[:index], "my")
    return True


def _when(row: list[Token], today: date) -> tuple[When, bool]:
    """Everything said about time as one value, and whether two of the sayings cannot both hold."""
    said: dict[str, object] = {}
    row, clash = _with_the_ends_part(row), False
    for token in row:
        for kind in token.senses.keys() & _SAYINGS:
            for name, value in _saying(kind, token[kind]).items():
                clash |= name in said and said[name] != value
                said.setdefault(name, value)
    days: list[Day] = values(row, "start_day") + values(row, "day")
    if has_any(row, "today"):
        days.append(Day(dates=(today,)))
    after = next((row[index:] for index, token in enumerate(row) if token.has("range")), [])
    trailing = [token["day"] for token in after if token.has("day")]
    is_overnight = said.get("overnight") or (trailing == days[1:] and _runs_past_midnight(said))
    if len(days) == 2 and is_overnight and "end_day" not in said:
        first, second = (dates_of(day, today) for day in days)
        if first and second and (second[0] - first[0]).days == 1:  # "Tonight 10pm to 2am tomorrow".
            said["end_day"], days, trailing = days[1], days[:1], []
    said["day_follows"] = bool(trailing) and len(trailing) == len(days)
    return When.model_validate(said | _on_days(days, today)), clash


def _with_the_ends_part(row: list[Token]) -> list[Token]:
    """In "tonight 8pm until 10 tomorrow morning", the morning is of the end alone."""
    for index, token in enumerate(row):
        rest = [each for each in row[index + 1 : index + 5] if not each.has("on")] if token.has("range") else []
        is_two_days = rest and has_any(row[:index], "day", "today") and at(rest, 0).has("day")
        if is_two_days and (part := at(rest, 1)).has("part") and (end := token["time"].end):
            when = token["time"].but(end=end.model_copy(update={"part": part["part"]}))
            ranged = token.meaning({**token.senses, "time": when})
            return [ranged if each is token else each for each in row if each is not part]
    return row


def _saying(kind: str, value: Any) -> dict[str, object]:
    """The fields of a `When` that a token of that kind gives."""
    if isinstance(value, When):
        return value.said
    return {_SAYINGS[kind]: value if kind in ("length", "part", "zone") else True}


def _on_days(days: list[Day], today: date) -> dict[str, Any]:
    """Mentions that agree ("Thursday next week") narrow each other down. Those that disagree are all candidates."""
    if not days:
        return {}
    listed = any(day.listed for day in days)
    stretches = [day.stretch for day in days if day.stretch]
    if len(stretches) == len(days):
        first, last = max(each[0] for each in stretches), min(each[1] for each in stretches)
        if first <= last:
            return {"stretch": (first, last), "listed": listed}
    if len(stretches) == 1 and len(weekdays := {day.weekday for day in days} - {None}) == len(days) - 1 > 1:
        return {"days": tuple(each for each in _within(stretches[0]) if each.weekday() in weekdays)}
    named = [each for day in days for each in day.dates] or [each for day in days for each in _within(day.stretch)]
    candidates = named or [each for day in days for each in dates_of(day, today)]
    agreed = set() if listed else {each for each in candidates if all(fits(each, day) for day in days)}
    meant = agreed or {each for day in days for each in dates_of(day, today) or day.stretch or ()}
    return {
        "days": tuple(sorted(meant)),
        "weekday_only": bool(agreed) and not named,
        "number_only": all(day.number_only for day in days),
    }


def _within(stretch: tuple[date, date] | None) -> list[date]:
    return (
        [date.fromordinal(each) for each in range(stretch[0].toordinal(), stretch[1].toordinal() + 1)]
        if stretch
        else []
    )


def fits(candidate: date, day: Day) -> bool:
    if day.stretch:
        return day.stretch[0] <= candidate <= day.stretch[1]
    return candidate in day.dates or candidate.weekday() == day.weekday


def _runs_past_midnight(said: Mapping[str, object]) -> bool:
    start, end = said.get("start"), said.get("end")
    is_marked = isinstance(start, Clock) and isinstance(end, Clock) and not start.is_open and end.minute < start.minute
    return is_marked or said.get("part") in ("evening", "night")
