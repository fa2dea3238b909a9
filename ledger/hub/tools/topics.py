"""Opening a topic, and proposing, reviewing and objecting in it."""

from datetime import timedelta

from pydantic import Field

from ledger.core.callers import Level, Role
from ledger.core.events import canonical, digest
from ledger.core.tools import Action, Result
from ledger.core.values import UserText
from ledger.hub import refusals, texts
from ledger.hub.room import Refused, Room
from ledger.hub.state.messages import MESSAGES, messages_for
from ledger.hub.state.topics import (
    CriteriaSet,
    MarkedIrreversible,
    ObjectionEnded,
    ObjectionRaised,
    ProposalMade,
    ProposalReviewed,
    TopicOpened,
    unresolved_topics,
)
from ledger.hub.tools.deciding import renew_cards
from ledger.hub.tools.declaring import Hash, MessageId, ObjectionId, Proof, TopicId, hub_tool
from ledger.hub.values import (
    REVIEW_HOURS,
    Finding,
    Line,
    Note,
    Objection,
    Passage,
    Proposal,
    Prose,
    Review,
    Topic,
    Verdict,
)
from ledger.hub.views import TopicChanged, TopicView

MOST_OPEN_TOPICS = 100
MOST_OBJECTIONS_EACH = 5

_UNDO = "How it would be undone. Without this it is irreversible, and only the owner can resolve it"


class OpenTopic(Action):
    """Open a topic: one question to be settled by review. Give `proposal` to propose an answer at once, which is sent
    to the other agents for review. Without one, the other agents are asked to propose."""

    title: Passage = Field(description="The question, in a line if possible")
    criteria: tuple[Line, ...] = Field((), max_length=10, description="Acceptance criteria. Only a person changes them")
    proposal: Prose | None = None
    undo: Line | None = Field(None, description=_UNDO)


class Propose(Action):
    """Make a topic's proposal, or revise your own. Give the whole text. A revision has a new hash, voids every earlier
    approval and restarts the review period. Objections stay open until their authors withdraw them."""

    topic: TopicId
    text: Prose
    undo: Line | None = Field(None, description=_UNDO)
    evidence: Proof = ()
    reply_to: MessageId | None = Field(None, description="The objection, review or request that this answers")


class _Reviewing(Action):
    topic: TopicId
    verdict: Verdict = Field(description="`changes` only withholds your approval; to block it, use `raise_objection`")
    evidence: Proof = Field(description="At least one: what you checked, with a reference")
    findings: tuple[Finding, ...] = Field((), max_length=10)


class ReviewProposal(_Reviewing):
    """Review another's proposal, after reading it with `get_topic`. The review is of the hash that you name, and
    replaces your earlier one. Approving does not withdraw an objection of yours."""

    hash: Hash


class ReviewRevision(_Reviewing):
    """Review the numbered revision of a topic's proposal."""

    revision: int = Field(ge=0, le=10**9)


class RaiseObjection(Action):
    """Block a topic. The objection outlives revisions, until you withdraw it or the owner closes it."""

    topic: TopicId
    why: Passage
    evidence: Proof = ()


class WithdrawObjection(Action):
    """Withdraw an objection of your own. This is not an approval: review the proposal as well."""

    objection: ObjectionId


class MarkIrreversible(Action):
    """Mark a topic as impossible to undo, so that only the owner can resolve it. This cannot be taken back."""

    topic: TopicId
    why: Line | None = None


class SetCriteria(Action):
    """Replace a topic's acceptance criteria."""

    topic: TopicId
    criteria: tuple[Line, ...] = Field(max_length=10)


@hub_tool(Level.OWN, Role.HUB, Role.PROPOSER)
def open_topic(room: Room, action: OpenTopic) -> Result:
    tx = room.tx
    if action.proposal and room.me.user:
        return refusals.NotInOwnWords()
    if len(unresolved_topics(tx.db, room.name)) >= MOST_OPEN_TOPICS:
        return refusals.TooManyTopics(MOST_OPEN_TOPICS)
    ends = tx.now + timedelta(hours=REVIEW_HOURS)
    topic = Topic(
        id=room.next_id("T"), title=action.title, opened_by=room.me, criteria=action.criteria, period_ends=ends
    )
    tx.record(TopicOpened(project=room.name, topic=topic.id, content=topic))
    if action.proposal is None:
        return TopicChanged.by(room, room.send("request", topic, text=action.title, opens_topic=True))
    return _propose(room, topic, Propose(topic=topic.id, text=action.proposal, undo=action.undo))


@hub_tool(Level.OWN, Role.HUB)
def propose(room: Room, action: Propose) -> Result:
    topic = room.unresolved(action.topic)
    if before := topic.proposal:
        if before.author.key != room.me.key:
            return refusals.NotAuthor(topic.id)
        if (before.text, before.undo) == (action.text, texts.way_back(action.undo)):
            return refusals.Unchanged(topic.id)
    elif any(each.key == room.me.key for each in topic.named_reviewers):
        return refusals.NamedAsReviewer(topic.id)
    room.check_evidence(action.evidence)
    if action.reply_to and room.find(MESSAGES, action.reply_to).topic not in (None, topic.id):
        return refusals.OtherTopic(action.reply_to)
    if before is None:
        [question] = messages_for(room.tx.db, room.name, room.me, topic.id, 0, 1)
        room.advance(question.id, room.me, "processed")
    return _propose(room, topic, action)


def _propose(room: Room, topic: Topic, action: Propose) -> Result:
    revision, undo = topic.proposal.revision + 1 if topic.proposal else 1, texts.way_back(action.undo)
    covered = [room.name, topic.id, room.me.key, revision, action.text.raw, undo and undo.raw]
    content = {"revision": revision, "hash": digest(canonical(covered)), "text": action.text, "undo": undo}
    note = room.send("proposal", topic, None, evidence=action.evidence, reply_to=action.reply_to, **content)
    panel = tuple(name for name in room.participants.agents if name != room.me.name)
    proposal = Proposal(author=room.me, message=note.id, at=note.at, panel=panel, **content)
    room.tx.record(ProposalMade(project=room.name, topic=topic.id, proposal=proposal))
    renew_cards(room, topic.id)
    return TopicChanged.by(room, note)


@hub_tool(Level.OWN, Role.HUB)
def review_proposal(room: Room, action: ReviewProposal) -> Result:
    topic, proposal = _to_review(room, action.topic)
    current = proposal.hash.startswith(action.hash)
    return _review(room, topic, proposal, action) if current else refusals.NotCurrent(topic.id, f"r{proposal.revision}")


@hub_tool(Level.OWN, Role.PROPOSER)
def review_revision(room: Room, action: ReviewRevision) -> Result:
    topic, proposal = _to_review(room, action.topic)
    current = proposal.revision == action.revision
    return _review(room, topic, proposal, action) if current else refusals.NotCurrent(topic.id, f"r{proposal.revision}")


def _to_review(room: Room, name: str) -> tuple[Topic, Proposal]:
    topic = room.unresolved(name)
    if topic.proposal is None:
        raise Refused(refusals.NoProposal(name))
    if topic.proposal.author.key == room.me.key:
        raise Refused(refusals.OwnWork(name))
    return topic, topic.proposal


def _review(room: Room, topic: Topic, proposal: Proposal, action: _Reviewing) -> Result:
    room.check_evidence(action.evidence, of=proposal.message)
    if action.verdict == "approve" and any(each.priority == "blocker" for each in action.findings):
        return refusals.ApprovesBlocker()
    said = {"hash": proposal.hash, "verdict": action.verdict, "evidence": action.evidence, "findings": action.findings}
    note = room.send(
        "review", topic, [proposal.author.name], revision=proposal.revision, reply_to=proposal.message, **said
    )
    review = Review(by=room.me, message=note.id, **said)
    room.tx.record(ProposalReviewed(project=room.name, topic=topic.id, review=review))
    return TopicChanged.by(room, note)


@hub_tool(Level.OWN, Role.HUB, Role.PROPOSER)
def raise_objection(room: Room, action: RaiseObjection) -> Result:
    topic = room.unresolved(action.topic)
    room.check_evidence(action.evidence)
    if sum(each.by.key == room.me.key for each in topic.objections) >= MOST_OBJECTIONS_EACH:
        return refusals.TooManyObjections(MOST_OBJECTIONS_EACH)
    answered = topic.proposal.message if topic.proposal else None
    note = room.send("objection", topic, text=action.why, evidence=action.evidence, reply_to=answered)
    objection = Objection(id=note.id, by=room.me, why=action.why)
    room.tx.record(ObjectionRaised(project=room.name, topic=topic.id, objection=objection))
    return TopicChanged.by(room, note)


@hub_tool(Level.OWN, Role.HUB, Role.PROPOSER)
def withdraw_objection(room: Room, action: WithdrawObjection) -> Result:
    note = room.find(MESSAGES, action.objection)
    return end_objection(room, note) if note.author and note.author.key == room.me.key else refusals.NotAuthor(note.id)


def end_objection(room: Room, note: Note, why: UserText | None = None) -> Result:
    """By anyone but its author, this overrules it."""
    topic = room.unresolved(note.thread)
    objection = next((each for each in topic.objections if each.id == note.id), None)
    if objection is None:
        return refusals.ObjectionNotOpen(note.id)
    overruled = objection.by.key != room.me.key
    room.tx.record(ObjectionEnded(project=room.name, topic=topic.id, objection=note.id, overruled=overruled))
    happened = "objection_closed" if overruled else "objection_withdrawn"
    return TopicChanged.by(room, room.send("notice", topic, happened=happened, text=why, reply_to=note.id))


@hub_tool(Level.OWN, Role.HUB, Role.PROPOSER)
def mark_irreversible(room: Room, action: MarkIrreversible) -> Result:
    topic = room.unresolved(action.topic)
    if topic.marked_irreversible_by:
        return TopicView.of(room, topic.id)
    room.tx.record(MarkedIrreversible(project=room.name, topic=topic.id, by=room.me))
    return TopicChanged.by(room, room.announce(topic, "marked_irreversible", action.why))


@hub_tool(Level.OWN, Role.PROPOSER)
def set_criteria(room: Room, action: SetCriteria) -> Result:
    topic = room.unresolved(action.topic)
    room.tx.record(CriteriaSet(project=room.name, topic=topic.id, criteria=action.criteria))
    listed = UserText("; ".join(each.raw for each in action.criteria)) if action.criteria else None
    return TopicChanged.by(room, room.announce(topic, "criteria_changed", listed))


TOOLS = (
    open_topic,
    propose,
    review_proposal,
    review_revision,
    raise_objection,
    withdraw_objection,
    mark_irreversible,
    set_criteria,
)
