"""Who is a member, who is trained and who decides; and inviting someone new."""

from dataclasses import replace

from bot.console.forms import Form, Handler, tools
from bot.console.pages.approvals import cards_of
from bot.console.visit import Page, Visit
from config import lab_values
from ledger.core.transaction import Transaction
from ledger.operating.offboarding import Offboard, OffboardTerms
from ledger.people.approvers.authority import is_approver, is_pi
from ledger.people.approvers.tools import Approvers, ListApprovers, NameDeputy, NameManager, RemoveApprover, SeatTerms
from ledger.people.roster.names import name_of
from ledger.people.roster.state import roster
from ledger.people.roster.tools import AddPerson, ConfirmRoster, RemovePerson
from ledger.people.sessions import passes
from ledger.people.sessions.tools import GiveLink, Invite, Secret, WithdrawInvitation
from ledger.people.training import ListTrainings, RecordTraining, RevokeTraining, WhoIsTrained


def people(tx: Transaction, visit: Visit) -> Page:
    facts = {
        "approvers": visit.look(tx, ListApprovers(), Approvers),
        "roster": sorted(roster(tx.db).values(), key=lambda each: (each.former, name_of(tx, each.holder))),
        "trainings": visit.look(tx, ListTrainings(), WhoIsTrained).trainings if is_approver(tx, visit.user) else (),
        "invitations": passes.matching(tx, how="invitation") if is_pi(tx, visit.user) else (),
        "cards": cards_of(tx, visit, SeatTerms, OffboardTerms),
    }
    return Page("people.html", facts)


def gives_a_link(kind: type[GiveLink]) -> Handler:
    async def handler(form: Form) -> None:
        made = await form.execute(form.action(kind, username=form.read("username", lab_values.username)))
        if isinstance(made, Secret):
            form.said = replace(form.said, secret=f"/sign-in?link={made.secret}")

    return handler


async def name_manager(form: Form) -> None:
    await form.execute(*(form.action(NameManager, instrument=each) for each in form.several("instrument")))


PAGES = {"/people": people}
FORMS = {
    "invite": gives_a_link(Invite),
    "name_manager": name_manager,
    **tools(WithdrawInvitation, AddPerson, RemovePerson, ConfirmRoster, Offboard),
    **tools(RecordTraining, RevokeTraining, NameDeputy, RemoveApprover),
}
