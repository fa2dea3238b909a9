"""One request with its dates, and all that its holder or an approver can do with it."""

from bot.console.forms import Form, handlers, tools
from bot.console.pages.approvals import cards_shown, parts_on
from bot.console.pages.my_bookings import to_check_in
from bot.console.pages.people import members
from bot.console.repeats import days_of, repeats
from bot.console.visit import Page, Visit, require
from ledger.booking.attendance.no_shows import MarkAsNoShow
from ledger.booking.calendar import booked_on
from ledger.booking.changes import ReleaseBooking
from ledger.booking.exchanges import GiveBooking, SwapBookings, open_exchanges
from ledger.booking.overrides.tools import CancelBooking, HandOver, MoveBooking, SwapHolders, WaiveRules
from ledger.booking.requests.approvals import may_decide
from ledger.booking.requests.state import Revision, find_request
from ledger.booking.series import ChangeSeries
from ledger.cards.state import Card
from ledger.core.tools import Action, Moment
from ledger.core.transaction import Transaction
from ledger.core.values import FOREVER, Entry, RequestId, Slot

_MOST_TO_SWAP = 200


def booking(tx: Transaction, visit: Visit) -> Page:
    request = find_request(tx.db, RequestId(visit.asked["id"]))
    require(request and visit.is_in_lab)
    assert request is not None
    held, pending = (request.booked or request.current).of, request.pending and request.pending.of
    decides = may_decide(tx, visit.user, held)
    require(decides or visit.user in (held.holder.user, pending and pending.holder.user))

    def is_about_it(card: Card) -> bool:
        named = (card.subject.id, *(getattr(each, "request", None) for each in parts_on(card)))
        return any(each in named for each in (request.id, *(pending.together if pending else ())))

    facts = {
        "request": request,
        "held": held,
        "decides": decides,
        "cards": cards_shown(tx, visit, is_about_it),
        "to_check_in": [each for each in to_check_in(tx, visit) if each.request == request.id],
        "exchanges": [
            it
            for it in open_exchanges(tx, visit.user)
            if request.id in (it.gives.request, it.takes and it.takes.request)
        ],
        "members": [each for each in members(tx) if each.user != held.holder.user],
        "to_swap": visit.part(_to_swap(tx, visit, held), _MOST_TO_SWAP),
    }
    return Page("booking.html", facts)


def _to_swap(tx: Transaction, visit: Visit, held: Revision) -> list[Entry]:
    """The next date of each booking that another member has, those on the same instrument first."""
    found: dict[RequestId, Entry] = {}
    view = visit.view(tx)
    for instrument in sorted(tx.lab.instruments, key=lambda each: each.id != held.instrument):
        for each in booked_on(tx.db, instrument.id, Slot(tx.now, FOREVER)):
            if each.holder.user not in (None, held.holder.user) and each.slot.start >= tx.now:
                found.setdefault(each.request, each)

    def is_sought(each: Entry) -> bool:
        return visit.is_sought(
            each.request, view.name_of(each.holder), tx.lab.instrument_or_retired(each.instrument).name
        )

    return [*filter(is_sought if visit.asked.get("q") else None, found.values())]


class _Onward(Action):
    dates: tuple[Moment, ...]  # The starts that the page showed.
    starting: Moment

    @property
    def starts(self) -> list[Moment]:
        return sorted({self.starting, *(each for each in self.dates if each > self.starting)})


async def add_dates(form: Form) -> None:
    days = days_of(form) if repeats(form) else [form.text("start")[:10]]
    await form.execute(form.action(ChangeSeries, days=days))


async def move_onward(form: Form) -> None:
    """Each later date moves by as many days as the first."""
    starts, day_of = form.action(_Onward).starts, form.lab.day_of
    first = form.action(ChangeSeries, days=[day_of(starts[0])]).start
    days = [day_of(first) + (day_of(each) - day_of(starts[0])) for each in starts]
    await form.execute(form.action(ChangeSeries, days=days, replacing=starts))


async def release_onward(form: Form) -> None:
    await form.execute(*(form.action(ReleaseBooking, starting=each) for each in form.action(_Onward).starts))


PAGES = {"/bookings/{id}": booking}
FORMS = {
    **handlers(add_dates, move_onward, release_onward),
    **tools(ChangeSeries),  # Only the offer in a refusal sends it.
    **tools(GiveBooking, SwapBookings),
    **tools(MoveBooking, HandOver, SwapHolders, MarkAsNoShow, CancelBooking, WaiveRules),
}
