"""Topics and messages as a caller is shown them. An agent is not sent the fields that are kept out of the repr."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self

from ledger.core.tools import Result
from ledger.core.values import UserText
from ledger.hub import gate
from ledger.hub.gate import Participants, Standing
from ledger.hub.room import Room
from ledger.hub.state.messages import MESSAGES, Delivery, deliveries_of
from ledger.hub.state.topics import TOPICS, watched_topics
from ledger.hub.values import Absence, Note, Party, Resolution, ResultStatus, Topic


class Unspoken(Result):
    """Only an agent is ever given one of these, so it has no wording."""


class TopicView(Result):
    project: str
    topic: Topic
    standing: Standing
    participants: Participants = field(repr=False)

    @classmethod
    def of(cls, room: Room, name: str, *more: Any) -> Self:
        topic, participants = room.find(TOPICS, name), room.participants
        return cls(room.name, topic, gate.standing(topic, participants, room.tx.now), participants, *more)


def watched_views(room: Room) -> list[TopicView]:
    """Of the topics that are unresolved, or still wait for a verified result. Oldest first."""
    participants = room.participants
    return [
        TopicView(room.name, each, gate.standing(each, participants, room.tx.now), participants)
        for each in watched_topics(room.tx.db, room.name)
    ]


class TopicChanged(TopicView):
    message: str  # The one that this call added to the timeline.
    note: Note = field(repr=False)

    @classmethod
    def by(cls, room: Room, note: Note) -> Self:
        return cls.of(room, note.thread, note.id, note)


class MessageView(Result):
    project: str
    message: Note
    deliveries: tuple[Delivery, ...]
    claimed_not_verified: bool
    status: ResultStatus | None
    resolved: Topic | None = field(default=None, repr=False)  # If it says that this was resolved.

    @classmethod
    def of(cls, room: Room, note: Note) -> Self:
        resolved = room.find(TOPICS, note.thread) if note.happened in ("resolved", "dropped") else None
        deliveries, status = deliveries_of(room.tx.db, room.name, note.id), note.status
        return cls(room.name, note, deliveries, status not in (None, "verified"), status, resolved)

    @classmethod
    def named(cls, room: Room, name: str) -> Self:
        return cls.of(room, room.find(MESSAGES, name))


class Told(Result):
    """What a person has said to agents."""

    project: str
    message: Note
    agents: Mapping[str, Absence | None]

    @classmethod
    def of(cls, room: Room, note: Note) -> Self:
        participants = room.participants
        return cls(room.name, note, {each.name: participants.absence(each) for each in room.recipients(note)})


@dataclass(frozen=True)
class Summary:
    """A topic without its long texts."""

    id: str
    title: UserText
    author: Party | None
    revision: int | None
    hash: str | None
    period_ends: datetime
    open_objections: tuple[str, ...]
    standing: Standing
    resolution: Resolution | None

    @classmethod
    def of(cls, topic: Topic, standing: Standing) -> Self:
        made = topic.proposal
        author, revision, digest = (made.author, made.revision, made.hash) if made else (None, None, None)
        objections = tuple(each.id for each in topic.objections)
        return cls(
            topic.id, topic.title, author, revision, digest, topic.period_ends, objections, standing, topic.resolution
        )
