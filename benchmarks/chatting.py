"""`lq run` and mmpy-bot as processes on one server, and a socket that notes when each answer is seen."""

import asyncio
import json
import tempfile
import time
from collections import defaultdict
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

from websockets.asyncio.client import connect

from benchmarks import peers
from tests.support.basics import eventually
from tests.support.lab import open_lab
from tests.support.processes import LQ, environment, lq_run
from tests.support.site import REAL_URL, Post, open_site

_QUARTERS = 47  # In a day's opening hours.


class Ears:
    """What one account's socket brings. An answer is a post that names, or is threaded under, another."""

    def __init__(self, socket):
        self._socket, self._first, self._news = socket, defaultdict(asyncio.Event), asyncio.Event()
        self.answers = defaultdict(list)  # When each was seen, and the post, by what it answers.

    async def listen(self):
        async for frame in self._socket:
            seen, event = time.perf_counter(), json.loads(frame)
            if event.get("event") == "posted":
                post = Post(json.loads(event["data"]["post"]))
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
    def __init__(self, lab, process, ears, pinger, people):
        self.lab, self.process, self.ears, self.pinger, self.people = lab, process, ears, pinger, people
        tomorrow = datetime.now(UTC).date() + timedelta(days=2)
        days = (tomorrow + timedelta(days=count) for count in range(2000))
        rules = lab.read(lambda tx: tx.lab)
        self._days = [day for day in days if rules.open_spans(None, rules.days(day))]

    def booking(self, number):
        """A request for a quarter of an hour that no other number asks for."""
        day, quarter = divmod(number, _QUARTERS)
        start, end = (f"{8 + each // 4:02}:{15 * (each % 4):02}" for each in (quarter, quarter + 1))
        return f"@{self.lab.labops.name} book INS-02 {self._days[day]} {start}-{end}"

    @property
    def ping(self):
        return f"@{self.pinger.name} ping"


@asynccontextmanager
async def open_room(people, *, peer=True, **running):
    """On the server in LQ_TEST_MATTERMOST_URL, or else on `lq sandbox` in a process of its own."""
    async with AsyncExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = REAL_URL
        if not url:
            sandbox = await stack.enter_async_context(_running([*LQ, "sandbox", "--port=0"], asyncio.subprocess.PIPE))
            url = (await sandbox.stdout.readline()).decode().split()[-1]
        site = await stack.enter_async_context(open_site(url=url))
        lab = await stack.enter_async_context(open_lab(site, home))
        members = [await site.new_person(f"member{number}") for number in range(people)]
        pinger = await site.new_bot("pinger")
        for each in members:
            await site.join(lab.channel, each)
        # A channel each, or each bot would be timed while the other reads the same posts.
        lab.ping_channel = await site.new_channel("pings", lab.rao, pinger, *members)
        process = await stack.enter_async_context(lq_run(lab, **running))
        address = url.replace("http", "ws", 1) + "/api/v4/websocket"
        as_pi = {"additional_headers": {"Authorization": f"Bearer {lab.rao.token}"}, "proxy": None, "max_queue": None}
        ears = Ears(await stack.enter_async_context(connect(address, **as_pi)))
        stack.callback(asyncio.create_task(ears.listen()).cancel)
        room = Room(lab, process, ears, pinger, members)
        if peer:
            where = urlsplit(url)
            arguments = [f"{where.scheme}://{where.hostname}", str(where.port), site.team["name"]]
            command = [*peers.command(peers.MMPY_BOT, "ping_bot.py"), *arguments]
            await stack.enter_async_context(_running(command, asyncio.subprocess.DEVNULL, PING_TOKEN=pinger.token))
            await eventually(lambda: _is_answered(room), "mmpy-bot to connect")
        yield room


async def _is_answered(room):
    post = await room.lab.rao.post(room.lab.ping_channel, room.ping)
    try:
        return await room.ears.answer_to(post, patience=1)
    except TimeoutError:
        return None


@asynccontextmanager
async def _running(command, output, **variables):
    quiet = asyncio.subprocess.DEVNULL
    process = await asyncio.create_subprocess_exec(*command, env=environment(**variables), stdout=output, stderr=quiet)
    try:
        yield process
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
