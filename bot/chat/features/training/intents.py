"""Recording and revoking a member's training, and asking who has one."""

from typing import Literal

from bot.chat.grammar import periods
from bot.chat.grammar.intent import MOST_OPTIONS, TIME, Checked, Intent, Outcome, Wish, instruments, people
from bot.chat.grammar.reading import Scene
from ledger.booking.schedule import LabState
from ledger.core.callers import Role
from ledger.people.training import ListTrainings, RecordTraining, RequestTraining, RevokeTraining


def _train(wish: Wish, scene: Scene) -> Outcome:
    """A day alone is when they were trained. Only "until" or "for" gives an end."""
    needing = tuple(each.id for each in scene.lab.instruments if each.training_required)
    wish = wish.but(near_misses=needing) if len(needing) <= MOST_OPTIONS and not wish.near_misses else wish
    who, until = people(wish, scene), periods.stated_end(wish, scene.today)
    actions = [
        RecordTraining(username=name, instrument=each, until=until) for name in who for each in instruments(wish, scene)
    ]
    is_planned = (periods.first_day(wish, scene) or scene.today) > scene.today and not wish.dates.weekdays
    return Checked(actions[0]) if is_planned else actions


def _untrain(wish: Wish, scene: Scene) -> Outcome:
    actions = [
        RevokeTraining(username=name, instrument=each)
        for name in people(wish, scene)
        for each in instruments(wish, scene)
    ]
    return Checked(actions[0]) if (periods.first_day(wish, scene) or scene.today) > scene.today else actions


def _look(wish: Wish, scene: Scene) -> Outcome:
    if scene.role is not Role.DESK:
        return LabState()
    kind: Literal["csv", "xlsx"] | None = "xlsx" if wish.has("xlsx") else "csv" if wish.has("csv") else None
    return [ListTrainings(instrument=each, format=kind) for each in wish.instruments or (None,)]


def _request(wish: Wish, scene: Scene) -> Outcome:
    needing = tuple(each.id for each in scene.lab.instruments if each.training_required)
    wish = wish.but(near_misses=needing) if len(needing) <= MOST_OPTIONS and not wish.near_misses else wish
    return [RequestTraining(instrument=each, note=wish.note) for each in instruments(wish, scene)]


_TAKES = ("person", "instrument", "figure", *TIME)
INTENTS = (
    Intent("train", _train, (RecordTraining,), _TAKES, "training", dated=True),
    Intent("untrain", _untrain, (RevokeTraining,), _TAKES, "training", dated=True),
    Intent("request_training", _request, (RequestTraining,), ("instrument", *TIME), "training", explains=True),
    Intent("trainings", _look, (LabState, ListTrainings), ("person", "instrument"), "training"),
)
