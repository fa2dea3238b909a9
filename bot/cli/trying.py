"""`lq try`: talk to the proposer with nothing but a lab file."""

import io
import sys
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.shared import AsJson, Refused, print_json, settings_and_logs
from config.decoding import decode_lines
from config.errors import one_line

if TYPE_CHECKING:
    from bot.speech import Message
    from ledger.lab import Lab

app = typer.Typer()

_Answer = Callable[[str], "Message"]
_LONGEST_POST = 16_383  # Mattermost takes no more, and the proposer refuses far less.


@app.command("try")
def try_out(
    now: Annotated[
        str | None, typer.Option(metavar="LOCAL", help="Pretend it is this time in the lab, such as 2026-11-06T10:00.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """See how messages are read and answered, with no server.

    It says each line of standard input to the proposer, as a trained member. Nothing is sent to the lab or kept.
    Each line meets an empty calendar and a fresh conversation. On a terminal, without --json, you can also answer
    the question that you were just asked.
    """
    import asyncio

    from bot.agents import make_agents
    from bot.operating import wall_clock
    from bot.trial import Trial
    from config.lab_file import read_lab
    from ledger.store import Ledger
    from ledger.tools import Role

    written = None if now is None else _as_written(now)
    settings = settings_and_logs()
    lab = read_lab(settings.lab_file)
    fixed = written and _in_lab(written, lab)
    agent = make_agents(settings)[Role.PROPOSER]
    if sys.stdin is None:
        raise Refused("Standard input is closed. Run `lq try` on a terminal, or pipe the messages into it.")
    if isinstance(sys.stdin, io.TextIOWrapper):
        decode_lines(sys.stdin)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", line_buffering=True)
    with Ledger.in_memory(lambda: fixed or wall_clock()) as ledger, asyncio.Runner() as runner:
        trial = Trial(ledger, lab, agent)
        if sys.stdin.isatty() and sys.stdout.isatty() and not as_json:
            _prompt(lambda text: runner.run(trial.say(text, answering=True)), lab, ledger.clock(), settings.model)
        else:
            _filter(lambda text: runner.run(trial.say(text)), as_json)


def _as_written(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text.strip())
    except ValueError:
        raise typer.BadParameter("write the lab's time like 2026-11-06T10:00", param_hint="--now") from None


def _in_lab(written: datetime, lab: "Lab") -> datetime:
    from pydantic import TypeAdapter, ValidationError

    from ledger.tools import Moment

    try:
        return TypeAdapter[datetime](Moment).validate_python(written, context={"zone": lab.zone})
    except ValidationError as error:
        why = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise typer.BadParameter(f"{why}; choose another time", param_hint="--now") from None


def _filter(answer: _Answer, as_json: bool) -> None:
    for line in sys.stdin:
        message = answer(line.removeprefix("\ufeff").strip()[:_LONGEST_POST])
        if as_json:
            print_json(message.props | {"text": message.text.strip()})
        else:
            print(message.text.strip(), end="\n\n")


def _prompt(answer: _Answer, lab: "Lab", now: datetime, model: str | None) -> None:
    from rich.console import Console
    from rich.markdown import Markdown
    from rich.padding import Padding
    from rich.theme import Theme

    with suppress(ImportError):  # Windows has none, and edits lines by itself.
        import readline  # noqa: F401

    # The default for code has a black background, which suits only some terminals.
    console = Console(highlight=False, markup=False, emoji=False, theme=Theme({"markdown.code": "cyan"}))
    console.print(f"{one_line(lab.name)}, {now.astimezone(lab.zone):%a %d %b %Y %H:%M} ({lab.timezone})", style="bold")
    example = f'"{one_line(lab.instruments[0].name)} tomorrow 2-4pm" or ' if lab.instruments else ""
    banner = [
        "You are a trained member, talking to the proposer. Each request meets an empty",
        "calendar. Nothing reaches the lab, and nothing is kept.",
        *([f"What it cannot read goes to the model {one_line(model)}."] if model else []),
        f'Try {example}"help". Ctrl-D leaves.\n',
    ]
    console.print("\n".join(banner), style="dim")
    with suppress(EOFError, KeyboardInterrupt):
        while (text := input("you> ").strip()).lower() not in ("exit", "quit"):
            if text:
                # Mattermost keeps single line breaks, and CommonMark needs two spaces to.
                shown = Markdown(answer(text).text.replace("\n", "  \n"), hyperlinks=False)
                console.print(Padding(shown, (0, 0, 1, 2), expand=False))
    console.print()
