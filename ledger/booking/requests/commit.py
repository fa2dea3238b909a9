"""Making a booking. Only a card's answer, a standing approval and a holder's `undo` can reach this module."""

from ledger.booking.grants.state import Grant
from ledger.booking.planning import rivals_of
from ledger.booking.requests.approvals import REQUEST, end_as_lost, time_used
from ledger.booking.requests.events import Committed, Entered, Reinstated
from ledger.booking.requests.state import Revision, Stored
from ledger.cards.state import close_cards
from ledger.core.transaction import Transaction
from ledger.core.values import Handle, Holder, RequestId, Slot


def commit(
    tx: Transaction, revision: Revision, content_hash: str, basis: Handle | Grant, by: Holder | None = None
) -> tuple[RequestId, ...]:
    """The caller has checked every rule. Returns the rivals that lost."""
    losers = tuple(dict.fromkeys(rival.request for rival in rivals_of(tx, revision)))
    grant = basis if isinstance(basis, Grant) else None
    tx.record(
        Committed(
            request=revision.request,
            revision=revision.revision,
            hash=content_hash,
            basis="grant" if grant else "card",
            card=None if isinstance(basis, Grant) else basis,
            grant=grant and grant.id,
            granted_by=grant.by if grant else by,
            used=time_used(tx, revision.request, apart_from=revision.slots) if revision.revision > 1 else (),
        )
    )
    close_cards(tx, REQUEST, revision.request, "approved")
    end_as_lost(tx, losers, revision.request)
    return losers


def reinstate(tx: Transaction, stored: Stored, slots: tuple[Slot, ...], approval: Committed | Entered) -> None:
    """The caller has checked every rule, that the approval stands, and that nobody else has asked for the time."""
    by = {"card": approval.card, "grant": approval.grant} if isinstance(approval, Committed) else {}
    request, number = stored.of.request, stored.of.revision
    tx.record(Reinstated(request=request, revision=number, hash=approval.hash, slots=slots, basis=approval.basis, **by))
