"""What people say to agents."""

from typing import Annotated

from pydantic import Field

from ledger.core.callers import Level, Role
from ledger.core.tools import Action, Result
from ledger.core.values import UserText
from ledger.hub import refusals
from ledger.hub.room import Room
from ledger.hub.state.messages import MESSAGES, MessageAttended, needing_owner
from ledger.hub.state.topics import TOPICS
from ledger.hub.tools.availability import EVERYONE, AboutAgent
from ledger.hub.tools.claims import withdraw_request
from ledger.hub.tools.declaring import AgentName, AtDesk, MessageId, TopicId, hub_tool
from ledger.hub.tools.messages import SendMessage, send
from ledger.hub.values import Note, Outcome, Prose
from ledger.hub.views import MessageView, Told


class AskAgent(Action):
    """Send a request to one of the project's agents, or to all."""

    agent: AgentName
    text: Prose
    topic: TopicId | None = None


class AskAtDesk(AskAgent, AboutAgent):
    """Send a private request to one of the project's agents, or to all."""


class ReportResult(Action):
    """Report what a person did in a topic."""

    topic: TopicId
    text: Prose
    outcome: Outcome | None = None


class Comment(Action):
    """Pass on to the project's agents what a person wrote in the thread of a topic or a request."""

    thread: Annotated[str, Field(pattern=r"^[TNO][0-9]{1,12}$")]
    text: Prose


class AnswerAgent(AtDesk):
    """Answer an agent's message privately, or add to one's own."""

    message: MessageId
    text: Prose
    agent: AgentName | None = None  # Only for the read-back.


class TakeBackRequest(Action):
    """Withdraw a request of one's own."""

    message: MessageId


@hub_tool(Level.OWN, Role.PROPOSER)
def ask_agent(room: Room, action: AskAgent) -> Result:
    """Someone who writes privately expects privacy."""
    return _ask(room, action, private=room.direct)


@hub_tool(Level.OWN, Role.DESK)
def ask_at_desk(room: Room, action: AskAtDesk) -> Result:
    return _ask(room, action, private=True)


def _ask(room: Room, action: AskAgent, *, private: bool) -> Result:
    agents = tuple(room.participants.agents)
    to = agents if action.agent == EVERYONE and EVERYONE not in agents else room.agents_named([action.agent])
    if not to:
        return refusals.NoAgents()
    asked = SendMessage(kind="request", text=action.text, topic=action.topic, private=private)
    return Told.of(room, send(room, asked.model_copy(update={"to": to})))


@hub_tool(Level.OWN, Role.PROPOSER)
def report_result(room: Room, action: ReportResult) -> Result:
    return MessageView.of(room, send(room, SendMessage(kind="result", **dict(action))))


@hub_tool(Level.OWN, Role.PROPOSER)
def comment(room: Room, action: Comment) -> Result:
    if action.thread.startswith("T"):
        note = room.send("comment", room.find(TOPICS, action.thread), text=action.text)
    else:
        first = room.find(MESSAGES, action.thread)
        note = comment_on(room, first, action.text, private=first.private)
    if room.me.user == room.project.owner.user:
        for each in needing_owner(room.tx.db, room.name):
            if (each.needs_owner, each.thread, each.private) == ("question", note.thread, False):
                room.tx.record(MessageAttended(project=room.name, message=each.id))
    return Told.of(room, note)


@hub_tool(Level.OWN, Role.DESK)
def answer_agent(room: Room, action: AnswerAgent) -> Result:
    asked = room.find(MESSAGES, action.message)
    note = comment_on(room, asked, action.text, private=True)  # It was said in private, whatever it answers.
    if asked.needs_owner == "question":
        room.tx.record(MessageAttended(project=room.name, message=asked.id))
    return Told.of(room, note)


def comment_on(room: Room, note: Note, text: UserText, *, private: bool) -> Note:
    """To the agent that wrote it, or else to those that it was for; in the open, to both."""
    author = [note.author] if note.author and not note.author.user else []
    to = author if author and private else [*author, *room.recipients(note)]
    topic = room.find(TOPICS, note.topic) if note.topic else None
    readers = {"private": private, "audience": tuple(to) if private else ()}
    return room.send(
        "comment", topic, [each.name for each in to], text=text, thread=note.thread, reply_to=note.id, **readers
    )


@hub_tool(Level.OWN, Role.PROPOSER)
def take_back_request(room: Room, action: TakeBackRequest) -> Result:
    request = room.find(MESSAGES, action.message)
    return (
        withdraw_request(room, request)
        if request.author and request.author.key == room.me.key
        else refusals.NotAuthor(request.id)
    )


TOOLS = (take_back_request, ask_agent, ask_at_desk, report_result, comment, answer_agent)
