"""Answers to people, in a project's channel and at the desk."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta

from bot.chat.features.hub import cards, forms, phrases, threads
from bot.chat.features.hub.phrases import fitted, gist, ref, who
from bot.chat.wording.bots import Bot
from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import ChatFeature, Message, Outcome
from bot.chat.wording.voice import Voice, lines
from ledger.core.values import Holder, UserText
from ledger.hub.room import SILENCE
from ledger.hub.tools.availability import AgentView
from ledger.hub.tools.deciding import DecisionTerms, TopicDecided
from ledger.hub.tools.memory import EntryView, Found
from ledger.hub.tools.supervision import (
    AgentsShown,
    Attention,
    DecisionsShown,
    EvidenceShown,
    MessagesShown,
    ReviewersSet,
    ReviewerTerms,
)
from ledger.hub.views import AgentAsked, MessageView, TopicChanged, TopicView


def shown(voice: Voice, view: TopicView) -> Message:
    return _said(voice, phrases.overview(voice, view), phrases.props(view))


def changed(voice: Voice, result: TopicChanged) -> Message:
    note = result.note
    key: str = note.happened or note.kind
    if key == "review" and note.author and all(each.key != note.author.key for each in result.standing.required):
        key = "extra_review"
    channel = phrases.channel_of(voice, result.project)
    fields = {"id": note.id, "objection": note.reply_to, "revision": note.revision, "ends": note.period_ends}
    done = voice(f"hub.done.{key}", topic=result.topic.id, channel=channel, **fields)
    said = _said(voice, lines(done, phrases.state(voice, result)), phrases.props(result) | {"message": note.id})
    return replace(said, outcome=Outcome.DECLINED) if key == "declined" else said


def decided(voice: Voice, view: TopicView) -> Message:
    text = voice("hub.now", topic=ref(voice, view.project, view.topic.id), state=phrases.state(voice, view))
    return Message(text, Outcome.BOOKED, more_props=phrases.props(view))


def sent_or_verified(voice: Voice, view: MessageView) -> Message:
    note, about = view.message, {"project": view.project, "message": view.message.id}
    if note.verification:
        return _said(voice, voice("hub.done.verified", id=note.id, who=who(voice, note.verification.by)), about)
    return _said(voice, voice("hub.done.result", id=note.id), about)


def asked(voice: Voice, view: AgentAsked) -> Message:
    key = "hub.done.asked_privately" if view.request.private else "hub.done.asked"
    text = voice(key, id=view.request.id, who=UserText(view.agent), channel=phrases.channel_of(voice, view.project))
    away = voice("hub.done.but_away", why=phrases.absence(voice, view.absence)) if view.absence else None
    return _said(voice, voice.sentences(text, away), {"project": view.project, "message": view.request.id})


def entry_changed(voice: Voice, view: EntryView) -> Message:
    headline = voice("hub.memory.retired" if view.entry.retired else "hub.memory.accepted", id=view.entry.id)
    return _said(voice, lines(headline, _entry(voice, view)), {"project": view.project, "entry": view.entry.id})


def found(voice: Voice, result: Found) -> Message:
    if not result.entries:
        return _said(voice, voice(f"hub.memory.none.{result.status}"))
    more = voice("hub.memory.more") if result.next_cursor else None
    entries = (_entry(voice, each) for each in result.entries)
    return _said(voice, fitted(voice, voice(f"hub.memory.heading.{result.status}"), *entries, more))


def marked(voice: Voice, view: AgentView) -> Message:
    key = "hub.done.away" if view.absence else "hub.done.back"
    text = voice(
        key, who=UserText(view.name), why=phrases.absence(voice, view.absence), name=ref(voice, view.project, view.name)
    )
    return _said(voice, text, {"project": view.project})


def attention(voice: Voice, result: Attention) -> Message:
    items = [phrases.concern(voice, each) for each in result.topics]
    items += [
        voice(
            "hub.concern.request",
            id=ref(voice, each.project, each.request.id),
            who=UserText(each.agent),
            status=phrases.absence(voice, each.absence),
            when=each.request.at,
            text=each.request.text and gist(each.request.text),
        )
        for each in result.requests
    ]
    return _said(voice, lines(voice("hub.attention"), voice.bullets(items)) if items else voice("hub.no_attention"))


def agents(voice: Voice, result: AgentsShown) -> Message:
    items = [
        voice(
            "hub.agents.hub",
            who=UserText(each.name),
            project=each.project,
            status=phrases.absence(voice, each.absence),
            seen=voice("hub.agents.seen", when=each.last_seen) if each.last_seen else voice("hub.agents.unseen"),
        )
        for each in result.agents
    ]
    items += [
        voice(
            "hub.agents.proposer",
            who=UserText(each.name),
            member=Holder(user=each.user, name=UserText(each.username or "")),
        )
        for each in result.proposers
    ]
    if not items:
        return _said(voice, voice("hub.agents.none"))
    silence = voice("hub.agents.silence", hours=SILENCE // timedelta(hours=1))
    return _said(voice, lines(voice("hub.agents.heading"), voice.bullets(items, most=60), silence))


def decisions(voice: Voice, result: DecisionsShown) -> Message:
    entries = [_decision(voice, each) for each in result.topics]
    return _said(
        voice, fitted(voice, voice("hub.decisions.heading"), *entries) if entries else voice("hub.decisions.none")
    )


def private_messages(voice: Voice, result: MessagesShown) -> Message:
    entries = [lines(voice("hub.in_project", project=each.project), _apart(voice, each)) for each in result.messages]
    return _said(
        voice, fitted(voice, voice("hub.messages.heading"), *entries) if entries else voice("hub.messages.none")
    )


def evidence(voice: Voice, result: EvidenceShown) -> Message:
    entries = [_apart(voice, each) for each in result.messages]
    heading = voice("hub.evidence.heading" if entries else "hub.evidence.none")
    return _said(
        voice, fitted(voice, phrases.overview(voice, result.about), heading, *entries), phrases.props(result.about)
    )


def _apart(voice: Voice, view: MessageView) -> Markup:
    return Markup(phrases.message(voice, view).rstrip() + "\n")


def _decision(voice: Voice, view: TopicView) -> Markup:
    topic, ended = view.topic, view.topic.resolution
    assert ended is not None
    name = ref(voice, view.project, topic.id)
    proofs = [line for each in topic.reviews for line in phrases.evidence(voice, each.evidence[:1])]
    facts = [
        phrases.state(voice, view),
        voice("phrase.reason", reason=ended.why) if ended.why else voice("hub.decisions.no_reason"),
        *(proofs[:3] or [voice("hub.decisions.no_evidence")]),
        phrases.way_back(voice, topic) if ended.adopted else None,
    ]
    heading = voice("hub.decisions.entry", topic=name, title=gist(topic.title), when=ended.at, level=ended.level)
    return lines(heading, voice.bullets(facts))


def _entry(voice: Voice, view: EntryView) -> Markup:
    entry, at_desk = view.entry, voice.bot is Bot.DESK
    review = voice("hub.memory.by", who=who(voice, entry.review.by)) if entry.review else voice("hub.memory.by_nobody")
    name = ref(voice, view.project, entry.id) if at_desk else entry.id
    fields = {"id": name, "version": entry.version, "who": who(voice, entry.author), "source": entry.source}
    return lines(voice("hub.memory.entry", review=review, **fields), phrases.passage(voice, entry.text))


def _said(voice: Voice, text: Markup, about: Mapping[str, str] | None = None) -> Message:
    """The desk can be addressed in any channel, and what it says of a project is not for that channel."""
    return Message(text, more_props=about or {}, private=voice.bot is Bot.DESK)


FEATURE = ChatFeature(
    replies={
        TopicView: shown,
        TopicChanged: changed,
        TopicDecided: decided,
        ReviewersSet: decided,
        MessageView: sent_or_verified,
        EntryView: entry_changed,
        Found: found,
        AgentView: marked,
        Attention: attention,
        AgentsShown: agents,
        DecisionsShown: decisions,
        MessagesShown: private_messages,
        EvidenceShown: evidence,
        AgentAsked: asked,
        **threads.REPLIES,
    },
    cards={DecisionTerms.kind: cards.decision, ReviewerTerms.kind: cards.reviewers},
    form=forms.form,
)
