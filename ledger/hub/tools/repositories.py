"""Naming a project's repository, and what a door must look up in it before a tool runs."""

from ledger.core.callers import LAB_PROJECT, Caller, Level, Role
from ledger.core.tools import Action, Recorded, Result, tool
from ledger.core.transaction import Transaction
from ledger.hub.evidence import LOOKED_UP
from ledger.hub.state.repositories import RepositoryNamed, all_repositories
from ledger.hub.tools.declaring import AtDesk, owned_by
from ledger.hub.values import Citation
from ledger.people.approvers.authority import is_pi
from ledger.people.projects import NoSuchProject, find_project


class NameRepository(Action):
    """Have the commits and file hashes that are cited in a project looked up in this git repository."""

    project: str
    path: str


@tool(Level.GRANTED, Role.OPERATOR, Role.CONSOLE, admits=is_pi)
def name_repository(tx: Transaction, caller: Caller, action: NameRepository) -> Result:
    if action.project != LAB_PROJECT and find_project(tx, action.project) is None:
        return NoSuchProject(action.project)
    if changed := all_repositories(tx.db).get(action.project) != action.path:
        tx.record(RepositoryNamed(project=action.project, path=action.path))
    return Recorded(changed=changed)


def to_look_up(action: Action) -> list[Citation]:
    return [each for each in getattr(action, "evidence", ()) if each.kind in LOOKED_UP]


def repositories_for(tx: Transaction, caller: Caller, action: Action) -> set[str]:
    """Those of the projects in which it may turn out to run."""
    at_desk = isinstance(action, AtDesk)
    projects = [each.name for each in owned_by(tx, caller.user)] if at_desk else [caller.project or LAB_PROJECT]
    return {path for project, path in all_repositories(tx.db).items() if project in projects}


TOOLS = (name_repository,)
