"""All that an approver decides. A large facility has thousands, so only the part that a message points at is read."""

from collections.abc import Collection, Sequence
from datetime import date
from typing import Any

from bot.chat.grammar.reading import Held, LargeCalendar
from ledger.booking import calendar
from ledger.booking.planning import of_members
from ledger.core.transaction import Transaction
from ledger.core.values import DAWN, FOREVER, Entry, InstrumentId, RequestId, Slot, UserId
from ledger.people.approvers.authority import authority
from ledger.people.roster.names import by_username, usernames


def as_held(tx: Transaction, entries: Sequence[Entry], *, booked: bool) -> list[Held]:
    names = usernames(tx.db)
    return [
        Held(each.request, each.instrument, each.slot, booked, names.get(each.holder.user, each.holder.name.raw))  # type: ignore[arg-type]
        for each in entries
    ]


class DeskCalendar(LargeCalendar):
    """The requests that wait, and then the bookings to come. It lasts only as long as its transaction."""

    def __init__(self, tx: Transaction, user: UserId | None) -> None:
        self._tx, self._user, self._deciding = tx, user, authority(tx)
        self._parts: dict[object, list[Held]] = {}

    def has(self, held: Held) -> bool:
        """Of a booking that is known to exist."""
        return held.booked and held.slot.end > self._tx.now and self._is_theirs(held.instrument)

    def part(
        self,
        requests: Collection[RequestId] = (),
        people: Collection[str] = (),
        instruments: Collection[InstrumentId] = (),
        days: tuple[date, date] | None = None,
        *,
        only_asks: bool = False,
    ) -> list[Held]:
        tx, known = self._tx, by_username(self._tx.db)
        period = (
            tx.lab.days(*days)
            if days and DAWN.date() < min(days) <= max(days) < FOREVER.date()
            else Slot(tx.now, FOREVER)
        )
        during = Slot(max(period.start, tx.now), period.end)
        holders = [known[name] for name in people] if all(name in known for name in people) else []
        narrowing: dict[str, Any] = {
            "requests": frozenset(requests),
            "holders": frozenset(each.user for namesakes in holders for each in namesakes),
            "instruments": frozenset(instruments),
        }
        found: list[Held] = []
        for booked in (False,) if only_asks else (False, True):
            if (key := (booked, during, *narrowing.values())) not in self._parts:
                entries = calendar.fitting(tx.db, during, booked=booked, **narrowing)
                self._parts[key] = as_held(tx, self._in_scope(entries, booked=booked), booked=booked)
            found += self._parts[key]
        return found

    def _in_scope(self, entries: list[Entry], *, booked: bool) -> list[Entry]:
        if booked:
            own = set(filter(self._is_theirs, {each.instrument for each in entries}))
            return sorted(
                (each for each in entries if each.instrument in own), key=lambda it: (it.slot.start, it.slot.end)
            )
        asks = of_members(self._tx, entries)
        return [each for each in asks if self._deciding.may_decide(self._user, each.instrument, each.holder.user)]

    def _is_theirs(self, instrument: InstrumentId) -> bool:
        return self._tx.lab.instrument(instrument) is not None and self._deciding.may_decide(self._user, instrument)
