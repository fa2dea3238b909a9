"""Each topic as a thread in its project's channel, and word to the people who must act."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from bot.features.hub import phrases
from bot.speech import Message, News, Notice, Posting
from bot.wording.inert import Markup
from bot.wording.voice import Voice, lines
from ledger.events import Event
from ledger.features.hub.deciding import has_card
from ledger.features.hub.room import Room, owners_room
from ledger.features.hub.views import MessageView, TopicView
from ledger.mail import notes, postings
from ledger.state.hub import messages, topics
from ledger.state.hub.attendance import AvailabilityChanged
from ledger.state.hub.messages import MESSAGES, MessageSent, OnMessage
from ledger.state.hub.topics import (
    OnTopic,
    ProposalMade,
    ReviewersNamed,
    StandingNoted,
    unresolved_topics,
    watched_topics,
)
from ledger.state.members import MembersLeft, MembersReturned
from ledger.state.projects import all_projects, projects_given_to
from ledger.state.restores import Resumed, all_restores
from ledger.state.setup import PiChanged
from ledger.tools import LAB_PROJECT, Role
from ledger.transaction import Transaction


def on_topic(tx: Transaction, event: OnTopic) -> Iterator[News]:
    room = owners_room(tx, event.project)
    view = TopicView.of(room, event.topic)
    yield _first_post(room, view)
    if isinstance(event, StandingNoted) and event.alerts_owner:
        if not (event.noted.concern == "decide" and has_card(room, event.topic)):
            yield _alert(room, view)
    elif isinstance(event, ProposalMade | ReviewersNamed):
        for person in view.standing.awaited:
            if person.user and person.key != room.me.key:
                yield Notice(person.user, None, lambda voice: _review_wanted(voice, room, view))


def on_availability(tx: Transaction, event: AvailabilityChanged) -> Iterator[News]:
    room = owners_room(tx, event.project)
    return (_first_post(room, TopicView.of(room, each.id)) for each in unresolved_topics(tx.db, room.name))


def on_message(tx: Transaction, event: OnMessage) -> Iterator[News]:
    room = owners_room(tx, event.project)
    view = MessageView.named(room, event.message)
    note = view.message
    if not note.private:
        under = None if note.thread == note.id else _name(room, note.thread)
        yield Posting(_name(room, note.id), room.project.channel, lambda voice: _entry(voice, view), under)
    elif isinstance(event, MessageSent):
        # A person has no inbox to ask, so what is for their eyes is brought to them.
        for reader in (each for each in note.audience or [room.me] if each.user):
            bot = Role.DESK if reader.key == room.me.key else Role.PROPOSER
            yield Notice(reader.user, None, lambda voice: _brought(voice, view), bot)


def after_restore(tx: Transaction, event: Resumed) -> Iterator[News]:
    """A first post may show a review or a decision that the restored ledger does not have."""
    since = all_restores(tx.db)[-1].backup_at
    for project in all_projects(tx):
        room = owners_room(tx, project.name)
        for topic in watched_topics(tx.db, room.name):
            if kept := postings.find(tx, name := _name(room, topic.id)):
                postings.show(tx, name, kept.key, shows="")
            yield _first_post(room, TopicView.of(room, topic.id))
        if project.name != LAB_PROJECT:  # The lab's channel is told with its bookings.
            name = _name(room, f"restored-{event.resumed_at}")
            yield Posting(name, project.channel, lambda voice: Message(voice("hub.restored", since=since)))


def on_new_pi(tx: Transaction, event: PiChanged) -> Iterator[News]:
    return _handed_over(owners_room(tx, LAB_PROJECT))


def on_come_or_gone(tx: Transaction, event: MembersLeft | MembersReturned) -> Iterator[News]:
    for member in event.members:
        for project in projects_given_to(tx, member.user):
            yield from _handed_over(owners_room(tx, project.name))


def _handed_over(room: Room) -> Iterator[News]:
    """Its topics have a new owner, who has heard nothing of them and may now be their reviewer."""
    tx = room.tx
    for topic in watched_topics(tx.db, room.name):
        view = TopicView.of(room, topic.id)
        yield _first_post(room, view)
        if view.standing.needs_owner:
            yield _alert(room, view)


def _alert(room: Room, view: TopicView) -> Notice:
    return Notice(room.me.user, None, lambda voice: _about(view, _concern(voice, view)), Role.DESK)


def _concern(voice: Voice, view: TopicView) -> Markup:
    """An absent reviewer's objection blocks the topic whoever takes their place."""
    blocking = voice.bullets(phrases.objections(voice, view.topic)) if view.standing.unavailable else None
    return lines(phrases.concern(voice, view), blocking)


def _first_post(room: Room, view: TopicView) -> Posting:
    def say(voice: Voice) -> Message:
        may_go_stale = voice("hub.see_thread") if notes.read_all(room.tx).get(notes.EDITS_LIMITED) else None
        return _about(view, lines(phrases.overview(voice, view), may_go_stale))

    return Posting(_name(room, view.topic.id), room.project.channel, say, renewable=True)


def _entry(voice: Voice, view: MessageView) -> Message:
    note = view.message
    asked = MESSAGES.get(voice.tx.db, view.project, note.reply_to) if note.reply_to else None
    person = asked.author if asked and asked.kind == "request" and asked.author and asked.author.user else None
    text = phrases.message(voice, view, phrases.who(voice, person, notify=True) if person else None)
    about = {"project": view.project, "message": note.id, "kind": note.kind}
    return Message(text, more_props=about | ({"topic": note.topic} if note.topic else {}))


def _brought(voice: Voice, view: MessageView) -> Message:
    text = lines(voice("hub.in_project", project=view.project), phrases.message(voice, view))
    return Message(text, more_props={"project": view.project, "message": view.message.id})


def _review_wanted(voice: Voice, room: Room, view: TopicView) -> Message:
    revision = view.topic.proposal and view.topic.proposal.revision
    fields = {"id": view.topic.id, "title": phrases.gist(view.topic.title), "revision": revision}
    return _about(
        view, voice("hub.concern.review", topic=view.topic.id, channel=Markup(room.project.channel_name), **fields)
    )


def _about(view: TopicView, text: Markup) -> Message:
    return Message(text, more_props=phrases.props(view))


def _name(room: Room, name: str) -> str:
    return f"hub/{room.name}/{name}"


NOTICES: dict[type[Event], Callable[[Transaction, Any], Iterable[News]]] = {
    **dict.fromkeys(topics.EVENTS, on_topic),
    **dict.fromkeys(messages.EVENTS, on_message),
    AvailabilityChanged: on_availability,
    PiChanged: on_new_pi,
    MembersLeft: on_come_or_gone,
    MembersReturned: on_come_or_gone,
    Resumed: after_restore,
}
