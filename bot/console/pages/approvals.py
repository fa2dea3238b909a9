"""The cards that wait for an answer, each with the calendar of its day."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from bot.console import timetable
from bot.console.forms import handlers, tools
from bot.console.frame import own_cards
from bot.console.proof import answer_card
from bot.console.visit import Page, Visit
from ledger.booking.desk import RequestCommit, asks_in_scope
from ledger.booking.outages.card import OutageTerms
from ledger.booking.planning import new_slots
from ledger.booking.requests.state import Revision
from ledger.booking.week import ShowWeek, Week
from ledger.cards.bundles import BundleTerms
from ledger.cards.state import Card, find_card
from ledger.cards.terms import Terms, terms_of, terms_on
from ledger.core.paging import Part
from ledger.core.transaction import Transaction
from ledger.core.values import Handle
from ledger.operating.restore.confirmation import RequestConfirmation, what_waits
from ledger.people.approvers.authority import is_pi

_MOST = 20


@dataclass(frozen=True)
class Shown:
    card: Card
    view: object
    day: timetable.Grid | None

    @property
    def takes_a_reason(self) -> bool:
        return terms_on(self.card).passes_on_a_reason


def cards_shown(
    tx: Transaction, visit: Visit, wanted: Callable[[Card], bool] = lambda card: True, most: int = _MOST
) -> Part[Shown]:
    return visit.part([*filter(wanted, own_cards(tx, visit))], most, "cards").map(partial(_shown, tx, visit))


def parts_on(card: Card) -> list[Terms]:
    terms = terms_on(card)
    return [terms_of(each) for each in terms.parts] if isinstance(terms, BundleTerms) else [terms]


def cards_of(tx: Transaction, visit: Visit, *kinds: type[Terms]) -> Part[Shown]:
    return cards_shown(tx, visit, lambda card: isinstance(parts_on(card)[0], kinds))


def _shown(tx: Transaction, visit: Visit, card: Card) -> Shown:
    terms = terms_on(card)
    view = terms.view(tx, card)
    revision = getattr(view, "revision", None)
    if isinstance(revision, Revision):
        instrument, start = revision.instrument, (new_slots(tx, revision) or revision.slots)[0].start
    elif isinstance(terms, OutageTerms):
        instrument, start = terms.instrument, terms.start
    else:
        return Shown(card, view, None)
    if not (tx.lab.instrument(instrument) and visit.is_in_lab):
        return Shown(card, view, None)
    day = tx.lab.day_of(start)
    week = visit.look(tx, ShowWeek(instrument=instrument, day=day), Week).timetable
    return Shown(card, view, timetable.grid(tx.lab, tx.now, [(week, day)], tight=True))


def approvals(tx: Transaction, visit: Visit) -> Page:
    own = own_cards(tx, visit)
    linked = find_card(tx.db, Handle(visit.asked.get("card", "")))
    linked = linked if linked and linked.addressee == visit.user else None
    rest = [each for each in own if not linked or linked.subject != each.subject or linked.state != "open"]
    on_cards = {each.subject.id for each in own}
    asks = {each.request: each for each in reversed(asks_in_scope(tx, visit.user)) if each.request not in on_cards}
    waits = what_waits(tx)
    facts = {
        "linked": _shown(tx, visit, linked) if linked else None,
        "cards": visit.part(rest, _MOST).map(partial(_shown, tx, visit)),
        "without_card": visit.part([*reversed(asks.values())], _MOST, "other"),
        "to_confirm": is_pi(tx, visit.user)
        and (waits.grants or waits.seats)
        and all(each.subject.kind != waits.kind for each in own),
    }
    return Page("approvals.html", facts)


PAGES = {"/approvals": approvals}
FORMS = handlers(answer_card) | tools(RequestCommit, RequestConfirmation)
