"""Holding the ledger against what the bots have posted, which an old copy of it cannot take back."""

from collections.abc import Sequence
from datetime import timedelta

from adapters.mattermost.wire import Post
from ledger import witnesses
from ledger.audit import Broken
from ledger.checkpoints import SigningKey
from ledger.errors import LedgerError
from ledger.mail import cursors
from ledger.state.requests import find_request
from ledger.state.restores import not_yet_resumed
from ledger.transaction import Transaction
from ledger.values import RequestId
from ledger.witnesses import Witness

_RESTORE = (
    "Stop `lq run`, move this ledger away, and put the right one back or `lq restore` the newest backup. "
    "If there is neither, make a backup of this one first, and restore that."
)


def witness_on(post: Post) -> Witness | None:
    line = post.labquorum.get("checkpoint")
    # A card becomes a receipt when it is rewritten.
    return None if line is None else Witness(line, f"post {post.id}", max(post.created_at, post.edited_at))


def read_from(tx: Transaction, overlap: timedelta) -> int | None:
    """The server's time that long before the last post that the ledger knows of; None if none can concern it yet.

    Posts from before its first run belong to another ledger, and those before a restore are known to be lost.
    """
    beginning = cursors.beginning(tx)
    if beginning is None or not_yet_resumed(tx.db):
        return None
    latest = max(cursors.positions(tx).values(), default=beginning)
    return max(beginning + 1, latest - overlap // timedelta(milliseconds=1))


def check(tx: Transaction, key: SigningKey, posts: Sequence[Post]) -> int:
    """Returns how many receipts agree. The posts must have been fetched before the transaction began.

    Raises `LedgerError` if they tell of something that the ledger lacks, and `Unproven` if a receipt is not ours.
    """
    read = {*cursors.positions(tx), *([tx.pins.channel] if tx.pins else [])}
    for post in (each for each in posts if each.channel in read):  # Elsewhere, another ledger may have used the bots.
        request = post.labquorum.get("request")
        if request and post.labquorum.get("outcome") == "pending" and not find_request(tx.db, RequestId(request)):
            raise LedgerError(f"The ledger is an old copy: it lacks {request}, which post {post.id} names. {_RESTORE}")
    try:
        return witnesses.check(tx, key, filter(None, map(witness_on, posts))).held
    except Broken as broken:
        raise LedgerError(f"The ledger is an old copy, or was altered. It fails at {broken}. {_RESTORE}") from None
