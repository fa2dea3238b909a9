"""Approving a list of revisions: each gets the ordinary check and commit, and one that fails stops no other."""

from ledger.answers.deciders import on_terms
from ledger.answers.requests import as_shown, check_and_commit
from ledger.authority import may_decide
from ledger.decisions import Booked
from ledger.features.batches import BatchDecided, BatchTerms, Item
from ledger.refusals import OutOfScope, Refusal
from ledger.state.cards import Card, close_cards
from ledger.tools import Result
from ledger.transaction import Transaction


def _enact(tx: Transaction, card: Card, terms: BatchTerms) -> Result:
    results = [(item.request, _one(tx, card, item)) for item in terms.items]
    booked = tuple(result.revision for _, result in results if isinstance(result, Booked))
    if not booked:
        close_cards(tx, BatchTerms.kind, card.subject.id, "failed")
    return BatchDecided(booked, tuple(each for each in results if not isinstance(each[1], Booked)))


def _one(tx: Transaction, card: Card, item: Item) -> Result:
    shown = as_shown(tx, card.handle, item.request, item.revision, item.hash)
    if isinstance(shown, Refusal):
        return shown
    return check_and_commit(tx, card.handle, shown) if may_decide(tx, card.addressee, shown.of) else OutOfScope()


DECIDERS = (on_terms(BatchTerms, _enact),)
