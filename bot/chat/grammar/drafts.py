"""Carrying a wish from a question to its answer."""

import re
from collections.abc import Sequence

from bot.chat.grammar.details import FACTS, Details, details_of, fits
from bot.chat.grammar.doubts import HARMLESS
from bot.chat.grammar.intent import Ask, Draft, Intent, Wish, wish_of
from bot.chat.grammar.pointing import pointed_at, pointer_of
from bot.chat.grammar.reading import Memory, Offer, Scene
from bot.chat.grammar.times.clocks import clock_of
from bot.chat.grammar.times.days import day_of_month
from bot.chat.grammar.times.when import Clock, Day, When
from bot.chat.grammar.tokens import Token, at, has_any, values
from ledger.core.lab import DAY_MINUTES
from ledger.core.tools import Action

_SHORTEST_BARE_LENGTH = 15  # "90" is minutes, but "2" may as well be hours, or two o'clock.
_SMALL_TALK = (*HARMLESS, "correction", "statement")


def starts_afresh(draft: Draft, claimed: Intent | None, details: Details) -> bool:
    """Whether a message, sent while a question or an offer is open, is a new request, which inherits nothing."""
    wish = draft.wish
    if claimed is None or claimed.role is None:
        return False
    if details.requests and draft.about != "request":
        return details.requests != (wish.request,) or not details.has("revise")
    spoken = any(token.has(*claimed.cues) and not token.has("revise") for token in details.tokens)
    if claimed.name != wish.intent and (spoken or claimed.interrupts):
        return True
    if draft.about == "request" or details.has("revise"):
        return draft.about != "request" and _describes_another(details)
    if not (spoken or details.instruments or details.has("near_miss")):
        return False
    if draft.about == "offer":
        return not _points_at_the_offer(wish, claimed, details)
    if claimed.name != wish.intent:
        return bool(details.instruments) and details.when.has_time
    corrects = details.has("correction") and not spoken
    return _describes_another(details) or (_contradicts(draft, details) and not corrects)


def _describes_another(details: Details) -> bool:
    return details.has("move") and details.has("my")


def _points_at_the_offer(wish: Wish, claimed: Intent, details: Details) -> bool:
    """ "Book it at 4" and "yes, the confocal" do; "book the confocal" and "OK, the HPLC" do not."""
    if details.has("near_miss") or details.instruments not in ((), wish.instruments):
        return False
    tokens = details.tokens
    return any(
        (token.has(*claimed.cues) and at(tokens, index + 1).has("pronoun"))
        or (token.has("yes") and not token.has("nod"))
        for index, token in enumerate(tokens)
        if not token.has("fine")
    )


def _contradicts(draft: Draft, details: Details) -> bool:
    """Whether it gives another instrument or day than the one that stood, or a whole request of its own."""
    wish, when = draft.wish, details.when
    settled = bool(wish.instruments) and draft.about != "instrument"
    named = bool(details.instruments) or details.has("near_miss")
    if settled and named and (details.instruments != wish.instruments or (when.has_day and when.has_time)):
        return True
    return draft.about != "day" and when.has_day and wish.when.has_day and when.days != wish.when.days


def chosen(draft: Draft, tokens: Sequence[Token]) -> Wish | None:
    """The choice that an answer picks by its place: "the second", "the latter", "this one", "2"."""
    words = [token for token in tokens if not token.has(*_SMALL_TALK) or token.has("choice", "shift")]
    if not draft.choices or has_any(tokens, "but"):  # "All but the first."
        return None
    if len(draft.choices) == 1 and not words and has_any(tokens, "yes"):
        return draft.choices[0]
    if len(words) != 1:
        return None
    word = words[0]
    if word.has("shift") and draft.about == "day" and len(draft.choices) == 2:
        place = word["shift"] + 1
    elif word.has("choice"):
        place = word["choice"] if word["choice"] > 0 else len(draft.choices)
    elif word.has("ordinal") or (word.has("number") and draft.about not in ("hour", "span", "date")):
        place = word.senses.get("ordinal", word.senses.get("number"))
    else:
        return None
    return draft.choices[place - 1] if 1 <= place <= len(draft.choices) else None


def as_answer(about: str, tokens: Sequence[Token], scene: Scene) -> Details:
    """The details of a message that answers a question, where a bare "90", "4pm" or "pm" is enough."""
    row = list(tokens)
    words = [index for index, token in enumerate(row) if not token.has(*_SMALL_TALK, "revise")]
    if len(words) == 1 and (senses := _bare(about, row[words[0]], scene)):
        row[words[0]] = row[words[0]].meaning(senses)
    details = details_of(row, scene)
    when = details.when
    if about == "length" and when == When(start=when.start) and when.start and not details.has("revise", "correction"):
        if when.start.style == "bare" and when.start.minute % 60:  # "1:30" may be a length too.
            return details_of([], scene)
        if not has_any(row, "at", "from", "start_mark"):
            return details_of([details.tokens[0].meaning({"time": When(end=when.start)}), *_others(details)], scene)
    return details


def _others(details: Details) -> list[Token]:
    return [token for token in details.tokens if not token.has("time")]


def _bare(about: str, word: Token, scene: Scene) -> dict[str, object] | None:
    if word.has("meridiem"):
        return {"part": word["meridiem"]}
    if word.has("either") or not word.has("number"):
        return None
    number = word["number"]
    if about == "length":
        return {"length": number} if _SHORTEST_BARE_LENGTH <= number <= DAY_MINUTES else {"filler": True}
    if about in ("time", "hour", "offer") and (clock := clock_of(word)):
        return {"time": When(start=clock)}
    if about == "day":
        return dict(day_of_month(scene.today, number))
    return {"request": f"R{number}"} if about == "request" else None


def continued(draft: Draft, details: Details, scene: Scene) -> Wish:
    """The wish with what the answer adds or changes."""
    wish, new = draft.wish, wish_of(draft.wish.intent, details)
    if draft.about == "request":
        if new.request:
            return wish.but(request=new.request, pointer=pointer_of(details))
        fitting = {each.request for each in pointed_at(pointer_of(details), scene.held, scene)}
        choices = [each for each in draft.choices if each.request in fitting]
        return choices[0] if len(choices) == 1 else wish.but(request=None, pointer=pointer_of(details))
    if picked := _described(draft, details):
        wish, new = picked, new.but(when=new.when.but(days=(), stretch=None, weekday_only=False, number_only=False))
        if draft.about != "day":
            new = new.but(when=When())
    return wish.but(
        instruments=new.instruments or (() if new.near_misses else wish.instruments),
        near_misses=new.near_misses,
        person=new.person or wish.person,
        when=wish.when.updated(new.when),
    )


def _described(draft: Draft, details: Details) -> Wish | None:
    """The one choice that the answer describes: "next week", "in the afternoon", "3 hours"."""
    when = details.when
    days: list[Day] = values(details.tokens, "day")
    fitting = []
    for choice in draft.choices:
        said = choice.when
        if draft.about == "day" and days and said.days:
            fitting += [choice] * all(
                said.days[0].day == day.dates[0].day if day.number_only else fits(said.days[0], day) for day in days
            )
        elif draft.about == "hour" and when in (When(part=when.part), When(start=when.start)):
            differing = said.start if len({each.when.start for each in draft.choices}) > 1 else said.end
            fitting += [choice] * _is_at(differing, when)
        elif draft.about == "span" and when == When(minutes=when.minutes):
            fitting += [choice] * (when.minutes is not None and said.minutes == when.minutes)
    return fitting[0] if len(fitting) == 1 else None


def _is_at(clock: Clock | None, when: When) -> bool:
    if clock is None:
        return False
    if when.start:
        return clock.minute in ([when.start.minute] if when.start.style == "padded" else when.start.readings())
    return when.part is not None and bool(clock.readings(when.part))


def says_something(details: Details) -> bool:
    return details.timed or details.has(*FACTS, "person", "near_miss")


def awaiting(ask: Ask, scene: Scene) -> Memory:
    """What is remembered until the answer."""
    if ask.offer:
        return Memory(offer=offer_of(ask.offer), request=scene.memory.request)
    assert ask.wish
    draft = Draft(wish=ask.wish, about=ask.about, choices=ask.choices)
    return Memory(draft=draft.model_dump(mode="json", exclude_defaults=True), request=scene.memory.request)


def offer_of(action: Action) -> Offer:
    """The call that would run this action. A tool is named as its action is: `ProposeBooking`, `propose_booking`."""
    return Offer(tool=tool_name(type(action)), arguments=action.model_dump(mode="json", exclude_none=True))


def tool_name(action: type[Action]) -> str:
    return re.sub("(?<!^)(?=[A-Z])", "_", action.__name__).lower()
