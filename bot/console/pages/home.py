"""What needs me, and on what evidence?"""

from bot.console.forms import Form, Said, handlers
from bot.console.frame import faults_for
from bot.console.pages.approvals import cards_shown
from bot.console.pages.my_bookings import to_check_in
from bot.console.pages.settings import first_run
from bot.console.visit import Page, Visit
from config.lab_edits import is_blank
from ledger.booking.requests.tools import Mine, MyRequests
from ledger.core.tools import Result
from ledger.core.transaction import Transaction
from ledger.hub.browsing import decided_alone, room_of
from ledger.mail import letters
from ledger.people.agents.state import all_agents
from ledger.people.approvers.authority import is_pi
from ledger.people.projects import all_projects
from ledger.people.sessions.state import latest_sign_ins

_MOST = 10


def home(tx: Transaction, visit: Visit) -> Page:
    is_the_pi = is_pi(tx, visit.user)
    if is_the_pi and (is_blank(tx.lab) or "welcome" in visit.asked or visit.sent.get("do") == "welcome"):
        return first_run(tx, visit)
    rooms = [room_of(tx, each, visit.session.person) for each in all_projects(tx) if each.name in visit.projects]
    alone = {
        room.name: decided_alone(room, letters.bookmark(tx, visit.user, f"decisions/{room.name}"), _MOST)
        for room in rooms
        if room.at_desk
    }
    facts = {
        "faults": visit.part(faults_for(tx, visit), _MOST, "faults"),
        "cards": cards_shown(tx, visit, most=_MOST),
        "alone": {name: found for name, found in alone.items() if found[1]},
        "mine": visit.look(tx, MyRequests(), Mine) if visit.is_in_lab else None,
        "to_check_in": to_check_in(tx, visit),
        "sign_ins": latest_sign_ins(tx, None if is_the_pi else visit.user, 4),
        "is_empty": is_the_pi and not (tx.lab.instruments or all_agents(tx.db)),
    }
    return Page("home.html", facts)


async def seen(form: Form) -> None:
    def step(tx: Transaction) -> Result:
        for name in form.visit.projects:
            if (place := form.text(f"place/{name}")).isdecimal():
                letters.move_bookmark(tx, form.visit.user, f"decisions/{name}", int(place[:12]))
        return Said()

    await form.backend.service.write(step, form)


PAGES = {"/": home}
FORMS = handlers(seen)
