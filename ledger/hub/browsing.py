"""A project as one of its people reads it at length: the conversation, one thread, the decisions and the memory."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from ledger.core.transaction import Transaction
from ledger.core.values import Holder, UserText
from ledger.hub import evidence, texts
from ledger.hub.room import Room
from ledger.hub.state.memory import entries_with
from ledger.hub.state.messages import MESSAGES, decisions_between, messages_before, place_of, whole_thread
from ledger.hub.state.topics import TOPICS
from ledger.hub.tools.memory import Found, SearchMemory, search
from ledger.hub.tools.overviews import Decision
from ledger.hub.values import Evidence, MemoryEntry, Note, Party
from ledger.hub.views import MessageView, TopicView
from ledger.people.projects import Project

PAGE = 40
_END = 2**62


@dataclass(frozen=True)
class Wording:
    """One revision of a proposal."""

    revision: int
    text: UserText
    undo: UserText | None
    message: str
    evidence: tuple[Evidence, ...]


@dataclass(frozen=True)
class Thread:
    name: str
    about: TopicView | None
    messages: tuple[MessageView, ...]  # Oldest first.
    earlier: str | None  # Ask for those before this one.
    revisions: tuple[Wording, ...]
    results: tuple[MessageView, ...]
    commits: tuple[str, ...]  # Those that are cited, the latest first.


@dataclass(frozen=True)
class Logged:
    """A decision, and its notice."""

    decision: Decision
    notice: Note
    place: int


def room_of(tx: Transaction, project: Project, person: Holder) -> Room:
    """The door has checked that they belong to it. Its owner also reads what is private."""
    return Room(tx, project, Party.of(person), at_desk=project.owner.user == person.user)


def conversation(room: Room, before: str | None) -> Thread:
    notes = messages_before(room.tx.db, room.name, None if room.at_desk else room.me, before, PAGE + 1)[::-1]
    return _page(room, "", notes)


def thread(room: Room, name: str, before: str | None) -> Thread:
    """Of a topic, or the one that a message is in. Raises `Refused` if there is none for this reader."""
    if not name.startswith("T"):
        note = room.find(MESSAGES, name)
        name = note.thread
    notes = [each for each in whole_thread(room.tx.db, room.name, name) if room.at_desk or each.is_visible_to(room.me)]
    end = next((place for place, each in enumerate(notes) if each.id == before), len(notes))
    cited = (each for note in notes[::-1] for each in _evidence_in(note) if each.kind == "commit")
    return replace(
        _page(room, name, notes[:end], 5 * PAGE),
        about=TopicView.of(room, name) if name.startswith("T") else None,
        revisions=tuple(_revisions(notes)),
        results=tuple(MessageView.of(room, each) for each in notes if each.outcome)[-PAGE:],
        commits=tuple(dict.fromkeys(digits.lower() for each in cited for digits in evidence.names_in(each))),
    )


def _page(room: Room, name: str, notes: list[Note], most: int = PAGE) -> Thread:
    views = tuple(MessageView.of(room, each) for each in notes[-most:])
    return Thread(name, None, views, notes[-most].id if len(notes) > most else None, (), (), ())


def _evidence_in(note: Note) -> Iterator[Evidence]:
    for each in (note, note.verification, *(note.disputes or ())):
        yield from each.evidence if each else ()


def _revisions(notes: list[Note]) -> Iterator[Wording]:
    last = None
    for note in notes:
        if note.kind == "proposal" and note.revision and note.text:
            yield (last := Wording(note.revision, note.text, note.undo, note.id, note.evidence))
        elif note.happened == "criteria_changed" and note.revision and last:
            yield (last := replace(last, revision=note.revision, message=note.id))


def decisions(room: Room, query: str, before: str | None) -> list[Logged]:
    """The latest first: a page, and one more if there is another."""
    db = room.tx.db

    def fits(note: Note) -> bool:
        topic = room.find(TOPICS, note.thread)
        said = (topic.title, note.text, topic.proposal and topic.proposal.text, topic.proposal and topic.proposal.undo)
        words = (topic.id, note.author.name if note.author else "", *(each.raw for each in said if each))
        return texts.relevance(query, " ".join(words)) == 1

    notes = decisions_between(db, room.name, 0, place_of(db, room.name, before) if before else _END)
    return [_logged(room, each) for each in islice(filter(fits, notes) if query.strip() else notes, PAGE + 1)]


def decided_alone(room: Room, after: int, most: int) -> tuple[list[Logged], int]:
    """What agents resolved after that place: the oldest few, and how many there are."""
    notes = [
        each for each in decisions_between(room.tx.db, room.name, after, _END) if each.author and not each.author.user
    ]
    return [_logged(room, each) for each in notes[::-1][:most]], len(notes)


def _logged(room: Room, note: Note) -> Logged:
    decision = Decision(TopicView.of(room, note.thread), note.at, note if note.happened == "declined" else None)
    return Logged(decision, note, place_of(room.tx.db, room.name, note.id))


def memory(room: Room, reviewed: SearchMemory, received: SearchMemory) -> tuple[Found, Found, list[MemoryEntry]]:
    """And the entries that are flagged as wrong."""
    return search([room], reviewed), search([room], received), entries_with(room.tx.db, room.name, "flagged")
