"""What a project's owner reads and changes at the desk."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import get_args

from pydantic import Field

from ledger.cards.state import Card
from ledger.cards.terms import put_on_card
from ledger.core.callers import Level, Role
from ledger.core.refusals import UnknownMember
from ledger.core.tools import Result, Username
from ledger.core.values import UserText
from ledger.hub import refusals
from ledger.hub.gate import Concern
from ledger.hub.room import Refused, Room
from ledger.hub.state.messages import MESSAGES, deliveries_of, latest_messages, requests_to
from ledger.hub.state.topics import PeriodSet, ReviewersNamed, decided_topics, watched_topics
from ledger.hub.tools.availability import AgentView, agent_views
from ledger.hub.tools.deciding import OwnersTerms
from ledger.hub.tools.declaring import AgentName, AtDesk, ObjectionId, TopicId, hub_tool, overview
from ledger.hub.tools.topics import end_objection
from ledger.hub.tools.watch import take_stock
from ledger.hub.values import REVIEW_HOURS, Absence, Line, Note, Party, Topic
from ledger.hub.views import MessageView, TopicChanged, TopicView
from ledger.people.agents.state import OutsideAgent, all_agents

_LATEST = 10
_OVERDUE = timedelta(days=1)
_FORGOTTEN = timedelta(days=7)  # Nothing closes a request, so it must not stay in the owner's way for ever.
_LONGEST_TIMELINE = 200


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


class CloseObjection(AtDesk):
    """Overrule an objection. Only the owner can resolve its topic afterwards."""

    objection: ObjectionId
    why: Line | None = None


class NameReviewers(AtDesk):
    """Bring the card that names a topic's required reviewers. This changes nothing."""

    topic: TopicId
    agents: tuple[AgentName, ...] = Field((), max_length=20)
    people: tuple[Username, ...] = Field((), max_length=20)

    def usernames(self) -> tuple[str, ...]:
        return self.people


class SetPeriod(AtDesk):
    """Set the length of a topic's review period, or extend the present one."""

    topic: TopicId
    minutes: int = Field(REVIEW_HOURS * 60, gt=0, le=366 * 24 * 60)
    extend: bool = False


class ReviewerTerms(OwnersTerms):
    kind = "reviewers"
    topic: str
    title: UserText
    reviewers: tuple[Party, ...]
    instead_of: tuple[Party, ...]

    def enact(self, room: Room, card: Card) -> Result:
        topic = room.unresolved(self.topic)
        check_reviewers(room, topic, self.reviewers)
        room.tx.record(ReviewersNamed(project=room.name, topic=topic.id, reviewers=self.reviewers))
        room.announce(topic, "reviewers_named", UserText(", ".join(each.name for each in self.reviewers)))
        take_stock(room)
        return ReviewersSet.of(room, topic.id)


class ReviewersSet(TopicView):
    pass


@dataclass(frozen=True)
class StalledRequest:
    project: str
    request: Note
    agent: str
    absence: Absence | None


class Attention(Result):
    topics: tuple[TopicView, ...]
    requests: tuple[StalledRequest, ...]


class AgentsShown(Result):
    agents: tuple[AgentView, ...]
    proposers: tuple[OutsideAgent, ...]


class DecisionsShown(Result):
    topics: tuple[TopicView, ...]


class MessagesShown(Result):
    messages: tuple[MessageView, ...]


class EvidenceShown(Result):
    about: TopicView
    messages: tuple[MessageView, ...]  # The latest first.


@overview
def show_attention(rooms: Sequence[Room], action: ShowAttention) -> Result:
    topics: list[TopicView] = []
    requests: list[StalledRequest] = []
    for room in rooms:
        views = (TopicView.of(room, each.id) for each in watched_topics(room.tx.db, room.name))
        topics += [each for each in views if each.standing.needs_owner]
        requests += _stalled(room)
    topics.sort(key=lambda each: (get_args(Concern).index(each.standing.needs_owner), each.topic.period_ends))
    return Attention(tuple(topics), tuple(requests))


def _stalled(room: Room) -> Iterator[StalledRequest]:
    """Requests that nobody has answered, once their recipient is unavailable or has had a day."""
    tx, participants = room.tx, room.participants
    for agent in (each for each in all_agents(tx.db) if (each.profile, each.project) == ("hub", room.name)):
        absence = participants.absence(Party(name=agent.name))
        for note in requests_to(tx.db, room.name, agent.name, ["sent", "received"], _LATEST):
            states = {each.state for each in deliveries_of(tx.db, room.name, note.id)}
            age = tx.now - note.at
            if states <= {"sent", "received"} and age < _FORGOTTEN and (absence or age >= _OVERDUE):
                yield StalledRequest(room.name, note, agent.name, absence)


@overview
def show_agents(rooms: Sequence[Room], action: ShowAgents) -> Result:
    names = {room.name for room in rooms}
    proposers = (each for each in all_agents(rooms[0].tx.db) if each.profile == "proposer" and not each.revoked)
    agents = tuple(each for room in rooms for each in agent_views(room))
    return AgentsShown(agents, tuple(each for each in proposers if each.project in names))


@overview
def show_decisions(rooms: Sequence[Room], action: ShowDecisions) -> Result:
    views = [
        TopicView.of(room, each.id) for room in rooms for each in decided_topics(room.tx.db, room.name, 0, _LATEST)
    ]
    views.sort(key=lambda each: each.topic.resolution.at if each.topic.resolution else rooms[0].tx.now, reverse=True)
    return DecisionsShown(tuple(views[:_LATEST]))


@overview
def show_messages(rooms: Sequence[Room], action: ShowMessages) -> Result:
    views = [MessageView.of(room, each) for room in rooms for each in latest_messages(room.tx.db, room.name, _LATEST)]
    return MessagesShown(tuple(sorted(views, key=lambda each: each.message.at, reverse=True)[:_LATEST]))


@hub_tool(Level.OBSERVE, Role.DESK)
def show_evidence(room: Room, action: ShowEvidence) -> Result:
    about = TopicView.of(room, action.topic)
    notes = latest_messages(room.tx.db, room.name, _LONGEST_TIMELINE, thread=action.topic)
    telling = (each for each in notes if each.evidence or each.private or each.kind == "result")
    return EvidenceShown(about, tuple(MessageView.of(room, each) for each in telling))


@hub_tool(Level.GRANTED, Role.DESK)
def close_objection(room: Room, action: CloseObjection) -> Result:
    return end_objection(room, room.find(MESSAGES, action.objection), action.why)


@hub_tool(Level.OWN, Role.DESK)
def name_reviewers(room: Room, action: NameReviewers) -> Result:
    topic, members = room.unresolved(action.topic), room.tx.actor.named
    if stranger := next((name for name in action.people if name not in members), None):
        return UnknownMember(UserText(stranger))
    people = (Party(name=name, user=members[name]) for name in dict.fromkeys(action.people))
    reviewers = (*(Party(name=name) for name in room.agents_named(action.agents)), *people)
    check_reviewers(room, topic, reviewers)
    before = room.standing(topic).required
    terms = ReviewerTerms(project=room.name, topic=topic.id, title=topic.title, reviewers=reviewers, instead_of=before)
    return put_on_card(room.tx, room.me.user, terms)


def check_reviewers(room: Room, topic: Topic, reviewers: Sequence[Party]) -> None:
    room.agents_named([each.name for each in reviewers if each.user is None])
    if not reviewers:
        raise Refused(refusals.NoReviewers())
    if topic.proposal and any(each.key == topic.proposal.author.key for each in reviewers):
        raise Refused(refusals.OwnWork(topic.id))


@hub_tool(Level.GRANTED, Role.DESK)
def set_period(room: Room, action: SetPeriod) -> Result:
    topic, length = room.unresolved(action.topic), timedelta(minutes=action.minutes)
    if action.extend:
        minutes, ends = topic.period_minutes, max(room.tx.now, topic.period_ends) + length
    else:
        minutes, ends = action.minutes, (topic.proposal.at if topic.proposal else room.tx.now) + length
    room.tx.record(PeriodSet(project=room.name, topic=topic.id, minutes=minutes, ends=ends))
    return TopicChanged.by(room, room.announce(topic, "period_changed", period_ends=ends))


TOOLS = (
    show_attention,
    show_evidence,
    close_objection,
    name_reviewers,
    set_period,
    show_agents,
    show_decisions,
    show_messages,
)
