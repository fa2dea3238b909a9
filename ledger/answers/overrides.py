"""Cancelling another's booking."""

from ledger.answers.deciders import on_terms
from ledger.approvals import Altered
from ledger.decisions import Outdated
from ledger.features.overrides import BookingCancelled, CancelTerms
from ledger.freeing import Over, free_time, release, running_booking, still_ahead, unfinished
from ledger.refusals import Refusal
from ledger.state.cards import Card
from ledger.state.requests import Overruled, known_request
from ledger.tools import Result
from ledger.transaction import Transaction


def _enact(tx: Transaction, card: Card, terms: CancelTerms) -> Result:
    request = known_request(tx.db, terms.request)
    booked = running_booking(tx, request)
    if isinstance(booked, Refusal):
        return booked
    if booked.revision != terms.revision:
        return Outdated(card.handle)
    if request.revision(booked.revision).hash_now != terms.hash:
        return Altered(request.id)
    left = unfinished(tx, booked)
    meant = tuple(slot for slot in left if any(shown.contains(slot) for shown in terms.slots))
    if not meant:
        return Over(request.id)
    slots = still_ahead(tx, meant)
    what = {"request": request.id, "revision": booked.revision, "instrument": booked.instrument}
    tx.record(Overruled(**what, slots=slots, reason=terms.reason))
    if meant == left:
        release(tx, request, booked)
    else:
        free_time(tx, request, booked, meant)
    return BookingCancelled(booked.model_copy(update={"slots": slots}))


DECIDERS = (on_terms(CancelTerms, _enact),)
