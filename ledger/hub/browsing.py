"""A project as one of its people reads it at length: the conversation, one thread, the decisions and the memory."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from ledger.core.transaction import Transaction
from ledger.core.values import Holder, UserText
from ledger.hub import evidence
from ledger.hub.room import Room
from ledger.hub.state.memory import flagged_entries
from ledger.hub.state.messages import (
    BY_AGENT,
    BY_OWNER,
    DECISION_WORDS,
    MESSAGES,
    count_before,
    messages_before,
    whole_thread,
)
from ledger.hub.state.words import each_of
from ledger.hub.tools.memory import Found, SearchMemory, search
from ledger.hub.tools.overviews import Decision
from ledger.hub.values import Evidence, MemoryEntry, Note, Party
from ledger.hub.views import MessageView, TopicView
from ledger.people.projects import Project

PAGE = 40
_DECISIONS_PAGE = 20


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
    earlier: int  # How many come before these.
    revisions: tuple[Wording, ...] = ()
    results: tuple[MessageView, ...] = ()
    commits: tuple[str, ...] = ()  # Those that are cited, the latest first.


@dataclass(frozen=True)
class Decisions:
    shown: tuple[Decision, ...]  # The latest first.
    earlier: int  # How many come before these.


def room_of(tx: Transaction, project: Project, person: Holder) -> Room:
    """The door has checked that they belong to it. Its owner also reads what is private."""
    return Room(tx, project, Party.of(person), at_desk=project.owner.user == person.user)


def conversation(room: Room, before: str | None) -> Thread:
    db, reader = room.tx.db, None if room.at_desk else room.me
    end = MESSAGES.place_of(db, room.name, before) if before else MESSAGES.count(db, room.name) + 1
    views = tuple(MessageView.of(room, each) for each in messages_before(db, room.name, reader, end, PAGE)[::-1])
    return Thread("", None, views, count_before(db, room.name, reader, end) - len(views))


def thread(room: Room, name: str, before: str | None) -> Thread:
    """Of a topic, or the one that a message is in. Raises `Refused` if there is none for this reader."""
    if not name.startswith("T"):
        note = room.find(MESSAGES, name)
        name = note.thread
    notes = [each for each in whole_thread(room.tx.db, room.name, name) if room.at_desk or each.is_visible_to(room.me)]
    end = next((place for place, each in enumerate(notes) if each.id == before), len(notes))
    cited = (each for note in notes[::-1] for each in _evidence_in(note) if each.kind == "commit")
    start = max(0, end - 5 * PAGE)
    return Thread(
        name=name,
        messages=tuple(MessageView.of(room, each) for each in notes[start:end]),
        earlier=start,
        about=TopicView.of(room, name) if name.startswith("T") else None,
        revisions=tuple(_revisions(notes)),
        results=tuple(MessageView.of(room, each) for each in notes if each.outcome)[-PAGE:],
        commits=tuple(dict.fromkeys(digits.lower() for each in cited for digits in evidence.names_in(each))),
    )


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


def decisions(room: Room, query: str, before: str | None) -> Decisions:
    """A page of those that have all of the query's terms."""
    db = room.tx.db
    places = next(iter(DECISION_WORDS.search(db, room.name, (BY_AGENT, BY_OWNER), query, share=1)), 0)
    if before:
        places &= (1 << MESSAGES.place_of(db, room.name, before)) - 1
    shown = _decisions_at(room, [*islice(each_of(places), _DECISIONS_PAGE)])
    return Decisions(shown, places.bit_count() - len(shown))


def decided_alone(room: Room, after: int, most: int) -> tuple[tuple[Decision, ...], int]:
    """What agents resolved after that place: the oldest few, and how many there are."""
    places = [each for each in each_of(DECISION_WORDS.labelled(room.tx.db, room.name, BY_AGENT)) if each > after]
    return _decisions_at(room, places[::-1][:most]), len(places)


def _decisions_at(room: Room, places: list[int]) -> tuple[Decision, ...]:
    return tuple(Decision.of(room, *each) for each in MESSAGES.at(room.tx.db, room.name, places).items())


def memory(room: Room, reviewed: SearchMemory, received: SearchMemory) -> tuple[Found, Found, list[MemoryEntry]]:
    """And the entries that are flagged as wrong."""
    return search([room], reviewed), search([room], received), flagged_entries(room.tx.db, room.name)
