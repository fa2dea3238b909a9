"""`lq try`: talk to the bots with nothing but a lab file."""

import io
import sys
import textwrap
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.shared import AsJson, Refused, argument, print_json, settings_and_logs
from config.decoding import decode_lines
from config.errors import one_line
from config.text import as_seen

if TYPE_CHECKING:
    import asyncio

    from bot.chat.wording.messages import Message
    from bot.trial.lab import TrialLab
    from ledger.core.lab import Lab


_Answer = Callable[[str], "Message"]


def try_out(
    script: Annotated[
        bool, typer.Option("--script", help="Play a whole conversation between several people, with cards and timers.")
    ] = False,
    now: Annotated[
        str | None, typer.Option(metavar="LOCAL", help="Pretend it is this time in the lab, such as 2026-11-06T10:00.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """See how messages are read and answered, with no server.

    It says each line of standard input to the proposer, as a trained member. Nothing is sent to the lab or kept.
    Each line meets an empty calendar and a fresh conversation. On a terminal, without --json, you can also answer
    the question that you were just asked.

    With --script the lines are one story: `sam: TEXT` goes to the proposer, `rao>desk: TEXT` to the desk,
    `now: 2026-11-09T10:00` sets the clock, and `---` starts again.
    """
    import asyncio

    from bot.chat.model.fallback import Fallback
    from bot.service.clock import wall_clock
    from bot.trial.lab import TrialLab
    from bot.trial.script import LONGEST_POST, lab_time
    from config.lab_file import read_lab

    settings = settings_and_logs()
    lab = read_lab(settings.lab_file)
    start = wall_clock() if now is None else argument("--now:", lambda text: lab_time(text, lab), now)
    model = Fallback.of(settings)
    if sys.stdin is None:
        raise Refused("Standard input is closed. Run `lq try` on a terminal, or pipe the messages into it.")
    if isinstance(sys.stdin, io.TextIOWrapper):
        decode_lines(sys.stdin)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", line_buffering=True)
    with closing(TrialLab(lab, start, model)) as trial, asyncio.Runner() as runner:
        if script:
            _play(trial, runner, as_json)
            return
        trial.admit(["you"])
        trial.train("you")
        trial.save()
        at_terminal = sys.stdin.isatty() and sys.stdout.isatty() and not as_json

        def answer(text: str) -> "Message":
            trial.start_again(answering="you" if at_terminal else None)
            message = runner.run(trial.say("you", text[:LONGEST_POST])).answer
            assert message is not None
            return message

        if at_terminal:
            _prompt(answer, lab, start, settings.model)
        else:
            _filter(answer, as_json)


def _play(trial: "TrialLab", runner: "asyncio.Runner", as_json: bool) -> None:
    from bot.chat.wording.bots import DEFAULT_NAMES, Bot
    from bot.operating.commands import booking_records
    from bot.trial.lab import name_in
    from bot.trial.script import people_in, play

    script = (as_seen(each).strip() for each in sys.stdin)
    whole = [] if sys.stdin.isatty() else list(script)
    for number, line in enumerate(whole or script, 1):
        if whole and (number == 1 or whole[number - 2].startswith("---")):
            trial.admit(people_in(whole[number - 1 :]))
        try:
            played = runner.run(play(trial, line))
        except ValueError as error:
            raise Refused(f"Line {number}: {error}.") from None
        posts = [each for each in played.posts if not each.rewrite]
        if as_json:
            own = next((each for each in posts if "reply_to" in each.props), None)
            answer = (
                {name: each for name, each in own.props.items() if name != "reply_to"} | {"text": own.text}
                if own
                else {}
            )
            told = [
                {"to": name_in(each.to), "from": each.to.bot, **each.props, "text": each.text}
                for each in posts
                if each is not own
            ]
            with trial.ledger.read() as tx:
                print_json({**answer, "events": played.events, "bookings": list(booking_records(tx)), "told": told})
        elif line:
            print(one_line(line))
            for each in posts:
                print(f"  {DEFAULT_NAMES[Bot(each.to.bot)]} to {name_in(each.to) or 'the channel'}:")
                print(textwrap.indent(each.text, "    "))
            print()


def _filter(answer: _Answer, as_json: bool) -> None:
    for line in sys.stdin:
        message = answer(line.removeprefix("\ufeff").strip())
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
