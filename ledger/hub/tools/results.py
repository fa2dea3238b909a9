"""Checking and disputing a result, and what a topic's results add up to."""

from ledger.core.callers import Level, Role
from ledger.core.refusals import Refused
from ledger.core.tools import Action, Result
from ledger.hub import refusals
from ledger.hub.room import Room
from ledger.hub.state.messages import (
    MESSAGES,
    DeliveryAdvanced,
    FailureReturned,
    MessageAttended,
    ResultDisputed,
    ResultVerified,
    deliveries_of,
    whole_thread,
)
from ledger.hub.state.topics import TOPICS, DecisionCarriedOut, DecisionUnproven
from ledger.hub.tools.declaring import AtDesk, MessageId, Proof, hub_tool
from ledger.hub.tools.watch import release_claim
from ledger.hub.values import Claim, Dispute, Note, Party, Passage, Setback, Verification
from ledger.hub.views import MessageView


class VerifyResult(Action):
    """Confirm another's result, on your own evidence."""

    result: MessageId
    evidence: Proof


class VerifyAtDesk(VerifyResult, AtDesk):
    """Record that the owner checked a result, which may be a private one."""


class DisputeResult(Action):
    """Say that a result is untrue, even a verified one."""

    result: MessageId
    why: Passage
    evidence: Proof = ()


class DisputeAtDesk(DisputeResult, AtDesk):
    """Record that the owner doubts a result, which may be a private one."""


@hub_tool(Level.OWN, Role.HUB, Role.PROPOSER)
def verify_result(room: Room, action: VerifyResult) -> Result:
    return _verify(room, action)


@hub_tool(Level.OWN, Role.DESK)
def verify_at_desk(room: Room, action: VerifyAtDesk) -> Result:
    return _verify(room, action)


@hub_tool(Level.OWN, Role.HUB, Role.PROPOSER)
def dispute_result(room: Room, action: DisputeResult) -> Result:
    return _dispute(room, action)


@hub_tool(Level.OWN, Role.DESK)
def dispute_at_desk(room: Room, action: DisputeAtDesk) -> Result:
    return _dispute(room, action)


def proposer_of(room: Room, result: Note) -> Party | None:
    made = room.find(TOPICS, result.topic).proposal if result.topic else None
    return made.author if made else None


def _result(room: Room, name: str) -> tuple[Note, Party]:
    note = room.find(MESSAGES, name)
    if note.kind != "result" or note.author is None:
        raise Refused(refusals.NotAResult(note.id))
    return note, note.author


def _verify(room: Room, action: VerifyResult) -> Result:
    tx, (note, reporter) = room.tx, _result(room, action.result)
    is_a_success, proposer = note.outcome == "succeeded", proposer_of(room, note)
    if reporter.key == room.me.key:
        return refusals.OwnWork(note.id)
    if proposer == room.me and is_a_success:
        return refusals.ProposedTheWork(note.thread)
    if note.disputes:
        return refusals.IsDisputed(note.id)
    if note.outcome == "failed":  # A command that fails bears it out.
        evidence = room.evidence(action.evidence, needed=True)
    else:
        evidence = room.support(action.evidence, note.thread, reporter, proposer if is_a_success else None)
    if note.verification is None:
        verification = Verification(by=room.me, evidence=evidence, at=tx.now, of_no_success=not is_a_success or None)
        tx.record(ResultVerified(project=room.name, message=note.id, verification=verification))
        if note.reply_to and is_a_success:
            room.advance(note.reply_to, reporter, "verified")
        sum_up(room, note)
    room.advance(note.id, room.me, "processed")
    return MessageView.named(room, note.id)


def _dispute(room: Room, action: DisputeResult) -> Result:
    tx, (note, reporter) = room.tx, _result(room, action.result)
    if any(each.by.key == room.me.key for each in note.disputes or ()):
        return refusals.IsDisputed(note.id)
    dispute = Dispute(by=room.me, why=action.why, evidence=room.evidence(action.evidence))
    tx.record(ResultDisputed(project=room.name, message=note.id, dispute=dispute))
    for each in deliveries_of(tx.db, room.name, note.reply_to) if note.reply_to else ():
        if (each.recipient, each.state, reporter.user) == (reporter.name, "verified", None):
            tx.record(
                DeliveryAdvanced(project=room.name, message=note.reply_to, recipient=each.recipient, state="processed")
            )
    request = MESSAGES.get(tx.db, room.name, note.reply_to) if note.reply_to else None
    if request and request.claim == Claim(by=reporter, done=True) and not request.opens_topic:
        release_claim(room, request)
    if request and request.outcome == "failed" and note.status == "verified" and not request.needs_owner:
        tx.record(FailureReturned(project=room.name, message=request.id))
    room.remark_on(note, "disputed", None, text=dispute.why, evidence=dispute.evidence)
    sum_up(room, note)
    return MessageView.named(room, note.id)


def sum_up(room: Room, result: Note) -> None:
    """Work out anew which of a thread's results need the owner, and whether its decision was carried out."""
    tx = room.tx
    thread = whole_thread(tx.db, room.name, result.thread)
    unattended = []
    for each in (each for each in thread if each.needs_owner in ("failed", "disputed")):
        last_word = max(
            at
            for at, note in enumerate(thread)
            if note is each or (note.happened, note.reply_to) == ("disputed", each.id)
        )
        if mend := next((later for later in thread[last_word + 1 :] if _makes_good(later, each)), None):
            tx.record(MessageAttended(project=room.name, message=each.id, mended_by=mend.id))
        elif each.after_resolution:
            unattended.append(each.needs_owner)
    topic = room.find(TOPICS, result.topic) if result.topic else None
    if not (topic and topic.resolution and topic.resolution.adopted):
        return
    # Everyone sees that a decision was carried out, so everyone must be able to see the evidence.
    told = [
        each
        for each in thread
        if each.after_resolution
        and (each.outcome == "failed" or (each.status == "verified" and not each.private))
        and not _answers_something_else(each, thread)
    ]
    failures = [at for at, each in enumerate(thread) if each.after_resolution and each.outcome == "failed"]
    is_unmended = failures and not any(_makes_good(later, thread[failures[-1]]) for later in thread[failures[-1] :])
    setback: Setback | None = "abandoned" if is_unmended else None
    reports = [each for each in thread if each.after_resolution and each.status in ("verified", "disputed")]
    setback = setback or (
        "doubted" if reports and reports[-1].status == "disputed" and not reports[-1].private else None
    )
    setback = "failed" if "failed" in unattended else "disputed" if unattended else setback
    is_proven = setback is None and bool(told) and told[-1].status == "verified"
    if is_proven and not topic.result_verified:
        failed = next((each.id for each in told if each.outcome == "failed" and not each.private), None)
        tx.record(DecisionCarriedOut(project=room.name, topic=topic.id, failed_before=failed))
    elif not is_proven and (topic.result_verified or topic.setback != setback):
        tx.record(DecisionUnproven(project=room.name, topic=topic.id, setback=setback))


def _answers_something_else(result: Note, thread: list[Note]) -> bool:
    """ "Count them before you send" may be done, and verified, while the decision itself is not."""
    answered = next((each for each in thread if each.id == result.reply_to), None)
    if answered and answered.kind == "result":
        return _answers_something_else(answered, thread)
    return answered is not None and answered.kind in ("request", "comment") and not answered.opens_topic


def _makes_good(later: Note, trouble: Note) -> bool:
    """Only a success that answers a failure mends it, and saying it again to the same verifier settles no dispute."""
    if later.status != "verified" or later.verification is None or (later.private and not trouble.private):
        return False
    is_a_retry = trouble.outcome != "failed" or later.reply_to == trouble.id
    has_fresh_eyes = not (
        trouble.disputes and trouble.verification and trouble.verification.by == later.verification.by
    )
    return is_a_retry and has_fresh_eyes


TOOLS = (verify_result, verify_at_desk, dispute_result, dispute_at_desk)
