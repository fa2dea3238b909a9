"""Making a ledger that was put back from a backup safe to use: first offline, then with what its door remembers."""

from collections.abc import Sequence
from string import ascii_uppercase

from pydantic import AwareDatetime

from ledger.booking.grants.state import GrantRevoked
from ledger.booking.requests.approvals import reassign_cards
from ledger.cards.state import Card, CardClosed, all_open_cards, issue_card
from ledger.core.callers import Caller, Level, Role
from ledger.core.feature import Feature
from ledger.core.restores import Restored, Resumed
from ledger.core.storage.tables import counters
from ledger.core.tools import Action, Result, tool
from ledger.core.transaction import Transaction
from ledger.hub.state.tables import FLOORS
from ledger.operating.restore.confirmation import (
    AuthorityConfirmed,
    AuthoritySuspended,
    ConfirmationTerms,
    ask_to_confirm,
    renew_confirmation,
    request_confirmation,
    suspend_authority,
)
from ledger.people.approvers.state import Named, Unseated

LEAST_SKIP = 1000
_SKIP_PER_DAY = 100


class RecordRestore(Action):
    """Record that the ledger was put back from a backup, skip the counters ahead, and replace the open cards.

    Whatever may have been revoked since the backup ends, or waits for the PI.
    """

    backup_at: AwareDatetime
    restored_at: int


class ResumeAfterRestore(Action):
    """Keep a restored ledger from giving out the numbers that people have seen since its backup."""

    now: int  # Milliseconds.
    highest: dict[str, int]  # The highest number that was seen, by its letter.


class Reissued(Result):
    cards: int


@tool(Level.GRANTED, Role.OPERATOR)
def record_restore(tx: Transaction, caller: Caller, action: RecordRestore) -> Result:
    assert tx.head is not None
    margin = LEAST_SKIP + _SKIP_PER_DAY * max(0, (tx.now - action.backup_at).days)
    # A letter that the backup had not used yet may have been used since.
    last = dict.fromkeys((*ascii_uppercase, *FLOORS), 0) | _counters(tx)
    skipped = {prefix: _past(number, margin) for prefix, number in last.items()}
    tx.record(Restored(backup_seq=tx.head[0], counters=skipped, **action.model_dump()))
    if tx.pi is None:
        return Reissued(0)
    before = {card.handle for card in all_open_cards(tx.db) if card.subject.kind != ConfirmationTerms.kind}
    suspend_authority(tx)
    passed_on = reassign_cards(tx)
    reissued = _reissue(tx, [card for card in all_open_cards(tx.db) if card.handle in before])
    ask_to_confirm(tx)
    return Reissued(passed_on + reissued.cards)


@tool(Level.GRANTED, Role.OPERATOR)
def resume_after_restore(tx: Transaction, caller: Caller, action: ResumeAfterRestore) -> Result:
    # Imports and other agents take numbers that nobody sees, so one that came close calls for a new margin.
    skipped = {
        prefix: _past(seen, LEAST_SKIP)
        for prefix, last in _counters(tx).items()
        if (seen := action.highest.get(prefix[0], 0)) + LEAST_SKIP // 2 > last and seen
    }
    tx.record(Resumed(resumed_at=action.now, counters=skipped))
    taken = [card for card in all_open_cards(tx.db) if int(card.handle[1:]) <= action.highest.get(card.handle[0], 0)]
    reissued = _reissue(tx, taken)
    # The restore's clock may have been wrong about what has run out.
    reassign_cards(tx)
    renew_confirmation(tx, even_if_none=True)
    return reissued


def _reissue(tx: Transaction, cards: Sequence[Card]) -> Reissued:
    for card in cards:
        tx.record(CardClosed(card=card.handle, how="replaced"))
    questions = dict.fromkeys((card.addressee, card.subject) for card in cards)
    for addressee, subject in questions:
        issue_card(tx, addressee, subject)
    return Reissued(len(questions))


def _counters(tx: Transaction) -> dict[str, int]:
    return {row.prefix: row.last for row in tx.db.select(counters)}


def _past(number: int, margin: int) -> int:
    """Rounded up, so that people can see at a glance which numbers are from after the restore."""
    return -(-(number + margin) // LEAST_SKIP) * LEAST_SKIP


FEATURE = Feature(
    tools=(request_confirmation, record_restore, resume_after_restore),
    events=(Restored, Resumed, AuthoritySuspended, AuthorityConfirmed),
    follows=dict.fromkeys((GrantRevoked, Named, Unseated), lambda tx, event: renew_confirmation(tx)),
)
