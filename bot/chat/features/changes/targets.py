"""Which request a change is about, and which of its dates."""

from collections.abc import Sequence
from datetime import timedelta

from bot.chat.features.series.intents import as_it_would_be
from bot.chat.grammar import pointing
from bot.chat.grammar.intent import Pointer, Question, Wish
from bot.chat.grammar.reading import Held, Say, Scene
from bot.chat.grammar.times.when import When
from ledger.core.callers import Role
from ledger.core.values import RequestId

_WEEK = timedelta(weeks=1)


def of_one_that_goes_on(wish: Wish, scene: Scene) -> Wish:
    """ "From the 22nd on, make it an hour" is about no request that is over by then."""
    if not (wish.has("onwards") and wish.hint.days) or wish.requests or wish.pointer != Pointer():
        return wish
    since = min(wish.hint.days)
    ids = tuple(dict.fromkeys(each.request for each in scene.held if scene.lab.day_of(each.slot.start) >= since))
    if scene.memory.request in ids or not ids:
        return wish
    choices = [wish.but(requests=(each,)) for each in ids]
    if len(choices) != 1:
        raise Question("request", Say("ask.which_request", options=ids), choices)
    return choices[0]


def moving_together(wish: Wish, scene: Scene) -> list[Held]:
    """The requests that are to move together, if each has one date. "It", or its day, is all of an experiment."""
    memory = scene.memory
    is_it = (
        wish.pointer == Pointer() and memory.last in ("change", "news") and not wish.has("longer", "shorter", "keep")
    )
    last = scene.partners(memory.request) if memory.request and is_it else ()
    last = last or pointing.last_two(wish, scene.held, scene)
    is_said = wish.has("together", *["list"] * (not wish.requests))
    is_a_day = wish.pointer.when.has_day and not (
        wish.pointer.instruments or wish.pointer.when.start or wish.pointer.when.part
    )
    if wish.instruments or not (is_said or ((last or is_a_day) and not wish.requests)):
        return []
    named = scene.dates_of(*(wish.requests or last))
    found = named or pointing.pointed_at(wish.pointer, scene.held, scene)
    requests = dict.fromkeys(each.request for each in found)
    if not (is_said or named) and not any(set(scene.partners(each)) == set(requests) for each in list(requests)[:1]):
        return []
    held = [each for request in requests for each in as_it_would_be(request, scene)]
    is_plain = named or len({each.instrument for each in held}) == len(held)
    return sorted(held, key=lambda each: each.slot) if is_plain and len(held) == len(requests) > 1 else []


def check_which_is_corrected(wish: Wish, scene: Scene) -> None:
    """ "I meant the confocal on Wednesday" may correct the last request, or the one that is for the confocal."""
    last = scene.dates_of(scene.memory.request)
    if wish.requests or wish.pointer != Pointer() or not (last and wish.instruments and wish.when.has_day):
        return
    named = [each for each in scene.held if each.instrument in wish.instruments and each.slot.start > scene.now]
    if named and last[0].instrument not in wish.instruments:
        raise pointing.which_request(wish, (named[0], last[0]), scene)


def has_something_to_move(wish: Wish, scene: Scene) -> bool:
    """ "Another hour on the HPLC" and "sorry, Tuesday" change a request only if there is one."""
    if scene.role is Role.DESK and not (
        wish.has("say", "longer", "shorter")
        or (wish.has("cued") and (wish.pointer.people or (wish.requests and wish.when.minutes)))
    ):
        return False
    names_none = wish.pointer == Pointer() and not (wish.requests or wish.has("mine", "latest"))
    was_new = scene.memory.last == "talk" and scene.memory.last_intent in ("book", "series")
    if names_none and not scene.memory.request and (was_new or (wish.has("learned") and not scene.subject.instruments)):
        return False  # "Finish at 10, then" is about the request that was refused.
    if wish.has("correct") and not scene.dates_of(*wish.requests):
        return False  # It is over, so its record is meant.
    if wish.has("instead") and not wish.has("say") and not (wish.requests or _may_be_moved(scene)):
        return False  # What it would replace has been cancelled, so this is a new request.
    if wish.has("onto") and not wish.requests:
        return bool(pointing.pointed_at(wish.pointer, scene.held, scene))
    if (
        wish.requests
        or wish.has("say", "together")
        or (wish.has("onwards") and wish.has("onto_days") and wish.has("revise"))
    ):
        return bool(wish.has("cued") or wish.when != When())
    is_fresh = scene.memory.request is not None and scene.memory.last in ("change", "look", None)
    says_what = wish.when != When() or bool(wish.instruments)
    if not wish.has("cued"):
        return pointing.ends_it_early(wish, scene) or (
            is_fresh
            and wish.when != When()
            and not (wish.instruments or wish.pointer.instruments or wish.doubt or wish.note)
        )
    if wish.has("fix") and not wish.has("longer", "shorter", "later", "earlier", "revise", "keep"):
        is_gone = not scene.dates_of(scene.memory.request)
        return is_fresh and says_what and not (wish.has("too") or (is_gone and wish.when == When()))
    among = (
        pointing.under_way(scene)
        if wish.has("keep") and wish.pointer.when == When() and not wish.has("shorter")
        else scene.held
    )
    if wish.pointer == Pointer() and not wish.has("mine", "latest"):
        is_fresh |= scene.memory.request is not None and wish.has("revise")
        is_after_a_look = scene.memory.last_intent == "free" and wish.when.start
        return is_fresh or (
            not is_after_a_look and bool(pointing.under_way(scene) or (len(among) == 1 and not wish.when.start))
        )
    return bool(pointing.pointed_at(wish.pointer, among, scene))


def _may_be_moved(scene: Scene) -> bool:
    return scene.memory.last != "news" or bool(scene.dates_of(scene.memory.request))


def date_to_move(wish: Wish, request: RequestId, running: Sequence[Held], scene: Scene) -> Held | None:
    """With a booking and a change to it both standing, "it" is the change."""
    booked, pending = (pointing.dates_of(request, scene, booked=each) for each in (True, False))
    if max(len(booked), len(pending)) <= 1:
        both = [*booked, *pending] if wish.has("shorter") else [*pending, *booked]
        ends = wish.when.end.readings() if wish.when.end and wish.has("shorter") else []
        cut = [
            each
            for each in both
            for minute in ends
            if each.slot.start < scene.lab.at(scene.lab.day_of(each.slot.start), minute) < each.slot.end
        ]
        return next(iter(cut or pointing.pointed_at(wish.pointer, both, scene) or both), None)
    by_day = {scene.lab.day_of(each.slot.start): each for each in (*booked, *pending)}
    dates = sorted(by_day.values(), key=lambda each: each.slot)
    meant = pointing.dates_meant(wish, dates, scene) or (
        [each for each in dates if each in running] if wish.pointer.when == When() else []
    )
    if (
        not meant
        and wish.pointer.when == When()
        and len(wish.when.days) == 1
        and (wish.when.has_time or wish.has("other"))
    ):
        meant = pointing.pointed_at(Pointer(when=wish.when.only_day), dates, scene)  # "On the 14th I start at 11".
    last = Wish.last(scene) if scene.memory.last == "change" and scene.memory.request == request else None
    if not meant and last and last.intent == "move" and wish.has("fix") and wish.pointer.when == When():
        day = last.when if last.when.days else last.pointer.when  # "No, make it 4" is about the date just moved.
        meant = pointing.pointed_at(Pointer(when=day.only_day), dates, scene) if day.days else []
    is_in_weeks = wish.has("longer") and wish.when.minutes and not timedelta(minutes=wish.when.minutes) % _WEEK
    if len(meant) != 1 and not is_in_weeks:
        raise pointing.which_date(wish, dates, scene, "ask.move_which_date")
    return (meant or dates)[0]


def dates_onward(wish: Wish, request: RequestId, scene: Scene) -> list[Held]:
    """Those of a series from a day on, or all of them."""
    is_plural = wish.has("list") and wish.pointer.when.weekday_only  # "My Thursday qPCRs".
    if not (wish.has("onwards", "every_date") or is_plural):
        return []
    since = wish.hint.stretch[0] if wish.hint.stretch else min(wish.hint.days, default=scene.today)
    ahead = (each for each in as_it_would_be(request, scene) if each.slot.start > scene.now)
    dates = [
        each for each in pointing.on_its_weekdays(wish, ahead, scene) if scene.lab.day_of(each.slot.start) >= since
    ]
    if wish.pointer.when.weekday_only or (wish.pointer.when.stretch and not wish.has("onwards")):
        dates = pointing.pointed_at(wish.pointer, dates, scene)
    count = wish.dates.count or len(dates)
    return dates[-count:] if wish.has("last") else dates[:count]
