"""Finding the request that "it", "my Tuesday one" or "Sam's" points at."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from bot.chat.grammar.intent import Pointer, Question, Wish
from bot.chat.grammar.reading import Held, LargeCalendar, Mention, Say, Scene
from bot.chat.grammar.times.placing import Unsettled
from bot.chat.grammar.times.repeats import Repeat
from bot.chat.grammar.times.slots import period_to_show
from bot.chat.grammar.times.when import Clock, When
from ledger.core.callers import Role
from ledger.core.values import RequestId, Slot

_NAMED_AT_MOST, _DATES_SHOWN = 5, 12
_SOON = timedelta(minutes=15)
_DAY = timedelta(days=1)
SCOPES = ("onwards", "up_to", "but", "last", "next", "nth")  # Tags that say which dates of a series are meant.


def pointed_at(pointer: Pointer, held: Iterable[Held], scene: Scene) -> list[Held]:
    when = pointer.when
    days = None if when.weekday_only else when.bounds
    if isinstance(held, LargeCalendar):
        held = held.part(pointer.requests, pointer.people, pointer.instruments, days)
    fitting = [
        each
        for each in held
        if (not pointer.instruments or each.instrument in pointer.instruments)
        and (not pointer.people or each.username.casefold() in pointer.people)
        and (not pointer.requests or each.request in pointer.requests)
    ]
    if pointer.touching and len(when.days) == 1:
        with suppress(Unsettled):
            period = period_to_show(when, None, scene)
            return [each for each in fitting if each.slot.overlaps(period)]
    return fitting if when == When() else [each for each in fitting if _is_then(when, each.slot, scene)]


def describes(wish: Wish, instrument: str, slot: Slot, scene: Scene) -> bool:
    """Whether its instrument and time fit a slot that nobody holds, such as one that was offered."""
    return instrument in (wish.instruments or (instrument,)) and _is_then(wish.when, slot, scene)


def under_way(scene: Scene, among: Iterable[Held] | None = None) -> list[Held]:
    return [
        each
        for each in (scene.held if among is None else among)
        if each.booked and each.slot.start <= scene.now < each.slot.end
    ]


def ends_it_early(wish: Wish, scene: Scene) -> bool:
    """Whether it only gives an end that lies within the booking under way: "I'll be done by 10:30"."""
    when = wish.when
    is_bare = wish.has("done_by") and not (when.start or when.has_day or when.minutes or wish.instruments)
    ends = [scene.lab.at(scene.today, each) for each in when.end.readings()] if is_bare and when.end else []
    return any(scene.now < end < each.slot.end for end in ends for each in under_way(scene))


def dates_of(request: RequestId, scene: Scene, *, booked: bool) -> list[Held]:
    return sorted((each for each in scene.dates_of(request) if each.booked == booked), key=lambda each: each.slot)


def requests(
    wish: Wish, scene: Scene, among: Collection[Held], likeliest: Sequence[Held] = ()
) -> tuple[RequestId, ...]:
    """Those that the wish names or describes. Several only if it names each, or says "all". Raises `Question`."""
    if wish.has("but") and wish.spared == Pointer() and not wish.has("last", "next"):
        raise _unclear_exception(wish)
    if wish.requests:
        return wish.requests
    if wish.has("unread_scope"):
        afresh = Wish(intent=wish.intent, tags=frozenset({"say"})).doubting()
        raise Question("request", Say("ask.unread_scope"), wish=afresh)
    if wish.spared != Pointer():
        spared = set(pointed_at(wish.spared, among, scene))
        among = [each for each in among if each not in spared]
        if not (among and (spared or wish.spared.requests)) and wish.pointer == Pointer():
            raise _unclear_exception(wish)
    is_a_scope = wish.has(*SCOPES) and not wish.has("all") and wish.spared == Pointer()
    pointer = wish.pointer.model_copy(update={"when": When()}) if is_a_scope else wish.pointer
    if wish.has("latest") and (fitting := pointed_at(pointer, among, scene)):
        return (max(_ids(fitting), key=_number),)
    last, may_be_the_last = scene.memory.request, _may_be_the_last(wish, scene)
    if pointer == Pointer() and last and may_be_the_last and not _is_spared(wish, scene):
        return (last,)
    fitting = pointed_at(pointer, among, scene)
    if wish.has("not_the_last"):
        fitting = [each for each in fitting if each.request != last] or fitting
    elif scene.memory.last in ("change", "look") and may_be_the_last:
        own = [each for each in fitting if each.request == last]
        first = min((each.slot.start for each in fitting), default=scene.now)
        # "Wednesday's" is hardly next week's, while there is one this week.
        is_later = pointer.when.weekday_only and all(each.slot.start - first > _DAY for each in own)
        fitting = fitting if is_later else own or fitting
    if wish.has("all") and wish.has("whose") and len({each.username for each in fitting}) > 1:
        raise Question("person", Say("ask.who"))  # "Everything he has" is one person's.
    if wish.has("all") and fitting:
        hinted = pointed_at(Pointer(when=wish.hint), scene.dates_of(last), scene) if wish.hint.has_day else ()
        if last and wish.has("pair") and pointer == Pointer() and len(hinted) == 2:  # "I'm away next week, drop both".
            return (last,)
        return last_two(wish, fitting, scene) or _ids(fitting)
    likely = set(likeliest)
    for narrower in (pointed_at(Pointer(when=wish.hint), fitting, scene), list(filter(likely.__contains__, fitting))):
        fitting = narrower or fitting
    if len(_ids(fitting)) == 1:
        return _ids(fitting)
    near = fitting or pointed_at(pointer.model_copy(update={"when": When()}), among, scene)
    near = near or pointed_at(Pointer(instruments=pointer.instruments), among, scene) or list(among)
    standing = sorted(near, key=lambda each: not each.booked)  # The time that is booked, and not a move that waits.
    shown = [next(each for each in standing if each.request == request) for request in _ids(near)[:_NAMED_AT_MOST]]
    key = "which_request" if fitting else "no_such_request" if shown else "no_request"
    key = key if shown or scene.role is Role.DESK or scene.held else "nothing_held"
    # Without what it described, its "all" would reach further than was said.
    rest = wish if fitting else wish.but(pointer=Pointer(), tags=wish.tags - {*SCOPES, "all"})
    options = tuple(_with_its_dates(each, scene) for each in shown)
    raise Question("request", Say(f"ask.{key}", options=options), [rest.but(requests=(it.request,)) for it in shown])


def last_two(wish: Wish, among: Collection[Held], scene: Scene) -> tuple[RequestId, ...]:
    """What a mere "both" means just after a change."""
    is_meant = wish.has("pair") and wish.pointer == Pointer() and scene.memory.last == "change"
    return tuple(sorted(_ids(among), key=_number)[-2:]) if is_meant and scene.role is not Role.DESK else ()


def _may_be_the_last(wish: Wish, scene: Scene) -> bool:
    """ "The first one" may be a date of the series that was last spoken of, but is no word for a single booking."""
    sides = [each.booked for each in scene.dates_of(scene.memory.request)]
    is_a_series = len(sides) > len(set(sides))
    return not wish.has("all", "not_the_last") and (is_a_series or not wish.has("unclear_which"))


def _with_its_dates(held: Held, scene: Scene) -> Say:
    """A series must not pass for the one date that is shown."""
    later = sum(each.slot > held.slot for each in dates_of(held.request, scene, booked=held.booked))
    return Say("would.dates", {"first": in_words(held, scene), "more": later}) if later else in_words(held, scene)


def _unclear_exception(wish: Wish) -> Question:
    afresh = Wish(intent=wish.intent, tags=frozenset({"say"}), note=wish.note).doubting()
    return Question("request", Say("ask.but_which"), wish=afresh)


def _is_spared(wish: Wish, scene: Scene) -> bool:
    """Whether all of the request last spoken of is."""
    dates = scene.dates_of(scene.memory.request)
    return wish.spared != Pointer() and pointed_at(wish.spared, dates, scene) == dates


def one_request(wish: Wish, scene: Scene, among: Collection[Held], likeliest: Sequence[Held] = ()) -> RequestId:
    found = requests(wish, scene, among, likeliest)
    if len(found) > 1:
        raise Question("request", Say("ask.one_request", options=found), [wish.but(requests=(each,)) for each in found])
    return found[0]


def dates_meant(wish: Wish, dates: Sequence[Held], scene: Scene) -> list[Held]:
    """Those of one request that the wish describes. None if it says nothing of them: a scope is never widened."""
    when = wish.pointer.when
    if wish.dates.weekdays:
        return dates_meant(wish.with_dates(weekdays=()).tagged("all"), on_its_weekdays(wish, dates, scene), scene)
    if wish.spared != Pointer():
        spared = pointed_at(wish.spared, dates, scene)
        if wish.spared.when != When() and not spared and len(dates) > 1 and not (wish.has("all") or when.days):
            return []
        plain = wish.but(spared=Pointer(), tags=wish.tags - {"but"}).tagged(*["all"] * bool(spared))
        return [each for each in dates_meant(plain, dates, scene) if each not in spared]
    if (wish.has("that_day") or (wish.has("pair") and wish.hint.has_day)) and not when.has_day:
        when = when.but(days=wish.hint.days, weekday_only=wish.hint.weekday_only, stretch=wish.hint.stretch)
    is_dated = when.stretch or (len(when.days) == 1 and not when.weekday_only)
    if wish.has("series") and wish.has("all") and not (is_dated or wish.has(*SCOPES, "that_day")):
        return list(dates)
    first, last = when.stretch or (min(when.days, default=None), max(when.days, default=None))
    then = Pointer(when=when, touching=wish.pointer.touching)
    described = pointed_at(then, dates, scene) if when != When() else []
    if wish.has("onwards") and last and wish.has("after"):
        return [each for each in dates if scene.lab.day_of(each.slot.start) > last]
    if wish.has("onwards") and first:
        return [each for each in dates if scene.lab.day_of(each.slot.start) >= first]
    if wish.has("up_to") and last:
        return [each for each in dates if scene.lab.day_of(each.slot.start) <= last]
    ahead = [each for each in described or dates if each.slot.start > scene.now]
    count = wish.dates.count or 1
    if wish.has("nth"):
        return ahead[count - 1 : count] if wish.dates.count else []
    picked = ahead[-count:] if wish.has("last") else ahead[:count] if wish.has("next") else described
    if wish.has("but"):
        return [each for each in dates if each not in picked] if picked else []
    is_each_named = when.stretch or (when.days and not (when.weekday_only or wish.has("either_day")))
    if len(picked) > 1 and not (is_each_named or wish.has("all") or wish.dates.count):
        # "Tuesday" may be the next one, or every one.
        hinted = [each for each in picked if _is_then(wish.hint, each.slot, scene)]
        return hinted if len(hinted) == 1 else []
    return picked if picked or when != When() or wish.has("that_day") or not wish.has("all") else list(dates)


def on_its_weekdays(wish: Wish, dates: Iterable[Held], scene: Scene) -> list[Held]:
    named = wish.dates.weekdays
    return [each for each in dates if not named or scene.lab.day_of(each.slot.start).weekday() in named]


def which_date(wish: Wish, dates: Sequence[Held], scene: Scene, key: str) -> Question:
    shown = [each for each in dates if _is_then(wish.pointer.when, each.slot, scene)] or dates
    bare = wish.but(requests=(dates[0].request,), spared=Pointer(), tags=wish.tags - {*SCOPES, "all", "some"})
    bare = bare.but(dates=Repeat())
    choices = [bare.but(pointer=Pointer(when=When(days=(scene.lab.day_of(each.slot.start),)))) for each in shown]
    facts = {"request": dates[0].request, "count": len(shown), "slot": shown[0].slot}
    say = Say(key, facts, options=tuple(each.slot for each in shown[:_DATES_SHOWN]))
    say = say if len(shown) > 1 else Say("ask.that_date", facts, yes_or_no=True)
    return Question("date", say, choices, bare.but(pointer=wish.pointer if shown is not dates else Pointer()))


def which_request(wish: Wish, among: Sequence[Held], scene: Scene) -> Question:
    say = Say("ask.which_request", options=tuple(in_words(each, scene) for each in among))
    return Question("request", say, [wish.but(requests=(each.request,)) for each in among])


def in_words(held: Held, scene: Scene) -> Say:
    facts = {"request": held.request, "instrument": scene.lab.instrument_or_retired(held.instrument), "slot": held.slot}
    return Say("ask.theirs" if scene.role is Role.DESK else "ask.yours", facts | {"who": Mention(held.username)})


def _number(request: RequestId) -> int:
    return int(request[1:])


def _ids(held: Iterable[Held]) -> tuple[RequestId, ...]:
    return tuple(dict.fromkeys(each.request for each in held))


def _is_then(when: When, slot: Slot, scene: Scene) -> bool:
    start = slot.start.astimezone(scene.lab.zone)
    if when.weekday_only:
        on_day = start.weekday() in {day.weekday() for day in when.days}
    elif when.stretch:
        on_day = when.stretch[0] <= start.date() <= when.stretch[1]
    else:
        on_day = not when.days or start.date() in when.days
    return (
        on_day
        and not (when.zone or when.window)
        and (when.moment is None or slot.start - _SOON <= when.moment < slot.end)
        and (when.part is None or bool(Clock(minute=_minute(start)).readings(when.part)))
        and (when.start is None or _minute(start) in when.start.readings())
        and (when.end is None or _minute(slot.end.astimezone(scene.lab.zone)) in when.end.readings())
        and (when.minutes is None or slot.length == timedelta(minutes=when.minutes))
    )


def _minute(moment: datetime) -> int:
    return moment.hour * 60 + moment.minute
