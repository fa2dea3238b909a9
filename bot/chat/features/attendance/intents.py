"""Checking in, marking a no-show, and passing word to a neighbour."""

from datetime import timedelta
from typing import get_args

from bot.chat.grammar import pointing
from bot.chat.grammar.intent import TIME, Checked, Draft, Intent, Outcome, Pointer, Question, Wish
from bot.chat.grammar.periods import in_the_past
from bot.chat.grammar.reading import Say, Scene
from bot.chat.grammar.times.slots import as_said, clock_at
from bot.chat.grammar.times.when import When
from ledger.booking.attendance.check_in import EARLY, CheckIn, NothingToBegin
from ledger.booking.attendance.neighbours import TellNeighbour, Word
from ledger.booking.attendance.no_shows import MarkAsNoShow
from ledger.core.callers import Role

_NEAR = timedelta(hours=3)


def _check_in(wish: Wish, scene: Scene) -> Outcome:
    if (wish.pointer.when.start or wish.pointer.when.minutes or wish.pointer.when.end) and not wish.has("plain"):
        return None  # "Start at 3" is about a change.
    _offer_what_was_released(wish, scene)
    if wish.requests:
        return CheckIn(request=wish.requests[0])
    if wish.has("alone") and not scene.held:
        return Say("help", outcome="info")
    there = pointing.pointed_at(Pointer(instruments=wish.pointer.instruments), scene.held, scene)
    soon = [each for each in there if each.booked and each.slot.start <= scene.now + EARLY]
    if wish.has("only_now") and (not soon or Draft.of(scene)):
        return None  # "Starting now" may as well answer "When?".
    if not wish.pointer.instruments:
        return CheckIn()
    begins = [each for each in scene.held if each.booked and each.slot.start <= scene.now + EARLY]
    if len(begins) == 1 and not soon:  # "The microscope" may be their word for another instrument.
        return Checked(CheckIn(request=begins[0].request))
    return [CheckIn(request=each.request) for each in soon] or Say(
        "refusal.nothing_to_begin", {"early": EARLY}, "refused", NothingToBegin.code
    )


def _offer_what_was_released(wish: Wish, scene: Scene) -> None:
    """To someone who arrives just after a no-show. Raises `Question`."""
    meant = Pointer(instruments=wish.instruments or wish.pointer.instruments, requests=wish.requests)
    begins = (each for each in scene.held if each.booked and each.slot.start <= scene.now + EARLY)
    missed = (each for each in scene.others if each.missed and each.slot.end > scene.now + EARLY)
    for each in () if pointing.pointed_at(meant, begins, scene) else pointing.pointed_at(meant, missed, scene):
        rest = When(moment=scene.this_minute, end=clock_at(each.slot.end, scene))
        say = Say("attendance.was_released", {"held": pointing.in_words(each, scene)}, yes_or_no=True)
        again = Wish(intent="book", instruments=(each.instrument,), when=rest, account=each.account, note=each.purpose)
        raise Question("meaning", say, [again.tagged("cued")])


def _no_show(wish: Wish, scene: Scene) -> Outcome:
    if scene.role is not Role.DESK:
        return Say(scene.who_takes(*wish.pointer.instruments, *wish.requests), outcome="refused", code="wrong_agent")
    if wish.has("taken_back"):
        return Say("attendance.how_to_take_back", outcome="refused", code="cannot")
    if wish.requests and wish.pointer.when == When():
        return [MarkAsNoShow(request=each) for each in wish.requests]
    if len(wish.pointer.people) > 1:
        return [_missed(wish.pointing_at(people=(each,)), scene) for each in wish.pointer.people]
    return _missed(wish, scene)


def _missed(wish: Wish, scene: Scene) -> MarkAsNoShow:
    pointer = wish.pointer.model_copy(update={"requests": wish.requests, "when": in_the_past(wish.pointer.when, scene)})
    begun = [each for each in (*scene.held, *scene.others) if each.booked and each.slot.start <= scene.now]
    fitting = sorted(pointing.pointed_at(pointer, begun, scene), key=lambda each: each.slot)[::-1]
    today = [each for each in fitting if scene.lab.day_of(each.slot.start) == scene.today]
    if len(meant := today or fitting) != 1 or pointer == Pointer():
        options = tuple(pointing.in_words(each, scene) for each in meant[:5])
        choices = [
            wish.but(requests=(each.request,), pointer=Pointer(when=as_said(each.slot, scene))) for each in meant[:5]
        ]
        raise Question("request", Say("ask.which_request" if meant else "ask.no_request", options=options), choices)
    return MarkAsNoShow(request=meant[0].request, starting=meant[0].slot.start)


def _neighbour(wish: Wish, scene: Scene) -> Outcome:
    if not (word := next((each for each in reversed(get_args(Word)) if wish.has(each)), None)):
        return None
    own = [each for each in (*scene.held, *scene.others) if each.booked and each.username == scene.username]
    near = pointing.pointed_at(Pointer(instruments=wish.instruments, requests=wish.requests), own, scene)
    near = [each for each in near if each.slot.start - _NEAR < scene.now < each.slot.end + _NEAR]
    if word == "late" or not near:
        _offer_what_was_released(wish, scene)
    if not near:
        return Say("refusal.nothing_near", outcome="info")
    wants_more = wish.has("more") or (wish.when.end and not wish.when.start)
    if wants_more and word != "waiting" and not wish.has("tell"):
        return None  # "Running late, it will go till 12" asks for more time.
    is_one = len({each.request for each in near}) == 1
    return TellNeighbour(word=word, request=near[0].request if is_one else None, minutes=wish.when.minutes)


_TAKES = ("request", "instrument", "person", *TIME)
INTENTS = (
    Intent("check_in", _check_in, (CheckIn,), ("request", "instrument", *TIME), "changes", points=True, overhears=True),
    Intent("no_show", _no_show, (MarkAsNoShow,), _TAKES, "requests", points=True),
    Intent("neighbour", _neighbour, (TellNeighbour,), _TAKES, "changes"),
)
