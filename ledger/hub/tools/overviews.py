"""What a project's people look up: what needs the owner, and the agents, topics, decisions and evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import get_args

from ledger.core.callers import Level, Role
from ledger.core.tools import Action, Result
from ledger.hub.gate import Concern
from ledger.hub.room import Room
from ledger.hub.state.attendance import pauses_in
from ledger.hub.state.memory import entries_with
from ledger.hub.state.messages import declines, deliveries_of, latest_messages, needing_owner, requests_to
from ledger.hub.state.topics import decided_topics, watched_topics
from ledger.hub.tools.availability import AgentView, agent_views
from ledger.hub.tools.declaring import AtDesk, TopicId, hub_tool, overview
from ledger.hub.tools.memory import EntryView
from ledger.hub.values import Absence, Note, Party, Plea
from ledger.hub.views import MessageView, TopicView
from ledger.people.agents.state import OutsideAgent, all_agents

_LATEST = 10
_OVERDUE = timedelta(days=1)
_FORGOTTEN = timedelta(days=7)  # Nothing closes a request, so it must not stay in the owner's way for ever.
_LONGEST_TIMELINE = 200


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


class ShowDecisions(AtDesk):
    """List the latest decisions: who, why, at what level, on what evidence, and how to undo each."""


class ShowMessages(AtDesk):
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
    at: datetime
    decline: Note | None = None  # Otherwise it is the topic's resolution.


class DecisionsShown(Result):
    decisions: tuple[Decision, ...]


class MessagesShown(Result):
    messages: tuple[MessageView, ...]


class EvidenceShown(Result):
    about: TopicView
    messages: tuple[MessageView, ...]  # The latest first.


@overview
def show_attention(rooms: Sequence[Room], action: ShowAttention) -> Result:
    topics: list[TopicView] = []
    requests: list[StalledRequest] = []
    messages = [MessageView.of(room, each) for room in rooms for each in needing_owner(room.tx.db, room.name)]
    messages.sort(key=lambda each: get_args(Plea).index(each.message.needs_owner))
    flagged = (
        EntryView(room.name, each, reviewed=False)
        for room in rooms
        for each in entries_with(room.tx.db, room.name, "flagged")
    )
    for room in rooms:
        topics += [each for each in _watched(room) if each.standing.needs_owner not in (None, "failed", "disputed")]
        requests += _stalled(room)
    topics.sort(key=lambda each: (get_args(Concern).index(each.standing.needs_owner), each.topic.period_ends))
    paused = ((room.name, name) for room in rooms for name in pauses_in(room.tx.db, room.name))
    return Attention(tuple(messages), tuple(topics), tuple(flagged), tuple(requests), tuple(paused))


@hub_tool(Level.OBSERVE, Role.PROPOSER)
def show_topics(room: Room, action: ShowTopics) -> Result:
    return TopicsShown(tuple(_watched(room)))


@overview
def topics_at_desk(rooms: Sequence[Room], action: TopicsAtDesk) -> Result:
    return TopicsShown(tuple(each for room in rooms for each in _watched(room)))


def _watched(room: Room) -> list[TopicView]:
    return [TopicView.of(room, each.id) for each in watched_topics(room.tx.db, room.name)]


def _stalled(room: Room) -> Iterator[StalledRequest]:
    """Requests that nobody has answered, once their recipient is unavailable or has had a day."""
    tx, participants = room.tx, room.participants
    for agent in (each for each in all_agents(tx.db) if (each.profile, each.project) == ("hub", room.name)):
        absence = participants.absence(Party(name=agent.name))
        for note in requests_to(tx.db, room.name, agent.name, ["sent", "received"], _LATEST):
            states = {each.state for each in deliveries_of(tx.db, room.name, note.id)}
            age, is_gone = tx.now - note.at, participants.is_excused(Party(name=agent.name)) and not note.claim
            is_open = states <= {"sent", "received"} and not (note.claim and note.claim.done)
            if is_open and age < _FORGOTTEN and (is_gone or age >= _OVERDUE):
                yield StalledRequest(room.name, note, agent.name, absence)


@overview
def show_agents(rooms: Sequence[Room], action: ShowAgents) -> Result:
    names = {room.name for room in rooms}
    proposers = (each for each in all_agents(rooms[0].tx.db) if each.profile == "proposer" and not each.revoked)
    agents = tuple(each for room in rooms for each in agent_views(room))
    return AgentsShown(agents, tuple(each for each in proposers if each.project in names))


@overview
def show_decisions(rooms: Sequence[Room], action: ShowDecisions) -> Result:
    found: list[Decision] = []
    for room in rooms:
        for topic in decided_topics(room.tx.db, room.name, 0, _LATEST):
            found += [Decision(TopicView.of(room, topic.id), topic.resolution.at)] if topic.resolution else []
        for note in declines(room.tx.db, room.name)[: -_LATEST - 1 : -1]:
            found.append(Decision(TopicView.of(room, note.thread), note.at, note))
    return DecisionsShown(tuple(sorted(found, key=lambda each: each.at, reverse=True)[:_LATEST]))


@overview
def show_messages(rooms: Sequence[Room], action: ShowMessages) -> Result:
    views = [MessageView.of(room, each) for room in rooms for each in latest_messages(room.tx.db, room.name, _LATEST)]
    return MessagesShown(tuple(sorted(views, key=lambda each: each.message.at, reverse=True)[:_LATEST]))


@hub_tool(Level.OBSERVE, Role.DESK)
def show_evidence(room: Room, action: ShowEvidence) -> Result:
    about = TopicView.of(room, action.topic)
    notes = latest_messages(room.tx.db, room.name, _LONGEST_TIMELINE, thread=action.topic)
    telling = (each for each in notes if each.evidence or each.private or each.kind in ("result", "review"))
    return EvidenceShown(about, tuple(MessageView.of(room, each) for each in telling))


TOOLS = (show_attention, show_topics, topics_at_desk, show_evidence, show_agents, show_decisions, show_messages)
