"""`lq project`."""

from pathlib import Path
from typing import Annotated

import typer

from bot.cli.shared import AsJson, argument, open_ledger, plain_name, print_table, settings_and_logs, username_in


def add_project(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    owner: Annotated[str | None, typer.Option(metavar="USERNAME", help="Who decides what its agents cannot.")] = None,
    channel: Annotated[
        str | None, typer.Option(metavar="C", help="With Mattermost, its channel: the name as in its URL, or that URL.")
    ] = None,
    repo: Annotated[
        Path | None, typer.Option(metavar="PATH", help="The git repository in which cited commits are looked up.")
    ] = None,
) -> None:
    """Make a project, or with only --repo give one a repository. `lq run` may keep running."""
    from bot.operating.commands import operate_or_complain
    from ledger.hub.tools.repositories import NameRepository

    name, path = argument("NAME", plain_name, name), repo and argument("--repo", _repository, str(repo))
    if owner is None and (channel or not path):
        raise typer.BadParameter("A new project needs --owner USERNAME.")
    if owner is not None:
        _make_project(name, owner, channel)
    if path:
        with open_ledger(settings_and_logs()) as ledger:
            operate_or_complain(ledger, NameRepository(project=name, path=path))
        print(f"Commits and file hashes that are cited in {name} are looked up in {path}.")


def _make_project(name: str, owner: str, channel: str | None) -> None:
    import asyncio

    from bot.mattermost.lookups import prepare_project
    from bot.operating.commands import operate_or_complain
    from bot.operating.people import member_on_roster, uses_mattermost
    from config.addresses import channel_named
    from ledger.people.projects import AddProject

    owner = argument("--owner", username_in, owner)
    place = None if channel is None else argument("--channel", channel_named, channel)
    settings = settings_and_logs()
    with open_ledger(settings) as ledger:
        if place:
            action, user = asyncio.run(prepare_project(settings, ledger, name, *place, owner))
        elif uses_mattermost(settings, ledger):
            raise typer.BadParameter("In a lab with Mattermost, a project needs a channel. Give --channel.")
        else:
            user = member_on_roster(settings, ledger, owner)
            action = AddProject(name=name, owner=user.user, owner_name=owner)
        operate_or_complain(ledger, action, user)
    print(f"Added the project {name}{f' in ~{action.channel_name}' if place else ''}, owned by @{owner}.")
    print(f"Let an agent in with `lq agent add NAME --profile hub --project {name}`.")


def list_projects(as_json: AsJson = False) -> None:
    """Every project, with its channel, its owner and its repository."""
    from ledger.core.callers import LAB_PROJECT
    from ledger.hub.state.repositories import all_repositories
    from ledger.people.projects import all_projects
    from ledger.people.roster.names import name_of

    with open_ledger(settings_and_logs()) as ledger, ledger.read() as tx:
        found = [(each.name, each.channel_name or None, name_of(tx, each.owner)) for each in all_projects(tx)]
        unrecorded = [] if tx.binding else [(LAB_PROJECT, tx.lab.channel or None, tx.lab.pi)]
        paths = all_repositories(tx.db)
    rows = [dict(zip(("name", "channel", "owner"), each, strict=True)) for each in (*unrecorded, *found)]
    print_table([row | ({"repo": paths.get(row["name"] or "")} if paths else {}) for row in rows], as_json)


def _repository(text: str) -> str:
    from adapters.git import root_of

    if (root := root_of(Path(text).expanduser())) is None:
        raise ValueError("is not a git repository on this machine.")
    return str(root)
