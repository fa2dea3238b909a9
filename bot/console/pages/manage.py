"""For an approver: everyone's bookings on their instruments, by person and period, and what is done to several."""

from collections import defaultdict

from bot.console.forms import Form, handlers, tools
from bot.console.pages.approvals import cards_of
from bot.console.visit import Page, Visit, require
from ledger.booking.announcements import WriteToBooked
from ledger.booking.desk import asks_in_scope
from ledger.booking.overrides.card import CancelTerms
from ledger.booking.overrides.tools import BookFor, CancelBooking
from ledger.booking.use.corrections import CorrectUse, ReportUse, UseTerms
from ledger.booking.use.lines import Line, lines_in
from ledger.core.transaction import Transaction
from ledger.core.values import FOREVER, Entry
from ledger.people.approvers.authority import authority, is_approver
from ledger.people.roster.state import roster

_MOST = 100


def manage(tx: Transaction, visit: Visit) -> Page:
    require(is_approver(tx, visit.user))
    lab, deciding, view = tx.lab, authority(tx), visit.view(tx)
    during = lab.days(*visit.period(lab.day_of(tx.now), FOREVER.date()))
    person, instrument = (visit.asked.get(name, "") for name in ("person", "instrument"))
    wanted = {instrument, *(each.id for each in lab.pool(instrument))}

    def fits(each: Line | Entry) -> bool:
        is_wanted = person in ("", view.name_of(each.holder)) and (not instrument or each.instrument in wanted)
        return is_wanted and deciding.may_decide(visit.user, each.instrument, each.holder.user)

    lines = sorted(filter(fits, lines_in(tx, during)), key=lambda each: (each.start, each.name))
    asks = [each for each in asks_in_scope(tx, visit.user) if fits(each) and each.slot.overlaps(during)]
    facts = {
        "cards": cards_of(tx, visit, CancelTerms, UseTerms),
        "lines": visit.part(lines, _MOST),
        "asks": visit.part(asks, _MOST, "other"),
        "theirs": [each for each in lab.instruments if deciding.may_decide(visit.user, each.id)],
        "members": roster(tx.db).values(),
    }
    return Page("manage.html", facts)


async def cancel_several(form: Form) -> None:
    days = defaultdict[str, list[str]](list)
    for each in form.several("ticked"):
        request, _, day = each.partition("/")
        days[request].append(day)
    form.several("reason")
    await form.execute(*(form.action(CancelBooking, request=name, days=each) for name, each in days.items()))


async def enter_use(form: Form) -> None:
    await form.execute(form.action(ReportUse), at_desk=True)


async def amend_use(form: Form) -> None:
    await form.execute(form.action(CorrectUse), at_desk=True)


PAGES = {"/manage": manage}
FORMS = handlers(cancel_several, enter_use, amend_use) | tools(WriteToBooked, BookFor)
