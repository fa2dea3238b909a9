"""Messages, and how far each has come with each agent that it was sent to."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa

from ledger.core.storage.database import Database
from ledger.core.storage.tables import column, state_table
from ledger.hub.state.tables import InProject, ProjectTable, index_where
from ledger.hub.state.topics import TOPICS
from ledger.hub.state.words import ALWAYS_READ, WordIndex, keys_of
from ledger.hub.values import Claim, Dispute, Note, Party, Stage, Topic, Verification

MESSAGES = ProjectTable(
    "messages",
    Note,
    column("thread"),
    column("readers", null=True),  # Of a private one: their keys, each between bars.
    column("needs_owner", null=True),
    column("claimant", null=True),  # While the work is under way.
    column("proposes", sa.BigInteger, null=True),  # Of a proposal: its revision.
    index_where("proposes IS NOT NULL", "messages_proposing", "thread", "project", "place"),
    index_where("needs_owner IS NOT NULL", "messages_for_owner", "project", "place"),
    index_where("claimant IS NOT NULL", "messages_claimed", "project", "place"),
    index_where("readers IS NOT NULL", "messages_private", "project", "place", "readers"),
    sa.Index("messages_by_thread", "project", "thread", "place"),
)
deliveries = state_table(
    "deliveries",
    column("project", key=True),
    column("message", key=True),
    column("recipient", key=True),
    column("state"),
    column("place", sa.BigInteger),  # The message's.
    column("calls_for", null=True),
    sa.Index("deliveries_in_order", "project", "recipient", "state", "place"),
    sa.Index("deliveries_by_call", "project", "recipient", "calls_for", "state", "place"),
)

# What a message still asks of its recipients: a request that is not done, a result that is only claimed, a comment.
Call = Literal["answer", "check", "heed"]
# The labels of the decisions' notices.
BY_AGENT, BY_OWNER = "#by_agent", "#by_owner"
LOOKED_THROUGH = 200  # Of the messages that wait for one agent, the latest so many count.

_M, _D = MESSAGES.table.c, deliveries.c
_BODY = sa.select(_M.body).where(_M.project == _D.project, _M.id == _D.message).scalar_subquery()
_TO = (_D.project == sa.bindparam("within"), _D.recipient == sa.bindparam("to"), _D.state == sa.bindparam("state"))
_DELIVERED = sa.select(_BODY).select_from(deliveries).where(*_TO).limit(sa.bindparam("most"))
_FIRST_DELIVERED = _DELIVERED.order_by(_D.place)
_LAST_DELIVERED = _DELIVERED.order_by(_D.place.desc())
_CALLING_FOR = _LAST_DELIVERED.where(_D.calls_for == sa.bindparam("call"))
_COUNT_DELIVERED = sa.select(sa.func.count()).where(*_TO)

# Not with LIKE, which ignores case on SQLite.
_IS_HIDDEN = _M.readers.is_not(None) & (sa.func.replace(_M.readers, sa.bindparam("reader"), "") == _M.readers)
_IN_THREAD, _IS_EARLIER = _M.thread == sa.bindparam("thread"), _M.place < sa.bindparam("before")
_COUNT = sa.select(sa.func.count()).where(_M.project == sa.bindparam("within"))
_COUNT_HIDDEN = _COUNT.where(_IS_HIDDEN, _IS_EARLIER)
_COUNT_PRIVATE = _COUNT.where(_M.readers.is_not(None))
_COUNT_IN_THREAD = _COUNT.where(_IN_THREAD, ~_IS_HIDDEN)
_AFTER = MESSAGES.in_order.where(_M.place > sa.bindparam("after"), ~_IS_HIDDEN).limit(sa.bindparam("most"))
_AFTER_IN_THREAD = _AFTER.where(_IN_THREAD)
_ALL_BEFORE = MESSAGES.latest.where(_IS_EARLIER)
_BEFORE = _ALL_BEFORE.where(~_IS_HIDDEN)
_THREAD = MESSAGES.in_order.where(_IN_THREAD)
_PRIVATE = MESSAGES.latest.where(_M.readers.is_not(None))
_FOR_OWNER = MESSAGES.in_order.where(_M.needs_owner.is_not(None))
_CLAIMED = MESSAGES.in_order.where(_M.claimant.is_not(None))
_IN_THREADS = _M.thread.in_(sa.bindparam("threads", expanding=True))
_PROPOSALS = MESSAGES.in_order.where(_IN_THREADS, _M.proposes.is_not(None)).order_by(None).order_by(_M.thread, _M.place)


@dataclass(frozen=True, slots=True)
class Delivery:
    recipient: str
    state: Stage


def searched_text(notice: Note, topic: Topic) -> str:
    """Of a decision."""
    made = topic.proposal
    said = (topic.title, notice.text, made and made.text, made and made.undo)
    return " ".join((topic.id, notice.author.name if notice.author else "", *(each.raw for each in said if each)))


def _texts_at(db: Database, project: str, places: Collection[int]) -> dict[int, str]:
    notices = MESSAGES.at(db, project, places)
    return {place: searched_text(each, TOPICS.get(db, project, each.thread)) for place, each in notices.items()}


DECISION_WORDS = WordIndex("decisions", _texts_at)


def _calls_for(note: Note) -> Call | None:
    if note.kind == "request":
        return None if note.opens_topic or (note.claim and note.claim.done) else "answer"
    return "heed" if note.kind == "comment" else "check" if note.status == "claimed" else None


class OnMessage(InProject):
    message: str

    def _change(self, db: Database, **fields: object) -> None:
        calls_for = _calls_for(MESSAGES.change(db, self.project, self.message, **fields))
        db.update(deliveries, {"project": self.project, "message": self.message}, calls_for=calls_for)

    def _deliver(self, db: Database, note: Note, place: int, to: str) -> None:
        about = {"place": place, "calls_for": _calls_for(note)}
        db.insert(deliveries, project=self.project, message=self.message, recipient=to, state="sent", **about)


class MessageSent(OnMessage):
    kind = "message_sent"
    content: Note
    to: tuple[str, ...]

    def apply(self, db: Database) -> None:
        note = self.content
        readers = "".join(_key(each) for each in (note.author, *note.audience) if each) if note.private else None
        columns = {"thread": note.thread, "readers": readers, "needs_owner": note.needs_owner}
        proposes = note.revision if note.kind == "proposal" else None
        place = MESSAGES.add(db, self.project, self.message, note, proposes=proposes, **columns)
        for name in self.to:
            self._deliver(db, note, place, name)
        if note.happened in ("resolved", "dropped", "declined"):
            text = searched_text(note, TOPICS.get(db, self.project, note.thread))
            keys = {ALWAYS_READ} if note.happened == "declined" else keys_of(text)  # Its topic may yet be revised.
            label = BY_AGENT if note.author and not note.author.user else BY_OWNER
            DECISION_WORDS.refile(db, self.project, place, set(), {label, *keys})


class MessageForwarded(OnMessage):
    """To an agent that became a reviewer after the proposal was sent."""

    kind = "message_forwarded"
    to: str

    def apply(self, db: Database) -> None:
        note = MESSAGES.get(db, self.project, self.message)
        self._deliver(db, note, MESSAGES.place_of(db, self.project, self.message), self.to)


class DeliveryAdvanced(OnMessage):
    kind = "delivery_advanced"
    recipient: str
    state: Stage

    def apply(self, db: Database) -> None:
        which = {"project": self.project, "message": self.message, "recipient": self.recipient}
        db.update(deliveries, which, state=self.state)


class ResultVerified(OnMessage):
    kind = "result_verified"
    verification: Verification

    def apply(self, db: Database) -> None:
        self._change(db, verification=self.verification)


class ResultDisputed(OnMessage):
    kind = "result_disputed"
    dispute: Dispute

    def apply(self, db: Database) -> None:
        result = MESSAGES.get(db, self.project, self.message)
        concern = "failed" if result.outcome == "failed" else "disputed"
        self._change(db, disputes=(*(result.disputes or ()), self.dispute), needs_owner=concern)
        MESSAGES.file_under(db, self.project, self.message, needs_owner=concern)


class MessageAttended(OnMessage):
    """It needs the owner no longer."""

    kind = "message_attended"
    mended_by: str | None = None  # The verified result that made it good.

    def apply(self, db: Database) -> None:
        MESSAGES.change(db, self.project, self.message, needs_owner=None)
        MESSAGES.file_under(db, self.project, self.message, needs_owner=None)


class FailureReturned(OnMessage):
    """The result that made it good is disputed."""

    kind = "failure_returned"

    def apply(self, db: Database) -> None:
        MESSAGES.change(db, self.project, self.message, needs_owner="failed")
        MESSAGES.file_under(db, self.project, self.message, needs_owner="failed")


class ClaimChanged(OnMessage):
    kind = "claim_changed"
    claim: Claim | None = None

    def apply(self, db: Database) -> None:
        self._change(db, claim=self.claim)
        claimant = self.claim.by.name if self.claim and not self.claim.done else None
        MESSAGES.file_under(db, self.project, self.message, claimant=claimant)


def deliveries_of(db: Database, project: str, message: str) -> tuple[Delivery, ...]:
    rows = db.select(deliveries, project=project, message=message, order_by="recipient")
    return tuple(Delivery(row.recipient, row.state) for row in rows)


def first_unacknowledged(db: Database, project: str, agent: str, most: int) -> list[Note]:
    return MESSAGES.select(db, project, _FIRST_DELIVERED, to=agent, state="sent", most=most)


def latest_unacknowledged(db: Database, project: str, agent: str) -> list[Note]:
    return MESSAGES.select(db, project, _LAST_DELIVERED, to=agent, state="sent", most=LOOKED_THROUGH)


def count_unacknowledged(db: Database, project: str, agent: str) -> int:
    return int(db.scalar(_COUNT_DELIVERED, {"within": project, "to": agent, "state": "sent"}))


def calling_for(
    db: Database, project: str, agent: str, call: Call, state: Stage, most: int = LOOKED_THROUGH
) -> list[Note]:
    """The latest first."""
    return MESSAGES.select(db, project, _CALLING_FOR, to=agent, call=call, state=state, most=most)


def messages_after(db: Database, project: str, reader: Party, thread: str | None, after: int, most: int) -> list[Note]:
    """Those that the reader may see after that place, oldest first."""
    query, within = (_AFTER_IN_THREAD, {"thread": thread}) if thread else (_AFTER, {})
    return MESSAGES.select(db, project, query, reader=_key(reader), after=after, most=most, **within)


def messages_before(db: Database, project: str, reader: Party | None, before: int, most: int) -> list[Note]:
    """The latest first. With no reader, also the private ones."""
    if reader is None:
        return MESSAGES.select(db, project, _ALL_BEFORE, before=before, most=most)
    return MESSAGES.select(db, project, _BEFORE, reader=_key(reader), before=before, most=most)


def count_before(db: Database, project: str, reader: Party | None, before: int) -> int:
    hidden = db.scalar(_COUNT_HIDDEN, {"within": project, "reader": _key(reader), "before": before}) if reader else 0
    return max(0, before - 1 - int(hidden))


def count_readable(db: Database, project: str, reader: Party, thread: str | None) -> int:
    if thread is None:
        return count_before(db, project, reader, MESSAGES.count(db, project) + 1)
    return int(db.scalar(_COUNT_IN_THREAD, {"within": project, "reader": _key(reader), "thread": thread}))


def latest_private(db: Database, project: str, most: int) -> list[Note]:
    """Of the private ones, the latest first."""
    return MESSAGES.select(db, project, _PRIVATE, most=most)


def count_private(db: Database, project: str) -> int:
    return int(db.scalar(_COUNT_PRIVATE, {"within": project}))


def whole_thread(db: Database, project: str, thread: str) -> list[Note]:
    """Oldest first, and also the private ones."""
    return MESSAGES.select(db, project, _THREAD, thread=thread)


def proposals_in(db: Database, project: str, topics: Collection[str]) -> list[Note]:
    """Every revision, by topic."""
    return MESSAGES.select(db, project, _PROPOSALS, threads=[*topics])


def needing_owner(db: Database, project: str) -> list[Note]:
    return MESSAGES.select(db, project, _FOR_OWNER)


def under_way(db: Database, project: str) -> list[Note]:
    """The requests that an agent has claimed, and not yet done."""
    return MESSAGES.select(db, project, _CLAIMED)


def _key(reader: Party) -> str:
    return f"|{reader.key}|"


EVENTS = (
    MessageSent,
    MessageForwarded,
    DeliveryAdvanced,
    ResultVerified,
    ResultDisputed,
    MessageAttended,
    FailureReturned,
    ClaimChanged,
)
