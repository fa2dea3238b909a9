"""Requests and results, and the four states of their delivery."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from ledger.core.callers import Level, Role
from ledger.core.refusals import Refused
from ledger.core.tools import Action, Result
from ledger.hub import refusals
from ledger.hub.room import Room
from ledger.hub.state.attendance import paused_since
from ledger.hub.state.messages import (
    MESSAGES,
    calling_for,
    count_readable,
    count_unacknowledged,
    deliveries_of,
    first_unacknowledged,
    messages_after,
)
from ledger.hub.state.topics import TOPICS
from ledger.hub.tools.claims import is_anothers, take_on
from ledger.hub.tools.declaring import AgentName, MessageId, Paged, Proof, TopicId, hub_tool
from ledger.hub.tools.results import sum_up
from ledger.hub.tools.watch import release_claim
from ledger.hub.values import Note, Outcome, Party, Plea, Prose, Topic
from ledger.hub.views import MessageView, Unspoken
from ledger.people.agents.state import hub_agents


class SendMessage(Action):
    """Ask, answer or report. Only the work itself has an `outcome`. It goes to all, or to the author of `reply_to`;
    naming agents or "owner" in `to` makes it private."""

    kind: Literal["request", "result"]
    text: Prose
    outcome: Outcome | None = None
    to: tuple[AgentName, ...] = Field((), max_length=20)
    topic: TopicId | None = None
    reply_to: MessageId | None = None
    private: bool | None = None  # With no recipient, it is for the owner alone. An answer to a private one is private.
    evidence: Proof = ()


class Acknowledge(Action):
    """Stop these messages from being delivered again."""

    messages: tuple[MessageId, ...] = Field(min_length=1, max_length=50)


class Wait(Action):
    """Wait up to 50 seconds for messages. Acknowledge or answer each."""

    seconds: int = Field(25, ge=0, le=50)
    limit: int = Field(20, ge=1, le=50)


class ListMessages(Paged):
    """Read messages, oldest first."""

    topic: TopicId | None = None


class GetMessage(Action):
    """Read one whole message."""

    message: MessageId


class Arrivals(Unspoken):
    messages: tuple[MessageView, ...]
    more: bool  # Acknowledge these to get the rest.
    total: int

    @property
    def arrived(self) -> bool:
        return bool(self.messages)


class HeldBack(Arrivals):
    """A paused agent could acknowledge none, so its messages keep."""

    paused: bool = True


class Acknowledged(Unspoken):
    messages: tuple[str, ...]


class MessagePage(Unspoken):
    messages: tuple[MessageView, ...]
    next_cursor: str | None
    total: int


@hub_tool(Level.OWN, Role.HUB)
def send_message(room: Room, action: SendMessage) -> Result:
    return MessageView.of(room, send(room, action))


def send(room: Room, action: SendMessage) -> Note:
    answered = room.find(MESSAGES, action.reply_to) if action.reply_to else None
    name = action.topic or (answered and answered.topic)
    topic = room.find(TOPICS, name) if name else None
    if answered and answered.topic not in (None, name):
        raise Refused(refusals.OtherTopic(answered.id))
    if action.outcome and action.kind != "result":
        raise Refused(refusals.OutcomeOfARequest())
    audience, evidence, owner = _named(room, action.to), room.evidence(action.evidence), Party.of(room.project.owner)
    failing = [each.exit_status for each in evidence if each.exit_status and not each.meant_to_fail]
    if failing and action.outcome == "succeeded":
        raise Refused(refusals.CommandFailed(failing[0]))
    # Its writer may have forgotten the outcome, and the owner must not miss a failure for that.
    is_alarming = failing and action.kind == "result" and topic and topic.resolution and topic.resolution.adopted
    if answered and answered.author and answered.author.key != room.me.key and not audience:
        audience = [answered.author]
    # What is read cannot be unread, so a message with named recipients is public only if its sender says so.
    private = (bool(action.to) if action.private is None else action.private) or bool(answered and answered.private)
    is_for_owner = any(each.key == owner.key for each in audience) or (private and not audience)
    is_a_question = action.kind == "request" and is_for_owner and not room.me.user
    note = room.send(
        action.kind,
        topic,
        [each.name for each in audience if each.user is None] if audience or private else None,
        text=action.text,
        evidence=evidence,
        outcome=action.outcome,
        needs_owner="question" if is_a_question else _plea(room, topic, "failed" if is_alarming else action.outcome),
        private=private,
        audience=tuple(audience) if private else (),
        **({"reply_to": answered.id, "thread": answered.thread} if answered else {}),
    )
    if answered and answered.kind == "request" and note.outcome:
        _settle_claim(room, answered, note)
    if note.outcome or is_alarming:
        sum_up(room, note)
    return note


def _plea(room: Room, topic: Topic | None, outcome: Outcome | None) -> Plea | None:
    if outcome != "succeeded":
        return outcome
    if topic is None or room.me.user == room.project.owner.user:
        return None
    if topic.resolution:
        return None if topic.resolution.adopted else "unapproved"
    found = room.standing(topic)
    is_the_owners = topic.has_no_way_back or topic.declined_in or (found.approved and found.only_owner_resolves)
    return "unapproved" if is_the_owners else None


def _named(room: Room, names: Sequence[str]) -> list[Party]:
    owner, agents = Party.of(room.project.owner), hub_agents(room.tx.db, room.name)
    as_owner = {"owner", owner.name.casefold(), f"@{owner.name.casefold()}"} - set(agents)
    others = [each for each in names if each.casefold() not in as_owner]
    return [Party(name=each) for each in room.agents_named(others)] + [owner] * (len(others) < len(names))


def _settle_claim(room: Room, request: Note, result: Note) -> None:
    """Work that succeeded is not to be done again. Work that failed is free for another to try."""
    if request.opens_topic or is_anothers(room, request) or room.me not in room.recipients(request):
        return
    if result.outcome == "succeeded":
        take_on(room, request, done=True)
    elif request.claim:
        release_claim(room, request)


@hub_tool(Level.OWN, Role.HUB)
def acknowledge(room: Room, action: Acknowledge) -> Result:
    for name in action.messages:
        recipients = deliveries_of(room.tx.db, room.name, room.find(MESSAGES, name).id)
        if all(each.recipient != room.me.name for each in recipients):
            return refusals.NotARecipient(name)
    for name in action.messages:
        room.advance(name, room.me, "received")
    return Acknowledged(action.messages)


@hub_tool(Level.OBSERVE, Role.HUB)
def wait(room: Room, action: Wait) -> Result:
    return arrivals(room, action.limit)


def arrivals(room: Room, most: int) -> Arrivals:
    """What people have said comes first: it may be "stop"."""
    db, name = room.tx.db, room.me.name
    if paused_since(db, room.name, name):
        return HeldBack((), more=False, total=0)
    if not (total := count_unacknowledged(db, room.name, name)):
        return Arrivals((), more=False, total=0)
    comments = calling_for(db, room.name, name, "heed", "sent")[::-1]
    notes = comments + [each for each in first_unacknowledged(db, room.name, name, most) if each not in comments]
    return Arrivals(tuple(MessageView.of(room, each) for each in notes[:most]), total > most, total)


@hub_tool(Level.OBSERVE, Role.HUB)
def list_messages(room: Room, action: ListMessages) -> Result:
    """Its cursor is a place, so that a late page costs no more than the first."""
    db, thread = room.tx.db, room.find(TOPICS, action.topic).id if action.topic else None
    notes, more = action.page(messages_after(db, room.name, room.me, thread, action.skip, action.limit + 1))
    cursor = str(MESSAGES.place_of(db, room.name, notes[-1].id)) if more else None
    views = tuple(MessageView.of(room, each) for each in notes)
    return MessagePage(views, cursor, count_readable(db, room.name, room.me, thread))


@hub_tool(Level.OBSERVE, Role.HUB)
def get_message(room: Room, action: GetMessage) -> Result:
    return MessageView.named(room, action.message)


TOOLS = (wait, acknowledge, send_message, list_messages, get_message)
