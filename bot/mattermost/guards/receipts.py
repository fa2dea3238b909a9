"""Checks the ledger against what the bots have posted, which an old copy of it cannot take back."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import timedelta

from adapters.mattermost.own_posts import own_posts
from adapters.mattermost.wire import Post
from bot.chat.wording.bots import Bot
from bot.mattermost.arrival import as_both_bots, identify_both
from config.settings import Connection
from ledger.audit.chain import Broken
from ledger.audit.checkpoints import KeptCheckpoint, check_checkpoints
from ledger.audit.signing import SigningKey
from ledger.core.errors import LedgerError
from ledger.core.restores import not_yet_resumed
from ledger.core.transaction import Transaction
from ledger.hub.state.messages import MESSAGES
from ledger.hub.state.topics import TOPICS
from ledger.mail import cursors, inbox
from ledger.people.projects import all_projects

_NUMBERED = ("request", "card", "grant", "fault", "outage", "wait")
_RESTORE = (
    "Stop `lq run`, move this ledger away, and put the right one back or `lq restore` the newest backup. "
    "If there is neither, make a backup of this one first, and restore that."
)


def checkpoint_on(post: Post) -> KeptCheckpoint | None:
    line = post.labquorum.get("checkpoint")
    # A card becomes a receipt when it is rewritten.
    return None if line is None else KeptCheckpoint(line, f"post {post.id}", max(post.created_at, post.edited_at))


def read_from(tx: Transaction, overlap: timedelta) -> int | None:
    """The server's time that long before the last post that the ledger knows of; None if none can concern it yet.

    Posts from before its first run belong to another ledger, and those before a restore are known to be lost.
    """
    beginning = cursors.beginning(tx)
    if beginning is None or not_yet_resumed(tx.db):
        return None
    latest = max(cursors.positions(tx).values(), default=beginning)
    return max(beginning + 1, latest - overlap // timedelta(milliseconds=1))


def check(tx: Transaction, key: SigningKey, posts: Sequence[Post], direct: Collection[str]) -> int:
    """Returns how many receipts agree. The posts must have been fetched before the transaction began.

    Raises `LedgerError` if they tell of something that the ledger lacks, and `Unproven` if a receipt is not ours.
    """
    read = {*direct, *(each.channel for each in all_projects(tx))}
    for post in (each for each in posts if each.channel in read):  # Elsewhere, another ledger may have used the bots.
        if lacking := _unknown_in(tx, post.labquorum):
            raise LedgerError(f"The ledger is an old copy: it lacks {lacking}, which post {post.id} names. {_RESTORE}")
    try:
        return check_checkpoints(tx, key, filter(None, map(checkpoint_on, posts))).held
    except Broken as broken:
        raise LedgerError(f"The ledger is an old copy, or was altered. It fails at {broken}. {_RESTORE}") from None


def _unknown_in(tx: Transaction, props: Mapping[str, str]) -> str | None:
    """An id that the ledger has not given out, or a post that it has not answered."""
    for name in (props.get(kind, "") for kind in _NUMBERED):
        if re.fullmatch("[A-Z][0-9]{1,12}", name) and int(name[1:]) > tx.last_number(name[0]):
            return name
    for kind, table in (("topic", TOPICS), ("message", MESSAGES)):
        if kind in props and "project" in props and not table.find(tx.db, props["project"], props[kind]):
            return props[kind]
    if (asked := props.get("reply_to")) and not ((fate := inbox.fate(tx, asked)) and fate.outcome):
        return f"its answer to post {asked}"
    return None


async def fetch_checkpoints(
    connection: Connection, progress: Callable[[int], None]
) -> tuple[list[KeptCheckpoint], int]:
    """Those on all of the bots' posts, and the time up to which the server hides posts, or 0."""
    async with as_both_bots(connection) as clients:
        await identify_both(clients)
        found, read = [], 0
        async for post in own_posts(clients.values()):
            found += [kept] if (kept := checkpoint_on(post)) else []
            progress(read := read + 1)
        return found, clients[Bot.PROPOSER].server.hidden_until
