"""What a project's people look up: what needs the owner, and the agents, topics, decisions and evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import chain, islice
from typing import Self, TypeVar, get_args

from pydantic import Field

from ledger.core.callers import Level, Role
from ledger.core.tools import Action, Result
from ledger.hub.gate import Concern
from ledger.hub.room import Room
from ledger.hub.state.attendance import pauses_in
from ledger.hub.state.memory import flagged_entries
from ledger.hub.state.messages import (
    BY_AGENT,
    BY_OWNER,
    DECISION_WORDS,
    MESSAGES,
    calling_for,
    count_private,
    deliveries_of,
    latest_private,
    needing_owner,
    whole_thread,
)
from ledger.hub.state.words import each_of
from ledger.hub.tools.availability import AgentView, agent_views
from ledger.hub.tools.declaring import AtDesk, TopicId, hub_tool, overview
from ledger.hub.tools.memory import EntryView
from ledger.hub.values import Absence, Note, Party, Plea, Stage
from ledger.hub.views import MessageView, TopicView, watched_views
from ledger.people.agents.state import OutsideAgent, all_agents

T = TypeVar("T")

_LATEST = 10
_OVERDUE = timedelta(days=1)
_FORGOTTEN = timedelta(days=7)  # Nothing closes a request, so it must not stay in the owner's way for ever.
_LONGEST_TIMELINE = 200
_UNANSWERED: tuple[Stage, ...] = ("sent", "received")


class ShowTopics(Action):
    """List the project's topics that are unresolved, or still wait for a verified result."""


class TopicsAtDesk(ShowTopics, AtDesk):
    """List the same for the owner's projects."""


class TopicsShown(Result):
    topics: tuple[TopicView, ...]


class ShowAttention(AtDesk):
    """List what needs the owner, most urgent first."""


class ShowAgents(AtDesk):
    """List the outside agents, and whether each is available."""


@dataclass(frozen=True)
class Rest:
    """Of a list that goes on: how long it is, and what to ask for next."""

    total: int
    page: int
    project: str | None


class _Latest(AtDesk):
    page: int = Field(1, ge=1, le=1000)

    @property
    def needed(self) -> int:
        return self.page * _LATEST

    def page_of(self, latest: Sequence[T], total: int) -> tuple[Sequence[T], Rest | None]:
        """A page past the end is the last one."""
        start = min(self.page - 1, max(0, total - 1) // _LATEST) * _LATEST
        return latest[start : self.needed], Rest(total, self.page + 1, self.project) if total > self.needed else None


class ShowDecisions(_Latest):
    """List the latest decisions: who, why, at what level, on what evidence, and how to undo each."""


class ShowMessages(_Latest):
    """Read the latest messages that were for named recipients only."""


class ShowEvidence(AtDesk):
    """Show a topic with all the evidence that was given in it."""

    topic: TopicId


@dataclass(frozen=True)
class StalledRequest:
    project: str
    request: Note
    agent: str
    absence: Absence | None


class Attention(Result):
    """In the order of urgency."""

    messages: tuple[MessageView, ...]  # Failures, then disputes, then questions.
    topics: tuple[TopicView, ...]
    flagged: tuple[EntryView, ...]
    requests: tuple[StalledRequest, ...]
    paused: tuple[tuple[str, str], ...]  # Each a project, and an agent's name or `WHOLE_PROJECT`.


class AgentsShown(Result):
    agents: tuple[AgentView, ...]
    proposers: tuple[OutsideAgent, ...]


@dataclass(frozen=True)
class Decision:
    about: TopicView
    notice: Note  # That the topic was resolved or dropped, or that a revision was declined.
    place: int

    @classmethod
    def of(cls, room: Room, place: int, notice: Note) -> Self:
        return cls(TopicView.of(room, notice.thread), notice, place)

    @property
    def is_a_decline(self) -> bool:
        return self.notice.happened == "declined"


class DecisionsShown(Result):
    decisions: tuple[Decision, ...]
    rest: Rest | None


class MessagesShown(Result):
    messages: tuple[MessageView, ...]
    rest: Rest | None


class EvidenceShown(Result):
    about: TopicView
    messages: tuple[MessageView, ...]  # The latest first.
    total: int


@overview
def show_attention(rooms: Sequence[Room], action: ShowAttention) -> Result:
    topics: list[TopicView] = []
    requests: list[StalledRequest] = []
    messages = [MessageView.of(room, each) for room in rooms for each in needing_owner(room.tx.db, room.name)]
    messages.sort(key=lambda each: get_args(Plea).index(each.message.needs_owner))
    flagged = (EntryView.of(room.name, each) for room in rooms for each in flagged_entries(room.tx.db, room.name))
    for room in rooms:
        topics += [
            each for each in watched_views(room) if each.standing.needs_owner not in (None, "failed", "disputed")
        ]
        requests += _stalled(room)
    topics.sort(key=lambda each: (get_args(Concern).index(each.standing.needs_owner), each.topic.period_ends))
    paused = ((room.name, name) for room in rooms for name in pauses_in(room.tx.db, room.name))
    return Attention(tuple(messages), tuple(topics), tuple(flagged), tuple(requests), tuple(paused))


@hub_tool(Level.OBSERVE, Role.PROPOSER)
def show_topics(room: Room, action: ShowTopics) -> Result:
    return TopicsShown(tuple(watched_views(room)))


@overview
def topics_at_desk(rooms: Sequence[Room], action: TopicsAtDesk) -> Result:
    return TopicsShown(tuple(each for room in rooms for each in watched_views(room)))


def _stalled(room: Room) -> Iterator[StalledRequest]:
    """Requests that nobody has answered, once their recipient is unavailable or has had a day."""
    tx, participants = room.tx, room.participants
    for agent in (each for each in all_agents(tx.db) if (each.profile, each.project) == ("hub", room.name)):
        absence = participants.absence(Party(name=agent.name))
        is_excused = participants.is_excused(Party(name=agent.name))
        asked = (calling_for(tx.db, room.name, agent.name, "answer", state, _LATEST) for state in _UNANSWERED)
        for note in chain(*asked):
            age = tx.now - note.at
            is_late = age < _FORGOTTEN and (age >= _OVERDUE or (is_excused and not note.claim))
            if is_late and all(each.state in _UNANSWERED for each in deliveries_of(tx.db, room.name, note.id)):
                yield StalledRequest(room.name, note, agent.name, absence)


@overview
def show_agents(rooms: Sequence[Room], action: ShowAgents) -> Result:
    names = {room.name for room in rooms}
    proposers = (each for each in all_agents(rooms[0].tx.db) if each.profile == "proposer" and not each.revoked)
    agents = tuple(each for room in rooms for each in agent_views(room))
    return AgentsShown(agents, tuple(each for each in proposers if each.project in names))


@overview
def show_decisions(rooms: Sequence[Room], action: ShowDecisions) -> Result:
    found, total = list[tuple[Room, int, Note]](), 0
    for room in rooms:
        places = DECISION_WORDS.labelled(room.tx.db, room.name, BY_AGENT, BY_OWNER)
        notices = MESSAGES.at(room.tx.db, room.name, [*islice(each_of(places), action.needed)])
        found += [(room, place, notice) for place, notice in notices.items()]
        total += places.bit_count()
    found.sort(key=lambda each: each[2].at, reverse=True)
    page, rest = action.page_of(found, total)
    return DecisionsShown(tuple(Decision.of(*each) for each in page), rest)


@overview
def show_messages(rooms: Sequence[Room], action: ShowMessages) -> Result:
    found = [(room, each) for room in rooms for each in latest_private(room.tx.db, room.name, action.needed)]
    found.sort(key=lambda each: each[1].at, reverse=True)
    page, rest = action.page_of(found, sum(count_private(room.tx.db, room.name) for room in rooms))
    return MessagesShown(tuple(MessageView.of(*each) for each in page), rest)


@hub_tool(Level.OBSERVE, Role.DESK)
def show_evidence(room: Room, action: ShowEvidence) -> Result:
    about = TopicView.of(room, action.topic)
    notes = whole_thread(room.tx.db, room.name, action.topic)[::-1]
    telling = [each for each in notes if each.evidence or each.private or each.kind in ("result", "review")]
    return EvidenceShown(about, tuple(MessageView.of(room, each) for each in telling[:_LONGEST_TIMELINE]), len(telling))


TOOLS = (show_attention, show_topics, topics_at_desk, show_evidence, show_agents, show_decisions, show_messages)
