"""Putting authority back in force after a restore, or ending it. Either touches only what the card showed."""

from dataclasses import replace

from ledger.answers.deciders import on_terms
from ledger.decisions import TermsAltered
from ledger.features.confirmation import ConfirmationTerms, Settled, what_waits
from ledger.features.delegation import unseat
from ledger.integrity import terms_are_intact
from ledger.state.cards import Card
from ledger.state.grants import GrantRevoked
from ledger.state.restores import AuthorityConfirmed
from ledger.state.seats import Seat
from ledger.tools import Result
from ledger.transaction import Transaction
from ledger.values import UserText


def _confirm(tx: Transaction, card: Card, terms: ConfirmationTerms) -> Result:
    grants, seats = _still_waiting(tx, terms)
    tx.record(
        AuthorityConfirmed(grants=grants, seats=tuple(each.model_copy(update={"waiting": False}) for each in seats))
    )
    return Settled(confirmed=True)


def _end(tx: Transaction, card: Card, reason: UserText | None) -> Result:
    _CONFIRMING.decline(tx, card, reason)
    if not terms_are_intact(card):
        return TermsAltered(card.handle)
    grants, seats = _still_waiting(tx, ConfirmationTerms.on(card))
    for grant in grants:
        tx.record(GrantRevoked(grant=grant))
    for seat in seats:
        unseat(tx, seat)
    return Settled(confirmed=False)


def _still_waiting(tx: Transaction, shown: ConfirmationTerms) -> tuple[tuple[str, ...], tuple[Seat, ...]]:
    now = what_waits(tx)
    grants = tuple(each.id for each in now.grants if each in shown.grants)
    return grants, tuple(each for each in now.seats if each in shown.seats)


_CONFIRMING = on_terms(ConfirmationTerms, _confirm)
DECIDERS = (replace(_CONFIRMING, decline=_end),)
