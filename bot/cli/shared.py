"""What the commands have in common."""

import errno
import json
import sys
from collections.abc import Callable, Coroutine, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import date, datetime
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from config.errors import ConfigError, one_line
from ledger.core.errors import Fixable

if TYPE_CHECKING:
    from config.settings import Settings
    from ledger.core.lab import Lab
    from ledger.core.store import Ledger

T = TypeVar("T")

DAY = ["%Y-%m-%d"]
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)

AsJson = Annotated[bool, typer.Option("--json", help="One JSON object per line.")]


class Refused(ConfigError):
    """The command will not do this. The message is one line that names the fix."""


def is_a_mistake(error: Exception) -> bool:
    """Something that the operator can put right, and that needs no traceback."""
    about_a_file = isinstance(error, OSError) and (error.filename is not None or error.errno in _NO_ROOM)
    return about_a_file or isinstance(error, Fixable)


def argument(name: str, read: Callable[[str], T], given: str) -> T:
    try:
        return read(given)
    except ValueError as error:
        raise typer.BadParameter(one_line(f"{name} {error}")) from None


def day_argument(name: str, given: datetime | None) -> date | None:
    if given and not 1971 < given.year < 2999:
        raise typer.BadParameter(f"{name} must be between 1972 and 2998")
    return given.date() if given else None


def settings_and_logs() -> "Settings":
    from config.logs import set_up_logging
    from config.settings import load_settings

    settings = load_settings()
    set_up_logging(settings.log_format, settings.log_level, settings.secrets())
    return settings


def open_ledger(settings: "Settings", *, create: bool = False) -> "Ledger":
    from bot.operating import commands

    return commands.open_ledger(settings, create=create)


def write_lab_file(settings: "Settings", content: bytes) -> None:
    settings.lab_file.parent.mkdir(parents=True, exist_ok=True)
    settings.lab_file.write_bytes(content)


def lab_and_today(ledger: "Ledger") -> tuple["Lab", date]:
    """For a command whose result depends on the day. Raises `Refused` if the clock looks wrong."""
    from bot.service.clock import clock_fault

    with ledger.read() as tx:
        if fault := clock_fault(tx, None):
            raise Refused(f"{fault} If it is right, run this again once `lq run` has recorded something.")
        return tx.lab, tx.lab.day_of(tx.now)


def print_json(record: Mapping[str, object]) -> None:
    print(json.dumps(record))


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function to call with what is done and what there is in all. It draws on standard error."""
    from rich.console import Console
    from rich.progress import Progress

    if sys.stderr.isatty():
        with Progress(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(title, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
        return
    shown = 0

    def in_tenths(done: int, total: int) -> None:
        nonlocal shown
        if total >= 10_000 and (tenths := 10 * done // total) > shown:
            shown = tenths
            print(f"{title}: {10 * tenths}%", file=sys.stderr)

    yield in_tenths


def until_signalled(work: Coroutine[Any, Any, None]) -> None:
    """SIGTERM and Ctrl-C both end it cleanly, with status 0."""
    import asyncio
    import signal

    async def main() -> None:
        task = asyncio.current_task()
        assert task is not None
        with suppress(NotImplementedError):  # Windows has only Ctrl-C, which asyncio turns into a cancellation.
            for number in (signal.SIGTERM, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        await work

    with suppress(asyncio.CancelledError, KeyboardInterrupt):
        asyncio.run(main())


def print_table(rows: Sequence[Mapping[str, str | None]], as_json: bool, nothing: str = "") -> None:
    if as_json:
        for row in rows:
            print_json(row)
    elif not rows:
        print(nothing)
    else:
        table = [
            [name.upper() for name in rows[0]],
            *([one_line(cell or "-") for cell in row.values()] for row in rows),
        ]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        for line in table:
            print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


def username_in(text: str) -> str:
    from config import lab_values

    return lab_values.username(text)


def plain_name(text: str) -> str:
    from config import addresses

    return addresses.plain_name(text)
