"""How the last verification ended. It is kept in the ledger, so it is a reminder and no proof."""

from datetime import datetime

from ledger.core import notes
from ledger.core.transaction import Transaction
from ledger.core.values import Record


class Audit(Record):
    at: datetime
    events: int = 0
    problem: str | None = None


def note_audit(tx: Transaction, events: int = 0, problem: str | None = None) -> None:
    notes.leave(tx, notes.AUDITED, Audit(at=tx.now, events=events, problem=problem).model_dump_json())


def last_audit(tx: Transaction) -> Audit | None:
    noted = notes.read_all(tx).get(notes.AUDITED)
    return Audit.model_validate_json(noted) if noted else None
