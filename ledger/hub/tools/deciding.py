"""Resolving a topic: by an agent where the gate allows it, and otherwise by its owner on a card."""

from dataclasses import replace
from typing import Literal

from ledger.cards.state import Card, CardClosed, Closing, open_cards
from ledger.cards.terms import OnCard, Several, Terms, put_on_card, terms_on
from ledger.core.callers import Level, Role
from ledger.core.events import canonical, digest
from ledger.core.tools import Action, Result
from ledger.core.transaction import Transaction
from ledger.core.values import Handle, UserId, UserText
from ledger.hub import gate, refusals
from ledger.hub.room import Room, owners_room
from ledger.hub.state.messages import MESSAGES, MessageAttended, calling_for, needing_owner, whole_thread
from ledger.hub.state.topics import (
    TOPICS,
    DecisionRequested,
    OnTopic,
    RevisionDeclined,
    TopicResolved,
)
from ledger.hub.texts import holds_secret
from ledger.hub.tools.declaring import AtDesk, Hash, TopicId, hub_tool
from ledger.hub.tools.twins import blocking_twin, keep_declined
from ledger.hub.tools.watch import take_stock
from ledger.hub.values import Basis, Evidence, Line, Note, Party, Resolution, Topic
from ledger.hub.views import Told, TopicChanged, TopicView
from ledger.people.agents.state import hub_agents
from ledger.people.projects import find_project


class ResolveTopic(Action):
    """Adopt a reviewed, reversible proposal. Otherwise use request_decision."""

    topic: TopicId
    hash: Hash
    basis: Literal["reviewed", "provisional"] = "reviewed"
    why: Line | None = None


class RequestDecision(Action):
    """Ask the owner to decide a topic, after its reviews."""

    topic: TopicId


class DecideTopic(AtDesk):
    """Bring the card on which the owner adopts a topic's proposal, or drops the topic. This decides nothing."""

    topic: TopicId
    adopt: bool = True
    why: Line | None = None


class OwnersTerms(Terms):
    passes_on_a_reason = True
    project: str

    def may_be_decided_by(self, tx: Transaction, user: UserId | None) -> bool:
        project = find_project(tx, self.project)
        return project is not None and project.owner.user == user

    def approve(self, tx: Transaction, card: Card) -> Result:
        return self.enact(self.room(tx), card)

    def enact(self, room: Room, card: Card) -> Result:
        raise NotImplementedError

    def decline_about(self, topic: str, tx: Transaction, card: Card, reason: UserText | None) -> Result:
        """The reason reaches that topic's agents, as the owner's comment."""
        if reason and holds_secret(reason.raw):
            return refusals.HoldsSecret()
        rejected, room = Terms.decline(self, tx, card, reason), self.room(tx)
        told = (Told.of(room, room.send("comment", room.find(TOPICS, topic), text=reason)),) if reason else ()
        return Several((rejected, *told)) if told else rejected

    def room(self, tx: Transaction) -> Room:
        return replace(owners_room(tx, self.project), me=Party.of(tx.actor.holder))


class DecisionTerms(OwnersTerms):
    """All that the owner is shown. If any of it has changed by the answer, a new card comes instead of a decision."""

    kind = "topic"
    topic: Topic
    adopt: bool
    why: UserText | None = None
    basis: Basis
    required: tuple[Party, ...]
    approved: tuple[Party, ...]
    irreversible: bool | None = None

    def enact(self, room: Room, card: Card) -> Result:
        now = terms_now(room, self.topic.id, adopt=self.adopt, why=self.why)
        if now != self:
            return bring_card(room, now, but=card.handle)
        return resolve(room, now.topic, now.basis, now.why, adopt=now.adopt)

    def decline(self, tx: Transaction, card: Card, reason: UserText | None) -> Result:
        """The owner's no to a revision holds against the agents too, who are told why."""
        if not self.adopt or self.topic.proposal is None or (reason and holds_secret(reason.raw)):
            return self.decline_about(self.topic.id, tx, card, reason)
        super().decline(tx, card, reason)
        room = self.room(tx)
        tx.record(RevisionDeclined(project=room.name, topic=self.topic.id))
        note = room.announce(self.topic, "declined", reason, revision=card.subject.revision)
        keep_declined(room)
        take_stock(room)
        return TopicChanged.by(room, note)

    def view(self, tx: Transaction, card: Card) -> Result:
        made = self.topic.proposal
        warnings = tuple(
            each
            for each in whole_thread(tx.db, self.project, self.topic.id)
            if each.text and (each.happened == "marked_irreversible" or (each.outcome and not each.after_resolution))
        )
        return DecisionCard(self, MESSAGES.get(tx.db, self.project, made.message).evidence if made else (), warnings)


class TopicDecided(TopicView):
    pass


class DecisionCard(Result):
    terms: DecisionTerms
    authors_evidence: tuple[Evidence, ...]
    warnings: tuple[Note, ...]  # Why it was marked irreversible, and what is said to be done already.


@hub_tool(Level.GRANTED, Role.HUB)
def resolve_topic(room: Room, action: ResolveTopic) -> Result:
    topic = room.unresolved(action.topic)
    found = room.standing(topic)
    if topic.proposal is None:
        return refusals.NoProposal(topic.id)
    if not topic.proposal.hash.startswith(action.hash):
        return refusals.NotCurrent(topic.id, f"r{topic.proposal.revision}")
    if topic.owners_card == "declined":
        return refusals.OwnerDeclined(topic.id)
    if topic.declined_in:
        return refusals.KeptForOwner(topic.id, topic.declined_in)
    is_passed = found.state in ("reviewed", "provisional")
    if topic.has_no_way_back or (is_passed and found.irreversible):
        return refusals.Irreversible(topic.id)
    if topic.overruled:
        return refusals.Overruled(topic.id)
    if not is_passed:
        return refusals.NotReviewed(topic.id, found.state)
    if found.state == "provisional" and action.basis != "provisional":
        return refusals.OnlyProvisional(topic.id)
    if has_card(room, topic.id):  # They may be about to say no.
        return refusals.OwnerIsDeciding(topic.id)
    if twin := blocking_twin(room, topic, found):
        return refusals.BlockedElsewhere(topic.id, twin)
    for reader in dict.fromkeys((room.me.name, *hub_agents(room.tx.db, room.name))):
        for note in calling_for(room.tx.db, room.name, reader, "heed", "sent"):
            if note.topic == topic.id and reader == room.me.name:
                return refusals.UnreadComment(note.id)
            if note.topic == topic.id and not note.is_visible_to(room.me):
                return refusals.UnreadByAnother(topic.id, reader)
    return resolve(room, topic, "reviewed" if found.state == "reviewed" else "provisional", action.why)


def resolve(room: Room, topic: Topic, basis: Basis, why: UserText | None, *, adopt: bool = True) -> Result:
    tx, found, made = room.tx, room.standing(topic), topic.proposal
    revision, hashed = (made.revision, made.hash) if made else (0, question_hash(room.name, topic))
    resolution = Resolution(
        adopted=adopt,
        revision=revision,
        hash=hashed,
        basis=basis,
        by=room.me,
        level=tx.level.value,
        at=tx.now,
        why=why,
        required=found.required,
        approved=found.approved,
        irreversible=found.irreversible,
    )
    tx.record(TopicResolved(project=room.name, topic=topic.id, resolution=resolution))
    if not adopt:
        keep_declined(room)
    for each in needing_owner(tx.db, room.name) if adopt else ():
        if (each.needs_owner, each.topic) == ("unapproved", topic.id):
            tx.record(MessageAttended(project=room.name, message=each.id))
    room.announce(topic, "resolved" if adopt else "dropped", why, revision=revision, hash=hashed)
    return TopicDecided.of(room, topic.id)


def question_hash(project: str, topic: Topic) -> str:
    return digest(canonical([project, topic.id, topic.title.raw]))


@hub_tool(Level.OWN, Role.HUB)
def request_decision(room: Room, action: RequestDecision) -> Result:
    topic = room.unresolved(action.topic)
    if topic.proposal is None:
        return refusals.NoProposal(topic.id)
    if topic.owners_card == "declined":
        return refusals.OwnerDeclined(topic.id)
    if topic.owners_card is None:
        room.tx.record(DecisionRequested(project=room.name, topic=topic.id))
        if not has_card(room, topic.id):
            bring_card(room, terms_now(room, topic.id))
    # Cards are numbered across projects, so an agent is never told a handle.
    return TopicView.of(room, topic.id)


@hub_tool(Level.OWN, Role.DESK)
def decide_topic(room: Room, action: DecideTopic) -> Result:
    return bring_card(room, terms_now(room, action.topic, adopt=action.adopt, why=action.why))


def terms_now(room: Room, name: str, *, adopt: bool = True, why: UserText | None = None) -> DecisionTerms:
    topic = room.unresolved(name)
    found = room.standing(topic)
    return DecisionTerms(
        project=room.name,
        topic=topic.model_copy(update={"owners_card": None}),
        adopt=adopt,
        why=why,
        basis=gate.owners_basis(topic, found) if adopt else "owner",
        required=found.required,
        approved=found.approved,
        irreversible=found.irreversible,
    )


def bring_card(room: Room, terms: DecisionTerms, how: Closing = "replaced", but: Handle | None = None) -> OnCard:
    """A topic has one open card at most. `but` is the card being answered, which its decider closes."""
    tx, name, proposal = room.tx, _subject(room, terms.topic.id), terms.topic.proposal
    for card in open_cards(tx.db, terms.kind, name):
        if card.handle != but:
            tx.record(CardClosed(card=card.handle, how=how))
    return put_on_card(tx, room.project.owner.user, terms, about=name, revision=proposal.revision if proposal else 0)


def has_card(room: Room, topic: str) -> bool:
    return bool(open_cards(room.tx.db, DecisionTerms.kind, _subject(room, topic)))


def renew_cards(room: Room, topic: str) -> None:
    """After a revision. The owner's reason was for the old text, so it is left off."""
    for card in open_cards(room.tx.db, DecisionTerms.kind, _subject(room, topic))[:1]:
        adopt = shown.adopt if isinstance(shown := terms_on(card), DecisionTerms) else True
        bring_card(room, terms_now(room, topic, adopt=adopt), "revised")


def renew_if_misleading(tx: Transaction, event: OnTopic) -> None:
    """An open card must not go on showing approvals and objections as they no longer are."""

    def at_stake(terms: DecisionTerms) -> object:
        return terms.basis, terms.approved, terms.topic.objections

    for card in open_cards(tx.db, DecisionTerms.kind, f"{event.project}/{event.topic}")[:1]:
        if isinstance(shown := terms_on(card), DecisionTerms):
            room = owners_room(tx, event.project)
            now = terms_now(room, event.topic, adopt=shown.adopt, why=shown.why)
            if at_stake(now) != at_stake(shown) and now.topic.proposal == shown.topic.proposal:
                bring_card(room, now)


def _subject(room: Room, topic: str) -> str:
    return f"{room.name}/{topic}"


TOOLS = (resolve_topic, request_decision, decide_topic)
