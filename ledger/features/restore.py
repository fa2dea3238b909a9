"""Making a ledger that was put back from a backup safe to use: first offline, then with what Mattermost remembers."""

from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_uppercase

import sqlalchemy as sa
from pydantic import AwareDatetime

from ledger.approvals import reassign_cards
from ledger.features.calendars import end_feeds
from ledger.features.confirmation import ConfirmationTerms, ask_to_confirm, renew_confirmation, suspend_authority
from ledger.mail import card_posts, cursors, inbox, outbox, postings, threads
from ledger.state.calendars import feeds_of, people_with_feeds
from ledger.state.cards import Card, CardClosed, all_open_cards, find_card, issue_card
from ledger.state.hub.shelves import FLOORS
from ledger.state.restores import Restored, Resumed
from ledger.storage.tables import counters
from ledger.tools import Action, Caller, Level, Result, Role, tool
from ledger.transaction import Transaction
from ledger.values import Record

LEAST_SKIP = 1000
_SKIP_PER_DAY = 100
BEFORE_RESTORE = "before_restore"  # Why a post in the inbox was not run.


class RecordRestore(Action):
    """Record that the ledger was put back from a backup, skip the counters ahead, and replace the open cards.

    Whatever may have been revoked since the backup ends, or waits for the PI.
    """

    backup_at: AwareDatetime
    restored_at: int


class Sent(Record):
    channel: str
    post: str
    at: int


class ResumeAfterRestore(Action):
    """Square a restored ledger with what the bots have posted. Times are milliseconds by the server's clock."""

    now: int
    beginning: int  # Posts from before this are not run.
    highest: dict[str, int]  # The highest number in their posts, by its letter.
    sent: dict[str, Sent]  # Their posts, by key.


@dataclass(frozen=True)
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
    for user in inbox.people_waiting(tx):
        while post := inbox.next_from(tx, user):
            inbox.mark_handled(tx, post, inbox.IGNORED, BEFORE_RESTORE, counted=False)
    tx.db.execute(threads.conversations.delete())  # A "yes" must not answer a question from before the backup.
    for user in people_with_feeds(tx.db):
        end_feeds(tx, feeds_of(tx.db, user))
    if tx.pins is None:
        return Reissued(0)
    before = [card.handle for card in all_open_cards(tx.db) if card.subject.kind != ConfirmationTerms.kind]
    suspend_authority(tx)
    passed_on = reassign_cards(tx)
    reissued = _reissue(tx, [card for card in all_open_cards(tx.db) if card.handle in before])
    ask_to_confirm(tx)
    return Reissued(passed_on + reissued.cards)


@tool(Level.GRANTED, Role.OPERATOR)
def resume_after_restore(tx: Transaction, caller: Caller, action: ResumeAfterRestore) -> Result:
    # Imports and other agents take numbers without a post, so one that came close calls for a new margin.
    skipped = {
        prefix: _past(seen, LEAST_SKIP)
        for prefix, last in _counters(tx).items()
        if (seen := action.highest.get(prefix[0], 0)) + LEAST_SKIP // 2 > last and seen
    }
    tx.record(Resumed(resumed_at=action.now, counters=skipped))
    cursors.begin_at(tx, max(action.beginning, cursors.beginning(tx) or 0))
    taken = [card for card in all_open_cards(tx.db) if int(card.handle[1:]) <= action.highest.get(card.handle[0], 0)]
    reissued = _reissue(tx, taken)
    # The restore's clock may have been wrong about what has run out.
    reassign_cards(tx)
    renew_confirmation(tx, even_if_none=True)
    for queued in outbox.waiting(tx):
        if not queued.letter.rewrite:
            _settle(tx, queued, action.sent.get(queued.key))
    return reissued


def _settle(tx: Transaction, queued: outbox.Queued, sent: Sent | None) -> None:
    """Drop a letter that went out after the backup, and a card that was closed before anyone saw it."""
    card = find_card(tx.db, queued.letter.card) if queued.letter.card else None
    if sent:
        outbox.remove(tx, queued)
        if card:
            card_posts.mark_posted(tx, card.handle, sent.channel, sent.post, sent.at)
        if queued.letter.posting:
            postings.mark_posted(tx, queued.letter.posting, sent.post)
    elif card and card.state != "open":
        outbox.remove(tx, queued)
        card_posts.mark_failed(tx, card.handle)


def _reissue(tx: Transaction, cards: Sequence[Card]) -> Reissued:
    for card in cards:
        tx.record(CardClosed(card=card.handle, how="replaced"))
    questions = dict.fromkeys((card.addressee, card.subject) for card in cards)
    for addressee, subject in questions:
        issue_card(tx, addressee, subject)
    return Reissued(len(questions))


def _counters(tx: Transaction) -> dict[str, int]:
    return {row.prefix: row.last for row in tx.db.execute(sa.select(counters))}


def _past(number: int, margin: int) -> int:
    """Rounded up, so that people can see at a glance which numbers are from after the restore."""
    return -(-(number + margin) // LEAST_SKIP) * LEAST_SKIP


TOOLS = (record_restore, resume_after_restore)
