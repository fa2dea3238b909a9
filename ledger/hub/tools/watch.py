"""Noticing what no call announces: a period's end, an agent's silence or return, a change of reviewers."""

from collections.abc import Iterator

from ledger.core.callers import Caller, Level, Role
from ledger.core.tools import Action, Result, tool
from ledger.core.transaction import Transaction
from ledger.hub import gate
from ledger.hub.gate import Participants
from ledger.hub.room import SILENCE, Room
from ledger.hub.state.attendance import AvailabilityChanged, all_attendance, paused_since
from ledger.hub.state.messages import ClaimChanged, MessageForwarded, deliveries_of, under_way
from ledger.hub.state.topics import Noted, StandingNoted, last_noted, projects_to_look_at, unresolved_topics
from ledger.hub.values import Absence, Note, Party
from ledger.people.projects import find_project


class WatchProject(Action):
    """Record who has fallen silent or come back, and what that and the time mean for the project's topics."""

    project: str


def due(tx: Transaction) -> Iterator[Action]:
    projects = projects_to_look_at(tx.db, tx.now) | {change.project for change in _changes(tx)}
    return (WatchProject(project=name) for name in sorted(projects) if find_project(tx, name))


@tool(Level.OWN, Role.TIMER, per_project=True, due=due)
def watch_project(tx: Transaction, caller: Caller, action: WatchProject) -> Result:
    if project := find_project(tx, action.project):
        for change in [each for each in _changes(tx) if each.project == project.name]:
            tx.record(change)
        take_stock(Room(tx, project, Party.of(project.owner)))
    return Result()


def take_stock(room: Room) -> None:
    """Note each topic whose standing is no longer what people were shown, and tell those who must act."""
    tx, participants = room.tx, room.participants
    _end_lapsed_claims(room, participants)
    shown = last_noted(tx.db, room.name)
    for topic in unresolved_topics(tx.db, room.name):
        found, before = gate.standing(topic, participants, tx.now), shown.get(topic.id)
        noted = Noted(
            state=found.state,
            concern=found.needs_owner,
            required=tuple(each.key for each in found.required),
            unavailable=tuple(each.key for each in found.unavailable),
            look_at=topic.period_ends if topic.period_ends > tx.now else None,
        )
        if noted == before:
            continue
        alerts = noted.concern is not None and (before is None or before.concern != noted.concern)
        tx.record(StandingNoted(project=room.name, topic=topic.id, noted=noted, alerts_owner=alerts))
        if proposal := topic.proposal:
            have_it = {each.recipient for each in deliveries_of(tx.db, room.name, proposal.message)}
            for each in found.required:
                if each.user is None and each.name in participants.agents.keys() - have_it:
                    tx.record(MessageForwarded(project=room.name, message=proposal.message, to=each.name))
            if found.state != "open" and (before is None or before.state != found.state):
                about = {"revision": proposal.revision, "hash": proposal.hash}
                room.send("notice", topic, [proposal.author.name], author=None, happened=found.state, **about)


def _end_lapsed_claims(room: Room, participants: Participants) -> None:
    for request in under_way(room.tx.db, room.name):
        if request.claim and participants.absence(request.claim.by):
            release_claim(room, request)


def release_claim(room: Room, request: Note) -> None:
    """Those to whom it was sent hear that it is free again."""
    room.tx.record(ClaimChanged(project=room.name, message=request.id))
    recipients = [each.name for each in room.recipients(request)]
    room.remark_on(request, "claim_ended", recipients, author=request.claim and request.claim.by)


def _changes(tx: Transaction) -> Iterator[AvailabilityChanged]:
    for known in all_attendance(tx.db):
        absence, heard = Absence(why="revoked") if known.revoked else known.absence_at(tx.now), known.last_heard
        is_silent = heard and tx.now - heard >= SILENCE and not (absence or known.absence)
        if is_silent and not paused_since(tx.db, known.project, known.agent):
            absence = Absence(why="silent", since=heard)
        if (absence != known.absence) if known.since else not known.revoked:
            yield AvailabilityChanged(project=known.project, agent=known.agent, at=tx.now, absence=absence)


TOOLS = (watch_project,)
