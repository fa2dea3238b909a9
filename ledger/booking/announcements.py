"""An approver's word to everyone who is booked on an instrument in a period."""

from datetime import timedelta

from pydantic import Field

from ledger.booking import calendar
from ledger.booking.pools import instruments_named
from ledger.core.callers import Caller, Level, Role
from ledger.core.events import Event
from ledger.core.feature import Feature, Notice
from ledger.core.refusals import OutOfScope, Past, overlong, unless_refused
from ledger.core.storage.database import Database
from ledger.core.tools import Action, Moment, Result, tool
from ledger.core.transaction import Transaction
from ledger.core.values import Holder, InstrumentId, Slot, UserText
from ledger.people.approvers.authority import authority
from ledger.people.roster.state import has_left


class WriteToBooked(Action):
    """Send a text to everyone who has booked an instrument, or asked for it, between two times."""

    instrument: InstrumentId = Field(description="Or a pool")
    start: Moment
    end: Moment
    text: UserText


class BookedWereTold(Event):
    kind = "booked_were_told"
    instruments: tuple[InstrumentId, ...]
    during: Slot
    text: UserText
    by: Holder
    readers: tuple[Holder, ...]

    def apply(self, db: Database) -> None:
        pass


class Written(Result):
    during: Slot
    readers: tuple[Holder, ...]
    outsiders: tuple[Holder, ...]  # Nothing can reach them.


@tool(Level.GRANTED, Role.DESK, read_back=True)
def write_to_booked(tx: Transaction, caller: Caller, action: WriteToBooked) -> Result:
    unless_refused(overlong(action.text))
    instruments = tuple(each.id for each in instruments_named(tx, action.instrument))
    if not all(authority(tx).may_decide(caller.user, each) for each in instruments):
        return OutOfScope()
    if (during := Slot(max(action.start, tx.minute), action.end)).length <= timedelta():
        return Past(tx.now)
    finders = (calendar.booked_on, calendar.asked_on)
    holders = {
        it.holder.user or it.holder: it.holder
        for find in finders
        for on in instruments
        for it in find(tx.db, on, during)
    }
    readers = tuple(each for each in holders.values() if each.user and not has_left(tx, each.user))
    if readers:
        tx.record(
            BookedWereTold(instruments=instruments, during=during, text=action.text, by=caller.holder, readers=readers)
        )
    return Written(during, readers, tuple(each for each in holders.values() if each not in readers))


FEATURE = Feature(
    tools=(write_to_booked,),
    events=(BookedWereTold,),
    news={
        BookedWereTold: lambda tx, event: [
            Notice(each.user, event) for each in event.readers if each.user != event.by.user
        ]
    },
)
