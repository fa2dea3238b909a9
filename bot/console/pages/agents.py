"""Making a project, and letting its agents in."""

from dataclasses import replace
from pathlib import Path

from bot.console.forms import Form, handlers, tools
from bot.console.pages.hub import page_in, room_for
from bot.console.pages.people import members
from bot.console.visit import Page, Visit, require
from bot.service import tokens
from config import addresses
from ledger.core.refusals import Refused, UnknownMember
from ledger.core.tools import Recorded
from ledger.core.transaction import Transaction
from ledger.core.values import UserText
from ledger.hub.state.repositories import all_repositories
from ledger.hub.state.topics import watched_topics
from ledger.hub.tools.repositories import NameRepository
from ledger.people.agents import credentials
from ledger.people.agents.state import all_agents, hub_agents
from ledger.people.agents.tools import AddAgent, RevokeAgent
from ledger.people.approvers.authority import is_pi
from ledger.people.projects import AddProject, all_projects


def projects(tx: Transaction, visit: Visit) -> Page:
    own = [each for each in all_projects(tx) if each.name in visit.projects]
    rows = [(each, hub_agents(tx.db, each.name), len(watched_topics(tx.db, each.name))) for each in own]
    return Page("hub/projects.html", {"projects": rows, "members": members(tx)})


def agents(tx: Transaction, visit: Visit) -> Page:
    room = room_for(tx, visit)
    require(room.at_desk or is_pi(tx, visit.user))
    working = {name for project, name in credentials.with_token(tx) if project == room.name}
    return page_in(room, "hub/agents.html", working=working, repository=all_repositories(tx.db).get(room.name))


async def add_project(form: Form) -> None:
    await form.require_the_pi()
    backend, name, owner = form.backend, form.read("name", addresses.plain_name), form.text("owner")
    if backend.in_channel:
        team, channel = form.read("channel", addresses.channel_named)
        action, _ = await backend.in_channel(name, team, channel, owner)
    elif user := await backend.directory.named(owner, await backend.service.read(all_projects)):
        action = AddProject(name=name, owner=user, owner_name=owner)
    else:
        raise Refused(UnknownMember(UserText(owner)))
    await form.execute(action)


async def add_agent(form: Form) -> None:
    name, project, token = form.read("name", addresses.plain_name), form.text("project"), tokens.new_token()
    action = AddAgent(name=name, profile="hub", project=project, token_hash=tokens.hash_of(token))
    if isinstance(await form.execute(action), Recorded):
        everyone = await form.backend.service.read(lambda tx: all_agents(tx.db))
        own = {each.project: each for each in everyone if each.name == name and not each.revoked}
        settings = form.backend.welcome(own[project], is_elsewhere=len(own) > 1)
        form.said = replace(form.said, secret=token, instructions=settings)


async def name_repository(form: Form) -> None:
    """Where the lab has a chat, the PI is seldom the one whose machine this is."""
    from adapters.git import root_of

    await form.require_the_pi()
    require(form.backend.in_channel is None)
    if (root := root_of(Path(form.text("path")))) is None or not Path(form.text("path")).is_absolute():
        raise form.mistake("invalid.repository")
    await form.execute(NameRepository(project=form.text("project"), path=str(root)))


PAGES = {"/projects": projects, "/projects/{project}/agents": agents}
FORMS = handlers(add_project, add_agent, name_repository) | tools(RevokeAgent)
