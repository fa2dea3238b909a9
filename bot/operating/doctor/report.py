"""One line for each check, printed as soon as it is known."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from config.errors import one_line
from ledger.core.errors import Fixable


class Report:
    def __init__(self) -> None:
        self.failures = 0
        self.secrets: list[str] = []

    def ok(self, check: str, text: str) -> None:
        self._print("ok", check, text)

    def note(self, check: str, text: str) -> None:
        """Worth knowing, but no fault."""
        self._print("note", check, text)

    def fail(self, check: str, text: str) -> None:
        self.failures += 1
        self._print("FAIL", check, text)

    @contextmanager
    def checking(self, check: str) -> Iterator[None]:
        """An error that names its own fix fails this check, and the next one goes ahead."""
        try:
            yield
        except Fixable as error:
            self.fail(check, f"{error}{error.advice}")

    def _print(self, verdict: str, check: str, text: str) -> None:
        for secret in self.secrets:  # One may have been pasted into a setting that a line quotes.
            text = text.replace(secret, "[secret]") if len(secret) >= 16 else text
        print(f"{verdict:<4}  {check:<10}  {one_line(text)}", flush=True)


def span(time: timedelta) -> str:
    seconds = max(0, int(time.total_seconds()))
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds // length} {unit}"
    return f"{seconds} s"
