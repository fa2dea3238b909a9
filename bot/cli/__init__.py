"""The `lq` command. Each command imports what it needs when it runs, so that `lq --help` stays quick."""

import io
import sys
from contextlib import suppress

import typer

from bot.cli import (
    agents,
    audit,
    backups,
    calendars,
    demo,
    doctor,
    people,
    records,
    serving,
    setup,
    spreadsheets,
    trying,
)

__all__ = ["main"]

app = typer.Typer(
    help="LabQuorum: book a lab's instruments by chatting in Mattermost. Try `lq demo` first.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (demo, records, setup, serving, doctor, backups, trying):
    app.add_typer(commands.app)
app.add_typer(audit.app, name="audit")
app.add_typer(setup.pi, name="pi")
app.add_typer(people.app, name="person")
imports = typer.Typer(help="Bring records in from a file.", no_args_is_help=True)
imports.add_typer(calendars.imports)
imports.add_typer(spreadsheets.imports)
app.add_typer(imports, name="import")
app.add_typer(spreadsheets.exports, name="export")
app.add_typer(agents.agent, name="agent")
app.add_typer(agents.project, name="project")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name may have letters that the output's encoding lacks, as in a pipe on Windows.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except Exception as error:
        from bot.cli.shared import is_a_mistake

        if not is_a_mistake(error):
            raise
        print(error, file=sys.stderr)
        with suppress(OSError):
            sys.stdout.close()  # If it is on a full disk, Python would complain again on its way out.
        sys.exit(1)
