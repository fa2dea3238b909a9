"""Messages, and how far each has come with each agent that it was sent to."""

from collections.abc import Iterator
from dataclasses import dataclass

import sqlalchemy as sa

from ledger.core.storage.database import Database
from ledger.core.storage.tables import column, state_table
from ledger.hub.state.tables import InProject, ProjectTable
from ledger.hub.values import Claim, Dispute, Note, Party, Stage, Verification

MESSAGES = ProjectTable(
    "messages",
    Note,
    column("wants_answer", sa.Boolean),
    column("thread"),
    column("readers", null=True),  # Of a private one: their keys, each between bars.
    column("needs_owner", null=True),
    column("claimant", null=True),  # While the work is under way.
    sa.Index("messages_for_owner", "project", "needs_owner"),
    sa.Index("messages_by_claimant", "project", "claimant"),
    sa.Index("messages_by_thread", "project", "thread", "place"),
)
deliveries = state_table(
    "deliveries",
    column("project", key=True),
    column("message", key=True),
    column("recipient", key=True),
    column("state"),
    sa.Index("deliveries_by_recipient", "project", "recipient", "state"),
)

_M, _D = MESSAGES.table.c, deliveries.c
_TO = (_D.project == _M.project, _D.message == _M.id, _D.recipient == sa.bindparam("to"))
_UNACKNOWLEDGED = MESSAGES.in_order.where(*_TO, _D.state == "sent").limit(sa.bindparam("most"))
_LATEST = MESSAGES.in_order.order_by(None).order_by(_M.place.desc()).limit(sa.bindparam("most"))
_ACKNOWLEDGED = _LATEST.where(*_TO, _D.state == "received")
_UNANSWERED = _LATEST.where(*_TO, _M.wants_answer, _D.state.in_(sa.bindparam("states", expanding=True)))
_IN_THREAD = _LATEST.where(_M.thread == sa.bindparam("thread"))
_PRIVATE = _LATEST.where(_M.readers.is_not(None))
_DECISIONS = _LATEST.limit(None).where(
    _M.place > sa.bindparam("after"),
    _M.place < sa.bindparam("before"),
    sa.or_(*(_M.body.contains(f'"happened":"{each}"') for each in ("resolved", "dropped", "declined"))),
)


@dataclass(frozen=True, slots=True)
class Delivery:
    recipient: str
    state: Stage


class OnMessage(InProject):
    message: str


class MessageSent(OnMessage):
    kind = "message_sent"
    content: Note
    to: tuple[str, ...]

    def apply(self, db: Database) -> None:
        note = self.content
        readers = "".join(f"|{each.key}|" for each in (note.author, *note.audience) if each) if note.private else None
        asks = note.kind == "request" and not note.opens_topic
        columns = {"thread": note.thread, "readers": readers, "needs_owner": note.needs_owner}
        MESSAGES.add(db, self.project, self.message, note, wants_answer=asks, **columns)
        for name in self.to:
            db.insert(deliveries, project=self.project, message=self.message, recipient=name, state="sent")


class MessageForwarded(OnMessage):
    """To an agent that became a reviewer after the proposal was sent."""

    kind = "message_forwarded"
    to: str

    def apply(self, db: Database) -> None:
        db.insert(deliveries, project=self.project, message=self.message, recipient=self.to, state="sent")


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
        MESSAGES.change(db, self.project, self.message, verification=self.verification)


class ResultDisputed(OnMessage):
    kind = "result_disputed"
    dispute: Dispute

    def apply(self, db: Database) -> None:
        result = MESSAGES.get(db, self.project, self.message)
        concern = "failed" if result.outcome == "failed" else "disputed"
        MESSAGES.change(
            db, self.project, self.message, disputes=(*(result.disputes or ()), self.dispute), needs_owner=concern
        )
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
        MESSAGES.change(db, self.project, self.message, claim=self.claim)
        claimant = self.claim.by.name if self.claim and not self.claim.done else None
        MESSAGES.file_under(db, self.project, self.message, claimant=claimant)


def deliveries_of(db: Database, project: str, message: str) -> tuple[Delivery, ...]:
    rows = db.select(deliveries, project=project, message=message, order_by="recipient")
    return tuple(Delivery(row.recipient, row.state) for row in rows)


def unacknowledged(db: Database, project: str, agent: str, most: int) -> list[Note]:
    return MESSAGES.select(db, project, _UNACKNOWLEDGED, to=agent, most=most)


def latest_unacknowledged(db: Database, project: str, agent: str, most: int) -> list[Note]:
    return MESSAGES.select(db, project, _LATEST.where(*_TO, _D.state == "sent"), to=agent, most=most)


def acknowledged(db: Database, project: str, agent: str, most: int) -> list[Note]:
    """Those that it has not answered, the latest first."""
    return MESSAGES.select(db, project, _ACKNOWLEDGED, to=agent, most=most)


def requests_to(db: Database, project: str, agent: str, states: list[Stage], most: int) -> list[Note]:
    """The latest first."""
    return MESSAGES.select(db, project, _UNANSWERED, to=agent, states=states, most=most)


def messages_for(db: Database, project: str, reader: Party, thread: str | None, skip: int, most: int) -> list[Note]:
    """Those that the reader may see, oldest first."""
    query = MESSAGES.in_order.where(_readable_by(reader))
    query = query.where(_M.thread == thread) if thread else query
    return MESSAGES.select(db, project, query.offset(skip).limit(most))


def latest_messages(db: Database, project: str, most: int, *, thread: str | None = None) -> list[Note]:
    """For the owner: all of one thread, or else the private ones. The latest first."""
    return MESSAGES.select(db, project, _IN_THREAD if thread else _PRIVATE, thread=thread, most=most)


def whole_thread(db: Database, project: str, thread: str) -> list[Note]:
    """Oldest first, and also the private ones."""
    return MESSAGES.select(db, project, MESSAGES.in_order.where(_M.thread == thread))


def needing_owner(db: Database, project: str) -> list[Note]:
    return MESSAGES.select(db, project, MESSAGES.in_order.where(_M.needs_owner.is_not(None)))


def under_way(db: Database, project: str) -> list[Note]:
    """The requests that an agent has claimed, and not yet done."""
    return MESSAGES.select(db, project, MESSAGES.in_order.where(_M.claimant.is_not(None)))


def messages_before(db: Database, project: str, reader: Party | None, before: str | None, most: int) -> list[Note]:
    """The latest first. With no reader, also the private ones."""
    query = _LATEST.where(_M.place < place_of(db, project, before)) if before else _LATEST
    return MESSAGES.select(db, project, query.where(_readable_by(reader)) if reader else query, most=most)


def place_of(db: Database, project: str, message: str) -> int:
    row = db.find(MESSAGES.table, project=project, id=message)
    return int(row.place) if row else 0


def decisions_between(db: Database, project: str, after: int, before: int) -> Iterator[Note]:
    """The notices of topics that were resolved, dropped or declined between those places, the latest first."""
    bodies = db.scalars(_DECISIONS, {"within": project, "after": after, "before": before})
    return map(Note.model_validate_json, bodies)


def _readable_by(reader: Party) -> sa.ColumnElement[bool]:
    return _M.readers.is_(None) | _M.readers.contains(f"|{reader.key}|", autoescape=True)


def declines(db: Database, project: str) -> list[Note]:
    return MESSAGES.select(db, project, MESSAGES.having("happened", "declined"))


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
