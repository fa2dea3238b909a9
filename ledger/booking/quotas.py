"""How much of a weekly quota a person or a group holds. Pending requests count only once they are booked."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta

from ledger.booking import calendar
from ledger.booking.requests.state import Revision
from ledger.booking.use.tariffs import all_tariffs
from ledger.core.lab import WEEKDAYS, Group, Hours, Lab, Quota
from ledger.core.transaction import Transaction
from ledger.core.values import DAWN, Entry, InstrumentId, RequestId, Slot, UserId
from ledger.people.groups import group_of, members_of

_LOOKS_BACK = timedelta(days=8)  # A run that is under way may have begun while its holder was in the group.


@dataclass(frozen=True, slots=True)
class Share:
    quota: Quota
    group: str | None  # Whose it is, if not one person's.
    held: tuple[Slot, ...]  # As things stand.
    # What would count beside the revision that is being judged; and of that, the past of its own request.
    others: tuple[Slot, ...] = ()
    used: tuple[Slot, ...] = ()

    def counted(self, lab: Lab, slots: Iterable[Slot], week: Slot) -> timedelta:
        inside = [each for each in slots if each.overlaps(week)]
        spans = lab.spans_of(self.quota.during, week) if inside else ()
        return sum((each.within(span).length for each in inside for span in spans if each.overlaps(span)), timedelta())


def shares_of(
    tx: Transaction,
    user: UserId | None,
    quotas: Sequence[Quota],
    during: Slot,
    request: RequestId | None = None,
    beside: Sequence[Revision] = (),
) -> Iterator[Share]:
    """Of those quotas, the ones that hold for this person, with what is held in the weeks that the period touches.

    `beside` would be booked together with that request.
    """
    weeks = Slot(tx.lab.week_of(during.start).start, tx.lab.week_of(during.end).end)
    group = group_of(tx, user) if quotas else None
    for quota in quotas:
        is_theirs = not quota.group or (group and tx.lab.group(quota.group) == group)
        if user is None or not is_theirs or (quota.per == "group" and group is None):
            continue
        whole = group if quota.per == "group" else None
        users = {each.user for each in members_of(tx, whole) if each.user} | {user} if whole else {user}
        theirs = _held_by(tx, whole, weeks) if whole else calendar.booked_by_any(tx.db, [user], weeks)
        concerned = map(tx.lab.instrument, {each.instrument for each in theirs} | {each.instrument for each in beside})
        covered = {each.id for each in concerned if each and quota.covers(each)}
        held = [each for each in theirs if each.instrument in covered]
        replaced, past = {request, *(each.request for each in beside)}, Slot(DAWN, tx.minute)
        others = [each.slot for each in held if each.request not in replaced]
        others += [
            it for each in beside if each.holder.user in users and each.instrument in covered for it in each.slots
        ]
        used = (each.slot.within(past) for each in held if each.request in replaced and each.slot.overlaps(past))
        yield Share(quota, whole.name if whole else None, tuple(each.slot for each in held), tuple(others), tuple(used))


def _held_by(tx: Transaction, group: Group, during: Slot) -> list[Entry]:
    """Time counts for the group that its holder was in when it began."""
    tariffs = all_tariffs(tx.db)
    ever = members_of(tx, tariffs.with_those_who_left(group, min(during.start, tx.now - _LOOKS_BACK)))
    members = {each.user: each for each in ever if each.user}
    held = calendar.booked_by_any(tx.db, [*members], during) if members else []
    return [it for it in held if it.holder.user and tariffs.was_in(group, members[it.holder.user], it.slot.start)]


def peak_hours(lab: Lab, instruments: Iterable[InstrumentId]) -> Hours:
    """Those of the instruments' quotas; or else weekdays from nine to five."""
    meant = [lab.instrument_or_retired(each) for each in instruments]
    given = [each.during for each in lab.quotas if each.during and any(map(each.covers, meant))]
    spans = {day: tuple(sorted({span for each in given for span in each.get(day, ())})) for day in WEEKDAYS}
    return {day: each for day, each in spans.items() if each} or dict.fromkeys(WEEKDAYS[:5], ((9 * 60, 17 * 60),))
