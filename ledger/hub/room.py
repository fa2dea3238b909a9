"""One project as one participant finds it. Every hub tool works through this, and so stays inside that project."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar, get_args

from ledger.core.refusals import Refused
from ledger.core.transaction import Transaction
from ledger.core.values import Record, UserText
from ledger.hub import evidence, gate, refusals
from ledger.hub.gate import Participants, Standing
from ledger.hub.state.attendance import WHOLE_PROJECT, Attendance, attendance_in, pauses_in
from ledger.hub.state.messages import MESSAGES, DeliveryAdvanced, MessageSent, deliveries_of, whole_thread
from ledger.hub.state.repositories import all_repositories
from ledger.hub.state.tables import ProjectTable, next_id
from ledger.hub.state.topics import TOPICS
from ledger.hub.values import Absence, Citation, Evidence, Happening, Kind, Note, Party, Stage, Topic
from ledger.people.agents.state import hub_agents
from ledger.people.projects import Project, find_project

SILENCE = timedelta(hours=6)

R = TypeVar("R", bound=Record)
_STEPS: tuple[Stage, ...] = get_args(Stage)


@dataclass(frozen=True)
class Room:
    tx: Transaction
    project: Project
    me: Party
    at_desk: bool = False
    direct: bool = False  # A person spoke in private.

    @property
    def name(self) -> str:
        return self.project.name

    @property
    def participants(self) -> Participants:
        pauses = pauses_in(self.tx.db, self.name)

        def absence(known: Attendance) -> Absence | None:
            if since := pauses.get(WHOLE_PROJECT) or pauses.get(known.agent):
                return Absence(why="paused", since=since)
            return known.absence_at(self.tx.now) or (None if known.last_seen else Absence(why="never_called"))

        agents = {each.agent: absence(each) for each in attendance_in(self.tx.db, self.name)}
        return Participants(Party.of(self.project.owner), agents)

    def standing(self, topic: Topic) -> Standing:
        return gate.standing(topic, self.participants, self.tx.now)

    def find(self, table: ProjectTable[R], name: str) -> R:
        found = table.find(self.tx.db, self.name, name)
        if found is None or (isinstance(found, Note) and not (self.at_desk or found.is_visible_to(self.me))):
            raise Refused(refusals.UnknownId(name))
        return found

    def unresolved(self, name: str) -> Topic:
        topic = self.find(TOPICS, name)
        if topic.resolution:
            raise Refused(refusals.AlreadyResolved(name))
        return topic

    def agents_named(self, names: Sequence[str]) -> tuple[str, ...]:
        known = {name.casefold(): name for name in hub_agents(self.tx.db, self.name)}
        if stranger := next((name for name in names if name.casefold() not in known), None):
            raise Refused(
                refusals.UnknownAgent(UserText(stranger), (*known.values(),)) if known else refusals.NoAgents()
            )
        return tuple(dict.fromkeys(known[name.casefold()] for name in names))

    def evidence(self, given: Sequence[Citation], *, needed: bool = False) -> tuple[Evidence, ...]:
        """As it is recorded, with whether the repository has it."""
        if needed and not given:
            raise Refused(refusals.NoEvidence())
        for each in given:
            if flaw := evidence.flaw_in(each):
                raise Refused(flaw)
            for name in evidence.names_in(each) if each.kind == "message" else ():
                self.find(MESSAGES, name)
        path = all_repositories(self.tx.db).get(self.name)

        def is_found(each: Citation) -> bool | None:
            looked_up = path is not None and each.kind in evidence.LOOKED_UP
            return (path, each.kind, each.reference.raw) in self.tx.actor.found if looked_up else None

        return tuple(Evidence(**dict(each), found=is_found(each)) for each in given)

    def support(self, given: Sequence[Citation], thread: str | None, *authors: Party | None) -> tuple[Evidence, ...]:
        """Evidence for an approval of what those authors did in that thread."""
        own, notes = self.evidence(given, needed=True), whole_thread(self.tx.db, self.name, thread) if thread else []
        keys = {each.key for each in authors if each}
        cited = [
            self.find(MESSAGES, name) for each in own if each.kind == "message" for name in evidence.names_in(each)
        ]
        theirs = [
            each for each in (*notes, *cited) if each.author and each.author.key in keys and each.is_visible_to(self.me)
        ]
        theirs += [each for each in cited if each.author == self.me and not each.evidence]  # Their own bare word.
        if flaw := evidence.why_no_support(own, theirs, [each.hash for each in notes if each.hash]):
            raise Refused(flaw)
        return own

    def next_id(self, letter: str) -> str:
        return next_id(self.tx, self.name, letter)

    def send(self, kind: Kind, topic: Topic | None, to: Sequence[str] | None = None, **fields: Any) -> Note:
        """With no recipients named, it goes to every other agent. Answering a message counts as processing it."""
        name = self.next_id("O" if kind == "objection" else "N")
        place = {"topic": topic.id, "thread": topic.id, "after_resolution": bool(topic.resolution)} if topic else {}
        note = Note(**{"id": name, "kind": kind, "author": self.me, "at": self.tx.now, "thread": name} | fields | place)
        everyone = hub_agents(self.tx.db, self.name)
        others = (each for each in everyone if not note.author or Party(name=each).key != note.author.key)
        recipients = tuple(others if to is None else (each for each in others if each in to))
        self.tx.record(MessageSent(project=self.name, message=name, content=note, to=recipients))
        if note.reply_to and note.happened != "claim_ended":
            self.advance(note.reply_to, self.me, "processed")
        return note

    def announce(self, topic: Topic, happened: Happening, text: UserText | None = None, **fields: Any) -> Note:
        return self.send("notice", topic, happened=happened, text=text, **fields)

    def remark_on(self, note: Note, happened: Happening, to: Sequence[str] | None, **fields: Any) -> Note:
        """A notice about a message, which those may read who may read that message."""
        readers = tuple(filter(None, (note.author, *note.audience))) if note.private else ()
        to = [each.name for each in readers if not each.user] if to is None and note.private else to
        topic = self.find(TOPICS, note.topic) if note.topic else None
        place = {"thread": note.thread, "reply_to": note.id, "private": note.private, "audience": readers}
        return self.send("notice", topic, to, happened=happened, **place, **fields)

    def recipients(self, note: Note) -> list[Party]:
        return [Party(name=each.recipient) for each in deliveries_of(self.tx.db, self.name, note.id)]

    def advance(self, message: str, recipient: Party, state: Stage) -> None:
        """A delivery only ever moves forward."""
        for each in deliveries_of(self.tx.db, self.name, message):
            if Party(name=each.recipient).key == recipient.key and _STEPS.index(each.state) < _STEPS.index(state):
                self.tx.record(
                    DeliveryAdvanced(project=self.name, message=message, recipient=each.recipient, state=state)
                )


def owners_room(tx: Transaction, name: str) -> Room:
    project = find_project(tx, name)
    assert project is not None
    return Room(tx, project, Party.of(project.owner), at_desk=True)
