"""The PI changes a rule by card, which first lists the bookings that it affects."""

from typing import get_args

from bot.console.forms import Form, handlers, tools
from bot.console.pages.approvals import cards_of
from bot.console.visit import Page, Visit, require
from ledger.core.edits import Limit
from ledger.core.transaction import Transaction
from ledger.operating.rule_changes import AddInstrument, CloseLab, ReopenLab, RuleTerms, SetLimit, SetQuota
from ledger.people.approvers.authority import is_pi


def rules(tx: Transaction, visit: Visit) -> Page:
    require(is_pi(tx, visit.user))
    numbers = [each for each in get_args(Limit) if each != "exempt_from_closures"]  # Settings has a box for that.
    return Page("rules.html", {"cards": cards_of(tx, visit, RuleTerms), "limits": numbers})


async def add_instrument_by_card(form: Form) -> None:
    """The tool's own name is that of the form under Settings, which saves at once."""
    await form.execute(form.action(AddInstrument))


PAGES = {"/rules": rules}
FORMS = handlers(add_instrument_by_card) | tools(CloseLab, ReopenLab, SetLimit, SetQuota)
