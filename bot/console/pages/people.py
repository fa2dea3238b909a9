"""Who is a member, who is trained and who decides; and inviting someone new."""

from dataclasses import replace
from datetime import date

from bot.console.forms import Form, Handler, handlers, tools
from bot.console.pages.approvals import cards_of
from bot.console.visit import Page, Visit
from config import lab_values
from ledger.core.lab import Instrument
from ledger.core.transaction import Transaction
from ledger.core.values import Holder, UserId
from ledger.operating.offboarding import Offboard, OffboardTerms
from ledger.people.approvers.authority import authority, is_pi
from ledger.people.approvers.tools import Approvers, ListApprovers, NameDeputy, NameManager, RemoveApprover, SeatTerms
from ledger.people.roster.names import usernames
from ledger.people.roster.state import roster
from ledger.people.roster.tools import AddPerson, ConfirmRoster, RemovePerson
from ledger.people.sessions import passes
from ledger.people.sessions.tools import GiveLink, Invite, Secret, WithdrawInvitation
from ledger.people.training import RecordTraining, RevokeTraining, trainings_of

_AT_ONCE = 50


def members(tx: Transaction) -> list[Holder]:
    return [each.holder for each in roster(tx.db).values() if not each.former]


def people(tx: Transaction, visit: Visit) -> Page:
    lab, deciding, everyone = tx.lab, authority(tx), roster(tx.db)
    chosen, is_the_pi = visit.asked.get("person"), is_pi(tx, visit.user)

    def is_listed(user: UserId, name: str) -> bool:
        if user not in everyone or (everyone[user].former and not is_the_pi):
            return False
        if chosen:
            return name == chosen
        return not visit.asked.get("q") or visit.is_sought(name, group.name if (group := lab.group_of(name)) else None)

    def trained(user: UserId) -> list[tuple[Instrument, date | None]]:
        held = ((lab.instrument(on), each) for on, each in trainings_of(tx.db, user).items())
        theirs = ((on, each) for on, each in held if on and deciding.may_decide(visit.user, on.id))
        return [(on, each.until) for on, each in theirs if each.lasts(lab, tx.now)]

    listed = [user for user, name in usernames(tx.db).items() if is_listed(user, name)]
    shown = visit.part(sorted(listed, key=lambda user: everyone[user].former), _AT_ONCE)
    facts = {
        "approvers": visit.look(tx, ListApprovers(), Approvers),
        "roster": shown.map(lambda user: (everyone[user], () if everyone[user].former else trained(user))),
        "chosen": chosen,
        "invitations": passes.matching(tx, how="invitation") if is_the_pi else (),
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
    **handlers(name_manager),
    **tools(WithdrawInvitation, AddPerson, RemovePerson, ConfirmRoster, Offboard),
    **tools(RecordTraining, RevokeTraining, NameDeputy, RemoveApprover),
}
