"""Nudges for a card left waiting."""

from collections.abc import Iterator
from datetime import datetime, timedelta

import sqlalchemy as sa

from ledger.booking.batches import BatchTerms
from ledger.booking.calendar import asks
from ledger.booking.requests.approvals import REQUEST, known_revision
from ledger.booking.requests.state import Revision
from ledger.cards.state import Card, cards, cards_for, known_card
from ledger.core.callers import Caller, Level, Role
from ledger.core.events import Event
from ledger.core.feature import Feature, News, Notice
from ledger.core.lab import Lab
from ledger.core.storage.database import Database
from ledger.core.storage.tables import column, state_table
from ledger.core.tools import Action, Result, tool
from ledger.core.transaction import Transaction
from ledger.core.values import Handle, UserId

nudged = state_table("nudged", column("card", key=True), column("urgently", sa.Boolean, key=True))


_OPEN = sa.select(cards.c.handle, cards.c.addressee).where(
    cards.c.state == "open", cards.c.issued_at <= sa.bindparam("issued_by")
)


_WAS_NUDGED = sa.exists().where(nudged.c.card == cards.c.handle)


_UNNUDGED = _OPEN.where(
    ~_WAS_NUDGED,
    cards.c.kind != BatchTerms.kind,  # Its requests have cards of their own.
    # A request's card closes when it lapses. Any other may be about something that is long over.
    sa.or_(cards.c.kind == REQUEST, cards.c.issued_at > sa.bindparam("stale")),
)


# The cards for time that starts soon, whose addressees have not been told that it does.
_PRESSING = _OPEN.where(
    cards.c.kind == REQUEST,
    ~_WAS_NUDGED.where(nudged.c.urgently),
    sa.exists().where(asks.c.request == cards.c.subject, asks.c.start < sa.bindparam("starts_before")),
)


class Nudged(Event):
    kind = "nudged"
    addressee: UserId
    cards: tuple[Handle, ...]
    urgent: tuple[Handle, ...]  # Those of them whose time is near.

    def apply(self, db: Database) -> None:
        for card in self.cards:
            db.upsert(nudged, card=card, urgently=card in self.urgent)


_PATIENCE = timedelta(hours=4)
_SHORT_PATIENCE = timedelta(minutes=15)  # When the slot is near.
_NEAR = timedelta(hours=2)
_NEARLY = timedelta(hours=1)  # What would be urgent this much later goes into the same nudge.
_STALE = timedelta(days=3)
_MORNING, _LAST_CALL, _NIGHT = 8, 19, 20  # Hours, in the lab's zone.


class Nudge(Action):
    """Remind one person of all the cards that wait for them."""

    user: UserId


def due(tx: Transaction) -> Iterator[Nudge]:
    soon = _urgent_before(tx.lab, tx.now)
    rows = tx.db.execute(_PRESSING, {"issued_by": tx.now - _SHORT_PATIENCE, "starts_before": soon})
    if _MORNING <= tx.now.astimezone(tx.lab.zone).hour < _NIGHT:
        rows += tx.db.execute(_UNNUDGED, {"issued_by": tx.now - _PATIENCE, "stale": tx.now - _STALE})
    return (Nudge(user=user) for user in sorted({row.addressee for row in rows}))


@tool(Level.OWN, Role.TIMER, due=due)
def nudge(tx: Transaction, caller: Caller, action: Nudge) -> Result:
    if action in due(tx):
        waiting = tuple(
            card.handle
            for card in cards_for(tx.db, action.user)
            if card.subject.kind != BatchTerms.kind
            and (card.subject.kind == REQUEST or card.issued_at > tx.now - _STALE)
        )
        soon = _urgent_before(tx.lab, tx.now) + _NEARLY
        near = set(tx.db.scalars(_PRESSING, {"issued_by": tx.now, "starts_before": soon}))
        tx.record(Nudged(addressee=action.user, cards=waiting, urgent=tuple(each for each in waiting if each in near)))
    return Result()


def _urgent_before(lab: Lab, now: datetime) -> datetime:
    """The evening's last call looks past the night. In the night, only what starts before the morning is urgent."""
    local = now.astimezone(lab.zone)
    if _MORNING <= local.hour < _LAST_CALL:
        return now + _NEAR
    morning = lab.at(local.date() + timedelta(days=local.hour >= _MORNING), _MORNING * 60)
    return morning + _NEAR if _LAST_CALL <= local.hour < _NIGHT else min(now + _NEAR, morning)


class CardsWaiting(Result):
    cards: tuple[tuple[Card, Revision | None], ...]  # The urgent ones first.
    urgent: tuple[Handle, ...]


def on_nudged(tx: Transaction, event: Nudged) -> Iterator[News]:
    cards = [known_card(tx.db, each) for each in sorted(event.cards, key=lambda handle: handle not in event.urgent)]
    about = [
        known_revision(tx, each.subject.id, each.subject.revision) if each.subject.kind == REQUEST else None
        for each in cards
    ]
    each_once: dict[object, tuple[Card, Revision | None]] = {}
    # A request that was called up again has two cards, and either card of a linked pair answers both.
    for card, revision in zip(cards, about, strict=True):
        each_once.setdefault((revision.together or revision.request) if revision else card.handle, (card, revision))
    yield Notice(event.addressee, CardsWaiting(tuple(each_once.values()), event.urgent), as_approver=True)


FEATURE = Feature(tools=(nudge,), events=(Nudged,), news={Nudged: on_nudged})
