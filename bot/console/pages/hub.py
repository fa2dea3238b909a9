"""A project: its conversation, one topic or thread, its memory and its decisions."""

import re
from typing import Any

from bot.chat.features.hub.forms import is_an_order
from bot.console.forms import Form, handlers, tools
from bot.console.pages.approvals import cards_shown
from bot.console.visit import Page, Visit, require
from ledger.core.transaction import Transaction
from ledger.core.values import UserText
from ledger.hub import browsing
from ledger.hub.room import Room
from ledger.hub.state.attendance import pauses_in
from ledger.hub.state.repositories import all_repositories
from ledger.hub.tools.availability import MarkAgent, agent_views
from ledger.hub.tools.deciding import DecideTopic
from ledger.hub.tools.memory import AcceptMemory, RetireAtDesk, SearchMemory
from ledger.hub.tools.pausing import Pause
from ledger.hub.tools.results import DisputeAtDesk, DisputeResult, VerifyAtDesk, VerifyResult
from ledger.hub.tools.supervision import CloseObjection, NameReviewers, SetPeriod
from ledger.hub.tools.talking import AnswerAgent, AskAgent, AskAtDesk, Comment, ReportResult, TakeBackRequest
from ledger.hub.tools.topics import (
    MarkIrreversible,
    OpenTopic,
    RaiseObjection,
    ReviewRevision,
    SetCriteria,
    WithdrawObjection,
)
from ledger.hub.views import watched_views
from ledger.people.agents.state import all_agents
from ledger.people.projects import find_project


def room_for(tx: Transaction, visit: Visit) -> Room:
    project = find_project(tx, visit.asked["project"])
    require(project and project.name in visit.projects)
    assert project is not None
    return browsing.room_of(tx, project, visit.session.person)


def page_in(room: Room, template: str, **facts: Any) -> Page:
    """With what stands to the left and the right of it."""
    db = room.tx.db
    around = {
        "project": room.project,
        "owns": room.at_desk,
        "agents": agent_views(room),
        "pauses": pauses_in(db, room.name),
        "topics": watched_views(room)[::-1],
    }
    return Page(template, around | facts)


def conversation(tx: Transaction, visit: Visit) -> Page:
    room = room_for(tx, visit)
    return page_in(room, "hub/conversation.html", thread=browsing.conversation(room, visit.asked.get("before")))


def thread(tx: Transaction, visit: Visit) -> Page:
    room, name = room_for(tx, visit), visit.asked["id"].upper()
    require(re.fullmatch("[TNO][0-9]{1,12}", name))
    found = browsing.thread(room, name, visit.asked.get("before"))
    revisions, wanted = found.revisions, visit.number("revision")
    place = next((at for at, each in enumerate(revisions) if each.revision == wanted), len(revisions) - 1)
    subject = f"{room.name}/{found.name}"
    facts = {
        "thread": found,
        "shown": revisions[place] if revisions else None,
        "previous": revisions[place - 1] if place > 0 else None,
        # Only one that is cited here, so the page opens no more of the repository than the conversation does.
        "commit": next((each for each in found.commits if visit.asked.get("commit", each).lower() == each), None),
        "repository": all_repositories(tx.db).get(room.name),
        "cards": cards_shown(tx, visit, lambda card: card.subject.id == subject or card.subject.kind == "reviewers"),
    }
    return page_in(room, "hub/topic.html" if found.about else "hub/thread.html", **facts)


def memory(tx: Transaction, visit: Visit) -> Page:
    room, query = room_for(tx, visit), UserText(visit.asked.get("q", ""))
    searches = (
        SearchMemory(query=query, status=status, cursor=str(visit.number(status) or 0))
        for status in ("reviewed", "unreviewed")
    )
    reviewed, received, flagged = browsing.memory(room, *searches)
    return page_in(room, "hub/memory.html", found=(reviewed, received), flagged=flagged)


def decisions(tx: Transaction, visit: Visit) -> Page:
    room = room_for(tx, visit)
    found = browsing.decisions(room, visit.asked.get("q", ""), visit.asked.get("before"))
    return page_in(room, "hub/decisions.html", decisions=found.shown, earlier=found.earlier)


def _criteria(form: Form) -> list[str]:
    return [line.strip() for line in form.text("criteria").splitlines() if line.strip()]


async def open_topic(form: Form) -> None:
    await form.execute(form.action(OpenTopic, criteria=_criteria(form)))


async def set_criteria(form: Form) -> None:
    await form.execute(form.action(SetCriteria, criteria=_criteria(form)))


async def ask_agent(form: Form) -> None:
    await form.execute(form.action(AskAtDesk if form.text("private") else AskAgent))


async def comment(form: Form) -> None:
    """In a thread of the chat, `object T5 WHY` objects. Here it must not pass for that, and be only a comment."""
    agents = await form.backend.service.read(lambda tx: all_agents(tx.db))
    if is_an_order(form.text("text"), [each.name for each in agents]):
        raise form.mistake("hub.not_a_comment")
    await form.execute(form.action(Comment))


PAGES = {
    "/projects/{project}": conversation,
    "/projects/{project}/memory": memory,
    "/projects/{project}/decisions": decisions,
    "/projects/{project}/{id}": thread,
}
FORMS = {
    **handlers(open_topic, set_criteria, ask_agent, comment),
    **tools(AnswerAgent, TakeBackRequest, ReviewRevision, RaiseObjection, WithdrawObjection, MarkIrreversible),
    **tools(ReportResult, VerifyResult, VerifyAtDesk, DisputeResult, DisputeAtDesk, AcceptMemory, RetireAtDesk),
    **tools(DecideTopic, CloseObjection, NameReviewers, SetPeriod, Pause, MarkAgent),
}
