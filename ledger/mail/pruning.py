"""Forgets what the doors keep outside the chain, once it is too old to matter. Some rows at a time, so nobody waits."""

from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from ledger.booking.calendar import asks, bookings
from ledger.cards.state import cards
from ledger.core.history import last_before
from ledger.core.storage.tables import Time
from ledger.core.transaction import Transaction
from ledger.hub.state.topics import TOPICS
from ledger.mail import cursors, outbox
from ledger.mail.card_posts import card_posts
from ledger.mail.inbox import inbox
from ledger.mail.postings import postings
from ledger.mail.threads import conversations, request_threads
from ledger.people.sessions.state import IDLE, sessions

KEPT_FOR = timedelta(days=90)
_TAKEN_IN_FOR = timedelta(days=60)
# A post is remembered this much longer than it could be taken in. A late answer to it is read for as long, and would
# otherwise look like one from a newer copy of the ledger.
_MARGIN = KEPT_FOR - _TAKEN_IN_FOR
_AT_ONCE = 500

_BEFORE = sa.bindparam("before", type_=Time)


def _among(table: sa.Table, *wanted: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
    key = list(table.primary_key)
    return sa.tuple_(*key).in_(sa.select(*key).where(*wanted).limit(_AT_ONCE).correlate(None))


def _some(table: sa.Table, *old: sa.ColumnElement[bool]) -> sa.Executable:
    return table.delete().where(_among(table, *old)).returning(*table.primary_key)


def _is_over(table: sa.Table) -> sa.ColumnElement[bool]:
    return ~sa.exists().where(table.c.request == request_threads.c.request, table.c.end >= _BEFORE)


_POSTS = _some(
    inbox, inbox.c.outcome.is_not(None), inbox.c.received_at < _BEFORE, inbox.c.written_at < sa.bindparam("written")
)
_THREADS = _some(request_threads, request_threads.c.event < sa.bindparam("old"), _is_over(bookings), _is_over(asks))
_CARDS = _some(
    card_posts,
    sa.exists().where(cards.c.handle == card_posts.c.handle, cards.c.state != "open", cards.c.issued_at < _BEFORE),
)
_GIVEN_UP = _some(outbox.outbox, outbox.outbox.c.failure.is_not(None), outbox.outbox.c.queued_at < _BEFORE)
_POSTINGS = _some(postings, postings.c.noted_at < _BEFORE)
# A topic's first post is never forgotten: its thread takes results and disputes long after it is resolved.
# Any other posting with no date is from a release that kept none, and its days are counted from now.
_FIRST_POSTS = sa.select("hub/" + TOPICS.table.c.project + "/" + TOPICS.table.c.id)
_UNDATED = (
    postings.update()
    .where(_among(postings, postings.c.noted_at.is_(None), postings.c.name.not_in(_FIRST_POSTS)))
    .values(noted_at=sa.bindparam("now", type_=Time))
    .returning(postings.c.name)
)
_TALK = _some(conversations, conversations.c.expires_at < _BEFORE)
_SESSIONS = _some(sessions, sessions.c.seen_at < _BEFORE)


def prune(tx: Transaction) -> bool:
    """Returns whether there may be more."""
    old = {"before": tx.now - KEPT_FOR}
    forgotten = min(old["before"], datetime.fromtimestamp(_stop_taking_in(tx) / 1000, UTC) - _MARGIN)
    steps: list[tuple[sa.Executable, dict[str, object]]] = [
        (_POSTS, {"before": forgotten, "written": round(forgotten.timestamp() * 1000)}),
        (_THREADS, {**old, "old": last_before(tx.db, old["before"])}),
        (_GIVEN_UP, {**old}),
        (_UNDATED, {"now": tx.now}),
        (_POSTINGS, {**old}),
        (_TALK, {"before": tx.now}),
        (_SESSIONS, {"before": tx.now - IDLE}),
    ]
    if not outbox.backlog(tx)[0]:  # A card that has just closed may be waiting to be rewritten.
        steps.append((_CARDS, {**old}))
    return any(len(tx.db.execute(statement, values)) == _AT_ONCE for statement, values in steps)


def _stop_taking_in(tx: Transaction) -> int:
    """Returns a time before which no post is taken in any more. It goes by the newest post, so downtime loses none."""
    now, beginning = round(tx.now.timestamp() * 1000), cursors.beginning(tx)
    if beginning is None:
        return now
    newest = max(cursors.positions(tx).values(), default=beginning)
    cursors.begin_at(tx, later := max(beginning, min(newest, now) - _TAKEN_IN_FOR // timedelta(milliseconds=1)))
    return later
