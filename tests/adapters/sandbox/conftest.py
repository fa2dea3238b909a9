import asyncio
import json
from contextlib import AsyncExitStack
from types import SimpleNamespace

import httpx2
import pytest
from websockets.asyncio.client import connect

from adapters.sandbox import Sandbox

PASSWORD = "Sandbox-pass-1"


class Socket:
    def __init__(self, ws):
        self.ws, self.seen = ws, []

    async def next(self):
        self.seen.append(json.loads(await asyncio.wait_for(self.ws.recv(), 20)))
        return self.seen[-1]

    async def event(self, name):
        while (frame := await self.next()).get("event") != name:
            pass
        return frame

    async def ping(self):
        """Replies queue behind events, so everything sent earlier has been seen when this returns."""
        await self.ws.send('{"seq": 1, "action": "ping"}')
        while "seq_reply" not in (frame := await self.next()):
            pass
        return frame

    def messages(self):
        return [json.loads(frame["data"]["post"])["message"] for frame in self.seen if frame.get("event") == "posted"]


class Client:
    def __init__(self, site, token="", id=""):
        self.site, self.token, self.id = site, token, id
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}

    async def send(self, route, body=None, **options):
        method, path = route.split()
        url = f"{self.site.box.url}/api/v4{path}"
        return await self.site.http.request(method, url, json=body, headers=self.headers, **options)

    async def call(self, route, body=None, **options):
        reply = await self.send(route, body, **options)
        assert reply.is_success, reply.text
        return reply.json()

    async def refused(self, route, body=None):
        reply = await self.send(route, body)
        return reply.status_code, reply.json()["id"]

    async def say(self, message="hi", **fields):
        return await self.call("POST /posts", {"channel_id": self.site.channel, "message": message, **fields})

    async def history(self, query=""):
        page = await self.call(f"GET /channels/{self.site.channel}/posts?{query}")
        return [page["posts"][id] for id in page["order"] if not page["posts"][id]["type"]]

    async def connect(self, query=""):
        url = f"{self.site.box.url.replace('http', 'ws')}/api/v4/websocket?{query}"
        opening = connect(url, additional_headers=self.headers, proxy=None, max_queue=None)
        return Socket(await self.site.stack.enter_async_context(opening))

    async def listen(self):
        socket = await self.connect()
        assert (await socket.next())["event"] == "hello"
        return socket

    async def resume(self, old, number):
        return await self.connect(f"connection_id={old.seen[0]['data']['connection_id']}&sequence_number={number}")


@pytest.fixture
async def site():
    """A team with an admin, Ada, Bob and a bot. All but Bob are in its channel."""
    async with AsyncExitStack() as stack:
        site = SimpleNamespace(stack=stack, box=await stack.enter_async_context(Sandbox()))
        site.http = await stack.enter_async_context(httpx2.AsyncClient(trust_env=False, timeout=30))
        site.faults, site.nobody = site.box.faults, Client(site)

        async def sign_up(creator, name):
            await creator.call("POST /users", {"username": name, "email": f"{name}@example.org", "password": PASSWORD})
            reply = await site.nobody.send("POST /users/login", {"login_id": name, "password": PASSWORD})
            return Client(site, reply.headers["Token"], reply.json()["id"])

        admin = site.admin = await sign_up(site.nobody, "admin")
        site.ada, site.bob = await sign_up(admin, "ada"), await sign_up(admin, "bob")
        site.configure = lambda **values: admin.call("PUT /config/patch", {"ServiceSettings": values})
        await site.configure(EnableBotAccountCreation=True)
        bot_id = (await admin.call("POST /bots", {"username": "bot"}))["user_id"]
        token = await admin.call(f"POST /users/{bot_id}/tokens", {"description": "tests"})
        site.bot, site.token_id = Client(site, token["token"], bot_id), token["id"]
        site.team = (await admin.call("POST /teams", {"name": "lab", "display_name": "Lab", "type": "O"}))["id"]
        site.channel = (await admin.call("POST /channels", {"team_id": site.team, "name": "kit", "type": "O"}))["id"]
        for user in (site.ada, site.bob, site.bot):
            await admin.call(f"POST /teams/{site.team}/members", {"team_id": site.team, "user_id": user.id})
        for user in (site.ada, site.bot):
            await admin.call(f"POST /channels/{site.channel}/members", {"user_id": user.id})
        yield site
