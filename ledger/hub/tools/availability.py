"""Saying that an agent cannot work for a while. An agent speaks for itself only; the owner, for any."""

from datetime import datetime, timedelta
from typing import Literal

from pydantic import Field

from ledger.core.callers import Level, Role
from ledger.core.tools import Action, Moment, Result
from ledger.core.transaction import Transaction
from ledger.hub import refusals
from ledger.hub.room import Room
from ledger.hub.state.attendance import AvailabilityChanged
from ledger.hub.tools.declaring import AgentName, AtDesk, hub_tool
from ledger.hub.values import Absence
from ledger.people.agents import presence
from ledger.people.agents.state import hub_agents

EVERYONE = "all"  # In place of an agent's name.
LONGEST_ABSENCE = timedelta(days=31)


class ReportAvailability(Action):
    """Say that you are away `until` an ISO time, or back."""

    status: Literal["out_of_quota", "away", "available"]
    until: Moment | None = None


class AboutAgent(AtDesk):
    agent: AgentName

    def is_in(self, tx: Transaction, project: str) -> bool:
        agents = hub_agents(tx.db, project)
        return bool(agents) and self.agent.casefold() in (*agents, EVERYONE)


class MarkAgent(AboutAgent):
    """Mark an agent as unavailable, or as available again."""

    available: bool
    minutes: int | None = Field(None, gt=0, le=10**6, description="Leave empty for until further notice")


class AgentView(Result):
    project: str
    name: str
    absence: Absence | None
    last_seen: datetime | None


def agent_views(room: Room) -> tuple[AgentView, ...]:
    seen = presence.last_seen(room.tx)
    return tuple(
        AgentView(room.name, name, absence, seen.get((room.name, name)))
        for name, absence in room.participants.agents.items()
    )


@hub_tool(Level.OWN, Role.HUB)
def report_availability(room: Room, action: ReportAvailability) -> Result:
    now = room.tx.now
    if action.status == "available":
        return _set(room, room.me.name, None)
    if action.until is None or not now < action.until <= now + LONGEST_ABSENCE:
        return refusals.BadAbsence(LONGEST_ABSENCE.days)
    return _set(room, room.me.name, Absence(why=action.status, since=now, until=action.until))


@hub_tool(Level.GRANTED, Role.DESK)
def mark_agent(room: Room, action: MarkAgent) -> Result:
    [name], now = room.agents_named([action.agent]), room.tx.now
    until = now + timedelta(minutes=action.minutes) if action.minutes else None
    return _set(room, name, None if action.available else Absence(why="marked_by_owner", since=now, until=until))


def _set(room: Room, name: str, absence: Absence | None) -> Result:
    room.tx.record(AvailabilityChanged(project=room.name, agent=name, at=room.tx.now, absence=absence))
    return next(each for each in agent_views(room) if each.name == name)


TOOLS = (report_availability, mark_agent)
