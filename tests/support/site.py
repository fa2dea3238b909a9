"""A Mattermost site as its users see it: the sandbox, or the throw-away server in LQ_TEST_MATTERMOST_URL."""

import os
import secrets
import ssl
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

import httpx2

from adapters.sandbox import Sandbox

REAL_URL = os.environ.get("LQ_TEST_MATTERMOST_URL", "").rstrip("/")
ADMIN = os.environ.get("LQ_TEST_MATTERMOST_ADMIN", "admin")
PASSWORD = os.environ.get("LQ_TEST_MATTERMOST_PASSWORD", "Sandbox-admin-1")


class Post:
    """A post as any client gets it. LabQuorum's props read as attributes, and as None when absent."""

    def __init__(self, raw):
        self.raw = raw
        self.id, self.text, self.user = raw["id"], raw["message"], raw["user_id"]
        self.channel, self.root = raw["channel_id"], raw["root_id"]
        self.props = (raw.get("props") or {}).get("labquorum", {})

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        return self.props.get(name)

    @property
    def buttons(self):
        attachments = self.raw["props"].get("attachments") or []
        return [action["id"] for each in attachments for action in each.get("actions") or []]

    def __repr__(self):
        return f"<Post {self.text!r} {self.props}>"


@dataclass
class Account:
    site: "Site"
    token: str = ""
    id: str = ""
    name: str = ""

    async def send(self, route, body=None, **params):
        method, path = route.split()
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        url = f"{self.site.url}/api/v4{path}"
        return await self.site.http.request(method, url, json=body, params=params, headers=headers)

    async def call(self, route, body=None, **params):
        reply = await self.send(route, body, **params)
        assert reply.is_success, f"{route}: {reply.status_code} {reply.text}"
        return reply.json()

    async def post(self, channel, text, root="", **fields):
        return Post(await self.call("POST /posts", {"channel_id": channel, "message": text, "root_id": root, **fields}))

    async def edit(self, post, text):
        return Post(await self.call(f"PUT /posts/{post.id}/patch", {"message": text}))

    async def click(self, post, button):
        return await self.call(f"POST /posts/{post.id}/actions/{button}", {})

    async def direct(self, other):
        return (await self.call("POST /channels/direct", [self.id, other.id]))["id"]

    async def rename(self, name):
        await self.call(f"PUT /users/{self.id}/patch", {"username": name})
        self.name = name

    async def history(self, channel):
        """Oldest first."""
        posts, number = [], 0
        while True:
            page = await self.call(f"GET /channels/{channel}/posts", per_page=200, page=number)
            posts += [Post(page["posts"][each]) for each in page["order"]]
            if len(page["order"]) < 200:
                return list({post.id: post for post in reversed(posts)}.values())
            number += 1


class Site:
    def __init__(self, url, http, sandbox):
        self.url, self.http, self.sandbox = url, http, sandbox
        self.suffix = "-" + secrets.token_hex(4)  # A real server keeps the names of earlier runs.
        self.admin = self.team = None

    async def prepare(self):
        nobody = Account(self)
        if (await nobody.call("GET /config/client", format="old"))["NoAccounts"] == "true":
            await nobody.call("POST /users", {"username": ADMIN, "email": f"{ADMIN}@example.org", "password": PASSWORD})
        self.admin = await self.login(ADMIN)
        wanted = {"EnableBotAccountCreation": True, "AllowedUntrustedInternalConnections": "127.0.0.1"}
        if not wanted.items() <= (await self.admin.call("GET /config"))["ServiceSettings"].items():
            await self.admin.call("PUT /config/patch", {"ServiceSettings": wanted})
        self.team = await self.admin.call(
            "POST /teams", {"name": "lab" + self.suffix, "display_name": "Lab", "type": "O"}
        )

    async def login(self, name):
        reply = await Account(self).send("POST /users/login", {"login_id": name, "password": PASSWORD})
        assert reply.is_success, reply.text
        return Account(self, reply.headers["Token"], reply.json()["id"], name)

    async def new_person(self, name, **fields):
        name += self.suffix
        await self.admin.call(
            "POST /users", {"username": name, "email": f"{name}@example.org", "password": PASSWORD, **fields}
        )
        return await self._in_team(await self.login(name))

    async def new_bot(self, name):
        bot = await self.admin.call("POST /bots", {"username": name + self.suffix})
        token = await self.admin.call(f"POST /users/{bot['user_id']}/tokens", {"description": "test"})
        return await self._in_team(Account(self, token["token"], bot["user_id"], bot["username"]))

    async def new_channel(self, name, *members):
        body = {"team_id": self.team["id"], "name": name, "display_name": name, "type": "O"}
        channel = (await self.admin.call("POST /channels", body))["id"]
        for member in members:
            await self.join(channel, member)
        return channel

    async def join(self, channel, member):
        await self.admin.call(f"POST /channels/{channel}/members", {"user_id": member.id})

    async def leave(self, channel, member):
        await self.admin.call(f"DELETE /channels/{channel}/members/{member.id}")

    async def set_active(self, member, active):
        """Deactivation ends their logins, so they log in again afterwards."""
        await self.admin.call(f"PUT /users/{member.id}/active", {"active": active})
        if active:
            member.token = (await self.login(member.name)).token

    async def _in_team(self, account):
        team = self.team["id"]
        await self.admin.call(f"POST /teams/{team}/members", {"team_id": team, "user_id": account.id})
        return account


@asynccontextmanager
async def open_site(*, real=bool(REAL_URL), url=None, ca_file=None, **sandbox_options):
    async with AsyncExitStack() as stack:
        sandbox = None if real or url else await stack.enter_async_context(Sandbox(**sandbox_options))
        verify = ssl.create_default_context(cafile=ca_file) if ca_file else REAL_URL.startswith("https")
        http = await stack.enter_async_context(httpx2.AsyncClient(trust_env=False, timeout=60, verify=verify))
        site = Site(sandbox.url if sandbox else url or REAL_URL, http, sandbox)
        await site.prepare()
        yield site
