"""Holds a member's change that nobody else would see first against their message, however it was read.

Each instrument, day, hour and part of the day that it names must show in what is done, or it is read back.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.chat.grammar.details import details_from, fits
from bot.chat.grammar.message import Message
from bot.chat.grammar.reading import Scene
from bot.chat.grammar.times.calendar import dates_of
from bot.chat.grammar.times.when import NOON, Clock
from bot.chat.grammar.tokens import Token, has_any, values
from bot.chat.reader import gate
from bot.chat.reader.steps import Step
from ledger.booking.changes import MoveRequest
from ledger.booking.experiments import MoveTogether, ProposeExperiment
from ledger.booking.requests.tools import ProposeBooking
from ledger.core.callers import Role
from ledger.core.tools import Action
from ledger.core.values import Slot


def cross_checked(message: Message, step: Step) -> Step:
    scene, actions = message.scene, [part for each in step.actions for part in _parts_of(each)]
    if scene.role is not Role.PROPOSER or not any(gate.acts_at_once(each, scene) for each in actions):
        return step
    sets_a_time = all(isinstance(each, ProposeBooking | MoveRequest) and not each.minutes for each in actions)
    is_whole = _has_its_instruments(message, actions) and (not sets_a_time or _has_its_times(message, actions))
    return step if is_whole else replace(step, wish=step.wish.doubting())


def _parts_of(action: Action) -> list[Action]:
    if isinstance(action, MoveTogether):
        return [MoveRequest(**dict(each)) for each in action.moves]
    if isinstance(action, ProposeExperiment):
        return [ProposeBooking(**dict(each)) for each in action.steps]
    return [action]


def _has_its_instruments(message: Message, actions: Sequence[Action]) -> bool:
    sides = (gate.instruments_held, gate.instruments_asked_for)
    done = {each for action in actions for side in sides for each in side(action, message.scene)}
    return not done or all(done.intersection(named) for named in values(message.tokens, "instrument"))


def _has_its_times(message: Message, actions: Sequence[Action]) -> bool:
    scene, tokens = message.scene, message.tokens
    slots = [each for action in actions for each in _slots_of(action, scene)]
    ends = [end.astimezone(scene.lab.zone) for each in slots for end in (each.start, each.end)]
    days, named = {each.date() for each in ends}, set(values(tokens, "day"))
    is_narrowed = len(details_from(tokens, scene).when.days) < 2 and len(message.clauses) < 2  # "Friday the 15th".
    has_each_day = all(any(fits(day, each) for day in days) or days & {*dates_of(each, scene.today)} for each in named)
    minutes = {(each.hour * 60 + each.minute) % NOON for each in ends}
    has_each_hour = all(minutes & {minute % NOON for minute in each} for each in _hours_in(tokens))
    clocks = [Clock(minute=each.hour * 60 + each.minute) for each in ends]
    has_each_hour &= all(any(each.readings(part) for each in clocks) for part in values(tokens, "part"))
    is_hedged = any(each.has("if") and not each.has("filler") for each in tokens)
    return has_each_day and (is_narrowed or len(named) <= len(days)) and has_each_hour and not is_hedged


def _hours_in(tokens: Sequence[Token]) -> Iterator[list[int]]:
    for when in () if has_any(tokens, "zone") else values(tokens, "time"):
        clocks = (each for each in (when.start, when.end) if each and each.style not in ("opening", "closing"))
        yield from (each.readings() for each in clocks)


def _slots_of(action: Action, scene: Scene) -> list[Slot]:
    """Those that it asks for, and those that it would leave."""
    assert isinstance(action, ProposeBooking | MoveRequest)
    held = scene.dates_of(getattr(action, "request", None))
    return [Slot(action.start, action.end), *(each.slot for each in held)]
