"""Word between those who follow each other on an instrument. It changes no booking."""

from datetime import datetime, timedelta
from typing import Literal

from pydantic import Field

from ledger.booking import calendar
from ledger.booking.attendance.check_in import check_in_to, deadline_of, has_checked_in
from ledger.core.callers import Caller, Level, Role
from ledger.core.events import Event
from ledger.core.feature import Feature, Notice
from ledger.core.refusals import Refusal
from ledger.core.storage.database import Database
from ledger.core.tools import Action, RequestArgument, Result, tool
from ledger.core.transaction import Transaction
from ledger.core.values import Entry, Holder, InstrumentId

_NEAR = timedelta(hours=3)

Word = Literal["late", "over", "waiting"]


class TellNeighbour(Action):
    """Tell the next person that the sender is running late or over; or the one before, that the sender waits."""

    word: Word
    request: RequestArgument | None = None
    minutes: int | None = Field(None, gt=0, le=24 * 60)


class NeighbourTold(Event):
    kind = "neighbour_told"
    word: Word
    minutes: int | None = None
    instrument: InstrumentId
    by: Holder
    reader: Holder

    def apply(self, db: Database) -> None:
        pass


class WordPassed(Result):
    own: Entry
    neighbour: Entry | None
    check_in_by: datetime | None


class NothingNear(Refusal):
    code = "not_under_way"


@tool(Level.OWN, Role.PROPOSER)
def tell_neighbour(tx: Transaction, caller: Caller, action: TellNeighbour) -> Result:
    # Whoever runs over may be past their end already.
    near = calendar.booked_by(tx.db, caller.member, tx.now - _NEAR if action.word == "over" else tx.now)
    near = [each for each in near if each.slot.start < tx.now + _NEAR and action.request in (None, each.request)]
    begun = [each for each in near if each.slot.start <= tx.now and action.word == "over"]
    if not (own := begun[-1] if begun else next(iter(near), None)):
        return NothingNear()
    around = [each for each in calendar.booked_on(tx.db, own.instrument, own.slot.padded(_NEAR)) if each != own]
    before, after = ([each for each in around if (each.slot < own.slot) == side] for side in (True, False))
    neighbour = next(iter(before[::-1] if action.word == "waiting" else after), None)
    if neighbour and neighbour.holder.user not in (None, caller.user):
        about = {"instrument": own.instrument, "by": caller.holder, "reader": neighbour.holder}
        tx.record(NeighbourTold(word=action.word, minutes=action.minutes, **about))
    if action.word == "waiting":  # Whoever waits at the instrument is no no-show.
        check_in_to(tx, own)
    minutes = None if has_checked_in(tx, own) else tx.lab.instrument_or_retired(own.instrument).check_in_minutes
    by = deadline_of(tx, own) or (own.slot.start + timedelta(minutes=minutes) if minutes else None)
    return WordPassed(own, neighbour if neighbour and neighbour.holder.user != caller.user else None, by)


FEATURE = Feature(
    tools=(tell_neighbour,),
    events=(NeighbourTold,),
    news={NeighbourTold: lambda tx, event: [Notice(event.reader.user, event)]},
)
