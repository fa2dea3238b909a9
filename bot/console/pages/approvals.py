"""The cards that wait for an answer, each with the calendar of its day."""

from collections.abc import Callable, Container
from dataclasses import dataclass
from functools import partial

from bot.console import timetable
from bot.console.forms import Form, handlers, tools
from bot.console.frame import own_cards
from bot.console.proof import answer_card
from bot.console.visit import Page, Visit
from ledger.booking.batches import BatchTerms, RequestBatch
from ledger.booking.desk import Queue, RequestCommit, Waiting, asks_in_scope
from ledger.booking.outages.card import OutageTerms
from ledger.booking.planning import new_slots
from ledger.booking.requests.approvals import REQUEST
from ledger.booking.requests.state import Revision
from ledger.booking.week import ShowWeek, Week
from ledger.cards.bundles import BundleTerms
from ledger.cards.state import Card, find_card
from ledger.cards.terms import Terms, terms_of, terms_on
from ledger.core.paging import Part
from ledger.core.transaction import Transaction
from ledger.core.values import Entry, Handle
from ledger.operating.restore.confirmation import RequestConfirmation, what_waits
from ledger.people.approvers.authority import authority, is_approver, is_pi
from ledger.people.roster.state import roster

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


def _narrowing(tx: Transaction, visit: Visit) -> Queue:
    """A first day alone is that day, and a last day alone ends what begins today."""
    asked, first, last = visit.asked, None, None
    if asked.get("first") or asked.get("last"):
        day = visit.day("first", tx.lab.day_of(tx.now))
        first, last = visit.period(day, day)
    person, instrument = ([asked[name][:64]] if asked.get(name) else [] for name in ("person", "instrument"))
    return Queue(people=person, instruments=instrument, first=first, last=last)


def _lists_any(card: Card, requests: Container[str]) -> bool:
    terms = terms_on(card)
    return isinstance(terms, BatchTerms) and any(each.request in requests for each in terms.items)


def approvals(tx: Transaction, visit: Visit) -> Page:
    own, waiting, deciding = own_cards(tx, visit), asks_in_scope(tx, visit.user), authority(tx)
    linked = find_card(tx.db, Handle(visit.asked.get("card", "")))
    linked = linked if linked and linked.addressee == visit.user else None
    rest = [each for each in own if not linked or linked.subject != each.subject or linked.state != "open"]
    narrowing = _narrowing(tx, visit)
    is_narrowed = narrowing != Queue() and is_approver(tx, visit.user)
    fitting = dict[str, Entry]()
    for ask in visit.look(tx, narrowing, Waiting).asks if is_narrowed else waiting:
        fitting.setdefault(ask.request, ask)
    if is_narrowed:
        batches = [each for each in rest if each.subject.kind == BatchTerms.kind and _lists_any(each, fitting)]
        rest = [*batches, *(each for each in rest if each.subject.kind == REQUEST and each.subject.id in fitting)]
    cards, on_cards = visit.part(rest, _MOST), {each.subject.id for each in own}
    without_card = visit.part([each for each in fitting.values() if each.request not in on_cards], _MOST, "other")
    shown = (*(each.subject.id for each in cards.items), *(each.request for each in without_card.items))
    waits = what_waits(tx)
    facts = {
        "linked": _shown(tx, visit, linked) if linked else None,
        "cards": cards.map(partial(_shown, tx, visit)),
        "without_card": without_card,
        "is_narrowed": is_narrowed,
        "fitting": len(fitting),
        "total": len({each.request for each in waiting}),
        "shown": [each for each in dict.fromkeys(shown) if each in fitting],
        "theirs": [each for each in tx.lab.instruments if deciding.may_decide(visit.user, each.id)],
        "members": roster(tx.db).values(),
        "to_confirm": is_pi(tx, visit.user)
        and (waits.grants or waits.seats)
        and all(each.subject.kind != waits.kind for each in own),
    }
    return Page("approvals.html", facts)


async def request_batch(form: Form) -> None:
    """It must name its requests, since a batch that names none is of all."""
    await form.execute(form.action(RequestBatch, requests=form.several("requests")))


PAGES = {"/approvals": approvals}
FORMS = handlers(answer_card, request_batch) | tools(RequestCommit, RequestConfirmation)
