"""Letting outside agents in and shutting them out, and who is told of that."""

from collections.abc import Iterator

from ledger.core.callers import LAB_PROJECT, Caller, Level, Role
from ledger.core.feature import Feature, News, Notice
from ledger.core.refusals import OutOfScope, Refusal
from ledger.core.restores import Resumed
from ledger.core.setup import Bound
from ledger.core.tools import Action, Recorded, Result, tool
from ledger.core.transaction import Transaction
from ledger.core.values import UserId
from ledger.people.agents import credentials
from ledger.people.agents.state import AgentAdded, AgentRevoked, OutsideAgent, Profile, all_agents
from ledger.people.projects import Name, NoSuchProject, all_projects, find_project
from ledger.people.roster.state import has_left


class AddAgent(Action):
    """Let an outside agent into one project. One that was revoked, or lost its token in a restore, gets a new one."""

    name: Name
    profile: Profile
    project: str = LAB_PROJECT
    user: UserId | None = None
    username: str | None = None
    token_hash: str


class RevokeAgent(Action):
    """Shut an outside agent out. What it has done stays on record."""

    name: str
    project: str | None = None  # None: in all of them.


class AgentExists(Refusal):
    code = "agent_exists"
    name: str


class AgentNameUsed(Refusal):
    """The record names agents, so a name must go on meaning the same one."""

    code = "agent_name_used"
    name: str


class NoSuchCredential(Refusal):
    code = "unknown_agent"
    name: str


def _may_change(tx: Transaction, caller: Caller, name: str | None) -> bool:
    project = find_project(tx, name)
    return caller.role is Role.OPERATOR or (project is not None and project.owner.user == caller.user)


@tool(Level.GRANTED, Role.OPERATOR, Role.CONSOLE)
def add_agent(tx: Transaction, caller: Caller, action: AddAgent) -> Result:
    # Whoever holds a proposer's token asks in its member's name, so only the operator gives one out.
    if not _may_change(tx, caller, action.project) or (action.user and caller.role is not Role.OPERATOR):
        return OutOfScope()
    if action.project != LAB_PROJECT and find_project(tx, action.project) is None:
        return NoSuchProject(action.project)
    for known in _named(tx, action.name):
        if (known.profile, known.user) != (action.profile, action.user):
            return AgentNameUsed(known.name)
        if known.project == action.project and not known.revoked and known.key in credentials.with_token(tx):
            return AgentExists(known.name)
    tx.record(AgentAdded(**action.model_dump(exclude={"token_hash"})))
    credentials.issue(tx, action.name, action.project, action.token_hash)
    return Recorded(changed=True)


@tool(Level.GRANTED, Role.OPERATOR, Role.CONSOLE)
def revoke_agent(tx: Transaction, caller: Caller, action: RevokeAgent) -> Result:
    if not _may_change(tx, caller, action.project):
        return OutOfScope()
    if not (known := _named(tx, action.name, action.project)):
        return NoSuchCredential(action.name)
    for each in known:
        if not each.revoked:
            tx.record(AgentRevoked(name=each.name, project=each.project))
            credentials.drop(tx, each)
    return Recorded(changed=not all(each.revoked for each in known))


def _named(tx: Transaction, name: str, project: str | None = None) -> list[OutsideAgent]:
    return [each for each in all_agents(tx.db) if each.name == name and project in (None, each.project)]


class AgentAccess(Result):
    agent: OutsideAgent
    acts_for_reader: bool = False


class TokensVoided(Result):
    project: str
    agents: tuple[str, ...]


def on_changed(tx: Transaction, event: AgentAdded | AgentRevoked) -> Iterator[News]:
    for agent in _named(tx, event.name, event.project):
        yield from _to_owner(tx, agent)
        yield Notice(agent.user, AgentAccess(agent, acts_for_reader=True))


def on_bound(tx: Transaction, event: Bound) -> Iterator[News]:
    """Before that, there was no way to tell the PI."""
    working = credentials.with_token(tx)
    for agent in all_agents(tx.db):
        if agent.project == LAB_PROJECT and agent.key in working and not has_left(tx, agent.user):
            yield from _to_owner(tx, agent)


def on_resumed(tx: Transaction, event: Resumed) -> Iterator[News]:
    renewed = credentials.with_token(tx)
    shut_out = [each for each in all_agents(tx.db) if not each.revoked and each.key not in renewed]
    for project in all_projects(tx):
        if names := tuple(each.name for each in shut_out if each.project == project.name):
            yield Notice(project.owner.user, TokensVoided(project.name, names), as_approver=True)


def _to_owner(tx: Transaction, agent: OutsideAgent) -> Iterator[News]:
    if project := find_project(tx, agent.project):
        yield Notice(project.owner.user, AgentAccess(agent), as_approver=True)


FEATURE = Feature(
    tools=(add_agent, revoke_agent),
    events=(AgentAdded, AgentRevoked),
    news={AgentAdded: on_changed, AgentRevoked: on_changed, Bound: on_bound, Resumed: on_resumed},
)
