"""Everyone else, in a process of its own: open consoles, exports, pictures, searches and feeds."""

import asyncio
import json
import os
import time
from collections import Counter
from itertools import cycle

import httpx2

from benchmarks.hub_history import QUERIES

_PAGES = ("/", "/calendar", "/calendar?week=INS-002", "/bookings")
_GAP_SECONDS = 0.25  # Between two exports, two searches or two feeds. Pictures come once a second.


async def search(http, token, query):
    call = {"name": "search_memory", "arguments": {"query": query}}
    headers = {"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream"}
    reply = await http.post(
        "/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}, headers=headers
    )
    assert reply.json()["result"]["structuredContent"]["entries"], reply.text


async def crowd(url, cookies, feeds, agent_token, chat):
    """It prints what it has done so far, once a second."""
    done = Counter()

    def client(**options):
        return httpx2.AsyncClient(**{"base_url": url} | options, trust_env=False, timeout=600, verify=False)

    async def console(cookie, path):
        """As its script does: it fetches the page at each change, and then rests for three times as long."""
        async with client(cookies=cookie) as http, http.stream("GET", "/events") as events:
            changed = asyncio.Event()

            async def refresh():
                while await changed.wait():
                    changed.clear()
                    began = time.perf_counter()
                    (await http.get(path)).raise_for_status()
                    done["pages"] += 1
                    await asyncio.sleep(0.15 + 3 * (time.perf_counter() - began))

            group.create_task(refresh())
            async for line in events.aiter_lines():
                if line.startswith("data:"):
                    changed.set()

    async def again(name, work, items, **options):
        async with client(**options) as http:
            for each in cycle(items):
                if reply := await work(http, each):
                    reply.raise_for_status()
                done[name] += 1
                await asyncio.sleep(1 if name == "pictures" else _GAP_SECONDS)

    def fetch(http, path):
        return http.get(path)

    def post(http, text):
        return http.post("/api/v4/posts", json={"channel_id": chat["channel"], "message": text})

    async with asyncio.TaskGroup() as group:
        for cookie, path in zip(cookies, ("/approvals", *_PAGES * len(cookies)), strict=False):
            group.create_task(console(cookie, path))
        in_chat = {"base_url": chat["url"], "headers": {"Authorization": f"Bearer {chat['token']}"}}
        for work in (
            again("exports", fetch, ["/usage.xlsx?first=2000-01-01"], cookies=cookies[0]),
            again("feeds", fetch, feeds),
            again("searches", lambda http, query: search(http, agent_token, query), QUERIES),
            again("pictures", post, ["week INS-004", "week INS-005 next week", "today"], **in_chat),
        ):
            group.create_task(work)
        while True:
            await asyncio.sleep(1)
            print(json.dumps(done), flush=True)


if __name__ == "__main__":
    os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))  # It stands for other people's computers.
    asyncio.run(crowd(**json.loads(os.environ["CROWD"])))
