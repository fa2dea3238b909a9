"""Nudges for a card left waiting."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from ledger.approvals import REQUEST
from ledger.features.batches import BatchTerms
from ledger.lab import Lab
from ledger.state.cards import all_open_cards
from ledger.state.reminders import Nudged, pressing, unnudged
from ledger.tools import Action, Caller, Level, Result, Role, tool
from ledger.transaction import Transaction
from ledger.values import UserId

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
    cards = list(pressing(tx.db, tx.now - _SHORT_PATIENCE, _urgent_before(tx.lab, tx.now)))
    if _MORNING <= tx.now.astimezone(tx.lab.zone).hour < _NIGHT:
        cards += unnudged(tx.db, tx.now - _PATIENCE, tx.now - _STALE)
    return (Nudge(user=user) for user in sorted({addressee for _, addressee in cards}))


@tool(Level.OWN, Role.TIMER, due=due)
def nudge(tx: Transaction, caller: Caller, action: Nudge) -> Result:
    if action in due(tx):
        waiting = tuple(
            card.handle
            for card in all_open_cards(tx.db)
            if card.addressee == action.user
            and card.subject.kind != BatchTerms.kind
            and (card.subject.kind == REQUEST or card.issued_at > tx.now - _STALE)
        )
        near = dict(pressing(tx.db, tx.now, _urgent_before(tx.lab, tx.now) + _NEARLY))
        tx.record(Nudged(addressee=action.user, cards=waiting, urgent=tuple(each for each in waiting if each in near)))
    return Result()


def _urgent_before(lab: Lab, now: datetime) -> datetime:
    """The evening's last call looks past the night. In the night, only what starts before the morning is urgent."""
    local = now.astimezone(lab.zone)
    if _MORNING <= local.hour < _LAST_CALL:
        return now + _NEAR
    morning = lab.at(local.date() + timedelta(days=local.hour >= _MORNING), _MORNING * 60)
    return morning + _NEAR if _LAST_CALL <= local.hour < _NIGHT else min(now + _NEAR, morning)


TOOLS = (nudge,)
