"""Two scripted agents. They share no state: each knows only its lines, and what `/mcp` tells it."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from adapters.mcp.client import Session

Json = Mapping[str, Any]

_QUOTA_RETURNS_AFTER = timedelta(hours=5)


@dataclass(frozen=True, slots=True)
class Manner:
    pause: float = 2.0  # Seconds before each move, so that a visitor can follow.
    reviews: int | None = None  # How many proposals the reviewer reads before it is out of quota.


class Scripted:
    """A move may be refused because a person got there first. The agent then says so, and waits for a message."""

    name: str

    def __init__(self, hub: "Session", lines: Mapping[str, str], manner: Manner, mishaps: list[Json]) -> None:
        self._hub, self._lines, self._manner, self._mishaps = hub, lines, manner, mishaps

    async def work(self) -> None:
        while True:
            for each in (await self._hub.read("wait"))["messages"]:
                message = each["message"]
                await self._hub.write("acknowledge", messages=[message["id"]])
                if message["kind"] in ("request", "comment"):
                    await self._admit_to_being_a_script(message)
                elif message["topic"]:
                    await self._react(message)

    async def _react(self, message: Json) -> None:
        raise NotImplementedError

    async def _topic_of(self, message: Json) -> Json:
        topic: Json = (await self._hub.read("get_topic", topic=message["topic"]))["topic"]
        return topic

    async def _move(self, tool: str, /, **arguments: object) -> None:
        await asyncio.sleep(self._manner.pause)
        await self._write(tool, **arguments)

    async def _write(self, tool: str, /, **arguments: object) -> None:
        if code := (await self._hub.write(tool, **arguments)).get("code"):
            self._mishaps.append({"what": "refused", "agent": self.name, "tool": tool, "reason": code})

    async def _admit_to_being_a_script(self, message: Json) -> None:
        await self._move("send_message", kind="result", reply_to=message["id"], text=self._lines["unscripted"])

    def _evidence(self, of: str, command: str, exit_status: int = 0) -> list[Json]:
        found = {"checked": self._lines[f"{of}_checked"], "output": self._lines[f"{of}_output"]}
        return [{"kind": "command", "reference": command, "exit_status": exit_status, **found}]


class Author(Scripted):
    name = "scripted-author"

    async def work(self) -> None:
        lines = self._lines
        # It gives no way to undo a deletion, so only the owner can resolve the topic.
        await self._write("open_topic", title=lines["title"], criteria=[lines["criterion"]], proposal=lines["proposal"])
        await super().work()

    async def _react(self, message: Json) -> None:
        topic, revision = await self._topic_of(message), self._lines["revision"]
        if topic["proposal"] is None:
            return
        revised = topic["proposal"]["text"] == revision
        match message["happened"] or message["kind"]:
            case "objection" if message["author"]["person"]:
                await self._admit_to_being_a_script(message)
            case "objection" if not revised:
                await self._move("propose", topic=topic["id"], text=revision, reply_to=message["id"])
            case "reviewed":
                await self._move("request_decision", topic=topic["id"])
            case "resolved" if revised and topic["resolution"]["adopted"]:
                await self._move(
                    "send_message", kind="result", topic=topic["id"], text=self._lines["result"], outcome="succeeded"
                )


class Reviewer(Scripted):
    name = "scripted-reviewer"
    _read = 0

    async def _react(self, message: Json) -> None:
        if message["kind"] == "proposal":
            await self._review(message)
        elif message["kind"] == "result" and message["text"] == self._lines["result"]:
            await self._move("verify_result", result=message["id"], evidence=self._evidence("result", "archive verify"))

    async def _review(self, proposal: Json) -> None:
        if self._read == self._manner.reviews:
            until = datetime.fromisoformat((await self._hub.read("briefing"))["now"]) + _QUOTA_RETURNS_AFTER
            await self._move("report_availability", status="out_of_quota", until=until.isoformat())
            return
        self._read += 1
        topic = proposal["topic"]
        if proposal["text"] != self._lines["revision"]:
            evidence = self._evidence("objection", "archive compare", exit_status=1)
            await self._move("raise_objection", topic=topic, why=self._lines["objection"], evidence=evidence)
            return
        for objection in (await self._topic_of(proposal))["objections"]:
            if objection["by"] == {"name": self.name, "person": False}:
                await self._move("withdraw_objection", objection=objection["id"])
        evidence = self._evidence("review", "archive prune --dry-run")
        await self._move("review_proposal", topic=topic, hash=proposal["hash"], verdict="approve", evidence=evidence)
