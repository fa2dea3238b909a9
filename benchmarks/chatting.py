"""`lq run` and mmpy-bot as processes on one server, and a socket that notes when each answer is seen."""

import asyncio
import json
import tempfile
import time
from collections import defaultdict
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

from websockets.asyncio.client import connect

from benchmarks import peers
from bot.service.background import in_background
from tests.support.basics import eventually
from tests.support.lab import open_lab
from tests.support.processes import LQ, environment, lq_run
from tests.support.site import REAL_URL, Post, open_site

_QUARTERS = 47  # In a day's opening hours.


class Ears:
    """What one account's socket brings. An answer is a post that names, or is threaded under, another."""

    def __init__(self, socket):
        self._socket, self._first, self._news = socket, defaultdict(asyncio.Event), asyncio.Event()
        self.cards = defaultdict(asyncio.Future)  # By request.
        self.answers = defaultdict(list)  # When each was seen, and the post, by what it answers.

    async def listen(self):
        async for frame in self._socket:
            seen, event = time.perf_counter(), json.loads(frame)
            if event.get("event") == "posted":
                post = Post(json.loads(event["data"]["post"]))
                if post.outcome == "card" and not self.cards[post.request].done():
                    self.cards[post.request].set_result(post)
                if asked := post.reply_to or (not post.props and post.root):
                    self.answers[asked].append((seen, post))
                    self._first[asked].set()
                    self._news.set()

    async def answer_to(self, post, patience=600):
        await asyncio.wait_for(self._first[post.id].wait(), patience)
        return self.answers[post.id][0]

    async def until_answered(self, posts):
        while len(self.answers) < posts:
            self._news.clear()
            await self._news.wait()

    async def timed(self, who, channel, text):
        """Seconds from sending it to seeing its answer, and the answer."""
        began = time.perf_counter()
        seen, answer = await self.answer_to(await who.post(channel, text))
        return seen - began, answer


class Room:
    def __init__(self, lab, ears, ping, people):
        self.lab, self.ears, self.ping, self.people = lab, ears, ping, people
        tomorrow = datetime.now(UTC).date() + timedelta(days=2)
        days = (tomorrow + timedelta(days=count) for count in range(2000))
        rules = lab.read(lambda tx: tx.lab)
        self._days = [day for day in days if rules.open_spans(None, rules.days(day))]

    def booking(self, number):
        """A request for a quarter of an hour that no other number asks for."""
        day, quarter = divmod(number, _QUARTERS)
        start, end = (f"{8 + each // 4:02}:{15 * (each % 4):02}" for each in (quarter, quarter + 1))
        return f"@{self.lab.labops.name} book INS-02 {self._days[day]} {start}-{end}"


@asynccontextmanager
async def open_server():
    """The one in LQ_TEST_MATTERMOST_URL, or else `lq sandbox` in a process of its own."""
    async with AsyncExitStack() as stack:
        url = REAL_URL
        if not url:
            sandbox = await stack.enter_async_context(running([*LQ, "sandbox", "--port=0"], asyncio.subprocess.PIPE))
            url = (await sandbox.stdout.readline()).decode().split()[-1]
        yield await stack.enter_async_context(open_site(url=url))


@asynccontextmanager
async def ears_of(account):
    address = account.site.url.replace("http", "ws", 1) + "/api/v4/websocket"
    headers = {"Authorization": f"Bearer {account.token}"}
    async with connect(address, additional_headers=headers, proxy=None, max_queue=None, ping_interval=None) as socket:
        ears = Ears(socket)
        async with in_background(ears.listen()):
            yield ears


@asynccontextmanager
async def pinged(lab, ears, channel):
    """Runs mmpy-bot in that channel, and yields the text that it answers.

    In the lab's own channel, each bot would be timed while the other reads the same posts.
    """
    site, where = lab.site, urlsplit(lab.site.url)
    pinger = await site.new_bot("pinger")
    await site.join(channel, pinger)
    arguments = [f"{where.scheme}://{where.hostname}", str(where.port), site.team["name"]]

    async def is_answered():
        with suppress(TimeoutError):
            return await ears.answer_to(await lab.rao.post(channel, f"@{pinger.name} ping"), patience=1)

    async with running([*peers.command(peers.MMPY_BOT, "ping_bot.py"), *arguments], PING_TOKEN=pinger.token):
        await eventually(is_answered, "mmpy-bot to connect")
        yield f"@{pinger.name} ping"


@asynccontextmanager
async def open_room(people):
    async with AsyncExitStack() as stack:
        site = await stack.enter_async_context(open_server())
        lab = await stack.enter_async_context(open_lab(site, Path(stack.enter_context(tempfile.TemporaryDirectory()))))
        members = [await site.new_person(f"member{number}") for number in range(people)]
        for each in members:
            await site.join(lab.channel, each)
        await stack.enter_async_context(lq_run(lab))
        ears = await stack.enter_async_context(ears_of(lab.rao))
        lab.ping_channel = await site.new_channel("pings", lab.rao, *members)
        ping = await stack.enter_async_context(pinged(lab, ears, lab.ping_channel))
        yield Room(lab, ears, ping, members)


@asynccontextmanager
async def running(command, output=asyncio.subprocess.DEVNULL, **variables):
    quiet = asyncio.subprocess.DEVNULL
    process = await asyncio.create_subprocess_exec(*command, env=environment(**variables), stdout=output, stderr=quiet)
    try:
        yield process
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
