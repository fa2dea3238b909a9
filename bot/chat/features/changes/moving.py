"""Moving, lengthening and shortening a request."""

from collections.abc import Sequence
from datetime import UTC, timedelta

from bot.chat.features.changes import targets
from bot.chat.features.changes.gathering import manner_of
from bot.chat.features.series.intents import all_moved, as_it_would_be, carried_on, check_its_account
from bot.chat.grammar import pointing
from bot.chat.grammar.intent import Checked, Outcome, Pointer, Question, Wish, one_instrument
from bot.chat.grammar.reading import Held, Say, Scene
from bot.chat.grammar.times.calendar import first_of_each_weekday, week_of
from bot.chat.grammar.times.slots import as_said, clock_at, slot_to_book
from bot.chat.grammar.times.when import SHIFTS, When
from ledger.booking.changes import MoveRequest
from ledger.booking.experiments import Move, MoveTogether
from ledger.booking.overrides.tools import MoveBooking
from ledger.booking.requests.tools import ProposeBooking
from ledger.core.callers import Role
from ledger.core.lab import Instrument
from ledger.core.values import RequestId, Slot

_MINUTE, _WEEK = timedelta(minutes=1), timedelta(weeks=1)
_AT_THE_START = {"longer": (-1, 0), "shorter": (1, 0), "earlier": (-1, 0), "later": (1, 0)}


def move(wish: Wish, scene: Scene) -> Outcome:
    if not targets.has_something_to_move(wish, scene):
        return None
    if together := targets.moving_together(wish, scene):
        return _all_alike(wish, together, scene)
    if wish.has("total"):
        wish = wish.but(tags=wish.tags - {"at_start"})
    is_now = (wish.has("longer", "keep") and not wish.has("at_start")) or pointing.ends_it_early(wish, scene)
    running = pointing.under_way(scene) if is_now else []
    if running and wish.pointer == Pointer() and not wish.requests and scene.memory.last not in ("change", "look"):
        wish = wish.but(pointer=Pointer(instruments=tuple(each.instrument for each in running)))
    targets.check_which_is_corrected(wish, scene)
    wish = targets.of_one_that_goes_on(wish, scene)
    there = pointing.pointed_at(Pointer(instruments=wish.instruments), scene.held, scene) if wish.instruments else []
    among = pointing.on_its_weekdays(wish, scene.held, scene) if wish.dates.weekdays else scene.held
    request = pointing.one_request(wish, scene, among, running or there)
    if not (wish.requests or scene.dates_of(request)) and (again := _asked_anew(wish, request, scene)):
        return again
    if (
        not (wish.requests or scene.dates_of(request))
        and wish.when.has_day
        and not (wish.has("say") or scene.role is Role.DESK)
    ):
        return None  # What was last spoken of is gone, so this asks for new time.
    check_its_account(wish, request, scene)
    several = targets.dates_onward(wish, request, scene)
    held, manner = several[0] if several else targets.date_to_move(wish, request, running, scene), manner_of(wish)
    when = wish.when.beside(When(stretch=week_of(scene.lab.day_of(held.slot.start)))) if several and held else wish.when
    named = _other_instrument(wish, held, scene)
    instrument = named or (scene.lab.instrument_or_retired(held.instrument) if held else None)
    if when.loose and not (when.minutes or when.start or when.is_a_deadline):
        when = when.without_day.but(loose=False)
    if when == When() and not (named or wish.account):
        raise Question("length" if manner else "time", Say("ask.by_how_much" if manner else "ask.move_where"))
    was_its_start = pointing.pointed_at(Pointer(when=When(start=when.start)), scene.dates_of(request), scene)
    if wish.has("back_to") and scene.memory.last_intent == "move" and when.start and not (when.end or was_its_start):
        plain = wish.but(tags=wish.tags - {"back_to", "later"})  # "Put it back to 5pm" may restore the end.
        choices = [plain.but(when=when.but(start=None, end=when.start)), plain]
        raise Question("meaning", Say("ask.start_or_end", options=(Say("ask.its_end"), Say("ask.its_start"))), choices)
    minutes = None
    if held and wish.has("last_part") and when.minutes:
        slot = Slot(held.slot.end - when.minutes * _MINUTE, held.slot.end)
    elif held and wish.minutes and when == When(minutes=when.minutes):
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
        old = old.but(start=None) if when.is_a_deadline else old
        if held and wish.has("at_start", "longer", "shorter") and when.start and not (when.end or when.minutes):
            old = old.but(minutes=None, start=None, end=clock_at(held.slot.end, scene))
        settled = slot_to_book(old.updated(when), instrument, scene)
        slot, minutes = settled.slot, settled.minutes
    side = "starts_later" if held and slot.end < held.slot.end else "starts_earlier"  # "3 hours, I'll come earlier".
    if held and slot != held.slot and slot.start == held.slot.start and not when.end and wish.has(side):
        slot, wish = Slot(held.slot.end - slot.length, held.slot.end), wish.tagged("inferred")
    if held and manner in ("longer", "shorter") and when.has_day and not (wish.requests or slot.overlaps(held.slot)):
        return None  # "NMR tomorrow at 9, half an hour is enough" resizes nothing that is booked.
    if slot.end <= slot.start or (
        held
        and (manner, slot.length < held.slot.length, slot.length > held.slot.length)
        in (("longer", True, False), ("shorter", False, True))
    ):
        raise Question("time", Say("ask.move_where"), wish=wish.but(when=When(), tags=wish.tags - set(SHIFTS)))
    weekdays = first_of_each_weekday(scene.lab.day_of(each.slot.start) for each in several)
    if when.has_day and len(weekdays) > 1:
        choices = [wish.with_dates(weekdays=(each.weekday(),)) for each in weekdays]
        raise Question("date", Say("ask.which_weekday", options=tuple(weekdays)), choices)
    elsewhere = named.id if named and not (held and held.instrument == named.id) else None
    if len(several) > 1 and not (elsewhere or minutes):
        moved = all_moved(several, slot, wish.note, scene)
        hours = {as_said(each.slot, scene).without_day for each in several}  # They all get the same.
        return Checked(moved) if wish.has("inferred") or len(hours) > 1 else moved
    is_series = any(len(pointing.dates_of(request, scene, booked=each)) > 1 for each in (True, False))
    action = MoveRequest(
        request=request,
        start=slot.start,
        end=slot.end,
        minutes=minutes,
        instrument=elsewhere,
        purpose=wish.note if wish.has("labelled") else None,
        starting=held.slot.start if held and is_series else None,
        account=wish.account,
    )
    if scene.role is Role.DESK:
        if minutes:
            raise Question("time", Say("ask.exact_times"))
        return MoveBooking(
            **{name: value for name, value in action if name in MoveBooking.model_fields}, reason=wish.note
        )
    return (
        Checked(action)
        if len(several) > 1 or wish.has("inferred") or _is_a_guess(action, wish, when, held, scene)
        else action
    )


def _asked_anew(wish: Wish, request: RequestId, scene: Scene) -> Checked | None:
    """ "Then make it Friday at 10", after it was declined."""
    gone = next((each for each in scene.others if each.request == request and not (each.booked or each.missed)), None)
    if not (gone and wish.has("say") and (wish.when.has_day or wish.when.start)) or wish.instruments:
        return None
    instrument = scene.lab.instrument_or_retired(gone.instrument)
    new = slot_to_book(as_said(gone.slot, scene).updated(wish.when), instrument, scene)
    times = {"start": new.slot.start, "end": new.slot.end, "minutes": new.minutes}
    kept = {"instrument": instrument.id, "purpose": gone.purpose, "account": wish.account or gone.account}
    return Checked(ProposeBooking.model_validate(times | kept))


def _is_a_guess(action: MoveRequest, wish: Wish, when: When, held: Held | None, scene: Scene) -> bool:
    """Whether the words leave it open which request is meant, or how it should change."""
    memory, manner, slot = scene.memory, manner_of(wish), Slot(action.start, action.end)
    names_none = not wish.requests and wish.pointer == Pointer()
    is_stale = names_none and memory.last in ("talk", "news") and memory.last_intent != "move"
    is_described = wish.requests or wish.pointer.instruments or wish.pointer.when.has_day
    has_one_there = any(each.instrument == action.instrument for each in scene.own)  # That one may be meant.
    ends_in = {each.request for each in scene.own if each.slot.start < slot.end < each.slot.end and not when.start}
    return bool(
        not wish.has("cued")
        or (when.end and ends_in and action.request not in ends_in and not (wish.requests or wish.pointer.instruments))
        or (action.minutes and held and slot.start <= held.slot.start < slot.end and not when.start and when.end)
        or (is_stale and action.request == memory.request)
        or (wish.has("learned") and not is_described and memory.last != "change")
        or (action.instrument and held and held.booked and names_none and not wish.has("other"))
        or (has_one_there and not (wish.requests or wish.pointer.instruments or names_none or wish.has("other")))
        or (held in pointing.under_way(scene) and slot.start > scene.now and wish.has("learned"))
        or (manner in ("later", "earlier") and when.minutes and when.but(part=None) != When(minutes=when.minutes))
        or (held and manner == "longer" and slot.length - held.slot.length >= timedelta(days=1))
    )


def _all_alike(wish: Wish, held: Sequence[Held], scene: Scene) -> Outcome:
    """ "Move the sorter and the hood to Thursday" moves each as far as the first."""
    first = move(wish.but(requests=(held[0].request,), tags=wish.tags - {"list"}), scene)
    is_plain = wish.requests and not isinstance(first, Checked)
    first = first.action if isinstance(first, Checked) else first
    if not isinstance(first, MoveRequest | MoveBooking) or first.end - first.start != held[0].slot.length:
        raise Question(
            "request",
            Say("ask.one_request", options=tuple(each.request for each in held)),
            [wish.but(requests=(each.request,), tags=wish.tags - {"list"}) for each in held],
        )
    by = first.start - held[0].slot.start
    moves = [Move(request=each.request, start=each.slot.start + by, end=each.slot.end + by) for each in held]
    said = {name: value for name, value in first if name in MoveTogether.model_fields}
    together = MoveTogether(moves=tuple(moves), **said)
    return together if is_plain else Checked(together)


def _shifted(slot: Slot, moves: tuple[int, int], by: timedelta, scene: Scene) -> Slot:
    """A day later is the same time on the clock, also where the clocks change."""
    zone = UTC if by % timedelta(days=1) else scene.lab.zone
    start, end = (
        (each.astimezone(zone) + step * by).astimezone(UTC)
        for each, step in zip((slot.start, slot.end), moves, strict=True)
    )
    return Slot(start, end)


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
