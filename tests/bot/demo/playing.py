"""The demo in the test's own process, and a visitor without a browser."""

import asyncio
from contextlib import asynccontextmanager, suppress

import httpx2

from bot.demo.running import run_demo
from bot.demo.scripted import Manner
from tests.support.basics import Clock, eventually, local
from tests.support.site import Account, Site


@asynccontextmanager
async def visitor(language="en", moment="2026-11-04 15:10", **manner):
    addresses = []
    running = asyncio.create_task(run_demo(0, addresses.append, Clock(local(moment)), Manner(pause=0, **manner)))
    try:
        await eventually(lambda: addresses or (running.done() and running.result()), "the demo")
        async with httpx2.AsyncClient(trust_env=False, timeout=60) as http:
            lab = (await http.get(f"{addresses[0]}/demo/lab")).json()
            yield Player(Site(addresses[0], http, None), lab, language)
    finally:
        running.cancel()
        with suppress(asyncio.CancelledError):
            await running


class Player:
    def __init__(self, site, lab, language):
        self.site, self.lab, self.language = site, lab, language
        self.people = {person["username"]: person for person in lab["people"]}
        self.replies = {}

    def steps(self, *, with_agents):
        stories = [story["steps"] for story in self.lab["stories"]]
        return [step for steps in stories if ("starts_agents" in steps[0]) == with_agents for step in steps]

    def _place(self, who, where):
        person = self.people[who]
        return Account(self.site, person["token"]), person["desk_channel"] if where == "desk" else self.lab["channel"][
            "id"
        ]

    async def posts(self, where, who="rao", **facts):
        account, channel = self._place(who, where)
        return [post for post in await account.history(channel) if post.props and facts.items() <= post.props.items()]

    async def first(self, where, who="rao", **facts):
        return (await eventually(lambda: self.posts(where, who, **facts), f"a post with {facts}"))[0]

    async def say(self, who, where, text, root=""):
        account, channel = self._place(who, where)
        return await self.first(where, who, reply_to=(await account.post(channel, text, root)).id)

    async def start_agents(self):
        signed = {"Authorization": f"Bearer {self.people['rao']['token']}"}
        reply = await self.site.http.post(f"{self.site.url}/demo/agents?language={self.language}", headers=signed)
        reply.raise_for_status()

    async def events(self):
        return [each["type"] for each in (await self.site.http.get(f"{self.site.url}/demo/events")).json()]

    async def play(self, step):
        self.replies[step["id"]] = await self._reply_to(
            step, self.replies[step["follows"]] if "follows" in step else None
        )
        return self.replies[step["id"]]

    async def _reply_to(self, step, earlier):
        if "starts_agents" in step:
            await self.start_agents()
            return await self.first("channel", kind="proposal")
        if "sees" in step:

            async def later():
                posts = await self.posts("channel")
                after = posts[[post.id for post in posts].index(earlier.id) + 1 :]
                return next((post for post in after if step["sees"].items() <= post.props.items()), None)

            return await eventually(later, step["id"])
        text, values = step["say"][self.language], {"request": earlier and earlier.request}
        if "{card}" in text:
            about = {name: earlier.props[name] for name in ("card", "request", "topic") if name in earlier.props}
            values["card"] = (await self.first("desk", outcome="card", **about)).card
        root = earlier.root if step.get("in_thread") else ""
        return await self.say(step["who"], step["where"], text.format_map(values), root)
