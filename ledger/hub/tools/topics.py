"""Opening a topic, and proposing, reviewing and objecting in it."""

from datetime import timedelta
from typing import Any

from pydantic import Field

from ledger.core.callers import Level, Role
from ledger.core.events import canonical, digest
from ledger.core.refusals import Refused
from ledger.core.tools import Action, Result
from ledger.core.values import UserText
from ledger.hub import gate, refusals, texts
from ledger.hub.room import Room
from ledger.hub.state.messages import MESSAGES, messages_after
from ledger.hub.state.topics import (
    TOPICS,
    CriteriaSet,
    MarkedIrreversible,
    ObjectionEnded,
    ObjectionRaised,
    ProposalMade,
    ProposalReviewed,
    TopicOpened,
    unresolved_topics,
)
from ledger.hub.tools.claims import take_on
from ledger.hub.tools.deciding import renew_cards
from ledger.hub.tools.declaring import Hash, MessageId, ObjectionId, Proof, TopicId, hub_tool
from ledger.hub.tools.twins import keep_declined
from ledger.hub.values import (
    REVIEW_HOURS,
    Evidence,
    Finding,
    Line,
    Note,
    Objection,
    Party,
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


class OpenTopic(Action):
    """Open a question for review, with your `proposal` if you have one. `undo` is the way back."""

    title: Passage
    criteria: tuple[Line, ...] = Field((), max_length=10)
    proposal: Prose | None = None
    undo: Line | None = None


class Propose(Action):
    """Make or revise a topic's whole proposal. This voids approvals."""

    topic: TopicId
    text: Prose
    undo: Line | None = None
    evidence: Proof = ()
    reply_to: MessageId | None = None


class _Reviewing(Action):
    topic: TopicId
    verdict: Verdict
    evidence: Proof
    undo_works: bool = False
    findings: tuple[Finding, ...] = Field((), max_length=10)


class ReviewProposal(_Reviewing):
    """Review the proposal with this `hash`, on your own evidence. `changes` blocks until you approve. Set
    `undo_works` only if you checked that its undo works."""

    hash: Hash


class ReviewRevision(_Reviewing):
    """Review the numbered revision of a topic's proposal."""

    revision: int = Field(ge=0, le=10**9)


class RaiseObjection(Action):
    """Block a topic until you withdraw this."""

    topic: TopicId
    why: Passage
    evidence: Proof = ()


class WithdrawObjection(Action):
    """Withdraw your objection."""

    objection: ObjectionId


class MarkIrreversible(Action):
    """Leave a topic to the owner, for good."""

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
        if (before.text, before.undo) == (action.text, _way_back(action)):
            return refusals.Unchanged(topic.id)
    elif any(each.key == room.me.key for each in topic.named_reviewers):
        return refusals.NamedAsReviewer(topic.id)
    evidence = room.evidence(action.evidence)
    if action.reply_to and room.find(MESSAGES, action.reply_to).topic not in (None, topic.id):
        return refusals.OtherTopic(action.reply_to)
    if before is None:
        [question] = messages_after(room.tx.db, room.name, room.me, topic.id, 0, 1)
        take_on(room, question, done=True)
        room.advance(question.id, room.me, "processed")
    return _propose(room, topic, action, evidence)


def _propose(room: Room, topic: Topic, action: Propose, evidence: tuple[Evidence, ...] = ()) -> Result:
    content = _next_revision(room, topic, room.me, action.text, _way_back(action))
    note = room.send("proposal", topic, None, evidence=evidence, reply_to=action.reply_to, **content)
    _record_revision(room, topic, room.me, note.id, content)
    return TopicChanged.by(room, note)


def _way_back(action: Propose) -> UserText | None:
    return None if action.undo is None or texts.is_blank(action.undo) else action.undo


def _next_revision(room: Room, topic: Topic, author: Party, text: UserText, undo: UserText | None) -> dict[str, Any]:
    revision, criteria = topic.proposal.revision + 1 if topic.proposal else 1, [each.raw for each in topic.criteria]
    covered = [room.name, topic.id, author.key, revision, text.raw, undo and undo.raw, criteria]
    return {"revision": revision, "hash": digest(canonical(covered)), "text": text, "undo": undo}


def _record_revision(room: Room, topic: Topic, author: Party, message: str, content: dict[str, Any]) -> None:
    panel = tuple(name for name in room.participants.agents if name != author.name)
    proposal = Proposal(author=author, message=message, at=room.tx.now, panel=panel, **content)
    standing = gate.changes_asked(topic) or None
    room.tx.record(ProposalMade(project=room.name, topic=topic.id, proposal=proposal, earlier_changes=standing))
    keep_declined(room, topic.id)
    renew_cards(room, topic.id)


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
    approves = action.verdict == "approve"
    if approves:
        evidence = room.support(action.evidence, topic.id, proposal.author)
    else:
        evidence = room.evidence(action.evidence, needed=not room.me.user)
    if approves and any(each.priority == "blocker" for each in action.findings):
        return refusals.ApprovesBlocker()
    said: dict[str, Any] = {
        "hash": proposal.hash,
        "verdict": action.verdict,
        "evidence": evidence,
        "findings": action.findings,
    }
    said |= {"undo_works": action.undo_works and approves and proposal.undo is not None}
    note = room.send(
        "review", topic, [proposal.author.name], revision=proposal.revision, reply_to=proposal.message, **said
    )
    review = Review(by=room.me, message=note.id, **said)
    room.tx.record(ProposalReviewed(project=room.name, topic=topic.id, review=review))
    keep_declined(room, topic.id)
    return TopicChanged.by(room, note)


@hub_tool(Level.OWN, Role.HUB, Role.PROPOSER)
def raise_objection(room: Room, action: RaiseObjection) -> Result:
    topic = room.unresolved(action.topic)
    evidence = room.evidence(action.evidence)
    if sum(each.by.key == room.me.key for each in topic.objections) >= MOST_OBJECTIONS_EACH:
        return refusals.TooManyObjections(MOST_OBJECTIONS_EACH)
    answered = topic.proposal.message if topic.proposal else None
    note = room.send("objection", topic, text=action.why, evidence=evidence, reply_to=answered)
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
    if action.criteria == topic.criteria:
        return refusals.Unchanged(topic.id)
    room.tx.record(CriteriaSet(project=room.name, topic=topic.id, criteria=action.criteria))
    listed = UserText("\n".join(each.raw for each in action.criteria)) if action.criteria else None
    if (made := topic.proposal) is None:
        return TopicChanged.by(room, room.announce(topic, "criteria_changed", listed))
    # They are part of what is approved, so the same text becomes a new revision.
    content = _next_revision(room, room.find(TOPICS, topic.id), made.author, made.text, made.undo)
    note = room.announce(topic, "criteria_changed", listed, revision=content["revision"], hash=content["hash"])
    _record_revision(room, topic, made.author, made.message, content)
    return TopicChanged.by(room, note)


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
