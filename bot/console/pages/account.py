"""One's own sessions; and for the PI, everyone's."""

from bot.console.forms import tools
from bot.console.pages.people import gives_a_link
from bot.console.visit import Page, Visit
from ledger.core.transaction import Transaction
from ledger.people.approvers.authority import is_pi
from ledger.people.sessions.state import latest_sign_ins, live_sessions
from ledger.people.sessions.tools import EndSession, GiveLink


def account(tx: Transaction, visit: Visit) -> Page:
    whose = None if is_pi(tx, visit.user) else visit.user
    live = [each for each in live_sessions(tx) if whose in (None, each.user)]
    return Page(
        "account.html", {"live": live, "ended": [each for each in latest_sign_ins(tx, whose, 50) if not each.seen_at]}
    )


PAGES = {"/account": account}
FORMS = {"give_link": gives_a_link(GiveLink), **tools(EndSession)}
