"""`lq agent`."""

import sys
from enum import StrEnum
from functools import partial
from typing import Annotated

import typer

from bot.cli.shared import (
    AsJson,
    argument,
    open_ledger,
    plain_name,
    print_table,
    settings_and_logs,
    until_signalled,
    username_in,
)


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
    from bot.mcp.welcome import welcome
    from bot.operating.commands import local_url, operate_or_complain
    from bot.operating.people import member_on_roster, uses_mattermost
    from bot.service import tokens
    from ledger.core.callers import LAB_PROJECT
    from ledger.people.agents.state import all_agents
    from ledger.people.agents.tools import AddAgent

    name, project = argument("NAME", plain_name, name), argument("--project", plain_name, project)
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
        with ledger.read() as tx:
            own = {each.project: each for each in all_agents(tx.db) if each.name == name and not each.revoked}
        print(welcome(local_url(settings, ledger), settings.public_url, own[project], is_elsewhere=len(own) > 1))
    print(token)


def list_agents(as_json: AsJson = False) -> None:
    """Every agent, revoked ones too. Tokens are not kept, so none is shown."""
    from ledger.core.values import holder_of, stamp
    from ledger.people.agents import credentials, presence
    from ledger.people.agents.state import OutsideAgent, all_agents
    from ledger.people.roster.names import name_of
    from ledger.people.roster.state import has_left

    with open_ledger(settings_and_logs()) as ledger, ledger.read() as tx:
        valid, seen = credentials.with_token(tx), presence.last_seen(tx)

        def state_of(agent: OutsideAgent) -> str:
            if agent.revoked:
                return "revoked"
            if agent.key not in valid:
                return "needs_token"
            return "member_left" if has_left(tx, agent.user) else "active"

        rows = [
            {
                "name": each.name,
                "profile": each.profile,
                "project": each.project,
                "for": each.user and name_of(tx, holder_of(each.user, each.username or "")),
                "state": state_of(each),
                "last_call": stamp(seen[each.key]) if each.key in seen else None,
            }
            for each in all_agents(tx.db)
        ]
    print_table(rows, as_json, "There are no agents. Make one with `lq agent add`.")
    if not as_json and any(row["state"] == "needs_token" for row in rows):
        print("No token outlives a restore. Run `lq agent add` again for each agent that should come back.")


def revoke_agent(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    project: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only there, and not in all its projects.")
    ] = None,
) -> None:
    """Shut an agent out at once, also while `lq run` is serving it."""
    from bot.operating.commands import operate_or_complain
    from ledger.people.agents.tools import RevokeAgent

    name = argument("NAME", plain_name, name)
    with open_ledger(settings_and_logs()) as ledger:
        changed = operate_or_complain(
            ledger, RevokeAgent(name=name, project=project and argument("--project", plain_name, project))
        )
    print(f"Revoked {name}. What it did stays on record." if changed else f"{name} was revoked already.")


def watch_agent(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND", help="Run as it is given, without a shell.")],
    url: Annotated[
        str, typer.Option(envvar="LABQUORUM_URL", help="Where the lab's /mcp is.")
    ] = "http://127.0.0.1:8321/mcp",
    project: Annotated[str | None, typer.Option(metavar="NAME", help="For an agent that is in several.")] = None,
    runs_per_hour: Annotated[int, typer.Option(min=1, metavar="N")] = 12,
) -> None:
    """Run a command whenever a hub agent has something to do. Its token is taken from LABQUORUM_TOKEN_NAME."""
    from bot.mcp.waking import Watch
    from config.addresses import base_url

    name, project = argument("NAME", plain_name, name), project and argument("--project", plain_name, project)
    url = argument("--url", base_url, url).removesuffix("/mcp") + "/mcp"
    until_signalled(
        Watch(name, project, url, command, runs_per_hour, partial(print, file=sys.stderr, flush=True)).run()
    )
