"""What a move to another database leaves in both ledgers, so that at most one of them is ever in use.

The one that is out of use has no `head` row. Every writer locks that row, so it also stops a process that has the
ledger open already, and an earlier version of LabQuorum.
"""

from typing import Literal

from ledger.core.errors import LedgerError
from ledger.core.notes import notes
from ledger.core.storage.database import Database
from ledger.core.storage.tables import head
from ledger.core.values import Record

_NOTE = "move"

Stage = Literal["copied", "retired", "arrived"]


class Move(Record):
    id: str
    origin: str  # Neither has its password.
    destination: str
    seq: int  # The head of the chain that was moved.
    hash: str
    stage: Stage = "copied"  # The old ledger is `retired`. The new one is `copied` before that, and `arrived` after.


class Retired(LedgerError):
    def __init__(self, move: Move) -> None:
        super().__init__(
            f"The ledger at {move.origin} has moved to {move.destination}. Set LQ_DATABASE_URL to that. "
            "If the move was interrupted, run `lq move-ledger` with the same URL again."
        )
        self.move = move


def last_move(db: Database) -> Move | None:
    row = db.find(notes, name=_NOTE)
    return Move.model_validate_json(row.value) if row else None


def mark(db: Database, move: Move, stage: Stage) -> None:
    db.upsert(notes, name=_NOTE, value=move.model_copy(update={"stage": stage}).model_dump_json())
    if stage == "arrived":
        db.insert(head, id=1, seq=move.seq, hash=move.hash)
    else:
        db.delete(head)


def refuse_if_out_of_use(db: Database) -> None:
    move = last_move(db)
    if move and move.stage == "retired":
        raise Retired(move)
    if move and move.stage == "copied":
        raise LedgerError(
            f"{move.destination} holds a copy from a move that was interrupted. "
            f"Set LQ_DATABASE_URL back to {move.origin}, and run `lq move-ledger` again."
        )
