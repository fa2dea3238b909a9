"""What a project's owner changes at the desk."""

from collections.abc import Sequence
from datetime import timedelta

from pydantic import Field

from ledger.cards.state import Card
from ledger.cards.terms import put_on_card
from ledger.core.callers import Level, Role
from ledger.core.refusals import Refused, UnknownMember
from ledger.core.tools import Result, Username
from ledger.core.transaction import Transaction
from ledger.core.values import UserText
from ledger.hub import gate, refusals
from ledger.hub.room import Room
from ledger.hub.state.messages import MESSAGES, MessageAttended
from ledger.hub.state.topics import ChangesOverruled, PeriodSet, ReviewersNamed
from ledger.hub.tools.claims import withdraw_request
from ledger.hub.tools.deciding import OwnersTerms
from ledger.hub.tools.declaring import AgentName, AtDesk, MessageId, TopicId, hub_tool
from ledger.hub.tools.results import sum_up
from ledger.hub.tools.talking import comment_on
from ledger.hub.tools.topics import end_objection
from ledger.hub.tools.watch import take_stock
from ledger.hub.values import REVIEW_HOURS, Line, Objection, Party, Topic
from ledger.hub.views import TopicChanged, TopicView


class CloseObjection(AtDesk):
    """Overrule an objection or a review that asks for changes; only the owner can resolve its topic afterwards. Or take
    a failure, a dispute or a question off the owner's list, or withdraw a request."""

    objection: MessageId
    why: Line | None = None


class NameReviewers(AtDesk):
    """Bring the card that names a topic's required reviewers. This changes nothing."""

    topic: TopicId
    agents: tuple[AgentName, ...] = Field((), max_length=20)
    people: tuple[Username, ...] = Field((), max_length=20)

    def usernames(self) -> tuple[str, ...]:
        return self.people


class SetPeriod(AtDesk):
    """Set the length of a topic's review period, or extend the present one."""

    topic: TopicId
    minutes: int = Field(REVIEW_HOURS * 60, gt=0, le=366 * 24 * 60)
    extend: bool = False


class ReviewerTerms(OwnersTerms):
    kind = "reviewers"
    topic: str
    title: UserText
    reviewers: tuple[Party, ...]
    instead_of: tuple[Party, ...]

    def enact(self, room: Room, card: Card) -> Result:
        topic = room.unresolved(self.topic)
        check_reviewers(room, topic, self.reviewers)
        room.tx.record(ReviewersNamed(project=room.name, topic=topic.id, reviewers=self.reviewers))
        room.announce(topic, "reviewers_named", UserText(", ".join(each.name for each in self.reviewers)))
        take_stock(room)
        return ReviewersSet.of(room, topic.id)

    def decline(self, tx: Transaction, card: Card, reason: UserText | None) -> Result:
        return self.decline_about(self.topic, tx, card, reason)


class Attended(Result):
    project: str
    message: str
    answered: bool


class ReviewersSet(TopicView):
    pass


@hub_tool(Level.GRANTED, Role.DESK)
def close_objection(room: Room, action: CloseObjection) -> Result:
    note = room.find(MESSAGES, action.objection)
    if note.needs_owner:
        room.tx.record(MessageAttended(project=room.name, message=note.id))
        told = comment_on(room, note, action.why, private=True) if action.why else None
        if note.needs_owner == "question" and note.author and not told:
            room.remark_on(note, "left_unanswered", [note.author.name])
        sum_up(room, note)
        return Attended(room.name, note.id, answered=bool(told and room.recipients(told)))
    if note.kind == "objection":
        return end_objection(room, note, action.why)
    if note.kind == "request" and note.author and not (note.author.user or room.recipients(note)):  # It is answered.
        return refusals.NothingToClose(note.id)
    if note.kind != "review":
        return withdraw_request(room, note)
    topic = room.unresolved(note.thread)
    if (review := next((each for each in gate.changes_asked(topic) if each.message == note.id), None)) is None:
        return refusals.NothingToClose(note.id)
    said = [each.text for each in review.findings] or [each.checked for each in review.evidence] or [UserText("")]
    overruled = Objection(id=note.id, by=review.by, why=said[0])
    room.tx.record(ChangesOverruled(project=room.name, topic=topic.id, review=overruled))
    return TopicChanged.by(room, room.announce(topic, "changes_overruled", action.why, reply_to=note.id))


@hub_tool(Level.OWN, Role.DESK)
def name_reviewers(room: Room, action: NameReviewers) -> Result:
    topic, members = room.unresolved(action.topic), room.tx.actor.named
    if stranger := next((name for name in action.people if name not in members), None):
        return UnknownMember(UserText(stranger))
    people = (Party(name=name, user=members[name]) for name in dict.fromkeys(action.people))
    reviewers = (*(Party(name=name) for name in room.agents_named(action.agents)), *people)
    check_reviewers(room, topic, reviewers)
    before = room.standing(topic).required
    terms = ReviewerTerms(project=room.name, topic=topic.id, title=topic.title, reviewers=reviewers, instead_of=before)
    return put_on_card(room.tx, room.me.user, terms)


def check_reviewers(room: Room, topic: Topic, reviewers: Sequence[Party]) -> None:
    room.agents_named([each.name for each in reviewers if each.user is None])
    if not reviewers:
        raise Refused(refusals.NoReviewers())
    if topic.proposal and any(each.key == topic.proposal.author.key for each in reviewers):
        raise Refused(refusals.OwnWork(topic.id))


@hub_tool(Level.GRANTED, Role.DESK)
def set_period(room: Room, action: SetPeriod) -> Result:
    topic, length = room.unresolved(action.topic), timedelta(minutes=action.minutes)
    if action.extend:
        minutes, ends = topic.period_minutes, max(room.tx.now, topic.period_ends) + length
    else:
        minutes, ends = action.minutes, (topic.proposal.at if topic.proposal else room.tx.now) + length
    room.tx.record(PeriodSet(project=room.name, topic=topic.id, minutes=minutes, ends=ends))
    return TopicChanged.by(room, room.announce(topic, "period_changed", period_ends=ends))


TOOLS = (close_objection, name_reviewers, set_period)
