"""Why the hub says no. An id of another project, or a message that is not the caller's to see, is simply unknown."""

from ledger.core.refusals import Refusal
from ledger.core.values import UserText


class UnknownId(Refusal):
    code = "unknown_id"
    id: str


class UnknownAgent(Refusal):
    code = "unknown_agent"
    name: UserText
    agents: tuple[str, ...]


class NoAgents(Refusal):
    code = "unknown_agent"


class WhichProject(Refusal):
    code = "which_project"
    asks = True
    projects: tuple[str, ...]


class NotYourProject(Refusal):
    code = "not_owner"


class HoldsSecret(Refusal):
    code = "secret"


class NotInOwnWords(Refusal):
    code = "not_permitted"


class BlankText(Refusal):
    code = "blank_text"


class NoEvidence(Refusal):
    code = "no_evidence"


class NothingChecked(NoEvidence):
    pass


class BadReference(NoEvidence):
    kind: str


class CommandIncomplete(NoEvidence):
    pass


class CitesItself(NoEvidence):
    id: str


class CitesOwnHash(NoEvidence):
    pass


class CopiedEvidence(NoEvidence):
    id: str


class CommandFailed(NoEvidence):
    status: int


class NotInRepository(NoEvidence):
    reference: UserText


class NotAuthor(Refusal):
    code = "not_author"
    id: str


class OwnWork(Refusal):
    code = "own_work"
    id: str


class NamedAsReviewer(Refusal):
    code = "own_work"
    topic: str


class NoProposal(Refusal):
    code = "no_proposal"
    topic: str


class Unchanged(Refusal):
    code = "unchanged"
    id: str


class NotCurrent(Refusal):
    code = "outdated"
    id: str
    current: str


class ApprovesBlocker(Refusal):
    code = "blocker"


class AlreadyResolved(Refusal):
    code = "resolved"
    topic: str


class NotReviewed(Refusal):
    code = "not_reviewed"
    topic: str
    state: str


class OnlyProvisional(Refusal):
    code = "only_provisional"
    topic: str


class Irreversible(Refusal):
    code = "irreversible"
    topic: str


class Overruled(Refusal):
    code = "owner_only"
    topic: str


class OwnerDeclined(Refusal):
    code = "owner_declined"
    topic: str


class ObjectionNotOpen(Refusal):
    code = "not_open"
    id: str


class NotAResult(Refusal):
    code = "not_a_result"
    id: str


class NotARecipient(Refusal):
    code = "not_recipient"
    id: str


class OtherTopic(Refusal):
    code = "other_topic"
    id: str


class EntryRetired(Refusal):
    code = "retired"
    id: str


class BadAbsence(Refusal):
    code = "bad_until"
    days: int


class TooManyTopics(Refusal):
    code = "too_many_open"
    limit: int


class TooManyObjections(Refusal):
    code = "too_many_open"
    limit: int


class NoReviewers(Refusal):
    code = "no_reviewers"


class ProposedTheWork(Refusal):
    code = "own_work"
    topic: str


class IsDisputed(Refusal):
    code = "disputed"
    id: str


class OutcomeOfARequest(Refusal):
    code = "not_a_result"


class OwnerIsDeciding(Refusal):
    code = "owner_is_deciding"
    topic: str


class KeptForOwner(Refusal):
    code = "owner_declined"
    topic: str
    declined_in: str


class IsPaused(Refusal):
    code = "paused"


class NotARequest(Refusal):
    code = "not_a_request"
    id: str


class IsClaimed(Refusal):
    code = "claimed"
    id: str
    by: str


class IsDone(IsClaimed):
    pass


class ClaimsWhileAway(Refusal):
    code = "not_available"


class IsFlagged(Refusal):
    code = "flagged"
    id: str


class NothingToClose(Refusal):
    code = "not_open"
    id: str


class UnreadComment(Refusal):
    code = "unread_comment"
    id: str


class UnreadByAnother(Refusal):
    code = "unread_comment"
    topic: str
    name: str


class BlockedElsewhere(Refusal):
    code = "blocked_elsewhere"
    topic: str
    other: str


class MostlyInvisible(Refusal):
    code = "invisible_text"
    limit: int
