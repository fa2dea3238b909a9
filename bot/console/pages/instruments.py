"""The instruments with their rules, faults and outages, and the standing approvals."""

from bot.console.forms import tools
from bot.console.pages.approvals import cards_shown
from bot.console.visit import Page, Visit
from ledger.booking.faults import CloseFault, ListFaults, ReportFault, Troubles
from ledger.booking.grants.tools import Grants, ListGrants, RequestGrant, RevokeGrant
from ledger.booking.outages.tools import EndOutage, RequestOutage
from ledger.core.transaction import Transaction
from ledger.people.roster.state import roster
from ledger.people.training import trainings_of


def instruments(tx: Transaction, visit: Visit) -> Page:
    facts = {
        "troubles": visit.look(tx, ListFaults(), Troubles),
        "trainings": trainings_of(tx.db, visit.user),
        "cards": cards_shown(tx, visit, lambda card: card.subject.kind == "outage"),
    }
    return Page("instruments.html", facts)


def grants(tx: Transaction, visit: Visit) -> Page:
    facts = {
        "grants": visit.look(tx, ListGrants(), Grants),
        "members": [each.holder for each in roster(tx.db).values() if not each.former],
        "cards": cards_shown(tx, visit, lambda card: card.subject.kind == "grant"),
    }
    return Page("grants.html", facts)


PAGES = {"/instruments": instruments, "/standing-approvals": grants}
FORMS = tools(ReportFault, CloseFault, RequestOutage, EndOutage, RequestGrant, RevokeGrant)
