"""Keeping what was said about a series in a wish, from the first message to the last answer."""

from collections.abc import Sequence
from functools import partial

from bot.chat.grammar.details import Details, details_of
from bot.chat.grammar.drafts import as_answer, continued
from bot.chat.grammar.intent import Draft, Wish, wish_of
from bot.chat.grammar.reading import Scene
from bot.chat.grammar.times.repeats import ENDS, Repeat, repeat_in
from bot.chat.grammar.times.when import Day, When
from bot.chat.grammar.tokens import Token


def repeat_of(wish: Wish) -> Repeat:
    return Repeat.model_validate(wish.more)


def with_repeat(wish: Wish, repeat: Repeat) -> Wish:
    return wish.but(intent="series", more=repeat.model_dump(mode="json", exclude_defaults=True))


def gather_series(tokens: Sequence[Token], scene: Scene) -> tuple[Wish, Details]:
    said, details = repeat_in(tokens, scene, details_of)
    wish, repeat = wish_of("series", details), Repeat.model_validate(said)
    when = wish.when
    if repeat.span and (repeat.count or repeat.last) and not (when.end or when.minutes or when.whole):
        # "An 8-day run, weekly, three times".
        wish, repeat = wish.but(when=when.but(minutes=repeat.span * 24 * 60)), repeat.model_copy(update={"span": None})
    return with_repeat(wish, repeat), details


def as_series(draft: Draft, tokens: Sequence[Token], scene: Scene) -> tuple[Wish, Details] | None:
    """The wish with what an answer says about its dates, or None if it says nothing of them."""
    said, details = repeat_in(tokens, scene, partial(as_answer, draft.about))
    old = repeat_of(draft.wish) if draft.wish.intent == "series" else _begun(draft.wish.when)
    if draft.about == "end":
        said = _as_an_end(said, details, old)
        details = details_of([], scene) if "count" in said and not details.has("recurs") else details
    elif draft.about == "day" and "during" in said and any(getattr(old, name) for name in ENDS):
        said["first"] = Day.model_validate({"stretch": said.pop("during")})
    elif "day" in said:
        said["first"] = said.pop("day")
    if not said:
        return None
    kept = dict(old) | {"dates": ()}
    if said.keys() & {*ENDS, "during"}:
        kept |= dict.fromkeys(ENDS)
    if said.keys() & {"first", "during"}:
        kept |= {"first": None, "day": None}
    wish = continued(draft.model_copy(update={"choices": ()}), details, scene)
    return with_repeat(wish, Repeat.model_validate(kept | said)), details


def _begun(when: When) -> Repeat:
    """A single booking that becomes a series starts on its day."""
    if when.weekday_only:
        return Repeat(weekdays=(when.days[0].weekday(),))
    return Repeat(day=Day(dates=when.days) if when.days else None, during=when.stretch)


def _as_an_end(said: dict[str, object], details: Details, old: Repeat) -> dict[str, object]:
    """Asked "until when?", a bare date is the last; a bare number is clear only if weeks and dates are as many."""
    words = [token for token in details.tokens if not token.has("break", "please", "thanks")]
    if len(words) == 1 and words[0].has("number") and len(old.weekdays) <= 1 and old.cadence in (None, 7):
        return {"count": words[0]["number"]}
    if said.keys() == {"day"}:
        return {"last": said["day"]}
    if said.keys() == {"weekdays"} and not any(token.text.endswith("s") or "每" in token.text for token in words):
        days = Repeat.model_validate(said).weekdays
        return {"last": Day(weekday=days[0])} if len(days) == 1 else said
    return said
