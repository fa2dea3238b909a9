"""Time in which agents cannot work, being paused or with the service down, is not held against them."""

from datetime import datetime, timedelta

from ledger.core import notes
from ledger.core.callers import Caller, Level, Role
from ledger.core.tools import Action, Result, tool
from ledger.core.transaction import Transaction
from ledger.core.values import stamp
from ledger.hub.room import Room, owners_room
from ledger.hub.state.attendance import WHOLE_PROJECT, AvailabilityChanged, PauseChanged, attendance_in, pauses_in
from ledger.hub.state.topics import PeriodSet, unresolved_topics
from ledger.hub.tools.availability import EVERYONE, AboutAgent
from ledger.hub.tools.declaring import hub_tool
from ledger.hub.tools.watch import take_stock
from ledger.people.agents import presence
from ledger.people.agents.state import hub_agents
from ledger.people.projects import all_projects

SHORTEST_OUTAGE = timedelta(minutes=5)
_UP_AT = "up_at"


class Pause(AboutAgent):
    """Stop the writes of one agent, or of all in a project, until they are resumed. A project's name means all."""

    paused: bool = True

    def is_in(self, tx: Transaction, project: str) -> bool:
        return self.agent == project or super().is_in(tx, project)


class NoteUptime(Action):
    """Note that the service is up."""

    was_down: bool  # Since it last said so.


class Paused(Result):
    project: str
    agent: str | None  # None: all of them.
    paused: bool
    now_paused: tuple[str, ...]  # Names, or `WHOLE_PROJECT`.


@hub_tool(Level.GRANTED, Role.DESK)
def pause(room: Room, action: Pause) -> Result:
    tx, agents = room.tx, hub_agents(room.tx.db, room.name)
    is_all = action.agent in (EVERYONE, room.name) and action.agent not in agents
    name, before = WHOLE_PROJECT if is_all else room.agents_named([action.agent])[0], pauses_in(tx.db, room.name)
    if action.paused and name not in before:
        tx.record(PauseChanged(project=room.name, agent=name, since=tx.now))
    # An agent that was paused by name stays so when the project goes on.
    for each in () if action.paused else [name] if name in before else before if is_all else ():
        tx.record(PauseChanged(project=room.name, agent=each))
        _forgive_silence(room, (each,) if each else agents, before[each])
        if each == WHOLE_PROJECT:
            _extend_periods(room, before[each])
    return Paused(room.name, name or None, action.paused, tuple(pauses_in(tx.db, room.name)))


@tool(Level.OWN, Role.TIMER, per_project=True)
def note_uptime(tx: Transaction, caller: Caller, action: NoteUptime) -> Result:
    noted = notes.read_all(tx).get(_UP_AT)
    since = datetime.fromisoformat(noted) if noted else max(presence.last_seen(tx).values(), default=tx.now)
    if action.was_down and tx.now - since >= SHORTEST_OUTAGE:
        for room in (owners_room(tx, each.name) for each in all_projects(tx)):
            if WHOLE_PROJECT not in pauses_in(tx.db, room.name):  # Its end will see to that.
                _forgive_silence(room, hub_agents(tx.db, room.name), since)
                _extend_periods(room, since)
                take_stock(room)
    notes.leave(tx, _UP_AT, stamp(tx.now))
    return Result()


def _forgive_silence(room: Room, agents: tuple[str, ...], since: datetime) -> None:
    tx = room.tx
    for known in attendance_in(tx.db, room.name):
        if known.agent in agents and known.last_heard and known.absence is None:
            heard = known.last_heard + (tx.now - since)
            tx.record(AvailabilityChanged(project=room.name, agent=known.agent, at=min(heard, tx.now)))


def _extend_periods(room: Room, since: datetime) -> None:
    tx = room.tx
    for topic in unresolved_topics(tx.db, room.name):
        if topic.period_ends > since:
            ends = topic.period_ends + (tx.now - max(since, topic.proposal.at if topic.proposal else since))
            tx.record(PeriodSet(project=room.name, topic=topic.id, minutes=topic.period_minutes, ends=ends))


TOOLS = (pause, note_uptime)
