"""The `lq` command, and the function behind each of its commands.

So that `lq --help` stays quick, a function imports whatever loads the ledger or the settings only when it runs.
"""

import io
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress

import typer

from bot.cli import (
    agents,
    audit,
    backups,
    calendars,
    doctor,
    people,
    projects,
    records,
    serving,
    setup,
    spreadsheets,
    trying,
)
from bot.cli.shared import is_a_mistake

__all__ = ["main"]

app = typer.Typer(
    help="LabQuorum: book a lab's instruments by chatting in Mattermost. Try `lq demo`, or begin with `lq start`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _add_group(name: str, summary: str, commands: Mapping[str, Callable[..., None]]) -> None:
    group = typer.Typer(help=summary, no_args_is_help=True)
    for word, command in commands.items():
        group.command(word)(command)
    app.add_typer(group, name=name)


# In the order in which `lq --help` lists them.
app.command("demo")(serving.demo)
app.command("start")(serving.start)
app.command("login")(people.login)
app.command("logout")(people.logout)
app.command("init")(records.init)
app.command("seed")(records.seed)
app.command("bookings")(records.bookings)
app.command("setup")(setup.setup)
app.command("run")(serving.run)
app.command("sandbox")(serving.sandbox)
app.command("doctor")(doctor.doctor)
app.command("backup")(backups.backup)
app.command("restore")(backups.restore)
app.command("move-ledger")(backups.move_ledger)
app.command("try")(trying.try_out)
_add_group(
    "audit",
    "Read and check the ledger's chain of events.",
    {"verify": audit.verify, "checkpoint": audit.checkpoint, "tail": audit.tail},
)
_add_group("pi", "Change the lab's PI.", {"set": setup.set_pi})
_add_group(
    "person",
    "The lab's members, where there is no Mattermost to follow.",
    {"add": people.add, "remove": people.remove, "list": people.list_people, "confirm": people.confirm},
)
_add_group(
    "import", "Bring records in from a file.", {"calendar": calendars.calendar, "trainings": spreadsheets.trainings}
)
_add_group("export", "Write records to a file.", {"usage": spreadsheets.usage})
_add_group(
    "agent",
    "Credentials for outside AI agents, which join over MCP.",
    {"add": agents.add_agent, "list": agents.list_agents, "revoke": agents.revoke_agent, "watch": agents.watch_agent},
)
_add_group(
    "project",
    "Projects, within which agents and people discuss topics.",
    {"add": projects.add_project, "list": projects.list_projects},
)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name may have letters that the output's encoding lacks, as in a pipe on Windows.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except Exception as error:
        if not is_a_mistake(error):
            raise
        print(error, file=sys.stderr)
        with suppress(OSError):
            sys.stdout.close()  # If it is on a full disk, Python would complain again on its way out.
        sys.exit(1)
