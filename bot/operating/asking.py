"""Questions to the operator. Without a terminal, an answer is a line of standard input, if one comes soon."""

import getpass
import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import TypeVar

from config.decoding import decode
from config.errors import ConfigError, one_line
from config.text import as_seen

_PIPE_SECONDS = 5

T = TypeVar("T")


class Operator:
    def __init__(self, *, agrees: bool) -> None:
        self._agrees = agrees
        self.at_terminal = sys.stdin is not None and sys.stdin.isatty()

    @property
    def takes_questions(self) -> bool:
        return self.at_terminal and not self._agrees

    def ask(self, question: str, *, secret: bool = False) -> str:
        """Empty if there is no answer."""
        sys.stdout.flush()
        # An event loop would hold Ctrl-C back until the question was answered.
        handler = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            answer = (getpass.getpass if secret else input)(question) if self.at_terminal else _piped_line()
        except EOFError:
            answer = ""
        finally:
            signal.signal(signal.SIGINT, handler)
        return as_seen(answer).strip()

    def ask_for(self, question: str, read: Callable[[str], T]) -> T | None:
        """Asks again until `read` takes the answer, or there is none."""
        while answer := self.ask(question):
            try:
                return read(answer)
            except ValueError as error:
                print(one_line(f"That {error}"))
        return None

    def confirm(self, changes: Sequence[str]) -> None:
        """Raises ConfigError unless the operator agrees to these."""
        if not changes:
            return
        print("This will:", *(f"  - {one_line(each)}" for each in changes), sep="\n")
        if not self._agrees and self.ask("Go ahead? [y/N] ").lower() not in ("y", "yes"):
            raise ConfigError("Nothing was changed. To go ahead, answer y, or run it with --yes.")


def _piped_line() -> str:
    """A script may leave standard input open and never write to it, and only a thread can give up on every system."""
    lines: SimpleQueue[bytes] = SimpleQueue()

    def read() -> None:
        line = b""
        # Unbuffered, because Python cannot exit while a thread holds the lock of `sys.stdin`.
        with suppress(OSError):
            while len(line) < 4096 and (byte := os.read(0, 1)) not in (b"", b"\n"):
                line += byte
        lines.put(line)

    if sys.stdin is None:
        return ""
    Thread(target=read, daemon=True).start()
    try:
        return decode(lines.get(timeout=_PIPE_SECONDS), "utf-8", "replace")
    except Empty:
        return ""
