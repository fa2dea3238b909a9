"""Outside agents as they really come: through the SDK's own client, over HTTP."""

from contextlib import asynccontextmanager
from dataclasses import dataclass
from itertools import count
from uuid import uuid4

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from bot.mattermost.lookups import prepare_project
from bot.operating.commands import operate
from bot.service import tokens
from ledger.core.storage.tables import metadata
from ledger.core.tools import Recorded
from ledger.people.agents.tools import AddAgent, RevokeAgent

LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}

EVIDENCE = [
    {
        "checked": "Ran the unit tests",
        "kind": "command",
        "reference": "make test",
        "exit_status": 0,
        "output": "9 passed",
    }
]


def about(topic):
    return {"topic": topic["id"], "hash": topic["proposal"]["hash"]}


def names(parties):
    return [each["name"] for each in parties]


def calling(tool, **arguments):
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}


@dataclass
class Agent:
    lab: object
    name: str
    token: str
    mode: str = "2026-07-28"

    @asynccontextmanager
    async def connected(self, mode=None):
        headers = {"Authorization": f"Bearer {self.token}"}
        async with httpx2.AsyncClient(headers=headers, trust_env=False, timeout=90, verify=False) as http:
            transport = streamable_http_client(f"{self.lab.url}/mcp", http_client=http)
            async with Client(transport, mode=mode or self.mode, validate_tool_results=False) as client:
                yield client

    async def tools(self):
        async with self.connected() as client:
            return {each.name: each for each in (await client.list_tools()).tools}

    async def call(self, tool, /, **arguments):
        async with self.connected() as client:
            result = await client.call_tool(tool, arguments)
        assert result.is_error == ("code" in result.structured_content), result
        return result.structured_content

    async def write(self, tool, /, **arguments):
        return await self.call(tool, **{"idempotency_key": uuid4().hex} | arguments)

    async def do(self, tool, /, **arguments):
        """A write that must not be refused."""
        result = await self.write(tool, **arguments)
        assert "code" not in result, result
        return result

    async def proposes(self, text="Pin the compiler to 14.2", undo="Revert the commit", **more):
        """Opens a topic, and returns it."""
        return (await self.do("open_topic", title="Which compiler?", proposal=text, undo=undo, **more))["topic"]

    async def reviews(self, topic, verdict="approve", evidence=EVIDENCE):
        return await self.write("review_proposal", **about(topic), verdict=verdict, evidence=evidence, undo_works=True)

    async def standing(self, topic):
        return (await self.call("get_topic", topic=topic["id"]))["standing"]

    async def post(self, body=LIST, **headers):
        """For what the SDK's client hides, such as the status."""
        usual = {"authorization": f"Bearer {self.token}", "accept": "application/json, text/event-stream"}
        given = {name: value for name, value in (usual | headers).items() if value is not None}
        content = {"content": body} if isinstance(body, bytes) else {"json": body}
        return await self.lab.site.http.post(
            f"{self.lab.url}/mcp", headers=given | {"content-type": "application/json"}, **content
        )


@dataclass
class Project:
    name: str
    channel: str
    owner: object


class Outside:
    """Does what `lq agent` and `lq project` do, without a process for each."""

    def __init__(self, lab):
        self.lab, self._numbers = lab, count(1)

    def _add(self, stem, **fields):
        name, token = f"{stem}{next(self._numbers)}", tokens.new_token()
        assert operate(self.lab.ledger, AddAgent(name=name, token_hash=tokens.hash_of(token), **fields)) == Recorded(
            True
        )
        return Agent(self.lab, name, token)

    def proposer(self, member=None):
        member = member or self.lab.sam
        return self._add("helper", profile="proposer", user=member.id, username=member.name)

    def hub(self, project=None, stem="agent"):
        return self._add(stem, profile="hub", project=project.name if project else "lab")

    def revoke(self, agent):
        assert operate(self.lab.ledger, RevokeAgent(name=agent.name)) == Recorded(True)

    async def project(self, owner=None, *others):
        lab, name = self.lab, f"project{next(self._numbers)}"
        owner = owner or lab.ana
        channel = await lab.site.new_channel(name, owner, *others)
        action, _ = await prepare_project(lab.settings(), lab.ledger, name, None, name, owner.name)
        assert operate(lab.ledger, action) == Recorded(True)
        return Project(name, channel, owner)

    def recorded(self):
        """The events, but for those of timers, which come when they like."""
        return [each for each in self.lab.events() if each["actor"]["role"] != "timer"]

    def stores(self, text):
        """Whether any row of any table holds it."""
        tables = metadata.sorted_tables
        return self.lab.read(
            lambda tx: any(text in str(tuple(row)) for each in tables for row in tx.db.execute(each.select()))
        )

    async def team(self, agents=3):
        """A project with an owner of its own, and its agents."""
        owner = await self.lab.site.new_person(f"owner{next(self._numbers)}")
        project = await self.project(owner)
        return project, *(self.hub(project) for _ in range(agents))

    async def at_desk(self, project, text):
        return await self.lab.tell(project.owner, self.lab.desk, text)

    async def in_channel(self, project, text):
        post = await project.owner.post(project.channel, f"@{self.lab.labops.name} {text}")
        return await self.lab.only_reply_to(post)

    async def approve_card(self, project):
        card = (await self.lab.cards(project.owner))[-1]
        await self.at_desk(project, f"{card.card} 1")
        return card

    async def direct(self, person, bot):
        """What the bot has said to them."""
        await self.lab.settled()
        return await self.lab.said_in(await person.direct(bot))
