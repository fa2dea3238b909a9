"""Entering bookings that were made elsewhere. Of the lab's rules, only overlap applies to them."""

from bisect import bisect_right, insort
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from itertools import count

from ledger.booking import calendar
from ledger.booking.planning import rivals_of
from ledger.booking.requests.approvals import end_as_lost
from ledger.booking.requests.events import Entered
from ledger.booking.requests.state import Revision, known_request, revisions
from ledger.core.callers import Caller, Level, Role
from ledger.core.events import Event, canonical, digest
from ledger.core.feature import Feature
from ledger.core.refusals import MAX_NAME
from ledger.core.storage.database import Database
from ledger.core.storage.tables import Time, column, state_table
from ledger.core.tools import Action, Recorded, Result, tool
from ledger.core.transaction import Transaction
from ledger.core.values import Entry, Holder, InstrumentId, Record, RequestId, Slot, UserText, stamp

# What has been brought in, whatever became of it since.
imported = state_table(
    "imported_occurrences", column("mark", key=True), column("request"), column("start", Time), column("end", Time)
)


class ImportNoted(Event):
    """The marks by which a later import knows the occurrence that this booking came from."""

    kind = "import_noted"
    request: RequestId
    marks: tuple[str, ...]
    start: datetime
    end: datetime

    def apply(self, db: Database) -> None:
        row = {"request": self.request, "start": self.start, "end": self.end}
        db.execute_each(imported.insert(), [row | {"mark": mark} for mark in self.marks])


class HolderFound(Entered):
    """A later import knew whose it is. It replaces a block that nobody has touched since it was imported."""

    kind = "holder_found"

    def apply(self, db: Database) -> None:
        db.update(revisions, {"request": self.content.request}, state="superseded")
        calendar.cut_bookings(db, self.content.request, keep=())
        super().apply(db)


_PRIVATE = "(private)"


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


@tool(Level.GRANTED, Role.OPERATOR)
def import_bookings(tx: Transaction, caller: Caller, action: ImportBookings) -> Result:
    for arrival, verdict in zip(action.arrivals, rehearse(tx, action.arrivals), strict=True):
        if verdict.fate is Fate.HOLDER_FOUND:
            new = arrival.as_revision(verdict.request, 2)
            tx.record(HolderFound(content=new, hash=digest(new.content), basis="import"))
        elif verdict.fate is Fate.NEW:
            new, slot = arrival.as_revision(verdict.request), arrival.slot
            tx.record(Entered(content=new, hash=digest(new.content), basis="import"))
            tx.record(ImportNoted(request=new.request, marks=arrival.marks, start=slot.start, end=slot.end))
        end_as_lost(tx, verdict.losers, verdict.request)
    return Recorded(changed=bool(tx.recorded))


def rehearse(tx: Transaction, arrivals: Sequence[Arrival]) -> list[Verdict]:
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
    earlier = next(filter(None, (tx.db.find(imported, mark=mark) for mark in marks)), None)
    if earlier is None:
        return None
    request, slot = earlier.request, Slot(earlier.start, earlier.end)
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


FEATURE = Feature(tools=(import_bookings,), events=(ImportNoted, HolderFound))
