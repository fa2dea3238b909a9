"""Topics: what was proposed, reviewed, objected to and resolved."""

from datetime import datetime, timedelta

import sqlalchemy as sa

from ledger.core.events import text_of
from ledger.core.storage.database import Database
from ledger.core.storage.tables import Time, column, flag
from ledger.core.values import Record, UserText
from ledger.hub.gate import Concern, State
from ledger.hub.state.tables import InProject, ProjectTable
from ledger.hub.values import Objection, Party, Proposal, Resolution, Review, Setback, Topic

TOPICS = ProjectTable(
    "topics",
    Topic,
    column("resolved_at", Time, null=True),
    column("watched", sa.Boolean),  # Unresolved, or still waiting for a verified result.
    column("noted", null=True),
    column("look_at", Time, null=True),
    flag("refused"),  # The owner has dropped it, or declined one of its revisions.
    sa.Index("topics_watched", "project", "watched", "place"),
    sa.Index("topics_refused", "project", "refused", "place"),
    sa.Index("topics_by_resolution", "project", "resolved_at", "place"),
    sa.Index("topics_by_look", "look_at"),
)

_C = TOPICS.table.c
_WATCHED = TOPICS.in_order.where(_C.watched)
_UNRESOLVED = TOPICS.in_order.where(_C.resolved_at.is_(None))
_REFUSED = sa.select(_C.id).where(_C.project == sa.bindparam("within"), _C.refused)
_COUNT_UNRESOLVED = _UNRESOLVED.with_only_columns(sa.func.count()).order_by(None)
_RESOLVED = TOPICS.latest.where(_C.resolved_at.is_not(None)).order_by(None).offset(sa.bindparam("skip"))
_PAGE = _RESOLVED.order_by(_C.resolved_at.desc(), _C.place.desc())
_NOTED = sa.select(_C.id, _C.noted).where(_C.watched, _C.project == sa.bindparam("within"), _C.noted.is_not(None))
_DUE = sa.select(_C.project).where(_C.look_at <= sa.bindparam("now"))


class Noted(Record):
    """What people were last shown of a topic's standing. The gate never reads it."""

    state: State
    concern: Concern | None = None
    required: tuple[str, ...]
    unavailable: tuple[str, ...]
    look_at: datetime | None = None


class OnTopic(InProject):
    topic: str

    def _current(self, db: Database) -> Topic:
        return TOPICS.get(db, self.project, self.topic)

    def _change(self, db: Database, **fields: object) -> None:
        TOPICS.change(db, self.project, self.topic, **fields)


class TopicOpened(OnTopic):
    kind = "topic_opened"
    content: Topic

    def apply(self, db: Database) -> None:
        TOPICS.add(db, self.project, self.topic, self.content, watched=True)


class ProposalMade(OnTopic):
    kind = "proposal_made"
    proposal: Proposal
    earlier_changes: tuple[Review, ...] | None = None

    def apply(self, db: Database) -> None:
        ends = self.proposal.at + timedelta(minutes=self._current(db).period_minutes)
        afresh = {"reviews": (), "period_ends": ends, "owners_card": None}
        self._change(db, proposal=self.proposal, earlier_changes=self.earlier_changes, **afresh)


class ProposalReviewed(OnTopic):
    kind = "proposal_reviewed"
    review: Review

    def apply(self, db: Database) -> None:
        others = (each for each in self._current(db).reviews if each.by.key != self.review.by.key)
        self._change(db, reviews=(*others, self.review))


class ObjectionRaised(OnTopic):
    kind = "objection_raised"
    objection: Objection

    def apply(self, db: Database) -> None:
        self._change(db, objections=(*self._current(db).objections, self.objection))


class ObjectionEnded(OnTopic):
    kind = "objection_ended"
    objection: str
    overruled: bool

    def apply(self, db: Database) -> None:
        topic = self._current(db)
        left = tuple(each for each in topic.objections if each.id != self.objection)
        closed = (each for each in topic.objections if each.id == self.objection and self.overruled)
        self._change(db, objections=left, overruled=(*topic.overruled, *closed))


class ChangesOverruled(OnTopic):
    kind = "changes_overruled"
    review: Objection

    def apply(self, db: Database) -> None:
        self._change(db, overruled=(*self._current(db).overruled, self.review))


class CriteriaSet(OnTopic):
    kind = "criteria_set"
    criteria: tuple[UserText, ...]

    def apply(self, db: Database) -> None:
        self._change(db, criteria=self.criteria)


class MarkedIrreversible(OnTopic):
    kind = "marked_irreversible"
    by: Party

    def apply(self, db: Database) -> None:
        self._change(db, marked_irreversible_by=self.by)


class ReviewersNamed(OnTopic):
    kind = "reviewers_named"
    reviewers: tuple[Party, ...]

    def apply(self, db: Database) -> None:
        self._change(db, named_reviewers=self.reviewers)


class PeriodSet(OnTopic):
    kind = "period_set"
    minutes: int
    ends: datetime

    def apply(self, db: Database) -> None:
        self._change(db, period_minutes=self.minutes, period_ends=self.ends)


class DecisionRequested(OnTopic):
    kind = "decision_requested"

    def apply(self, db: Database) -> None:
        self._change(db, owners_card="requested")


class RevisionDeclined(OnTopic):
    kind = "revision_declined"

    def apply(self, db: Database) -> None:
        self._change(db, owners_card="declined")
        TOPICS.file_under(db, self.project, self.topic, refused=True)


class LeftToOwner(OnTopic):
    kind = "left_to_owner"
    declined_in: str

    def apply(self, db: Database) -> None:
        self._change(db, declined_in=self.declined_in)


class TopicResolved(OnTopic):
    kind = "topic_resolved"
    resolution: Resolution

    def apply(self, db: Database) -> None:
        topic, resolution = self._current(db), self.resolution
        card = None if topic.owners_card == "requested" else topic.owners_card
        topic = topic.model_copy(update={"resolution": resolution, "owners_card": card})
        filed = {"resolved_at": resolution.at, "watched": topic.awaits_proof, "look_at": None}
        TOPICS.put(db, self.project, self.topic, topic, **filed, **({} if resolution.adopted else {"refused": True}))


class DecisionCarriedOut(OnTopic):
    kind = "decision_carried_out"
    failed_before: str | None = None

    def apply(self, db: Database) -> None:
        self._change(db, result_verified=True, setback=None, failed_before=self.failed_before)
        TOPICS.file_under(db, self.project, self.topic, watched=False)


class DecisionUnproven(OnTopic):
    kind = "decision_unproven"
    setback: Setback | None = None

    def apply(self, db: Database) -> None:
        self._change(db, result_verified=False, setback=self.setback)
        TOPICS.file_under(db, self.project, self.topic, watched=self._current(db).awaits_proof)


class StandingNoted(OnTopic):
    kind = "standing_noted"
    noted: Noted
    alerts_owner: bool

    def apply(self, db: Database) -> None:
        noted = text_of(self.noted)
        TOPICS.file_under(db, self.project, self.topic, noted=noted, look_at=self.noted.look_at)


def watched_topics(db: Database, project: str) -> list[Topic]:
    return TOPICS.select(db, project, _WATCHED)


def unresolved_topics(db: Database, project: str) -> list[Topic]:
    return TOPICS.select(db, project, _UNRESOLVED)


def resolved_topics(db: Database, project: str, skip: int, most: int) -> list[Topic]:
    """The latest first."""
    return TOPICS.select(db, project, _PAGE, skip=skip, most=most)


def count_resolved(db: Database, project: str) -> int:
    return TOPICS.count(db, project) - int(db.scalar(_COUNT_UNRESOLVED, {"within": project}))


def refused_topics(db: Database, project: str) -> set[str]:
    return set(db.scalars(_REFUSED, {"within": project}))


def last_noted(db: Database, project: str) -> dict[str, Noted]:
    return {row.id: Noted.model_validate_json(row.noted) for row in db.execute(_NOTED, {"within": project})}


def projects_to_look_at(db: Database, now: datetime) -> set[str]:
    return set(db.scalars(_DUE, {"now": now}))


EVENTS = (
    TopicOpened,
    ProposalMade,
    ProposalReviewed,
    ObjectionRaised,
    ObjectionEnded,
    CriteriaSet,
    MarkedIrreversible,
    ReviewersNamed,
    PeriodSet,
    DecisionRequested,
    RevisionDeclined,
    TopicResolved,
    DecisionCarriedOut,
    DecisionUnproven,
    ChangesOverruled,
    LeftToOwner,
    StandingNoted,
)
