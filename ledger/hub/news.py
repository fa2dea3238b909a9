"""What a project's people are shown of its topics and messages, and word to those who must act."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from ledger.core.callers import BY_SESSION, LAB_PROJECT
from ledger.core.feature import Bulletin, News, Notice
from ledger.core.restores import Resumed, all_restores
from ledger.core.setup import PiChanged
from ledger.core.tools import Result
from ledger.core.transaction import Transaction
from ledger.hub.room import owners_room
from ledger.hub.state.attendance import AvailabilityChanged, PauseChanged
from ledger.hub.state.memory import MEMORY, MemoryFlagged
from ledger.hub.state.messages import MESSAGES, MessageAttended, MessageSent, OnMessage, ResultDisputed, needing_owner
from ledger.hub.state.topics import OnTopic, ProposalMade, ReviewersNamed, StandingNoted
from ledger.hub.tools.deciding import has_card
from ledger.hub.tools.memory import EntryView
from ledger.hub.values import Party
from ledger.hub.views import MessageView, TopicView, watched_views
from ledger.people.projects import ProjectAdded, all_projects, projects_given_to
from ledger.people.roster.state import AccountsLinked, MembersLeft, MembersReturned


class TopicBulletin(Result):
    about: TopicView


class MessageBulletin(Result):
    about: MessageView
    asker: Party | None  # The person whose request it answers.


class ProjectRestored(Result):
    since: datetime


class NeedsOwner(Result):
    about: TopicView


class ReviewWanted(Result):
    about: TopicView


class MessageBrought(Result):
    about: MessageView
    is_the_only_question: bool  # So a bare answer can mean no other.


class MadeGood(Result):
    trouble: str
    by: MessageView


class EntryFlagged(Result):
    about: EntryView


def on_topic(tx: Transaction, event: OnTopic) -> Iterator[News]:
    room = owners_room(tx, event.project)
    view = TopicView.of(room, event.topic)
    yield _bulletin(view)
    if isinstance(event, StandingNoted) and event.alerts_owner:
        if not (event.noted.concern == "decide" and has_card(room, event.topic)):
            yield Notice(room.me.user, NeedsOwner(view), as_approver=True)
    elif isinstance(event, ProposalMade | ReviewersNamed):
        yield from (Notice(each.user, ReviewWanted(view)) for each in view.standing.awaited if each.key != room.me.key)


def on_availability(tx: Transaction, event: AvailabilityChanged | PauseChanged) -> Iterator[News]:
    return (_bulletin(view) for view in watched_views(owners_room(tx, event.project)) if not view.topic.resolution)


def on_message(tx: Transaction, event: OnMessage) -> Iterator[News]:
    room = owners_room(tx, event.project)
    view = MessageView.named(room, event.message)
    note = view.message
    if not note.private:
        # A comment that was made in the chat stands in its thread already, in its writer's own post.
        is_there = note.kind == "comment" and not (isinstance(event, MessageSent) and tx.actor.proof == BY_SESSION)
        asked = MESSAGES.get(tx.db, room.name, note.reply_to) if note.reply_to else None
        is_asked_by_a_person = asked and asked.kind in ("request", "comment") and asked.author and asked.author.user
        bulletin = MessageBulletin(view, asked.author if asked and is_asked_by_a_person else None)
        yield Bulletin(
            room.name, note.id, bulletin, None if note.thread == note.id else note.thread, only_if_shown=is_there
        )
    if isinstance(event, MessageAttended) and event.mended_by:
        yield Notice(room.me.user, MadeGood(note.id, MessageView.named(room, event.mended_by)), as_approver=True)
    if isinstance(event, MessageSent | ResultDisputed):
        # A person has no inbox to ask, so what is for their eyes is brought to them.
        is_private = note.private and isinstance(event, MessageSent) and note.kind != "notice"
        readers = [*((note.audience or [room.me]) if is_private else ()), *[room.me] * bool(note.needs_owner)]
        questions = [each.id for each in needing_owner(tx.db, room.name) if each.needs_owner == "question"]
        writer = event.dispute.by if isinstance(event, ResultDisputed) else note.author
        for user in dict.fromkeys(
            each.user for each in readers if each.user and not (writer and writer.user == each.user)
        ):
            yield Notice(user, MessageBrought(view, questions == [note.id]), as_approver=user == room.me.user)


def on_flag(tx: Transaction, event: MemoryFlagged) -> Iterator[News]:
    room = owners_room(tx, event.project)
    entry = EntryView(room.name, room.find(MEMORY, event.entry), reviewed=False)
    yield Notice(room.me.user, EntryFlagged(entry), as_approver=True)


def after_restore(tx: Transaction, event: Resumed) -> Iterator[News]:
    """People may have been shown a review or a decision that the restored ledger does not have."""
    restored = ProjectRestored(all_restores(tx.db)[-1].backup_at)
    for project in all_projects(tx):
        yield from (replace(_bulletin(view), afresh=True) for view in watched_views(owners_room(tx, project.name)))
        if project.name != LAB_PROJECT:  # The lab is told with its bookings.
            yield Bulletin(project.name, f"restored-{event.resumed_at}", restored)


def on_new_audience(
    tx: Transaction, event: PiChanged | AccountsLinked | ProjectAdded | MembersLeft | MembersReturned
) -> Iterator[News]:
    """These projects have a new owner or a new place, where nothing of their topics has been heard yet."""
    match event:
        case PiChanged():
            projects = [LAB_PROJECT]
        case AccountsLinked():
            projects = [each.name for each in all_projects(tx)]
        case ProjectAdded():
            projects = [event.name]
        case _:
            projects = [each.name for member in event.members for each in projects_given_to(tx, member.user)]
    for view in (view for project in projects for view in watched_views(owners_room(tx, project))):
        yield _bulletin(view)
        if view.standing.needs_owner:
            yield Notice(view.participants.owner.user, NeedsOwner(view), as_approver=True)


def _bulletin(view: TopicView) -> Bulletin:
    return Bulletin(view.project, view.topic.id, TopicBulletin(view), lasting=True)
