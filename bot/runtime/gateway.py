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
from bot.outside import tokens
from bot.outside.answers import refused
from bot.outside.profiles import BadArguments, Call, instructions_for, listing, read_call, tool_named
from bot.outside.steps import Answered, run_call
from bot.runtime.changes import Changes
from bot.runtime.chat import Chat
from bot.runtime.storage import Storage
from bot.write_path import Origin
from ledger.audit import head_of
from ledger.mail import credentials, presence
from ledger.mail.people import Profile
from ledger.state.agents import OutsideAgent
from ledger.tools import Caller, Role
from ledger.transaction import Transaction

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
    def __init__(
        self, storage: Storage, changes: Changes, chat: asyncio.Future[Chat], messages_per_minute: int
    ) -> None:
        self._storage, self._changes, self._chat = storage, changes, chat
        self._writes = PerMinute(WRITES_PER_MESSAGE * messages_per_minute)
        self._seen: dict[str, datetime] = {}

    async def admit(self, token: str) -> Visitor | None:
        bearer = await self._storage.read(partial(_bearer, tokens.hash_of(token))) if tokens.is_token(token) else None
        if bearer is None:
            return None
        agent = bearer.agent
        return Visitor(agent.name, instructions_for(agent), listing(agent.profile), partial(self._handle, bearer))

    async def _handle(self, bearer: _Bearer, name: str, arguments: Mapping[str, Any]) -> Answer:
        began, agent = time.perf_counter(), bearer.agent
        known = {"tool": name if tool_named(agent.profile, name) else None, "user_id": agent.user}
        structlog.contextvars.bind_contextvars(agent=agent.name, **{key: each for key, each in known.items() if each})
        try:
            answer = await self._answer(bearer, name, arguments)
        except Revoked:
            raise
        except BadArguments as problems:
            answer = refused("invalid_arguments", problems=problems)
        except TimeoutError:
            answer = refused("unavailable")
        except Exception:
            log.exception("call_failed")
            answer = refused("internal_error")
        # A hub's result is of the agents' own making, and may use these names for what they wrote.
        worded = answer.facts if answer.refused or agent.profile == "proposer" else {"outcome": "info"}
        facts = {key: worded[key] for key in ("outcome", "code", "request") if key in worded}
        log.info("call_handled", **facts, duration_ms=round((time.perf_counter() - began) * 1000, 1))
        return answer

    async def _answer(self, bearer: _Bearer, name: str, arguments: Mapping[str, Any]) -> Answer:
        agent = bearer.agent
        async with asyncio.timeout(PATIENCE_SECONDS):
            await asyncio.shield(self._chat)  # Until then the ledger may be an old copy.
            await self._note_presence(agent)
            tool = tool_named(agent.profile, name)
            if tool is None:
                return refused("not_permitted")
            call = read_call(tool, arguments, bearer.zone)
            if call.key is not None and (delay := self._writes.delay(agent.name)):
                too_fast = refused("rate_limited", limit=self._writes.limit, seconds=delay)
                return replace(too_fast, facts=too_fast.facts | {"retry_after": delay})
            member = await self._member(agent)
            if member:
                caller = Caller(Role.AGENT, member.user, member.username, agent=agent.name)
            elif agent.profile == "hub":
                caller = Caller(Role.HUB, agent=agent.name, project=agent.project)
            else:
                return refused("not_member")
            if call.key is not None:
                step = partial(run_call, bearer.token_hash, caller, call)
                written = await self._storage.write(Origin(sender=member), step)
                self._changes.nudge()
                assert isinstance(written.result, Answered)
                return written.result.answer
        return await self._read(bearer, caller, call)

    async def _read(self, bearer: _Bearer, caller: Caller, call: Call) -> Answer:
        """Once; but `wait` again after each new event, and a last time when its seconds are up."""

        def look(tx: Transaction) -> tuple[Answered, int]:
            return run_call(bearer.token_hash, caller, call, tx), head_of(tx).seq

        loop = asyncio.get_running_loop()
        deadline = loop.time() + getattr(call.action, "seconds", 0)
        while True:
            is_last = loop.time() >= deadline
            async with asyncio.timeout(PATIENCE_SECONDS):
                answered, seq = await self._storage.read(self._storage.on_time(look))
            if is_last or answered.answer.facts.get("arrived", True):
                return answered.answer
            with suppress(TimeoutError):
                async with asyncio.timeout_at(deadline):
                    if not await self._changes.after(seq):
                        return answered.answer

    async def _member(self, agent: OutsideAgent) -> Profile | None:
        """The one for whom a proposer acts, if the bot would serve them now."""
        if agent.user is None:
            return None
        chat = await asyncio.shield(self._chat)
        user = await chat.user(agent.user)
        if user is None or not user.may_act or not await chat.is_member(user.id):
            return None
        return Profile(user.id, user.username, user.timezone)

    async def _note_presence(self, agent: OutsideAgent) -> None:
        now, last = self._storage.ledger.clock(), self._seen.get(agent.name)
        if last is None or abs(now - last) >= _SEEN_EVERY:
            self._seen[agent.name] = now
            await self._storage.keep(self._storage.on_time(lambda tx: presence.seen(tx, agent.name)))


def _bearer(token_hash: str, tx: Transaction) -> _Bearer | None:
    agent = credentials.bearer(tx, token_hash)
    return _Bearer(agent, token_hash, tx.lab.zone) if agent else None
