"""Lets the scripted agents in when a visitor asks, as an operator would let in real ones."""

import asyncio
import tomllib
from importlib import import_module
from pathlib import Path

import structlog

from bot.demo.scripted import Author, Json, Manner, Reviewer, Scripted
from bot.operating.commands import operate, record_lab
from bot.service import tokens
from ledger.core.lab import Lab
from ledger.core.store import Ledger
from ledger.people.agents.tools import AddAgent

log = structlog.get_logger()


class Cue:
    """Between the page and the agents: the language in which they are to begin, and what has gone wrong since."""

    def __init__(self) -> None:
        self.language: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self.mishaps: list[Json] = []


async def run_agents(url: str, ledger: Ledger, lab: Lab, cue: Cue, manner: Manner) -> None:
    """Wait for the cue, then run until cancelled. The rest of the demo outlives a failure."""
    language = await asyncio.shield(cue.language)
    try:
        lines = tomllib.loads(Path(__file__).with_name("lines.toml").read_text(encoding="utf-8"))[language]
        # Loading the SDK takes long enough to be felt, both at the start and on the bot's own loop.
        await asyncio.to_thread(import_module, "adapters.mcp.client")
        from adapters.mcp.client import connect

        async def play(part: type[Scripted], token: str) -> None:
            async with connect(url, token) as hub:
                await part(hub, lines, manner, cue.mishaps).work()

        # A topic's thread has no one reader, so it is written in the lab's language.
        await asyncio.to_thread(record_lab, ledger, lab.model_copy(update={"language": language}))
        parts = {part: await asyncio.to_thread(_let_in, ledger, part.name) for part in (Author, Reviewer)}
        async with asyncio.TaskGroup() as group:
            for part, token in parts.items():
                group.create_task(play(part, token))
    except* Exception as failures:
        log.exception("scripted_agents_failed")
        cue.mishaps.append({"what": "stopped", "reason": type(failures.exceptions[0]).__name__})


def _let_in(ledger: Ledger, name: str) -> str:
    token = tokens.new_token()
    operate(ledger, AddAgent(name=name, profile="hub", token_hash=tokens.hash_of(token)))
    return token
