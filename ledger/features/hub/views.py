"""Topics and messages as a caller is shown them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Self

from ledger.features.hub.room import Room
from ledger.hub.gate import Standing
from ledger.hub.values import Note, Party, Resolution, Topic
from ledger.state.hub.messages import MESSAGES, Delivery, deliveries_of
from ledger.state.hub.topics import TOPICS
from ledger.tools import Result
from ledger.values import UserText


class Unspoken(Result):
    """Only an agent is ever given one of these, so it has no wording."""


@dataclass(frozen=True)
class TopicView(Result):
    project: str
    topic: Topic
    standing: Standing

    @classmethod
    def of(cls, room: Room, name: str) -> Self:
        topic = room.find(TOPICS, name)
        return cls(room.name, topic, room.standing(topic))


@dataclass(frozen=True)
class TopicChanged(TopicView):
    message: str  # The one that this call added to the timeline.

    @classmethod
    def by(cls, room: Room, note: Note) -> Self:
        now = TopicView.of(room, note.thread)
        return cls(now.project, now.topic, now.standing, note.id)


@dataclass(frozen=True)
class MessageView(Result):
    project: str
    message: Note
    deliveries: tuple[Delivery, ...]
    claimed_not_verified: bool

    @classmethod
    def of(cls, room: Room, note: Note) -> Self:
        return cls(room.name, note, deliveries_of(room.tx.db, room.name, note.id), note.is_claimed)

    @classmethod
    def named(cls, room: Room, name: str) -> Self:
        return cls.of(room, room.find(MESSAGES, name))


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
