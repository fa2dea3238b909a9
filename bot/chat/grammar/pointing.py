"""Finding the request that "it", "my Tuesday one" or "Sam's" points at."""

from collections.abc import Callable, Iterable
from datetime import datetime, timedelta

from bot.chat.grammar.details import Details
from bot.chat.grammar.intent import Ask, Pointer, Wish
from bot.chat.grammar.reading import Held, Say, Scene
from bot.chat.grammar.times.when import Clock, When
from ledger.core.values import RequestId

_NAMED_AT_MOST = 8


def pointed_at(pointer: Pointer, held: Iterable[Held], scene: Scene) -> list[Held]:
    return [
        each
        for each in held
        if (not pointer.instruments or each.instrument in pointer.instruments)
        and pointer.person in (None, each.username.casefold())
        and _is_then(pointer.when, each, scene)
    ]


def pointer_of(details: Details) -> Pointer:
    return Pointer(instruments=details.instruments, when=details.when, person=next(iter(details.people), None))


def pointing(intent: str) -> Callable[[Details, Scene], tuple[Wish, Details]]:
    """A `gather` for an intent in whose messages every instrument, time and name describes a request."""

    def gather(details: Details, scene: Scene) -> tuple[Wish, Details]:
        request = next(iter(details.requests), None)
        pointer = pointer_of(details)
        if request and details.when.moment:  # "Cancel R12 now".
            pointer = pointer.model_copy(update={"when": details.when.but(moment=None)})
        return Wish(intent=intent, request=request, pointer=pointer), details

    return gather


def one_request(wish: Wish, scene: Scene) -> RequestId | Ask:
    """The request that the wish names or describes, or the question that finds out."""
    pointer = wish.pointer
    fitting = pointed_at(pointer, scene.held, scene)
    ids = list(dict.fromkeys(each.request for each in fitting))
    if wish.request:
        own = sorted((each for each in scene.held if each.request == wish.request), key=lambda each: not each.booked)
        if not own or wish.request in ids:
            return wish.request
        # "Cancel R12 on Friday", when R12 is on Tuesday.
        fields = {"request": wish.request, "slot": own[0].slot}
        return Ask(Say("ask.request_differs", fields), "request", (_only(wish, wish.request),))
    if pointer == Pointer() and scene.memory.request:
        return scene.memory.request
    if len(ids) == 1:
        return ids[0]
    options = ids or list(dict.fromkeys(each.request for each in scene.held))
    if not options:
        return Ask(Say("ask.no_request"), "request")
    shown = options[:_NAMED_AT_MOST]
    # Of a booking whose move is pending, the time that was described, and else the one that stands.
    known = sorted(fitting or scene.held, key=lambda each: not each.booked)
    slots = tuple(next(each.slot for each in known if each.request == request) for request in shown)
    say = Say("ask.which_request" if ids else "ask.no_such_request", {"options": tuple(shown), "slots": slots})
    return Ask(say, "request", tuple(_only(wish, request) for request in options))


def _only(wish: Wish, request: RequestId) -> Wish:
    return wish.but(request=request, pointer=Pointer())


def _is_then(when: When, held: Held, scene: Scene) -> bool:
    start, end = (moment.astimezone(scene.lab.zone) for moment in (held.slot.start, held.slot.end))
    if when.weekday_only:
        on_day = start.weekday() == when.days[0].weekday()
    elif when.stretch:
        on_day = when.stretch[0] <= start.date() <= when.stretch[1]
    else:
        on_day = not when.days or start.date() in when.days
    return (
        on_day
        and not (when.zone or when.window)
        and (when.moment is None or held.slot.start - timedelta(minutes=15) <= when.moment < held.slot.end)
        and (when.part is None or bool(Clock(minute=_minute(start)).readings(when.part)))
        and (when.start is None or _minute(start) in when.start.readings())
        and (when.end is None or _minute(end) in when.end.readings())
        and (when.minutes is None or held.slot.length == timedelta(minutes=when.minutes))
    )


def _minute(moment: datetime) -> int:
    return moment.hour * 60 + moment.minute
