"""Each topic as a thread in its project's channel, and word to the people who must act."""

from bot.chat.features.hub import phrases
from bot.chat.grammar.intent import Wish
from bot.chat.wording.bots import EDITS_LIMITED, Bot
from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import Message, Replies
from bot.chat.wording.voice import Voice, lines
from ledger.hub.news import (
    EntryFlagged,
    MadeGood,
    MessageBrought,
    MessageBulletin,
    NeedsOwner,
    ProjectRestored,
    ReviewWanted,
    TopicBulletin,
)
from ledger.hub.views import TopicView


def first_post(voice: Voice, news: TopicBulletin) -> Message:
    may_go_stale = voice("hub.see_thread") if voice.view.notes.get(EDITS_LIMITED) else None
    return _about(news.about, lines(phrases.overview(voice, news.about), may_go_stale))


def entry(voice: Voice, news: MessageBulletin) -> Message:
    view, note = news.about, news.about.message
    text = phrases.message(voice, view, phrases.who(voice, news.asker, notify=True) if news.asker else None)
    about = {"project": view.project, "message": note.id, "kind": note.kind}
    return Message(text, more_props=about | ({"topic": note.topic} if note.topic else {}))


def needs_owner(voice: Voice, news: NeedsOwner) -> Message:
    """An absent reviewer's objection blocks the topic whoever takes their place."""
    view = news.about
    blocking = voice.bullets(phrases.objections(voice, view.topic)) if view.standing.unavailable else None
    return _about(view, lines(phrases.concern(voice, view), blocking))


def brought(voice: Voice, news: MessageBrought) -> Message:
    view, note = news.about, news.about.message
    at_desk = voice.bot is Bot.DESK
    plea = phrases.plea(voice, view) if note.needs_owner and at_desk else None
    return Message(
        phrases.fitted(voice, plea, voice("hub.in_project", project=view.project), phrases.message(voice, view)),
        more_props={"project": view.project, "message": note.id} | ({"topic": note.topic} if note.topic else {}),
        posting=f"hub/{view.project}/{note.id}" if at_desk else None,
        awaits=Wish(intent="answer", ids=(view.project, note.id, note.author.name if note.author else ""))
        if at_desk and news.is_the_only_question
        else None,
    )


def made_good(voice: Voice, news: MadeGood) -> Message:
    view = news.by
    headline = voice("hub.made_good", trouble=news.trouble, id=phrases.ref(voice, view.project, view.message.id))
    text = phrases.fitted(voice, headline, voice("hub.in_project", project=view.project), phrases.message(voice, view))
    return Message(text, more_props={"project": view.project, "message": view.message.id})


def flagged(voice: Voice, news: EntryFlagged) -> Message:
    view = news.about
    text = lines(phrases.flagged(voice, view), phrases.passage(view.entry.text))
    return Message(text, more_props={"project": view.project, "entry": view.entry.id})


def review_wanted(voice: Voice, news: ReviewWanted) -> Message:
    topic, channel = news.about.topic, phrases.channel_of(voice, news.about.project)
    fields = {
        "id": topic.id,
        "title": phrases.gist(topic.title),
        "revision": topic.proposal and topic.proposal.revision,
    }
    return _about(news.about, voice("hub.concern.review", topic=topic.id, channel=channel, **fields))


def _about(view: TopicView, text: Markup) -> Message:
    return Message(text, more_props=phrases.props(view))


REPLIES: Replies = {
    TopicBulletin: first_post,
    MessageBulletin: entry,
    NeedsOwner: needs_owner,
    MessageBrought: brought,
    EntryFlagged: flagged,
    MadeGood: made_good,
    ReviewWanted: review_wanted,
    ProjectRestored: lambda voice, news: Message(voice("hub.restored", since=news.since)),
}
