"""Entering bookings that were made elsewhere. Of the lab's rules, only overlap applies to them."""

from bisect import bisect_right, insort
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import count

import sqlalchemy as sa

from ledger.approvals import end_rivals
from ledger.events import canonical, digest
from ledger.features.setup import Recorded
from ledger.mail.people import people
from ledger.planning import rivals_of
from ledger.refusals import MAX_NAME
from ledger.state import calendar
from ledger.state.calendars import HolderFound, ImportNoted, imported_as
from ledger.state.requests import Entered, Revision, known_request
from ledger.tools import Action, Caller, Level, Result, Role, tool
from ledger.transaction import Transaction
from ledger.values import Entry, Holder, InstrumentId, Record, RequestId, Slot, UserId, UserText, stamp

_PRIVATE = "(private)"
_NAMED = sa.select(people.c.user_id).where(people.c.username == sa.bindparam("name"))


class Arrival(Record):
    source: str  # What its calendar knows the occurrence by, even after moving it.
    instrument: InstrumentId
    slot: Slot
    title: UserText
    member: Holder | None = None
    private: bool = False  # Everyone sees a holder's name, so the title may then be only the purpose.

    @property
    def marks(self) -> tuple[str, str]:
        """Some programs give an event a new id in each export, so its title and time mark it too."""
        looks = [self.instrument, self.title.raw, stamp(self.slot.start), stamp(self.slot.end)]
        return digest(canonical(looks))[:32], digest(canonical([self.instrument, self.source]))[:32]

    def as_revision(self, request: RequestId, number: int = 1) -> Revision:
        holder = self.member or Holder(name=UserText(_PRIVATE if self.private else self.title.raw[:MAX_NAME]))
        purpose = None if holder.name == self.title and not self.member else self.title
        what = {"instrument": self.instrument, "slots": (self.slot,), "purpose": purpose}
        return Revision.model_validate({"request": request, "revision": number, "holder": holder, **what})


class ImportBookings(Action):
    """Enter bookings from a calendar, but none that was imported before or that overlaps a booking."""

    arrivals: tuple[Arrival, ...]


class Fate(Enum):
    NEW = auto()
    HOLDER_FOUND = auto()
    KNOWN = auto()
    OVERLAPS = auto()


@dataclass(frozen=True, slots=True)
class Verdict:
    fate: Fate
    request: RequestId  # That it becomes, that it was imported as, or that is in its way.
    slot: Slot  # That request's.
    losers: tuple[RequestId, ...] = ()


def known_as(tx: Transaction, username: str) -> UserId | None:
    """Who was last seen under that name, for want of Mattermost. Nobody, if a rename has left two."""
    found = tx.db.scalars(_NAMED, {"name": username})
    return UserId(found[0]) if len(found) == 1 else None


@tool(Level.GRANTED, Role.OPERATOR)
def import_bookings(tx: Transaction, caller: Caller, action: ImportBookings) -> Result:
    for arrival, verdict in zip(action.arrivals, judge(tx, action.arrivals), strict=True):
        if verdict.fate is Fate.HOLDER_FOUND:
            new = arrival.as_revision(verdict.request, 2)
            tx.record(HolderFound(content=new, hash=digest(new.content), basis="import"))
        elif verdict.fate is Fate.NEW:
            new, slot = arrival.as_revision(verdict.request), arrival.slot
            tx.record(Entered(content=new, hash=digest(new.content), basis="import"))
            tx.record(ImportNoted(request=new.request, marks=arrival.marks, start=slot.start, end=slot.end))
        end_rivals(tx, verdict.losers, verdict.request)
    return Recorded(changed=bool(tx.recorded))


def judge(tx: Transaction, arrivals: Sequence[Arrival]) -> list[Verdict]:
    """Each as if those before it had been entered. It records nothing."""
    if not arrivals:
        return []
    span = Slot(min(each.slot.start for each in arrivals), max(each.slot.end for each in arrivals))
    held = {each: calendar.booked_on(tx.db, each, span) for each in {each.instrument for each in arrivals}}
    numbers = count(tx.last_number("R") + 1)
    seen: dict[str, Verdict] = {}
    lost: set[RequestId] = set()
    verdicts = []
    for arrival in arrivals:
        slot, marks, taken = arrival.slot, arrival.marks, held[arrival.instrument]
        verdict = next((seen[mark] for mark in marks if mark in seen), None)
        verdict = verdict or _known(tx, arrival, marks) or _clash(taken, slot)
        if verdict is None:
            new = arrival.as_revision(RequestId(f"R{next(numbers)}"))
            rivals = dict.fromkeys(each.request for each in rivals_of(tx, new)) if _may_have_rivals(tx, new) else {}
            verdict = Verdict(Fate.NEW, new.request, slot, tuple(each for each in rivals if each not in lost))
            lost.update(rivals)
            insort(taken, Entry(new.request, new.instrument, slot, new.holder), key=lambda each: each.slot)
        if verdict.fate in (Fate.NEW, Fate.HOLDER_FOUND):
            seen |= dict.fromkeys(marks, Verdict(Fate.KNOWN, verdict.request, slot))
        verdicts.append(verdict)
    return verdicts


def _known(tx: Transaction, arrival: Arrival, marks: Sequence[str]) -> Verdict | None:
    earlier = next(filter(None, (imported_as(tx.db, mark) for mark in marks)), None)
    if earlier is None:
        return None
    request, slot = earlier
    if arrival.member and slot == arrival.slot:
        first, *later = known_request(tx.db, request).revisions
        if not (later or first.changes or first.of.holder.user):
            return Verdict(Fate.HOLDER_FOUND, request, slot)
    return Verdict(Fate.KNOWN, request, slot)


def _clash(taken: Sequence[Entry], slot: Slot) -> Verdict | None:
    # An instrument's bookings never overlap, so their ends are in order too.
    index = bisect_right(taken, slot.start, key=lambda each: each.slot.end)
    if index < len(taken) and taken[index].slot.overlaps(slot):
        return Verdict(Fate.OVERLAPS, taken[index].request, taken[index].slot)
    return None


def _may_have_rivals(tx: Transaction, new: Revision) -> bool:
    return new.span.end + tx.lab.instrument_or_retired(new.instrument).cleaning > tx.now


TOOLS = (import_bookings,)
