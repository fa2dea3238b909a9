"""Finding the one date that is meant, of a request that has several."""

from collections.abc import Sequence
from datetime import datetime

from bot.chat.grammar.details import Details, details_of
from bot.chat.grammar.drafts import as_answer
from bot.chat.grammar.intent import Ask, Draft, Pointer, Wish
from bot.chat.grammar.pointing import one_request, pointed_at, pointer_of
from bot.chat.grammar.reading import Held, Say, Scene
from bot.chat.grammar.times.when import When
from bot.chat.grammar.tokens import Token, has_any
from ledger.core.values import RequestId, stamp

_NAMED_AT_MOST = 6


def held_dates(request: RequestId, scene: Scene, *, booked: bool) -> list[Held]:
    own = (each for each in scene.held if each.request == request and each.booked == booked)
    return sorted(own, key=lambda each: each.slot)


def is_series(request: RequestId, scene: Scene) -> bool:
    return any(len(held_dates(request, scene, booked=each)) > 1 for each in (True, False))


def under_way(scene: Scene) -> list[Held]:
    return [each for each in scene.held if each.booked and each.slot.start <= scene.now < each.slot.end]


def request_meant(wish: Wish, scene: Scene) -> RequestId | Ask:
    """As `one_request`; but a date that a series lacks is left for `one_date` to ask about."""
    if wish.request and is_series(wish.request, scene):
        wish = wish.but(pointer=Pointer(instruments=wish.pointer.instruments, person=wish.pointer.person))
    return one_request(wish, scene)


def on_date(wish: Wish, start: datetime) -> Wish:
    return wish.but(pointer=Pointer(), more={**wish.more, "starting": stamp(start), "onwards": False})


def one_date(wish: Wish, dates: Sequence[Held], scene: Scene, question: str) -> Held | Ask:
    if starting := wish.more.get("starting"):
        fitting = [each for each in dates if stamp(each.slot.start) == starting]
    else:
        described = wish.pointer.when != When() and not wish.more.get("onwards")
        fitting = pointed_at(wish.pointer, dates, scene) if described else []
    if len(fitting) == 1:
        return fitting[0]
    options = fitting or dates
    fields = {
        "request": wish.request,
        "count": len(dates),
        "slots": tuple(each.slot for each in options[:_NAMED_AT_MOST]),
    }
    return Ask(Say(question, fields), "date", tuple(on_date(wish, each.slot.start) for each in options), wish)


def date_answered(draft: Draft, tokens: Sequence[Token], scene: Scene) -> tuple[Wish, Details] | None:
    """The answer to "which date?" describes the old time, never a new one."""
    if draft.about != "date" or not draft.wish.request:
        return None
    details = as_answer("day", tokens, scene)
    if details.timed:
        more = {**draft.wish.more, "starting": None, "onwards": details.has("from", "start_mark")}
        return draft.wish.but(pointer=pointer_of(details), more=more), details
    if not has_any(tokens, "next"):
        return None
    ahead = [
        each.slot.start for each in scene.held if each.request == draft.wish.request and each.slot.start > scene.now
    ]
    rest = details_of([token for token in tokens if not token.has("next")], scene)
    return (on_date(draft.wish, min(ahead)), rest) if ahead else None
