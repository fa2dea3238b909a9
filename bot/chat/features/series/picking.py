"""Dates of a series that are picked by their weekday or their place: "the Mondays", "the last two"."""

from collections.abc import Sequence

from bot.chat.grammar.intent import Wish
from bot.chat.grammar.said import Said
from bot.chat.grammar.times.calendar import coming
from bot.chat.grammar.times.when import When
from bot.chat.grammar.tokens import Token, values

_WEEK = range(7)


def to_cancel(wish: Wish, said: Said) -> tuple[Wish, Sequence[Token] | None]:
    """ "Drop the Mondays, keep the Thursdays", and "all but the first two". Either is read back."""
    if counts := [each for each in values(_under(said, "next", "last"), "number") if each > 1]:
        return wish.with_dates(count=counts[-1]).tagged("series").doubting(), None
    kept = _weekdays(_under(said, "kept_days"))
    named = [each for each in _weekdays(said.core) if each not in kept]
    if not (named or kept):
        return wish, None
    meant = tuple(named or (each for each in _WEEK if each not in kept))
    wish = wish.with_dates(weekdays=meant).but(tags=wish.tags - {"but"}, note=None if kept else wish.note)
    return wish.tagged("series").doubting(), None


def to_move(wish: Wish, said: Said) -> Wish:
    """In "move the Mondays to Tuesdays", the one picks the dates and the other is where they go."""
    named, onto = _weekdays(said.core), _weekdays(_under(said, "onto_days"))
    was = [each for each in named if each not in onto]
    if not (named and said.message.fit_of("move").is_cued):
        return wish
    if was:
        wish = wish.pointing_at(when=_on(was, said))
    return wish.but(when=wish.when.on_day_of(_on(onto, said)) if onto else wish.when).tagged("every_date")


def _on(weekdays: Sequence[int], said: Said) -> When:
    return When(days=tuple(coming(each, said.message.scene.today) for each in weekdays), weekday_only=True)


def _weekdays(tokens: Sequence[Token]) -> list[int]:
    return list(dict.fromkeys(int(each) for some in values(tokens, "each_weekday") for each in some[1:]))


def _under(said: Said, *tags: str) -> list[Token]:
    """The words of the sentences under those tags, wherever they stand."""
    found = said.message.fit_of(said.fit.intent).found
    places = (place for each in found if each.sentence.tag in tags for place in each.places)
    return said.tokens_at(sorted(said.message.tokens_in(places)))
