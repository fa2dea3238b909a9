"""What topics, messages and memory are made of."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import Field, GetCoreSchemaHandler
from pydantic_core import CoreSchema, core_schema

from ledger.core.values import Holder, Record, UserId, UserText

# Topics, messages, objections and memory entries.
ID_LETTERS = "TNOM"
REVIEW_HOURS = 24

Kind = Literal["request", "proposal", "review", "objection", "result", "comment", "notice"]
Happening = Literal[
    "reviewed",
    "provisional",
    "lapsed",
    "resolved",
    "dropped",
    "declined",
    "criteria_changed",
    "marked_irreversible",
    "objection_withdrawn",
    "objection_closed",
    "reviewers_named",
    "period_changed",
    "changes_overruled",
    "disputed",
    "claim_ended",
    "request_withdrawn",
    "left_unanswered",
]
Stage = Literal["sent", "received", "processed", "verified"]
Basis = Literal["reviewed", "provisional", "owner"]
Verdict = Literal["approve", "changes"]
Outcome = Literal["succeeded", "failed"]
# Why a message is on the owner's list, the most urgent first. Unapproved: work that was the owner's to allow is done.
Plea = Literal["failed", "unapproved", "disputed", "question"]
# The last two are the first two once the owner has closed them.
Setback = Literal["failed", "disputed", "abandoned", "doubted"]
# Where a result stands. One with no outcome is an `answer`, and can be `checked` but never `verified`.
ResultStatus = Literal["answer", "checked", "claimed", "verified", "disputed", "failed"]


@dataclass(frozen=True)
class _AtMost:
    """A `UserText` whose limit shows in the tool's schema."""

    characters: int

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        text = core_schema.str_schema(max_length=self.characters)
        return core_schema.no_info_after_validator_function(
            UserText,
            core_schema.no_info_before_validator_function(lambda given: getattr(given, "raw", given), text),
            serialization=core_schema.plain_serializer_function_ser_schema(lambda each: each.raw),
        )


Line = Annotated[UserText, _AtMost(500)]
Passage = Annotated[UserText, _AtMost(2000)]
Prose = Annotated[UserText, _AtMost(6000)]


class Party(Record):
    """An agent, or (with a `user`) a person. A person and an agent of the same name are never taken for each other."""

    name: str
    user: UserId | None = None

    @classmethod
    def of(cls, person: Holder) -> Self:
        return cls(name=person.name.raw, user=person.user)

    @property
    def key(self) -> str:
        return f"person:{self.user}" if self.user else f"agent:{self.name}"


class Citation(Record):
    checked: Line = Field(description="What you saw")
    kind: Literal["commit", "file_hash", "link", "message", "command"]
    reference: Line
    exit_status: int | None = Field(None, ge=-(2**31), le=2**32)
    output: Passage | None = None
    meant_to_fail: bool | None = None


class Evidence(Citation):
    """What was checked, and a reference by which someone else can check it again. The hub never runs one."""

    found: bool | None = None  # In the project's repository. None: not looked up, and so only its giver's claim.


class Finding(Record):
    priority: Literal["blocker", "major", "minor"]
    text: Line


class Proposal(Record):
    """One revision. Its hash covers the project, the topic, the author, the number, the text, the way back and the
    criteria."""

    author: Party
    revision: int
    hash: str
    text: UserText
    undo: UserText | None = None
    message: str
    at: datetime
    panel: tuple[str, ...]  # The other agents when it was made. Revoking one does not waive its review.


class Review(Record):
    by: Party
    hash: str
    verdict: Verdict
    evidence: tuple[Evidence, ...]
    findings: tuple[Finding, ...] = ()
    message: str
    undo_works: bool | None = None


class Objection(Record):
    id: str
    by: Party
    why: UserText


class Resolution(Record):
    adopted: bool
    revision: int  # 0 if nothing was ever proposed; the hash is then of the question.
    hash: str
    basis: Basis
    by: Party
    level: str
    at: datetime
    why: UserText | None = None
    required: tuple[Party, ...]
    approved: tuple[Party, ...]
    irreversible: bool | None = None  # None in those from before reviewers had to vouch for the way back.


class Topic(Record):
    id: str
    title: UserText
    opened_by: Party
    criteria: tuple[UserText, ...] = ()
    proposal: Proposal | None = None
    reviews: tuple[Review, ...] = ()  # Each reviewer's latest, of this revision.
    objections: tuple[Objection, ...] = ()  # The open ones.
    overruled: tuple[Objection, ...] = ()  # Those that the owner closed.
    named_reviewers: tuple[Party, ...] = ()
    period_minutes: int = REVIEW_HOURS * 60
    period_ends: datetime
    marked_irreversible_by: Party | None = None
    owners_card: Literal["requested", "declined"] | None = None  # For this revision.
    resolution: Resolution | None = None
    result_verified: bool = False  # One that was reported after the resolution.
    # A field that was added later is None until it is set, so that older events replay to the same rows.
    earlier_changes: tuple[Review, ...] | None = None  # Asked for in an earlier revision, and still standing then.
    declined_in: str | None = None  # The owner has said no to this text, in this topic or in that one.
    setback: Setback | None = None
    failed_before: str | None = None  # The result that reported a failure, before the one that is verified.

    @property
    def has_no_way_back(self) -> bool:
        """Whatever its reviewers may say."""
        return self.marked_irreversible_by is not None or (self.proposal is not None and self.proposal.undo is None)

    @property
    def was_irreversible(self) -> bool:
        recorded = self.resolution.irreversible if self.resolution else None
        return self.has_no_way_back if recorded is None else recorded

    @property
    def awaits_proof(self) -> bool:
        """Whether it is resolved, and the owner must still learn how it went."""
        is_unproven = self.was_irreversible and not self.result_verified and self.setback != "abandoned"
        return bool(
            self.resolution and self.resolution.adopted and (is_unproven or self.setback in ("failed", "disputed"))
        )


class Verification(Record):
    by: Party
    evidence: tuple[Evidence, ...]
    at: datetime
    of_no_success: bool | None = None


class Dispute(Record):
    by: Party
    why: UserText
    evidence: tuple[Evidence, ...]


class Claim(Record):
    by: Party
    done: bool = False


class Note(Record):
    """A message. A `notice` is the hub's own word that something happened; nobody can send one."""

    id: str
    kind: Kind
    author: Party | None = None
    at: datetime
    topic: str | None = None
    text: UserText | None = None
    private: bool = False
    audience: tuple[Party, ...] = ()  # Who may read a private one, beside its author and the owner.
    reply_to: str | None = None
    thread: str  # The topic, or else the message that began the exchange.
    evidence: tuple[Evidence, ...] = ()
    revision: int | None = None
    hash: str | None = None
    undo: UserText | None = None
    verdict: Verdict | None = None
    findings: tuple[Finding, ...] = ()
    happened: Happening | None = None
    period_ends: datetime | None = None
    opens_topic: bool = False  # The topic itself shows whether this request was met.
    after_resolution: bool = False
    verification: Verification | None = None
    undo_works: bool | None = None
    outcome: Outcome | None = None
    disputes: tuple[Dispute, ...] | None = None
    claim: Claim | None = None  # Who has taken this request on.
    needs_owner: Plea | None = None

    @property
    def status(self) -> ResultStatus | None:
        if self.kind != "result":
            return None
        if self.outcome == "failed" or self.disputes:
            return "failed" if self.outcome == "failed" else "disputed"
        if self.verification:
            return "checked" if self.verification.of_no_success else "verified"
        return "claimed" if self.outcome else "answer"

    def is_visible_to(self, reader: Party) -> bool:
        return not self.private or any(each and each.key == reader.key for each in (self.author, *self.audience))


class Absence(Record):
    why: Literal["out_of_quota", "away", "silent", "marked_by_owner", "revoked", "never_called", "paused"]
    since: datetime | None = None
    until: datetime | None = None


class MemoryEntry(Record):
    """Received material until it has a `review`."""

    id: str
    version: int
    text: UserText
    source: UserText
    author: Party
    at: datetime
    review: Verification | None = None
    retired: bool = False
    flag: Objection | None = None  # No search finds it until a person has looked.
