"""The instruments with their rules, trainings, faults and outages, and the standing approvals."""

from bot.chat.features.training.replies import spreadsheet
from bot.console.forms import Form, handlers, tools
from bot.console.pages.approvals import cards_of, cards_shown
from bot.console.pages.people import members
from bot.console.repeats import days_of, repeats
from bot.console.visit import Download, Page, Visit, require
from ledger.booking.faults import CloseFault, ListFaults, ReportFault, Troubles
from ledger.booking.grants.tools import Grants, ListGrants, RequestGrant, RevokeGrant
from ledger.booking.outages.card import OutageTerms
from ledger.booking.outages.tools import EndOutage, RequestOutage
from ledger.core.transaction import Transaction
from ledger.people.approvers.authority import authority
from ledger.people.training import ListTrainings, RequestTraining, WhoIsTrained, trainings_of

_MOST_GRANTS = 50


def instruments(tx: Transaction, visit: Visit) -> Page:
    shown, deciding = visit.instruments(tx.lab), authority(tx)
    facts = {
        "shown": shown,
        "troubles": visit.look(tx, ListFaults(), Troubles),
        "trainings": trainings_of(tx.db, visit.user),
        "who": {
            each.id: visit.look(tx, ListTrainings(instrument=each.id), WhoIsTrained)
            for each in shown.items
            if deciding.may_decide(visit.user, each.id)
        },
        "cards": cards_of(tx, visit, OutageTerms),
    }
    return Page("instruments.html", facts)


def trainings(tx: Transaction, visit: Visit) -> Download:
    require((kind := visit.asked["kind"]) in ("csv", "xlsx"))
    return Download(f"trainings.{kind}", spreadsheet(visit.look(tx, ListTrainings(format=kind), WhoIsTrained)))


async def request_outage(form: Form) -> None:
    """A repeat keeps its time on the wall clock."""
    outages = [first := form.action(RequestOutage)]
    if repeats(form) and (days := days_of(form)) and first.start and first.end:
        start, end = (each.astimezone(form.lab.zone) for each in (first.start, first.end))
        shifts = [day - days[0] for day in days[1:]]
        outages += [form.action(RequestOutage, start=start + each, end=end + each) for each in shifts]
    await form.execute(*outages)


def grants(tx: Transaction, visit: Visit) -> Page:
    found = visit.look(tx, ListGrants(), Grants)
    rows = [("in_force", each) for each in found.grants] + [("waiting", each) for each in found.waiting]
    facts = {
        "grants": visit.part(rows, _MOST_GRANTS),
        "members": members(tx),
        "cards": cards_shown(tx, visit, lambda card: card.subject.kind == "grant"),
    }
    return Page("grants.html", facts)


PAGES = {"/instruments": instruments, "/trainings.{kind}": trainings, "/standing-approvals": grants}
FORMS = {
    **handlers(request_outage),
    **tools(ReportFault, CloseFault, EndOutage, RequestTraining, RequestGrant, RevokeGrant),
}
