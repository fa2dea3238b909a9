"""`lq agent` and `lq project`."""

import re
from enum import StrEnum
from typing import Annotated

import typer

from bot.cli.shared import AsJson, argument, open_ledger, print_table, settings_and_logs, username_in


class ProfileOption(StrEnum):
    PROPOSER = "proposer"
    HUB = "hub"


def add_agent(
    name: Annotated[str, typer.Argument(metavar="NAME", help="What people will call it, such as codex.")],
    profile: Annotated[
        ProfileOption,
        typer.Option(help="A proposer asks for instruments; a hub agent takes part in a project's topics."),
    ],
    member: Annotated[
        str | None, typer.Option("--for", metavar="USERNAME", help="The member for whom a proposer acts.")
    ] = None,
    project: Annotated[str, typer.Option(metavar="NAME", help="A hub agent's project.")] = "lab",
) -> None:
    """Make a credential. Prints the client's settings, then the token as the last line. `lq run` may keep running."""
    import asyncio

    from bot.mattermost.lookups import find_member
    from bot.mcp import tokens
    from bot.mcp.welcome import welcome
    from bot.operating.commands import operate_or_complain
    from bot.operating.people import member_on_roster, uses_mattermost
    from ledger.core.callers import LAB_PROJECT
    from ledger.people.agents.state import OutsideAgent
    from ledger.people.agents.tools import AddAgent

    name, project = argument("NAME", _name, name), argument("--project", _name, project)
    if profile is ProfileOption.PROPOSER and (member is None or project != LAB_PROJECT):
        raise typer.BadParameter("A proposer acts for one member of the lab. Give --for USERNAME, and no --project.")
    if profile is ProfileOption.HUB and member is not None:
        raise typer.BadParameter("A hub agent acts in its own name. Leave out --for.")
    username = None if member is None else argument("--for", username_in, member)
    settings, token = settings_and_logs(), tokens.new_token()
    with open_ledger(settings) as ledger:
        if not username:
            user = None
        elif uses_mattermost(settings, ledger):
            user = asyncio.run(find_member(settings, ledger, username))
        else:
            user = member_on_roster(settings, ledger, username)
        who = {"name": name, "profile": profile.value, "project": project, "user": user and user.user}
        action = AddAgent.model_validate(who | {"username": username, "token_hash": tokens.hash_of(token)})
        operate_or_complain(ledger, action, user)
    print(welcome(settings, OutsideAgent(name, action.profile, project, action.user, username, revoked=False)))
    print(token)


def list_agents(as_json: AsJson = False) -> None:
    """Every agent, revoked ones too. Tokens are not kept, so none is shown."""
    from ledger.core.values import holder_of, stamp
    from ledger.people.agents import credentials, presence
    from ledger.people.agents.state import all_agents
    from ledger.people.roster.names import name_of
    from ledger.people.roster.state import has_left

    with open_ledger(settings_and_logs()) as ledger, ledger.read() as tx:
        valid, seen = credentials.with_token(tx), presence.last_seen(tx)
        rows = [
            {
                "name": each.name,
                "profile": each.profile,
                "project": each.project,
                "for": each.user and name_of(tx, holder_of(each.user, each.username or "")),
                "state": "revoked"
                if each.revoked
                else "needs_token"
                if each.name not in valid
                else "member_left"
                if has_left(tx, each.user)
                else "active",
                "last_call": stamp(seen[each.name]) if each.name in seen else None,
            }
            for each in all_agents(tx.db)
        ]
    print_table(rows, as_json, "There are no agents. Make one with `lq agent add`.")
    if not as_json and any(row["state"] == "needs_token" for row in rows):
        print("No token outlives a restore. Run `lq agent add` again for each agent that should come back.")


def revoke_agent(name: Annotated[str, typer.Argument(metavar="NAME")]) -> None:
    """Shut an agent out at once, also while `lq run` is serving it."""
    from bot.operating.commands import operate_or_complain
    from ledger.people.agents.tools import RevokeAgent

    name = argument("NAME", _name, name)
    with open_ledger(settings_and_logs()) as ledger:
        changed = operate_or_complain(ledger, RevokeAgent(name=name))
    print(f"Revoked {name}. What it did stays on record." if changed else f"{name} was revoked already.")


def add_project(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    owner: Annotated[str, typer.Option(metavar="USERNAME", help="Who decides what its agents cannot.")],
    channel: Annotated[
        str | None, typer.Option(metavar="C", help="With Mattermost, its channel: the name as in its URL, or that URL.")
    ] = None,
) -> None:
    """Make a project. With Mattermost, the members of its channel are its people. `lq run` may keep running."""
    import asyncio

    from bot.mattermost.lookups import prepare_project
    from bot.operating.commands import operate_or_complain
    from bot.operating.people import member_on_roster, uses_mattermost
    from ledger.people.projects import AddProject

    name, owner = argument("NAME", _name, name), argument("--owner", username_in, owner)
    place = None if channel is None else argument("--channel", _channel, channel)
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
    """Every project, with its channel and its owner."""
    from ledger.core.callers import LAB_PROJECT
    from ledger.people.projects import all_projects
    from ledger.people.roster.names import name_of

    with open_ledger(settings_and_logs()) as ledger, ledger.read() as tx:
        found = [(each.name, each.channel_name or None, name_of(tx, each.owner)) for each in all_projects(tx)]
        unrecorded = [] if tx.binding else [(LAB_PROJECT, tx.lab.channel or None, tx.lab.pi)]
    print_table([dict(zip(("name", "channel", "owner"), each, strict=True)) for each in (*unrecorded, *found)], as_json)


def _name(text: str) -> str:
    from ledger.people.projects import NAME

    name = text.strip().removeprefix("@").lower()
    if not re.fullmatch(NAME, name):
        raise ValueError("cannot be a name. Use up to 32 of a-z 0-9 - _, with a letter first, such as codex.")
    return name


def _channel(text: str) -> tuple[str | None, str]:
    """Its team, if a link names one, and its name."""
    from config import addresses

    if "/" in text:
        link = addresses.channel_link(text)
        return link.team, link.channel
    name = text.strip().lstrip("~#").lower()
    if not re.fullmatch(r"[a-z0-9_-]{1,64}", name):
        raise ValueError("is not a channel's name as in its URL, such as town-square. You can paste that URL instead.")
    return None, name
