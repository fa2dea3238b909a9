"""Recording and revoking a member's training, and asking who has one."""

from itertools import groupby, pairwise
from typing import Literal

from bot.chat.grammar import periods
from bot.chat.grammar.details import details_from
from bot.chat.grammar.intent import (
    MOST_OPTIONS,
    TIME,
    Checked,
    Doubt,
    Intent,
    Outcome,
    Pointer,
    Question,
    Wish,
    instruments,
    people,
)
from bot.chat.grammar.reading import Say, Scene
from bot.chat.grammar.said import Said
from bot.chat.grammar.times.repeats import Repeat
from bot.chat.grammar.times.when import Day
from bot.chat.grammar.tokens import at
from ledger.booking.schedule import LabState
from ledger.core.callers import Role
from ledger.core.values import InstrumentId
from ledger.people.training import ListTrainings, RecordTraining, RequestTraining, RevokeTraining


def _gather(wish: Wish, said: Said) -> tuple[Wish, None]:
    """ "Ana on the SEM, and Ben on the sorter" gives each their own."""
    core = said.core
    if (expiry := said.named("expiry")).has("day"):
        wish = wish.with_dates(last=Day(dates=expiry["day"].stretch[1:]) if expiry["day"].stretch else expiry["day"])
    if (wrong := said.named("wrong")).has("instrument"):
        return wish.but(spared=Pointer(instruments=wrong["instrument"])), None
    trainers = [
        each["person"]
        for place, each in enumerate(core)
        if each.has("person") and at(core, place + 2).has("third") and not at(core, place + 1).has("break", "and")
        if not at(core, place + 3).has("instrument") and not at(core, place - 2).has("person")  # "Their SEM training".
    ]
    wish = wish.but(
        people=tuple(each for each in wish.people if each not in trainers) or wish.people
    )  # "Ivan saw her".
    denied = tuple(two["person"] for one, two in pairwise(said.message.tokens) if one.has("not") and two.has("person"))
    if wish.intent == "train" and denied and (rest := tuple(each for each in wish.people if each not in denied)):
        return wish.but(people=rest, spared=Pointer(people=denied)), None  # "Not Tom, only Priya".
    named = [each["person"] for each in said.message.tokens if each.has("person")]
    if wish.dates != Repeat() and (again := tuple(each for each in wish.people if named.count(each) > 1)):
        wish = wish.but(pointer=Pointer(people=again))  # "Raj and Ines are trained, Ines only until June".
    tokens = [each for each in core if each.has("person", "instrument")]
    runs = [details_from(list(run), said.message.scene) for _, run in groupby(tokens, lambda each: each.has("person"))]
    if len(runs) < 3 or len(wish.people) < 2 or len(wish.instruments) < 2:
        return wish, None
    pairs = zip(runs[::2], runs[1::2], strict=False)
    steps = tuple(Pointer(people=a.people + b.people, instruments=a.instruments + b.instruments) for a, b in pairs)
    return wish.but(steps=steps).doubting(Doubt.UNSURE if len(runs) % 2 else Doubt.NONE), None


def _pairs(wish: Wish, scene: Scene) -> list[tuple[str, InstrumentId]]:
    parts = [wish.but(people=each.people, instruments=each.instruments) for each in wish.steps]
    return [(name, it) for each in parts or [wish] for name in people(each, scene) for it in instruments(each, scene)]


def _needing_training(scene: Scene) -> tuple[InstrumentId, ...]:
    return tuple(each.id for each in scene.lab.instruments if each.training_required)


def _suggesting(wish: Wish, likely: tuple[InstrumentId, ...]) -> Wish:
    """If the instrument has to be asked for, a few likely ones are offered."""
    return wish.but(near_misses=likely) if len(likely) <= MOST_OPTIONS and not wish.near_misses else wish


def _train(wish: Wish, scene: Scene) -> Outcome:
    """A day alone is when they were trained. Only "until" or "for" gives an end, and "for" counts from that day."""
    wish = _suggesting(wish, _needing_training(scene))
    began = min(periods.first_day(wish, scene) or scene.today, scene.today)
    until = periods.needed_last_day(wish, scene) if wish.has("expiry") else periods.stated_end(wish, began)
    limited = wish.pointer.people or wish.people
    actions = [
        RecordTraining(username=name, instrument=each, until=until if name in limited else None)
        for name, each in _pairs(wish, scene)
    ]
    if wish.spared.people:
        wrongly = _pairs(wish.but(people=wish.spared.people), scene)
        return Checked(actions[0], [*actions[1:], *(RevokeTraining(username=it, instrument=on) for it, on in wrongly)])
    if len(wrong := wish.spared.instruments) == 1:  # "It was on the sorter, not the SEM".
        return Checked(
            actions[0], [*actions[1:], *(RevokeTraining(username=it, instrument=wrong[0]) for it in wish.people)]
        )
    is_planned = periods.begins_later(wish, scene) and not wish.dates.weekdays
    return Checked(actions[0], actions[1:]) if is_planned or limited != wish.people else actions


def _untrain(wish: Wish, scene: Scene) -> Outcome:
    actions = [RevokeTraining(username=name, instrument=each) for name, each in _pairs(wish, scene)]
    return Checked(actions[0], actions[1:]) if periods.begins_later(wish, scene) else actions


def _look(wish: Wish, scene: Scene) -> Outcome:
    if scene.role is not Role.DESK:
        return LabState()
    kind: Literal["csv", "xlsx"] | None = "xlsx" if wish.has("xlsx") else "csv" if wish.has("csv") else None
    last = wish.when.bounds[1] if wish.when.bounds else None
    by = last if wish.has("ending") and not wish.people else None  # One person's list shows every end.
    return [
        ListTrainings(instrument=each, people=wish.people, ending_by=by, format=kind)
        for each in wish.instruments or (None,)
    ]


def _gather_request(wish: Wish, said: Said) -> tuple[Wish, None]:
    return wish.tagged(*["unnamed"] * (not said.message.instruments)), None


def _request(wish: Wish, scene: Scene) -> Outcome:
    needing = _needing_training(scene)
    wish = _suggesting(wish, needing)
    spoken_of = [each for each in dict.fromkeys((*wish.instruments, *scene.subject.instruments)) if each in needing]
    is_beside_the_point = wish.note or len(wish.instruments) > 1  # "The Leica, as the Zeiss is always full".
    if spoken_of and is_beside_the_point and not set(wish.instruments) <= set(needing):
        wish = wish.but(instruments=(spoken_of[0],))
    if needing and wish.has("unnamed") and not set(wish.instruments) <= set(needing):
        likely = (*needing[:MOST_OPTIONS], *wish.instruments[:1])  # What was last spoken of needs none.
        say = Say("ask.which_instrument", options=tuple(map(scene.lab.instrument_or_retired, likely)))
        raise Question(
            "instrument",
            say,
            [wish.but(instruments=(each,), tags=wish.tags - {"unnamed"}) for each in likely],
            wish.but(instruments=(), tags=wish.tags - {"unnamed"}),
        )
    return [RequestTraining(instrument=each, note=wish.note) for each in instruments(wish, scene)]


_TAKES = ("person", "members", "instrument", "figure", *TIME)
INTENTS = (
    Intent("train", _train, (RecordTraining,), _TAKES, "training", dated=True, gather=_gather),
    Intent("untrain", _untrain, (RevokeTraining,), _TAKES, "training", dated=True, gather=_gather),
    Intent(
        "request_training",
        _request,
        (RequestTraining,),
        ("instrument", *TIME),
        "training",
        explains=True,
        gather=_gather_request,
    ),
    Intent(
        "trainings",
        _look,
        (LabState, ListTrainings),
        ("person", "members", "instrument", *TIME),
        "training",
        lists=True,
    ),
)
