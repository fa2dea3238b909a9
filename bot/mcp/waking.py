"""`lq agent watch`: runs the operator's command when an agent has something to do. It opens no ledger."""

import asyncio
import os
import tempfile
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any, NoReturn

from filelock import FileLock, Timeout
from tenacity import AsyncRetrying, retry_if_exception_type, wait_exponential

from adapters.mcp.client import Refused, Unreachable, ask
from bot.service import tokens
from config.env_file import PREFIX
from config.errors import ConfigError

_HOUR = 3600
_RETRY_AFTER_SECONDS = 60
_OF_A_LAB = ("labquorum.key", "labquorum.db")


@dataclass(frozen=True)
class Watch:
    name: str
    project: str | None
    url: str
    command: Sequence[str]
    runs_per_hour: int
    report: Callable[[str], None]

    async def run(self) -> NoReturn:
        """Until it is cancelled. The operator's mistakes, and a token that is refused, raise `ConfigError`."""
        _check_folder(Path.cwd())
        token = self._token()
        lock = FileLock(Path(tempfile.gettempdir(), f"labquorum-watch-{tokens.hash_of(token)[:16]}.lock"), timeout=0)
        try:
            with lock:
                await self._serve(token)
        except Timeout:
            raise ConfigError(f"Another `lq agent watch` is running for {self.name}. Stop that one first.") from None

    def _token(self) -> str:
        own, plain = tokens.variable_for(self.name, self.project), tokens.variable_for(self.name)
        token = (os.environ.get(own) or os.environ.get(plain, "")).strip()
        if not tokens.is_token(token):
            raise ConfigError(f"Set {own} to the token that `lq agent add` printed for {self.name}.")
        return token

    async def _serve(self, token: str) -> NoReturn:
        first = await self._ask(token, (), 0)
        if first["you"] != self.name or self.project not in (None, first["project"]):
            raise ConfigError(f"That token is of {first['you']} in the project {first['project']}. Set the right one.")
        self.report(f"Watching for {self.name} in the project {first['project']}.")
        started: deque[float] = deque(maxlen=self.runs_per_hour)
        known: list[str] = []  # What was there when it last ran. If it left that undone, waking it again is no use.
        while True:
            found = await self._ask(token, known, 25)
            known = [each for each in known if each in found["work"]]
            if not found["arrived"]:
                continue
            if len(started) == started.maxlen and (rest := started[0] + _HOUR - monotonic()) > 0:
                self.report(f"It has run {len(started)} times within an hour, so it rests for {rest / 60:.0f} minutes.")
                await asyncio.sleep(rest)
                continue
            started.append(monotonic())
            self.report(f"Waking {self.name}.")
            status = await self._run_command(token)
            self.report(f"The command ended with status {status}.")
            if status == 0:
                known = found["work"]
            else:
                await asyncio.sleep(_RETRY_AFTER_SECONDS)

    async def _ask(self, token: str, known: Sequence[str], seconds: int) -> Mapping[str, Any]:
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(Unreachable),
            wait=wait_exponential(max=30),
            before_sleep=lambda state: (
                self.report(f"{self.url} does not answer. I keep trying.") if state.attempt_number == 1 else None
            ),
        )
        try:
            found: Mapping[str, Any] = await retrying(
                ask, self.url, token, "wait_for_work", known=known, seconds=seconds
            )
        except Refused as refused:
            raise ConfigError(f"{self.url} refuses: {refused}") from None
        if "code" in found:
            raise ConfigError(f"Only a hub agent can be watched, and the server says: {found['text']}")
        return found

    async def _run_command(self, token: str) -> int:
        """It gets none of the lab's settings, and no other agent's token."""
        kept = {
            name: value
            for name, value in os.environ.items()
            if not name.upper().startswith(PREFIX) and (not name.startswith(tokens.VARIABLES) or value.strip() == token)
        }
        try:
            process = await asyncio.create_subprocess_exec(*self.command, env=kept, stdin=asyncio.subprocess.DEVNULL)
        except OSError as error:
            raise ConfigError(f"`{self.command[0]}` cannot be run: {error.strerror}.") from None
        try:
            return await process.wait()
        finally:
            with suppress(ProcessLookupError):
                process.terminate()
            await process.wait()


def _check_folder(here: Path) -> None:
    """An agent reads the folder that it runs in, and the lab's holds the ledger, its key and the bots' tokens."""
    home = Path(os.environ[f"{PREFIX}HOME"]).expanduser().resolve() if os.environ.get(f"{PREFIX}HOME") else None
    for folder in (here, *here.parents):
        if folder == home or any((folder / each).exists() for each in _OF_A_LAB):
            raise ConfigError(f"{folder} is a lab's folder, with its ledger and secrets. Run this in the agent's own.")
