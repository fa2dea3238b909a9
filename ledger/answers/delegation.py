"""Naming a manager or a deputy, in place of whoever had that seat."""

from ledger.answers.deciders import on_terms
from ledger.approvals import reassign_cards
from ledger.features.confirmation import renew_confirmation
from ledger.features.delegation import Seated, SeatTerms, seat_of, unseat
from ledger.refusals import HasLeft
from ledger.rules import Past
from ledger.state.cards import Card
from ledger.state.members import has_left
from ledger.state.seats import Named, Seat
from ledger.tools import Result
from ledger.transaction import Transaction
from ledger.values import holder_of


def _enact(tx: Transaction, card: Card, terms: SeatTerms) -> Result:
    if terms.until and terms.until <= tx.now:
        return Past(tx.now)
    if has_left(tx, terms.user):
        return HasLeft(holder_of(terms.user, terms.username))
    before = seat_of(tx, terms.instrument)
    leaving = before if before and before.holder.user != terms.user else None
    if leaving:
        unseat(tx, leaving)
    tx.record(Named(**dict(terms)))
    reassign_cards(tx)
    renew_confirmation(tx)
    return Seated(Seat(instrument=terms.instrument, holder=holder_of(terms.user, terms.username), until=terms.until))


DECIDERS = (on_terms(SeatTerms, _enact),)
