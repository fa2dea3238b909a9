"""Keeping, reviewing and finding what a project knows."""

from collections.abc import Sequence
from itertools import islice
from typing import Literal, Self

from pydantic import Field

from ledger.core.callers import Level, Role
from ledger.core.refusals import Refused
from ledger.core.tools import Action, Result
from ledger.core.values import UserText
from ledger.hub import refusals, texts
from ledger.hub.room import Room
from ledger.hub.state.memory import (
    MEMORY,
    MEMORY_WORDS,
    MemoryAdded,
    MemoryEdited,
    MemoryFlagged,
    MemoryRetired,
    MemoryReviewed,
    flagged_entries,
)
from ledger.hub.state.words import each_of
from ledger.hub.tools.declaring import AtDesk, EntryId, Paged, Proof, hub_tool, overview
from ledger.hub.values import Evidence, Line, MemoryEntry, Objection, Passage, Verification

_LEAST_SHARE = 0.5  # Of a query's terms.


class AddMemory(Action):
    """Keep a fact, unreviewed until another vouches for it. No secrets."""

    text: Passage
    source: Line


class EditMemory(AddMemory):
    """Replace your entry."""

    entry: EntryId


class ReviewMemory(Action):
    """Vouch for another's entry."""

    entry: EntryId
    version: int = Field(ge=1, le=10**9)
    evidence: Proof


class AcceptMemory(Action):
    """Make an entry reviewed knowledge, on a person's word."""

    entry: EntryId
    version: int | None = Field(None, ge=1, le=10**9)


class AcceptAtDesk(AcceptMemory, AtDesk):
    """Make an entry reviewed knowledge, on the owner's word."""


class RetireMemory(Action):
    """Retire your entry."""

    entry: EntryId


class RetireAtDesk(RetireMemory, AtDesk):
    """Retire any entry of the owner's project."""


class FlagMemory(Action):
    """Hide a wrong entry until a person has looked."""

    entry: EntryId
    why: Line


class SearchMemory(Paged):
    """Search the project's memory."""

    query: Line | None = None
    status: Literal["reviewed", "unreviewed", "any"] = "reviewed"


class SearchAtDesk(SearchMemory, AtDesk):
    """Search the memory of the owner's projects."""


class EntryView(Result):
    project: str
    entry: MemoryEntry
    reviewed: bool

    @classmethod
    def of(cls, project: str, entry: MemoryEntry) -> Self:
        return cls(project, entry, entry.review is not None)


class Found(Result):
    status: str
    entries: tuple[EntryView, ...]
    next_cursor: str | None
    total: int


@hub_tool(Level.OWN, Role.HUB)
def add_memory(room: Room, action: AddMemory) -> Result:
    _check_is_not_flagged(room, action.text)
    entry = MemoryEntry(id=room.next_id("M"), version=1, author=room.me, at=room.tx.now, **dict(action))
    room.tx.record(MemoryAdded(project=room.name, entry=entry.id, content=entry))
    return _view(room, entry.id)


@hub_tool(Level.OWN, Role.HUB)
def edit_memory(room: Room, action: EditMemory) -> Result:
    entry = _in_use(room, action.entry)
    if entry.author.key != room.me.key:
        return refusals.NotAuthor(entry.id)
    if (entry.text, entry.source) == (action.text, action.source):
        return refusals.Unchanged(entry.id)
    _check_is_not_flagged(room, action.text)
    room.tx.record(MemoryEdited(project=room.name, number=entry.version + 1, at=room.tx.now, **dict(action)))
    return _view(room, entry.id)


@hub_tool(Level.OWN, Role.HUB)
def review_memory(room: Room, action: ReviewMemory) -> Result:
    if room.find(MEMORY, action.entry).flag:
        return refusals.IsFlagged(action.entry)
    return _vouch(room, action.entry, action.version, room.support(action.evidence, None))


@hub_tool(Level.OWN, Role.HUB)
def flag_memory(room: Room, action: FlagMemory) -> Result:
    entry = _in_use(room, action.entry)
    if entry.flag is None:
        flag = Objection(id=entry.id, by=room.me, why=action.why)
        room.tx.record(MemoryFlagged(project=room.name, entry=entry.id, flag=flag))
    return _view(room, entry.id)


@hub_tool(Level.OWN, Role.PROPOSER)
def accept_memory(room: Room, action: AcceptMemory) -> Result:
    return _vouch(room, action.entry, action.version)


@hub_tool(Level.OWN, Role.DESK)
def accept_at_desk(room: Room, action: AcceptAtDesk) -> Result:
    return _vouch(room, action.entry, action.version)


def _vouch(room: Room, name: str, version: int | None, evidence: tuple[Evidence, ...] = ()) -> Result:
    entry = _in_use(room, name)
    if entry.author.key == room.me.key:
        return refusals.OwnWork(name)
    if version not in (None, entry.version):
        return refusals.NotCurrent(name, f"v{entry.version}")
    if entry.review is None:
        review = Verification(by=room.me, evidence=evidence, at=room.tx.now)
        room.tx.record(MemoryReviewed(project=room.name, entry=name, review=review))
    return _view(room, name)


@hub_tool(Level.OWN, Role.HUB)
def retire_memory(room: Room, action: RetireMemory) -> Result:
    entry = room.find(MEMORY, action.entry)
    if entry.author.key != room.me.key:
        return refusals.NotAuthor(entry.id)
    return refusals.IsFlagged(entry.id) if entry.flag else _retire(room, entry.id)


@hub_tool(Level.GRANTED, Role.DESK)
def retire_at_desk(room: Room, action: RetireAtDesk) -> Result:
    return _retire(room, action.entry)


def _retire(room: Room, name: str) -> Result:
    room.tx.record(MemoryRetired(project=room.name, entry=_in_use(room, name).id))
    return _view(room, name)


@hub_tool(Level.OBSERVE, Role.HUB, Role.PROPOSER)
def search_memory(room: Room, action: SearchMemory) -> Result:
    return search([room], action)


@overview
def search_at_desk(rooms: Sequence[Room], action: SearchAtDesk) -> Result:
    return search(rooms, action)


def search(rooms: Sequence[Room], action: SearchMemory) -> Found:
    """Those with more of the query's terms come first; then by project, and the latest first."""
    labels = ("#reviewed", "#unreviewed") if action.status == "any" else (f"#{action.status}",)
    query = action.query.raw if action.query else ""
    found = [MEMORY_WORDS.search(room.tx.db, room.name, labels, query, _LEAST_SHARE) for room in rooms]
    ranked = (
        (room.name, place)
        for equals in zip(*found, strict=True)
        for room, places in zip(rooms, equals, strict=True)
        for place in each_of(places)
    )
    page, cursor = action.page([*islice(ranked, action.skip, action.skip + action.limit + 1)])
    read = {room.name: MEMORY.at(room.tx.db, room.name, [at for of, at in page if of == room.name]) for room in rooms}
    views = tuple(EntryView.of(project, read[project][place]) for project, place in page)
    return Found(action.status, views, cursor, sum(places.bit_count() for each in found for places in each))


def _check_is_not_flagged(room: Room, text: UserText) -> None:
    for each in flagged_entries(room.tx.db, room.name):
        if texts.essence(each.text) == texts.essence(text):
            raise Refused(refusals.IsFlagged(each.id))


def _in_use(room: Room, name: str) -> MemoryEntry:
    entry = room.find(MEMORY, name)
    if entry.retired:
        raise Refused(refusals.EntryRetired(name))
    return entry


def _view(room: Room, name: str) -> EntryView:
    return EntryView.of(room.name, room.find(MEMORY, name))


TOOLS = (
    search_memory,
    add_memory,
    edit_memory,
    review_memory,
    flag_memory,
    accept_memory,
    retire_memory,
    search_at_desk,
    accept_at_desk,
    retire_at_desk,
)
