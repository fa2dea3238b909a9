"""Tells a project's owner, and the member whom an agent acts for, which outside agents can get in."""

from bot.chat.wording.messages import ChatFeature, Message
from bot.chat.wording.voice import Voice
from ledger.core.values import UserText, holder_of
from ledger.people.agents.tools import AgentAccess, TokensVoided
from ledger.people.projects import ProjectAdded


def project_added(voice: Voice, event: ProjectAdded) -> Message:
    text = voice("access.project_added", project=event.name, channel=event.channel_name)
    return Message(text, more_props={"project": event.name})


def access(voice: Voice, news: AgentAccess) -> Message:
    agent = news.agent
    member = holder_of(agent.user, agent.username or "")
    key = "access.revoked" if agent.revoked else f"access.added.{'yours' if news.acts_for_reader else agent.profile}"
    text = voice(key, agent=UserText(agent.name), name=agent.name, project=agent.project, member=member)
    return Message(text, more_props={"agent": agent.name, "project": agent.project})


def voided(voice: Voice, news: TokensVoided) -> Message:
    text = voice("access.voided", project=news.project, agents=voice.series([UserText(each) for each in news.agents]))
    return Message(text, more_props={"project": news.project})


FEATURE = ChatFeature(replies={ProjectAdded: project_added, AgentAccess: access, TokensVoided: voided})
