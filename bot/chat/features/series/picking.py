"""Dates of a series that are picked by their weekday or their place: "the Mondays", "the last two".

Few words then reach many dates, so each such reading is read back.
"""

from collections.abc import Sequence

from bot.chat.grammar.intent import Wish
from bot.chat.grammar.said import Said
from bot.chat.grammar.times.calendar import coming
from bot.chat.grammar.times.when import When
from bot.chat.grammar.tokens import Token, has_any, values
from ledger.core.lab import DAY_MINUTES

_WEEK = range(7)


def to_cancel(wish: Wish, said: Said) -> tuple[Wish, None]:
    picked = _picked(wish, said)
    for the, last, day in zip(*(said.message.words[each:] for each in range(3)), strict=False):
        if the.has("the") and last.has("last") and day.has("weekday"):  # "The last Tuesday" is none that is past.
            picked = wish.pointing_at(when=When()).with_dates(weekdays=(day["weekday"],)).tagged("last")
    return wish if picked is wish else picked.tagged("series").doubting(), None


def to_move(wish: Wish, said: Said) -> Wish:
    """In "move the Mondays to Tuesdays", the one picks the dates and the other is where they go."""
    onto, message = _weekdays(_under(said, "move", "onto_days")), said.message
    if not message.fit_of("move").is_cued or ((picked := _picked(wish, said, onto)) is wish and not onto):
        return wish
    if "day" in message.entities and has_any(message.words, "excepting"):
        return picked.tagged("unread_exception")
    when = picked.when
    if onto:
        days = tuple(coming(each, message.scene.today) for each in onto)
        when = when.on_day_of(When(days=days, weekday_only=True))
    if (span := said.named("for_weeks")).has("length"):
        count = -(-span["length"] * len(picked.dates.weekdays or [0]) // (7 * DAY_MINUTES))
        picked = picked.with_dates(count=count).tagged("next")
    return picked.but(when=when).tagged("every_date", "inferred")


def _picked(wish: Wish, said: Said, onto: Sequence[int] = ()) -> Wish:
    """The sentences that pick dates stand under `cancel`."""
    kept = _weekdays(_under(said, "cancel", "kept_days"))
    named = [each for each in _weekdays(said.core) if each not in (*kept, *onto)]
    if named or kept:
        wish = wish.with_dates(weekdays=tuple(named or (each for each in _WEEK if each not in kept)))
        wish = wish.but(tags=wish.tags - {"but"}, note=None if kept else wish.note)
    for side in ("next", "last"):
        if counts := [
            it for kind in ("number", "count") for it in values(_under(said, "cancel", side), kind) if it > 1
        ]:
            wish = wish.with_dates(count=counts[-1]).tagged(side)
    counted, uncounted = (_under(said, "cancel", each) for each in ("nth", "uncounted"))
    if counted or uncounted:
        places = (
            [] if uncounted else [each for each in values(counted, "ordinal") + values(counted, "number") if each > 1]
        )
        wish = wish.with_dates(count=next(iter(places), None)).but(tags=wish.tags - {"last", "but"})
        wish = wish.pointing_at(when=When()).tagged("nth")
    return wish


def _weekdays(tokens: Sequence[Token]) -> list[int]:
    return list(dict.fromkeys(int(each) for some in values(tokens, "each_weekday") for each in some[1:]))


def _under(said: Said, intent: str, tag: str) -> list[Token]:
    """The words of the sentences under that tag, wherever they stand."""
    places = (place for each in said.message.fit_of(intent).found if each.sentence.tag == tag for place in each.places)
    return said.tokens_at(sorted(said.message.tokens_in(places)))
