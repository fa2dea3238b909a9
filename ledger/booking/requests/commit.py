"""Turning a pending revision into a booking. Only a card's answer and a standing approval can reach this module."""

from ledger.booking.grants.state import Grant
from ledger.booking.planning import rivals_of
from ledger.booking.requests.approvals import REQUEST, end_rivals, time_used
from ledger.booking.requests.state import Committed, Revision
from ledger.cards.state import close_cards
from ledger.core.transaction import Transaction
from ledger.core.values import Handle, RequestId


def commit(tx: Transaction, revision: Revision, content_hash: str, basis: Handle | Grant) -> tuple[RequestId, ...]:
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
            granted_by=grant and grant.by,
            used=time_used(tx, revision.request, apart_from=revision.slots) if revision.revision > 1 else (),
        )
    )
    close_cards(tx, REQUEST, revision.request, "approved")
    end_rivals(tx, losers, revision.request)
    return losers
