"""Moving, lengthening and shortening one's own request, and being done early."""

from collections.abc import Sequence
from datetime import UTC, timedelta
from itertools import pairwise

from bot.chat.features.series.intents import all_moved, as_it_would_be, carried_on
from bot.chat.grammar import pointing
from bot.chat.grammar.details import details_from, details_of
from bot.chat.grammar.intent import TIME, Checked, Intent, Outcome, Pointer, Question, Wish, one_instrument
from bot.chat.grammar.reading import Held, Say, Scene
from bot.chat.grammar.said import Said
from bot.chat.grammar.times.calendar import week_of
from bot.chat.grammar.times.slots import as_said, clock_at, slot_to_book
from bot.chat.grammar.times.when import SHIFTS, When
from bot.chat.grammar.tokens import Token, at, has_any, values
from ledger.booking.changes import FinishBooking, MoveRequest
from ledger.booking.overrides.tools import MoveBooking
from ledger.core.callers import Role
from ledger.core.lab import Instrument
from ledger.core.values import RequestId, Slot

_MINUTE, _WEEK = timedelta(minutes=1), timedelta(weeks=1)
_AT_THE_START = {"longer": (-1, 0), "shorter": (1, 0), "earlier": (-1, 0), "later": (1, 0)}


def _manner(wish: Wish) -> str | None:
    said = [each for each in SHIFTS if wish.has(each)]
    return None if said in (["longer", "shorter"], ["later", "earlier"]) else next(iter(said), None)


def _gather(wish: Wish, said: Said) -> tuple[Wish, Sequence[Token] | None]:
    wish, left = _from_and_to(wish, said)
    scene = said.message.scene
    if (onto := said.named("onto")).has("instrument"):  # "The Leica instead of the Zeiss".
        was = values([said.named("was")], "instrument") or [wish.pointer.instruments or wish.instruments]
        day = When(days=wish.when.days, weekday_only=wish.when.weekday_only, part=wish.when.part)
        is_its_day = bool(pointing.pointed_at(Pointer(instruments=was[0], when=day), scene.held, scene))
        old = wish.pointer.when if wish.pointer.when != When() or not is_its_day else day
        pointer = Pointer(instruments=was[0], when=old)
        hours = wish.when.but(days=(), weekday_only=False, part=None) if old == day else wish.when
        wish = wish.but(pointer=pointer, instruments=onto["instrument"], when=hours)
    wish = wish.but(minutes=_shifts_of(said))
    if len(set(values(said.core, "length"))) > max(len(wish.minutes), 1) and _manner(wish) and not wish.has("total"):
        wish = wish.doubting()
    if not (wish.requests or wish.instruments or wish.pointer.instruments or wish.has("other")) and _manner(wish):
        # "Running late on the SEM, need another hour" is about no other instrument.
        wish = wish.pointing_at(instruments=said.message.instruments)
    if scene.role is not Role.DESK:
        return wish, left
    wish = wish.doubting() if not left and details_from(said.core, scene).clash else wish
    named = values(said.core, "person") or values(said.message.tokens, "person")
    if (whose := named or [scene.username] * wish.has("mine")) and not wish.requests:
        wish = wish.pointing_at(people=tuple(whose))
    return wish, [each for each in left or said.core if len(named) != 1 or not each.has("person", "third")]


def _shifts_of(said: Said) -> dict[str, int]:
    """In "an hour later and 30 min longer", each way has its own length."""
    found = (each for each in said.fit.found if each.sentence.tag in SHIFTS)
    lengths = {
        each.sentence.tag: lengths[0]
        for each in found
        if len(lengths := values(said.tokens_at([*said.message.tokens_in(each.places)]), "length")) == 1
    }
    return lengths if len(lengths) == said.message.entities.count("length") > 1 else {}


def _from_and_to(wish: Wish, said: Said) -> tuple[Wish, Sequence[Token] | None]:
    scene, words = said.message.scene, said.words
    own = [each for each in scene.held if not wish.requests or each.request in wish.requests]
    corrected = next((index for index, word in enumerate(words[:-1]) if word.has("correction")), 0)
    if not (wish.requests or wish.has("say", "mine")) and details_of(words[:corrected], scene).when.end:
        return wish.but(tags=frozenset()), None  # "HPLC Monday 2-4, make that 3-5" is one new request.
    lent = wish.instruments if not has_any(words, "instrument", "nickname") else ()
    wish, left = _at_a_joint(wish, words, own, scene) or (wish, None)
    if lent and left and not wish.pointer.instruments:  # "My ICP clashes, can it go to 2pm?"
        wish = wish.pointing_at(instruments=lent)
    if wish.when.stretch and wish.when.has_time and wish.pointer.when.weekday_only:  # "My Friday one, just this week".
        day = wish.pointer.when.beside(When(stretch=wish.when.stretch))
        day = day.but(days=day.days[:1], weekday_only=False)
        wish = wish.pointing_at(when=day).but(when=wish.when.but(stretch=None))
    if wish.has("there") and not wish.when.has_day and scene.subject.when.days:  # The day that was just looked at.
        wish = wish.but(
            when=When(days=scene.subject.when.days[:1]).updated(wish.when if wish.when.has_time else scene.subject.when)
        )
    if (moment := wish.when.moment) and wish.has("ends"):  # "I'll be done in 20 minutes".
        wish = wish.but(when=When(end=clock_at(moment, scene)))
    wish = wish.but(when=_sense_of(wish, words))
    if said.named("since").text:
        wish = wish.but(hint=details_from([said.named("since")], scene).when)
    days = [details_from([each], scene).when for each in said.core if each.has("day")]
    left = None if len(days) == 2 and len(wish.when.days) > 1 and not wish.when.weekday_only else left
    is_a_pair = (
        not left and len(days) == 2 and all(each.days for each in days) and not set(days[0].days) & set(days[1].days)
    )
    is_turned = any(one.has("not") and two.has("day") for one, two in pairwise(said.core))
    is_a_fix = is_turned and wish.has("fix") and scene.memory.last == "change"  # It is about the last request.
    if is_a_pair and not is_a_fix:
        was, new = days[::-1] if is_turned else days
        # "Can my Wednesday one be Thursday?", and "Thursday rather than Wednesday".
        if pointing.pointed_at(old := Pointer(instruments=wish.instruments, when=was), own, scene):
            hours = wish.when.without_day
            return wish.but(pointer=old, instruments=(), when=hours.updated(new)), [
                each for each in said.core if not each.has("not")
            ]
    return wish if left else _without_a_joint(wish, own, scene), left


def _at_a_joint(
    wish: Wish, words: Sequence[Token], own: Sequence[Held], scene: Scene
) -> tuple[Wish, Sequence[Token]] | None:
    """ "Move my Tuesday one to 3pm" describes a request before the "to", and its new time after it."""
    for index, word in sorted(enumerate(words), key=lambda each: each[1].has("for")):
        after = at(words, index + 1)
        is_a_verb = after.has("unknown", "order", "want", "to", "until") and not after.has("near_miss", "nickname")
        is_a_joint = word.has("to", "onto", "for", "until", "revise") or (
            word.has("on") and ("list" in wish.tags or has_any(words[:index], "weekday"))
        )
        if is_a_verb or not is_a_joint or (word.has("for") and _manner(wish)):
            continue
        is_a_length = at(words, index + 2).has("unit", "a") or after.has("length")
        opens = word.language == "zh" and (index == 0 or at(words, index - 1).has("break", "pronoun"))  # 那到5点.
        is_an_end = (
            (word.has("until") and not wish.has("put_off"))
            or (opens and word.has("to"))
            or (wish.has("longer", "shorter", "to_an_end") and not is_a_length)
        )
        old = details_of(words[:index], scene)
        new = details_of([word.meaning({"until" if is_an_end else "revise": True}), *words[index + 1 :]], scene)
        pointer, when = Pointer(instruments=old.instruments, when=old.when.but(minutes=None)), new.when
        has_a_stray = any(each.has("number") and not each.has("pronoun") for each in (*old.tokens, *new.tokens))
        describes_none = pointer.when != When() and not pointing.pointed_at(pointer, own, scene)
        resizes_nothing = wish.has("longer", "shorter") and not (when.start or when.end or when.minutes)
        if has_a_stray or describes_none or resizes_nothing or not (when != When() or new.instruments):
            continue
        if is_an_end and when.end and not pointer.when.has_day:  # "Until 3 tomorrow".
            pointer = pointer.model_copy(update={"when": When(**when.but(end=None, minutes=None).said)})
            when = When(end=when.end)
        is_total = when.minutes and is_a_length and not (wish.has("earlier", "later", "by") or new.has("extra", "more"))
        when = when if when.minutes or not wish.has("earlier", "later") else when.but(minutes=old.when.minutes)
        wish = wish.but(pointer=pointer, instruments=new.instruments, when=when).tagged(*["total"] * bool(is_total))
        return wish, (*old.tokens, *new.tokens)
    return None


def _sense_of(wish: Wish, words: Sequence[Token]) -> When:
    """Which of the clocks and lengths say what the booking becomes."""
    when, manner = wish.when, _manner(wish)
    if wish.has("put_off") and not when.start:  # "Can it wait until 2?"
        return when.but(start=when.end, end=None)
    if wish.has("to_an_end") and not (when.start and when.end):
        return when.but(start=None, end=when.end or when.start)
    if when.start and when.end:  # "An hour earlier, 8 to 11".
        return when.but(minutes=None)
    if (
        manner in ("earlier", "later") and when.minutes and when.start and not wish.has("at_start")
    ):  # "So it starts at 3".
        return when.but(minutes=None)
    if (
        manner and when.minutes and wish.has("at_start") and not (when.start and manner == "longer")
    ):  # "But still finish at 3".
        return when.but(start=None, end=None, window=False, loose=False)
    is_done_by = manner == "shorter" and when.window and not when.minutes
    if (wish.has("ends") or is_done_by) and (clock := when.end or when.start):
        return when.but(start=None, end=clock, minutes=None, window=False, loose=False)
    if when.end and not (has_any(words, "until", "end_mark") or wish.has("longer", "shorter", "keep")):
        return when.but(start=when.end, end=None)  # "Change it to 2pm".
    return when


def _without_a_joint(wish: Wish, own: Sequence[Held], scene: Scene) -> Wish:
    """What fits a request describes it, and the rest is what it should become."""
    when = wish.when
    if _manner(wish) and when.minutes and not (when.start or when.end):
        return wish.but(
            pointer=Pointer(instruments=wish.instruments, when=when.but(minutes=None)),
            instruments=(),
            when=When(minutes=when.minutes),
        )
    replaces_the_last = wish.has("instead") and scene.memory.last == "change" and not wish.has("mine")
    is_a_fix = wish.has("fix") and scene.memory.last != "news"
    if (is_a_fix or replaces_the_last) and scene.memory.request and not wish.requests:
        return wish
    day = When(days=when.days, weekday_only=when.weekday_only, stretch=when.stretch)
    if day != When() and pointing.pointed_at(pointer := Pointer(instruments=wish.instruments, when=day), own, scene):
        times = when.but(days=(), weekday_only=False, stretch=None, day_follows=False)
        is_all_of_it = times != When() and pointing.pointed_at(Pointer(when=when), own, scene)
        return wish.but(pointer=pointer, instruments=(), when=When() if is_all_of_it else times)
    if (
        wish.instruments
        and day != When()
        and not pointing.pointed_at(Pointer(instruments=wish.instruments), own, scene)
        and pointing.pointed_at(Pointer(when=day), own, scene)
        and wish.has("sure")
    ):
        times = when.but(days=(), weekday_only=False, stretch=None, day_follows=False)
        return wish.but(pointer=Pointer(when=day), when=times)  # "Put tomorrow's on the Leica".
    if wish.instruments and (
        pointing.pointed_at(Pointer(instruments=wish.instruments), own, scene)
        or not (wish.requests or (scene.memory.request and not wish.has("mine")))
    ):
        return wish.but(pointer=Pointer(instruments=wish.instruments), instruments=())
    return wish


def _move(wish: Wish, scene: Scene) -> Outcome:
    if not _has_something_to_move(wish, scene):
        return None
    listed = pointing.pointed_at(wish.pointer, scene.held, scene) if wish.has("list", "together") else []
    if len(listed) == len({each.instrument for each in listed}) > 1 and not (wish.instruments or wish.requests):
        return _all_alike(wish, sorted(listed, key=lambda each: each.slot), scene)
    if wish.has("total"):
        wish = wish.but(tags=wish.tags - {"at_start"})
    running = pointing.under_way(scene) if wish.has("longer", "keep") and not wish.has("at_start") else []
    if running and wish.pointer == Pointer() and not wish.requests and scene.memory.last not in ("change", "look"):
        wish = wish.but(pointer=Pointer(instruments=tuple(each.instrument for each in running)))
    _check_which_is_corrected(wish, scene)
    there = pointing.pointed_at(Pointer(instruments=wish.instruments), scene.held, scene) if wish.instruments else []
    request = pointing.one_request(wish, scene, scene.held, running or there)
    several = _dates_onward(wish, request, scene)
    held, manner = several[0] if several else _date_to_move(wish, request, running, scene), _manner(wish)
    when = wish.when.beside(When(stretch=week_of(scene.lab.day_of(held.slot.start)))) if several and held else wish.when
    named = _other_instrument(wish, held, scene)
    instrument = named or (scene.lab.instrument_or_retired(held.instrument) if held else None)
    when = (
        when.but(days=(), weekday_only=False, loose=False) if when.loose and not (when.minutes or when.start) else when
    )
    if when == When() and not (named or wish.account):
        raise Question("length" if manner else "time", Say("ask.by_how_much" if manner else "ask.move_where"))
    minutes = None
    if held and wish.minutes and when == When(minutes=when.minutes):
        slot = held.slot
        for each, length in wish.minutes.items():
            slot = _shifted(slot, SHIFTS[each], length * _MINUTE, scene)
    elif held and manner and when == When(minutes=when.minutes) and not wish.has("total"):
        by = (when.minutes or 0) * _MINUTE
        if manner == "longer" and not by % _WEEK and scene.role is not Role.DESK:  # And never one booking of 338 hours.
            dates = as_it_would_be(request, scene)
            more = carried_on(dates, scene.lab.day_of(dates[-1].slot.start) + by, scene)
            return more if len(dates) > 1 else Checked(more)
        slot = _shifted(
            held.slot, (_AT_THE_START if wish.has("at_start") else SHIFTS).get(manner, SHIFTS[manner]), by, scene
        )
    elif (
        held
        and when == When(minutes=when.minutes)
        and not (named or wish.account or wish.has("total", "revise", "fix"))
        and wish.has("say")
    ):
        raise Question(
            "meaning",
            Say("ask.which_way", options=(Say("ask.later"), Say("ask.earlier"))),
            [wish.tagged("later"), wish.tagged("earlier")],
        )
    else:
        old = as_said(held.slot, scene) if held else When()
        if held and wish.has("at_start", "longer", "shorter") and when.start and not (when.end or when.minutes):
            old = old.but(minutes=None, start=None, end=clock_at(held.slot.end, scene))
        settled = slot_to_book(old.updated(when), instrument, scene)
        slot, minutes = settled.slot, settled.minutes
    if held and manner in ("longer", "shorter") and when.has_day and not (wish.requests or slot.overlaps(held.slot)):
        return None  # "NMR tomorrow at 9, half an hour is enough" resizes nothing that is booked.
    if slot.end <= slot.start or (
        held
        and (manner, slot.length < held.slot.length, slot.length > held.slot.length)
        in (("longer", True, False), ("shorter", False, True))
    ):
        raise Question("time", Say("ask.move_where"), wish=wish.but(when=When(), tags=wish.tags - set(SHIFTS)))
    if len(several) > 1 and not (named or minutes):
        return all_moved(several, slot, scene)
    is_series = any(len(pointing.dates_of(request, scene, booked=each)) > 1 for each in (True, False))
    action = MoveRequest(
        request=request,
        start=slot.start,
        end=slot.end,
        minutes=minutes,
        instrument=named.id if named and not (held and held.instrument == named.id) else None,
        purpose=wish.note if wish.has("labelled") else None,
        starting=held.slot.start if held and is_series else None,
        account=wish.account,
    )
    if scene.role is Role.DESK:
        if minutes:
            raise Question("time", Say("ask.exact_times"))
        return MoveBooking(**{name: getattr(action, name) for name in MoveBooking.model_fields})
    is_a_guess = (
        not wish.has("cued")
        or (
            wish.has("learned")
            and not (wish.requests or wish.pointer.instruments or wish.pointer.when.has_day)
            and scene.memory.last != "change"
        )
        or (
            action.instrument
            and held
            and held.booked
            and not wish.requests
            and wish.pointer == Pointer()
            and not wish.has("other")
        )
        or len(several) > 1
        or (held in pointing.under_way(scene) and slot.start > scene.now and wish.has("learned"))
        or (manner in ("later", "earlier") and when.minutes and when.but(part=None) != When(minutes=when.minutes))
        or (held and manner == "longer" and slot.length - held.slot.length >= timedelta(days=1))
    )
    is_stale = not (wish.requests or wish.pointer != Pointer()) and scene.memory.last in ("talk", "news")
    is_stale &= scene.memory.last_intent != "move"
    return Checked(action) if is_a_guess or (is_stale and request == scene.memory.request) else action


def _all_alike(wish: Wish, held: Sequence[Held], scene: Scene) -> Outcome:
    """ "Move the sorter and the hood to Thursday" moves each as far as the first."""
    first = _move(wish.but(requests=(held[0].request,), tags=wish.tags - {"list"}), scene)
    if not isinstance(first, MoveRequest | MoveBooking) or first.end - first.start != held[0].slot.length:
        raise Question(
            "request",
            Say("ask.one_request", options=tuple(each.request for each in held)),
            [wish.but(requests=(each.request,), tags=wish.tags - {"list"}) for each in held],
        )
    by = first.start - held[0].slot.start
    return [
        first.model_copy(update={"request": each.request, "start": each.slot.start + by, "end": each.slot.end + by})
        for each in held
    ]


def _check_which_is_corrected(wish: Wish, scene: Scene) -> None:
    """ "I meant the confocal on Wednesday" may correct the last request, or the one that is for the confocal."""
    last = [each for each in scene.held if each.request == scene.memory.request]
    if wish.requests or wish.pointer != Pointer() or not (last and wish.instruments and wish.when.has_day):
        return
    named = [each for each in scene.held if each.instrument in wish.instruments and each.slot.start > scene.now]
    if named and last[0].instrument not in wish.instruments:
        raise pointing.which_request(wish, (named[0], last[0]), scene)


def _has_something_to_move(wish: Wish, scene: Scene) -> bool:
    """ "Another hour on the HPLC" and "sorry, Tuesday" change a request only if there is one."""
    if scene.role is Role.DESK and not (
        wish.has("say", "longer", "shorter") or (wish.has("cued") and wish.pointer.people)
    ):
        return False
    names_none = wish.pointer == Pointer() and not (wish.requests or wish.has("mine", "latest"))
    was_new = scene.memory.last == "talk" and scene.memory.last_intent in ("book", "series")
    if names_none and not scene.memory.request and (was_new or (wish.has("learned") and not scene.subject.instruments)):
        return False  # "Finish at 10, then" is about the request that was refused.
    if wish.has("correct") and not any(each.request in wish.requests for each in scene.held):
        return False  # It is over, so its record is meant.
    if wish.has("instead") and not wish.has("say") and not (wish.requests or _may_be_moved(scene)):
        return False  # What it would replace has been cancelled, so this is a new request.
    if wish.has("onto") and not wish.requests:
        return bool(pointing.pointed_at(wish.pointer, scene.held, scene))
    if wish.requests or wish.has("say"):
        return bool(wish.has("cued") or wish.when != When())
    is_fresh = scene.memory.request is not None and scene.memory.last in ("change", "look", None)
    says_what = wish.when != When() or bool(wish.instruments)
    if not wish.has("cued"):
        return (
            is_fresh
            and wish.when != When()
            and not (wish.instruments or wish.pointer.instruments or wish.doubt or wish.note)
        )
    if wish.has("fix") and not wish.has("longer", "shorter", "later", "earlier", "revise", "keep"):
        is_gone = all(each.request != scene.memory.request for each in scene.held)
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
    return scene.memory.last != "news" or any(each.request == scene.memory.request for each in scene.held)


def _date_to_move(wish: Wish, request: RequestId, running: Sequence[Held], scene: Scene) -> Held | None:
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
    dates = sorted([*booked, *pending], key=lambda each: each.slot)
    meant = pointing.dates_meant(wish, dates, scene) or (
        [each for each in dates if each in running] if wish.pointer.when == When() else []
    )
    is_in_weeks = wish.has("longer") and wish.when.minutes and not wish.when.minutes * _MINUTE % _WEEK
    if len(meant) != 1 and not is_in_weeks:
        raise pointing.which_date(wish, dates, scene, "ask.move_which_date")
    return (meant or dates)[0]


def _shifted(slot: Slot, moves: tuple[int, int], by: timedelta, scene: Scene) -> Slot:
    """A day later is the same time on the clock, also where the clocks change."""
    zone = UTC if by % timedelta(days=1) else scene.lab.zone
    start, end = (
        (each.astimezone(zone) + step * by).astimezone(UTC)
        for each, step in zip((slot.start, slot.end), moves, strict=True)
    )
    return Slot(start, end)


def _dates_onward(wish: Wish, request: RequestId, scene: Scene) -> list[Held]:
    """Those of a series from a day on, or all of them."""
    if not wish.has("onwards", "every_date") or scene.role is Role.DESK:
        return []
    since = wish.hint.stretch[0] if wish.hint.stretch else min(wish.hint.days, default=scene.today)
    ahead = (each for each in as_it_would_be(request, scene) if each.slot.start > scene.now)
    dates = [each for each in ahead if scene.lab.day_of(each.slot.start) >= since]
    return (
        pointing.pointed_at(wish.pointer, dates, scene)
        if wish.pointer.when.weekday_only or (wish.pointer.when.stretch and not wish.has("onwards"))
        else dates
    )


def _other_instrument(wish: Wish, held: Held | None, scene: Scene) -> Instrument | None:
    """ "The other one" is another of its pool, or else one that is called the same."""
    now = scene.lab.instrument(held.instrument) if held else None
    if now and now.id in wish.instruments and not wish.has("other"):
        return now if len(wish.instruments) == 1 else None  # "The confocal" is the one that is booked.
    if not (now and wish.has("other")):
        return one_instrument(wish, scene) if wish.instruments or wish.near_misses else None
    alike = scene.lab.pool(now.pool) or [each for each in scene.lab.instruments if set(each.aliases) & set(now.aliases)]
    named = [each for each in wish.instruments if each != now.id]
    others = named or [each.id for each in alike if each != now]
    if len(others) > 1 and now.pool and not named and wish.when == When() and scene.role is not Role.DESK:
        return now.model_copy(update={"id": now.pool})  # The ledger takes a free one.
    return one_instrument(wish.but(instruments=tuple(others)), scene)


def _finish(wish: Wish, scene: Scene) -> Outcome:
    running = pointing.pointed_at(Pointer(instruments=wish.pointer.instruments), pointing.under_way(scene), scene)
    if wish.pointer.when.start or wish.pointer.when.end or (wish.pointer.when.moment or scene.now) > scene.now:
        return None
    if wish.requests:
        return FinishBooking(request=wish.requests[0])  # The ledger says whose it is, or that it has not begun.
    if not running:
        return Say("refusal.nothing_under_way", outcome="refused", code="not_under_way")
    if len(running) > 1:
        raise pointing.which_request(wish, running, scene)
    return FinishBooking(request=running[0].request)


INTENTS = (
    Intent(
        "move",
        _move,
        (MoveRequest, MoveBooking),
        ("request", "instrument", *TIME),
        "changes",
        overhears=True,
        gather=_gather,
    ),
    Intent("done", _finish, (FinishBooking,), ("request", "instrument", *TIME), "changes", points=True, overhears=True),
)
