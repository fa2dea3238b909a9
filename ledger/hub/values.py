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

Kind = Literal["request", "proposal", "review", "objection", "result", "notice"]
Happening = Literal[
    "reviewed",
    "provisional",
    "lapsed",
    "resolved",
    "declined",
    "criteria_changed",
    "marked_irreversible",
    "objection_withdrawn",
    "objection_closed",
    "reviewers_named",
    "period_changed",
]
Stage = Literal["sent", "received", "processed", "verified"]
Basis = Literal["reviewed", "provisional", "owner"]
Verdict = Literal["approve", "changes"]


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


class Evidence(Record):
    """What was checked, and a reference by which someone else can check it again. The hub never runs or opens it."""

    checked: Line = Field(description="What you checked and what you saw. Praise such as 'LGTM' is refused")
    kind: Literal["commit", "file_hash", "link", "message", "command"]
    reference: Line = Field(
        description="The commit's hex id, the file's path and hex hash, an http(s) URL, a message's id such as N4, "
        "or the command line"
    )
    exit_status: int | None = Field(None, ge=-(2**31), le=2**32, description="Required for a command")
    output: Passage | None = Field(None, description="Required for a command: the part of its output that matters")


class Finding(Record):
    """One thing that a review found."""

    priority: Literal["blocker", "major", "minor"] = Field(description="A review with a blocker cannot approve")
    text: Line


class Proposal(Record):
    """One revision. Its hash covers the project, the topic, the author, the number, the text and the way back."""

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

    @property
    def irreversible(self) -> bool:
        return self.marked_irreversible_by is not None or (self.proposal is not None and self.proposal.undo is None)


class Verification(Record):
    by: Party
    evidence: tuple[Evidence, ...]
    at: datetime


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
    verification: Verification | None = None  # A result without one is claimed, not verified.

    @property
    def is_claimed(self) -> bool:
        return self.kind == "result" and self.verification is None

    def is_visible_to(self, reader: Party) -> bool:
        return not self.private or any(each and each.key == reader.key for each in (self.author, *self.audience))


class Absence(Record):
    why: Literal["out_of_quota", "away", "silent", "marked_by_owner", "revoked"]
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
