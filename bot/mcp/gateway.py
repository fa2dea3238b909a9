"""Serves outside agents: whose token it is, whether they may be heard, and the way of their call to the ledger."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

import structlog

from adapters.mcp.calls import Answer, Revoked, Visitor
from adapters.mcp.rates import PerMinute
from bot.mcp.answers import answer, refused
from bot.mcp.calls import Answered, Write, admit
from bot.mcp.profiles import BadArguments, Call, instructions_for, listing, read_call, tool_named
from bot.service import tokens
from bot.service.changes import Changes
from bot.service.directory import Directory
from bot.service.service import Service
from ledger.audit.chain import head_of
from ledger.core.callers import Caller, Role
from ledger.core.tools import Result
from ledger.core.transaction import Transaction
from ledger.hub.tools.briefing import WaitForWork
from ledger.overview import LabView
from ledger.people.agents import credentials, presence
from ledger.people.agents.state import OutsideAgent

# An agent's limits are multiples of a person's, so that one setting moves them all.
WRITES_PER_MESSAGE = 2
REQUESTS_PER_MESSAGE = 10
PATIENCE_SECONDS = 20.0  # With Mattermost or the ledger. A person's message would wait, but a client gives up.
_SEEN_EVERY = timedelta(minutes=1)

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class _Bearer:
    agent: OutsideAgent
    token_hash: str
    zone: ZoneInfo


class Gateway:
    def __init__(self, service: Service, changes: Changes, directory: Directory, messages_per_minute: int) -> None:
        self._service, self._changes, self._directory = service, changes, directory
        self._writes = PerMinute(WRITES_PER_MESSAGE * messages_per_minute)
        self._seen: dict[tuple[str, str], datetime] = {}

    async def admit(self, token: str) -> Visitor | None:
        bearer = await self._service.read(partial(_bearer, tokens.hash_of(token))) if tokens.is_token(token) else None
        if bearer is None:
            return None
        agent = bearer.agent
        return Visitor(agent.name, instructions_for(agent), listing(agent.profile), partial(self._handle, bearer))

    async def _handle(self, bearer: _Bearer, name: str, arguments: Mapping[str, Any]) -> Answer:
        began, agent = time.perf_counter(), bearer.agent
        known = {"tool": name if tool_named(agent.profile, name) else None, "user_id": agent.user}
        structlog.contextvars.bind_contextvars(agent=agent.name, **{key: each for key, each in known.items() if each})
        try:
            given = await self._answer(bearer, name, arguments)
        except Revoked:
            raise
        except BadArguments as problems:
            given = refused("invalid_arguments", problems=problems)
        except TimeoutError:
            given = refused("unavailable")
        except Exception:
            log.exception("call_failed")
            given = refused("internal_error")
        # A hub's result is of the agents' own making, and may use these names for what they wrote.
        worded = given.facts if given.refused or agent.profile == "proposer" else {"outcome": "info"}
        facts = {key: worded[key] for key in ("outcome", "code", "request") if key in worded}
        log.info("call_handled", **facts, duration_ms=round((time.perf_counter() - began) * 1000, 1))
        return given

    async def _answer(self, bearer: _Bearer, name: str, arguments: Mapping[str, Any]) -> Answer:
        agent = bearer.agent
        async with asyncio.timeout(PATIENCE_SECONDS):
            await self._service.is_open.wait()
            tool = tool_named(agent.profile, name)
            if not (tool and tool.action is WaitForWork):
                await self._note_presence(agent)
            if tool is None:
                return refused("not_permitted")
            call = read_call(tool, arguments, bearer.zone)
            if call.key is not None and (delay := self._writes.delay(agent.name)):
                too_fast = refused("rate_limited", limit=self._writes.limit, seconds=delay)
                return replace(too_fast, facts=too_fast.facts | {"retry_after": delay})
            member = await self._directory.member(agent.user) if agent.user else None
            if member:
                caller = Caller(Role.AGENT, member.user, member.username, agent=agent.name)
            elif agent.profile == "hub":
                caller = Caller(Role.HUB, agent=agent.name, project=agent.project)
            else:
                return refused("not_member")
            if call.key is not None:
                write = Write(bearer.token_hash, caller, call, call.key, member)
                result = await self._service.execute(caller, call.action, write)
                given = result.answer if isinstance(result, Answered) else write.answer
                assert given is not None
                return given
        return await self._read(bearer, caller, call)

    async def _read(self, bearer: _Bearer, caller: Caller, call: Call) -> Answer:
        """Once; but `wait` again after each new event, and a last time when its seconds are up."""
        loop = asyncio.get_running_loop()
        deadline = loop.time() + getattr(call.action, "seconds", 0)
        while True:
            is_last = loop.time() >= deadline
            async with asyncio.timeout(PATIENCE_SECONDS):
                head = await self._service.read(head_of)
                show = partial(_answer_to, caller, call.page)
                given = await self._service.query(caller, call.action, show, partial(admit, bearer.token_hash))
            if is_last or given.facts.get("arrived", True):
                return given
            with suppress(TimeoutError):
                async with asyncio.timeout_at(deadline):
                    if not await self._changes.after(head.seq):
                        return given

    async def _note_presence(self, agent: OutsideAgent) -> None:
        now, last = self._service.ledger.clock(), self._seen.get(agent.key)
        if last is None or abs(now - last) >= _SEEN_EVERY:
            self._seen[agent.key] = now
            await self._service.keep(self._service.on_time(lambda tx: presence.seen(tx, agent.name, agent.project)))


def _answer_to(caller: Caller, page: int, lab: LabView, result: Result) -> Answer:
    return result.answer if isinstance(result, Answered) else answer(lab, caller, result, page)


def _bearer(token_hash: str, tx: Transaction) -> _Bearer | None:
    agent = credentials.bearer(tx, token_hash)
    return _Bearer(agent, token_hash, tx.lab.zone) if agent else None
