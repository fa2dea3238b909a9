"""Answers to people, in a project's channel and at the desk."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta

from bot.chat.features.hub import cards, forms, intents, phrases, threads
from bot.chat.features.hub.phrases import fitted, gist, ref, who
from bot.chat.wording.bots import Bot
from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import ChatFeature, Message, Outcome
from bot.chat.wording.voice import LONGEST_LIST, Voice, lines
from ledger.core.callers import Level
from ledger.core.values import Holder, UserText
from ledger.hub.room import SILENCE
from ledger.hub.state.attendance import WHOLE_PROJECT
from ledger.hub.tools.availability import AgentView
from ledger.hub.tools.deciding import DecisionTerms, TopicDecided
from ledger.hub.tools.memory import EntryView, Found
from ledger.hub.tools.overviews import (
    AgentsShown,
    Attention,
    Decision,
    DecisionsShown,
    EvidenceShown,
    MessagesShown,
    Rest,
    TopicsShown,
)
from ledger.hub.tools.pausing import Paused
from ledger.hub.tools.supervision import Attended, ReviewersSet, ReviewerTerms
from ledger.hub.views import MessageView, Told, TopicChanged, TopicView

_NO_MARK = ("paused", "never_called")  # `agent NAME back` does not end these.


def shown(voice: Voice, view: TopicView) -> Message:
    return _said(voice, phrases.overview(voice, view), phrases.props(view))


def changed(voice: Voice, result: TopicChanged) -> Message:
    note = result.note
    key: str = note.happened or note.kind
    if (
        key == "review"
        and note.verdict == "approve"
        and note.author
        and all(each.key != note.author.key for each in result.standing.required)
    ):
        key = "extra_review"
    key = "criteria_revised" if key == "criteria_changed" and note.revision else key
    channel = phrases.channel_of(voice, result.project)
    fields = {"id": note.id, "objection": note.reply_to, "revision": note.revision, "ends": note.period_ends}
    done = voice(f"hub.done.{key}", topic=result.topic.id, channel=channel, **fields)
    if note.verdict == "approve" and not (note.undo_works or result.topic.has_no_way_back):
        done = voice.sentences(done, voice("hub.done.undo_unchecked"))
    said = _said(voice, lines(done, phrases.state(voice, result)), phrases.props(result) | {"message": note.id})
    said = replace(said, posting=f"hub/{result.project}/{result.topic.id}") if key == "request" else said
    return replace(said, outcome=Outcome.DECLINED) if key == "declined" else said


def decided(voice: Voice, view: TopicView) -> Message:
    text = voice("hub.now", topic=ref(voice, view.project, view.topic.id), state=phrases.state(voice, view))
    return Message(text, Outcome.BOOKED, more_props=phrases.props(view))


def of_a_result(voice: Voice, view: MessageView) -> Message:
    note, about = view.message, {"project": view.project, "message": view.message.id}
    by = who(voice, note.verification.by) if note.verification else None
    return _said(voice, voice(f"hub.done.{'disputed' if note.disputes else note.status}", id=note.id, who=by), about)


def told(voice: Voice, view: Told) -> Message:
    note, channel = view.message, phrases.channel_of(voice, view.project)
    key = f"{note.happened or note.kind}{'_privately' if note.private and not note.happened else ''}"
    text = voice(
        f"hub.told.{key if view.agents else 'unheard'}",
        request=note.reply_to,
        id=note.id,
        who=[*map(UserText, view.agents)],
        channel=channel,
    )
    away = (
        voice("hub.done.but_away", who=UserText(name), why=phrases.absence(voice, absence))
        for name, absence in view.agents.items()
        if absence
    )
    blocks = (
        voice("hub.done.too_late" if note.after_resolution else "hub.done.blocks_nothing", topic=note.topic)
        if note.topic and not note.private and note.kind == "comment"
        else None
    )
    said = _said(voice, voice.sentences(text, *away, blocks), {"project": view.project, "message": note.id})
    # In a channel, the thread of a private request would pass on in private what everyone can read there.
    is_shown_where_said = note.kind != "notice" and not (note.private and voice.in_public)
    return replace(said, posting=f"hub/{view.project}/{note.id}") if is_shown_where_said else said


def paused(voice: Voice, view: Paused) -> Message:
    key = f"hub.pause.{'agent' if view.agent else 'project'}_{'paused' if view.paused else 'resumed'}"
    name, everyone = (ref(voice, view.project, each) for each in (view.agent or "", "all"))
    text = voice(key, who=UserText(view.agent or ""), project=view.project, name=name if view.agent else everyone)
    text = text if view.now_paused or view.agent else voice("hub.pause.none", project=view.project)
    others = [UserText(each) for each in view.now_paused if each]
    still = voice("hub.pause.others", who=others) if others and not view.paused else None
    still = voice("hub.pause.still", name=everyone) if view.agent and WHOLE_PROJECT in view.now_paused else still
    return _said(voice, voice.sentences(text, still), {"project": view.project})


def attended(voice: Voice, view: Attended) -> Message:
    text = voice("hub.done.answered" if view.answered else "hub.done.attended", id=view.message)
    return _said(voice, text, {"project": view.project, "message": view.message})


def topics(voice: Voice, result: TopicsShown) -> Message:
    items = [
        voice(
            "hub.topics.entry",
            topic=ref(voice, each.project, each.topic.id),
            title=gist(each.topic.title),
            state=phrases.state(voice, each),
        )
        for each in result.topics
    ]
    listed = fitted(voice, voice("hub.topics.heading", count=len(items)), voice.bullets(items, most=100))
    return _said(voice, listed if items else voice("hub.topics.none"))


def entry_changed(voice: Voice, view: EntryView) -> Message:
    headline = voice("hub.memory.retired" if view.entry.retired else "hub.memory.accepted", id=view.entry.id)
    return _said(voice, lines(headline, _entry(voice, view)), {"project": view.project, "entry": view.entry.id})


def found(voice: Voice, result: Found) -> Message:
    if not result.entries:
        return _said(voice, voice(f"hub.memory.none.{result.status}"))
    more = voice("hub.memory.more", count=result.total) if result.next_cursor else None
    entries = (_entry(voice, each) for each in result.entries)
    return _said(voice, lines(fitted(voice, voice(f"hub.memory.heading.{result.status}"), *entries), more))


def marked(voice: Voice, view: AgentView) -> Message:
    key = (
        f"hub.done.{view.absence.why if view.absence.why in _NO_MARK else 'away'}" if view.absence else "hub.done.back"
    )
    text = voice(
        key, who=UserText(view.name), why=phrases.absence(voice, view.absence), name=ref(voice, view.project, view.name)
    )
    return _said(voice, text, {"project": view.project})


def attention(voice: Voice, result: Attention) -> Message:
    items = [phrases.plea(voice, each) for each in result.messages]
    items += [phrases.concern(voice, each) for each in result.topics]
    items += [phrases.flagged(voice, each) for each in result.flagged]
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
    items += [voice("hub.concern.paused", name=ref(voice, project, name or "all")) for project, name in result.paused]
    more = voice("hub.more_attention") if len(items) > LONGEST_LIST else None
    listed = lines(voice("hub.attention"), voice.bullets(items), more)
    return _said(voice, listed if items else voice("hub.no_attention"))


def agents(voice: Voice, result: AgentsShown) -> Message:
    items = [
        voice(
            "hub.agents.hub",
            who=UserText(each.name),
            project=each.project,
            status=phrases.absence(voice, each.absence),
            seen=voice("hub.agents.seen", when=each.last_seen) if each.last_seen else Markup(),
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
    entries = [_decision(voice, each) for each in result.decisions]
    return _page(voice, "decisions", entries, result.rest)


def private_messages(voice: Voice, result: MessagesShown) -> Message:
    entries = [lines(voice("hub.in_project", project=each.project), _apart(voice, each)) for each in result.messages]
    return _page(voice, "messages", entries, result.rest)


def _page(voice: Voice, name: str, entries: list[Markup], rest: Rest | None) -> Message:
    if not entries:
        return _said(voice, voice(f"hub.{name}.none"))
    more = None
    if rest:
        project = Markup(f"{rest.project} " if rest.project else "")
        more = voice(f"hub.{name}.more", count=rest.total, project=project, page=rest.page)
    return _said(voice, lines(fitted(voice, voice(f"hub.{name}.heading"), *entries), more))


def evidence(voice: Voice, result: EvidenceShown) -> Message:
    entries = [_apart(voice, each) for each in result.messages]
    heading = voice("hub.evidence.heading", count=result.total) if entries else voice("hub.evidence.none")
    return _said(
        voice, fitted(voice, phrases.overview(voice, result.about), heading, *entries), phrases.props(result.about)
    )


def _apart(voice: Voice, view: MessageView) -> Markup:
    return Markup(phrases.message(voice, view).rstrip() + "\n")


def _decision(voice: Voice, decision: Decision) -> Markup:
    view, note = decision.about, decision.notice
    topic, ended, name = view.topic, view.topic.resolution, ref(voice, view.project, view.topic.id)
    if decision.is_a_decline and note.author:
        heading = voice(
            "hub.decisions.entry", topic=name, title=gist(topic.title), when=note.at, level=Level.PERSON.value
        )
        why = voice("phrase.reason", reason=note.text) if note.text else voice("hub.decisions.no_reason")
        return lines(
            heading,
            voice.bullets([voice("hub.happened.declined", who=who(voice, note.author), revision=note.revision), why]),
        )
    assert ended is not None
    proofs = [line for each in topic.reviews for line in phrases.evidence(voice, each.evidence[:1])]
    facts = [
        phrases.state(voice, view),
        voice("phrase.reason", reason=ended.why) if ended.why else voice("hub.decisions.no_reason"),
        *(proofs[:3] or [voice("hub.decisions.no_evidence")]),
        phrases.way_back(voice, topic, irreversible=view.standing.irreversible) if ended.adopted else None,
    ]
    heading = voice("hub.decisions.entry", topic=name, title=gist(topic.title), when=ended.at, level=ended.level)
    return lines(heading, voice.bullets(facts))


def _entry(voice: Voice, view: EntryView) -> Markup:
    entry, at_desk = view.entry, voice.bot is Bot.DESK
    review = voice("hub.memory.by", who=who(voice, entry.review.by)) if entry.review else voice("hub.memory.by_nobody")
    name = ref(voice, view.project, entry.id) if at_desk else entry.id
    fields = {"id": name, "version": entry.version, "who": who(voice, entry.author), "source": entry.source}
    return lines(voice("hub.memory.entry", review=review, **fields), phrases.passage(entry.text))


def _said(voice: Voice, text: Markup, about: Mapping[str, str] | None = None) -> Message:
    """The desk can be addressed in any channel, and what it says of a project is not for that channel."""
    return Message(text, more_props=about or {}, private=voice.bot is Bot.DESK)


FEATURE = ChatFeature(
    replies={
        TopicView: shown,
        TopicChanged: changed,
        TopicDecided: decided,
        ReviewersSet: decided,
        MessageView: of_a_result,
        EntryView: entry_changed,
        Found: found,
        AgentView: marked,
        Attention: attention,
        AgentsShown: agents,
        DecisionsShown: decisions,
        MessagesShown: private_messages,
        EvidenceShown: evidence,
        Told: told,
        Paused: paused,
        Attended: attended,
        TopicsShown: topics,
        **threads.REPLIES,
    },
    cards={DecisionTerms.kind: cards.decision, ReviewerTerms.kind: cards.reviewers},
    intents=intents.INTENTS,
    form=forms.form,
)
