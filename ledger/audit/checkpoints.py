"""Checks that each checkpoint which was kept outside the ledger still matches the event log."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from ledger.audit.chain import Broken, checked_head, hash_of, head_of
from ledger.audit.signing import Checkpoint, SigningKey
from ledger.core.restores import Restore, all_restores
from ledger.core.transaction import Transaction
from ledger.core.values import stamp


class Unproven(Exception):
    """The checkpoints do not bear the ledger out, though it may be sound. The message names the next step."""


@dataclass(frozen=True, slots=True)
class KeptCheckpoint:
    line: str
    source: str  # Where it was found, fit for a message.
    posted_at: int | None = None  # Milliseconds, by the server's clock.


@dataclass(slots=True)
class Findings:
    held: int = 0
    newest: int = 0  # The last event that a checkpoint vouches for.
    unsigned: int = 0  # Of those, the ones whose signature was not checked.
    gaps: Counter[Restore] = field(default_factory=Counter)


def sign_head(tx: Transaction, key: SigningKey) -> str:
    head = checked_head(tx)
    return key.checkpoint(head.seq, head.hash, max((each.restored_at for each in all_restores(tx.db)), default=0))


def describe(restore: Restore) -> str:
    when = stamp(datetime.fromtimestamp(restore.restored_at / 1000, UTC))
    return f"the restore at {when} (event {restore.backup_seq + 1}) of the backup from {stamp(restore.backup_at)}"


def check_checkpoints(
    tx: Transaction,
    key: SigningKey,
    all_kept: Iterable[KeptCheckpoint],
    *,
    accept_gap: bool = False,
    key_replaced_at: int | None = None,
) -> Findings:
    """For a ledger that has passed `audit.verify`.

    Raises `Broken` if a checkpoint shows that it was changed. That comes first, so a forgery cannot hide it.
    Otherwise raises `Unproven` for a checkpoint that is not ours, or one that a restore lost.
    """
    findings, restores, last = Findings(), all_restores(tx.db), head_of(tx).seq
    parsed = [(kept, Checkpoint.parse(kept.line)) for kept in all_kept]
    foreign: list[tuple[KeptCheckpoint, Checkpoint]] = []
    for kept, checkpoint in sorted(((w, c) for w, c in parsed if c), key=lambda pair: pair[1].seq):
        signed = key.signed(checkpoint)
        if not signed and (key_replaced_at is None or checkpoint.seq > key_replaced_at):
            foreign.append((kept, checkpoint))
        elif checkpoint.hash == hash_of(tx, checkpoint.seq):
            findings.held, findings.newest = findings.held + 1, checkpoint.seq
            findings.unsigned += not signed
        elif restore := _lost_in(restores, kept, checkpoint):
            findings.gaps[restore] += 1
        else:
            raise _contradicted(kept, checkpoint, findings.newest, last)
    if garbled := next((kept for kept, checkpoint in parsed if checkpoint is None), None):
        raise Unproven(f"{garbled.source}: it is not a checkpoint, or it was altered. Compare it with another copy")
    if foreign:
        raise _not_ours(tx, foreign)
    if findings.gaps and not accept_gap:
        restore, count = next(iter(findings.gaps.items()))
        raise Unproven(
            f"event {restore.backup_seq + 1}: {describe(restore)} lost events that {count} checkpoint(s) vouch for. "
            "If you know of that restore, add --accept-restore-gap"
        )
    return findings


def _lost_in(restores: Sequence[Restore], kept: KeptCheckpoint, checkpoint: Checkpoint) -> Restore | None:
    """A restore explains only a checkpoint that was made after its backup and before itself."""
    for restore in restores:
        posted_before = kept.posted_at is None or kept.posted_at <= (restore.resumed_at or restore.restored_at)
        if checkpoint.seq > restore.backup_seq and checkpoint.era < restore.restored_at and posted_before:
            return restore
    return None


def _contradicted(kept: KeptCheckpoint, checkpoint: Checkpoint, good: int, last: int) -> Broken:
    if checkpoint.seq > last:
        return Broken(
            f"event {last + 1}: it is missing, though {kept.source} vouches for event {checkpoint.seq}; "
            "the ledger was cut short, or an old copy was put back"
        )
    since = "there" if good + 1 >= checkpoint.seq else f"there or earlier, from event {good + 1} at the earliest"
    return Broken(
        f"event {checkpoint.seq}: it is not the one that {kept.source} vouches for; the chain was rewritten {since}"
    )


def _not_ours(tx: Transaction, foreign: Sequence[tuple[KeptCheckpoint, Checkpoint]]) -> Unproven:
    kept, checkpoint = foreign[0]
    agrees = "agrees with" if checkpoint.hash == hash_of(tx, checkpoint.seq) else "contradicts"
    return Unproven(
        f"event {checkpoint.seq}: {kept.source} {agrees} the ledger, but lacks this key's signature "
        f"({len(foreign)} in all). It is forged or altered, or the key was replaced. Set LQ_KEY_FILE to the key that "
        f"signed it; only if that is lost, add --key-replaced-at {foreign[-1][1].seq}"
    )
