"""Plays the students, the PI and the bad luck, against `lq run` in a process of its own."""

import asyncio
import random
import shlex
import time
from collections import Counter
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

from benchmarks.chaos.checks import Findings, examine
from benchmarks.chaos.database import open_database
from benchmarks.chaos.proxy import RATES, open_proxy
from ledger.cards.state import find_card
from ledger.core.errors import StorageFault
from ledger.core.store import Ledger
from ledger.mail import card_posts
from tests.support.basics import eventually
from tests.support.lab import open_lab
from tests.support.processes import lq, lq_run
from tests.support.site import Post, open_site

STUDENTS = 8
PATIENCE = 300
_READS = ("mine", "instruments", "help", "training", "status R1", "free INS-01 tomorrow")
_BETWEEN_MESSAGES = 0.05


@dataclass(frozen=True)
class Plan:
    seed: int = 1
    messages: int = 1000  # The requests among them, but not the PI's typed answers.
    approvals: int = 100
    kills: int = 20
    restart_command: str | None = None
    database: str = "sqlite"
    rates: dict[str, float] = field(default_factory=RATES.copy)


@dataclass(frozen=True)
class Report:
    server: str
    seconds: int
    injected: Counter
    findings: Findings


class _Run:
    def __init__(self, lab, proxy, database, plan, students, progress):
        self._database = database  # None for SQLite.
        self._lab, self._proxy, self._plan, self._progress = lab, proxy, plan, progress
        self._dice = random.Random(plan.seed)
        self._students = students
        self._server_up = asyncio.Lock()  # People do not post while the server restarts; the bot does try to.
        self._bot = None
        self.posts = []

    async def play(self):
        plan = self._plan
        script = self._script()
        rounds = plan.kills + 1
        async with asyncio.TaskGroup() as group:
            approving = group.create_task(self._approve_all())
            for number in range(rounds):
                lines = script[len(script) * number // rounds : len(script) * (number + 1) // rounds]
                self._calm(True)
                # Posts from before the first run do not count, so that start alone is waited for.
                async with lq_run(self._lab, wait=number == 0) as bot:
                    self._bot = bot
                    await self._round(number, lines, restart=number == rounds // 2)
                    if number == plan.kills:
                        await approving
                        await self._lab.settled(*self.posts, patience=PATIENCE)
                        self._calm(True)
                        bot.terminate()
                        assert await bot.wait() == 0, "SIGTERM did not end the bot cleanly"
                    else:
                        assert bot.returncode is None, "the bot ended by itself"
                        self._proxy.injected["SIGKILL"] += 1  # By leaving `lq_run`.
                self._progress(f"Round {number + 1} of {rounds}: {len(self.posts)} posts")

    def _script(self):
        """Who says what, and whether in the lab's channel. No two requests are for the same hour."""
        lab, dice = self._lab.read(lambda tx: tx.lab), self._dice
        texts, day = [], lab.next_open_day(lab.day_of(datetime.now(UTC)))
        for number in range(self._plan.approvals):
            if (hour := 8 + number % 12) == 8:
                day = lab.next_open_day(day)
            texts.append(f"book INS-02 {day} {hour:02}:00-{hour + 1:02}:00")
        texts += dice.choices(_READS, k=self._plan.messages - len(texts))
        dice.shuffle(texts)
        return [(dice.choice(self._students), text, dice.random() < 0.6) for text in texts]

    async def _round(self, number, lines, *, restart):
        """A quarter is said while the bot starts, the rest around a cut of its sockets, and then it is killed."""
        first, cut = len(lines) // 4, self._dice.randrange(len(lines) // 4, len(lines) * 3 // 4)
        await self._say(lines[:first])
        await self._until_ready()
        self._calm(False)
        await self._say(lines[first:cut])
        if self._database:
            await self._database.upset(number)
        self._proxy.cut_sockets(forget=number % 2 == 1)
        await self._say(lines[cut:-2])
        await self._until_ready()
        await self._say(lines[-2:-1])
        if restart and self._plan.restart_command:
            await self._restart_server()
            await self._until_ready()
        # Two kills in three come at the worst moment: the server has a post, and the bot does not know.
        trap = self._proxy.trap_next_post() if number % 3 != 2 and number < self._plan.kills else None
        await self._say(lines[-1:])
        if trap:
            await asyncio.wait_for(trap.wait(), PATIENCE)
            self._proxy.injected["SIGKILL with a post in flight"] += 1

    def _calm(self, is_calm):
        if self._database:
            self._database.is_calm = is_calm

    def _read(self, look):
        """None while the database is away."""
        with suppress(StorageFault):
            return self._lab.read(look)

    async def _until_ready(self):
        async def is_ready():
            assert self._bot.returncode is None, "the bot ended by itself"
            return self._proxy.open_sockets == 2 and (await self._lab.readiness())["status"] == "ready"

        await eventually(is_ready, "/readyz", PATIENCE)

    async def _say(self, lines):
        lab = self._lab
        for who, text, in_channel in lines:
            async with self._server_up:
                where = lab.channel if in_channel else await who.direct(lab.labops)
                self.posts.append(await who.post(where, f"@{lab.labops.name} {text}" if in_channel else text))
            await asyncio.sleep(_BETWEEN_MESSAGES)

    async def _restart_server(self):
        async with self._server_up:
            command = await asyncio.create_subprocess_exec(
                *shlex.split(self._plan.restart_command), stdout=asyncio.subprocess.DEVNULL
            )
            assert await command.wait() == 0, "the restart command failed"
        self._proxy.injected["server restart"] += 1

    async def _approve_all(self):
        """Odd cards get a typed answer, once. Even ones are clicked until a click gets through, as a person would."""
        lab = self._lab
        for number in range(1, self._plan.approvals + 1):
            card = await self._card(f"A{number}")
            if number % 2:
                async with self._server_up:
                    self.posts.append(await lab.rao.post(lab.desk_channel, f"{card.card} 1"))
            else:
                await self._click(card)

    async def _card(self, handle):
        def post_id():
            found = self._read(lambda tx: card_posts.find(tx, handle))
            return found and found.post

        post = await eventually(post_id, f"card {handle}", PATIENCE)
        async with self._server_up:
            return Post(await self._lab.rao.call(f"GET /posts/{post}"))

    async def _click(self, card):
        async def is_decided():
            async with self._server_up:
                reply = await self._lab.rao.send(f"POST /posts/{card.id}/actions/approve", {})
            if not reply.is_success:
                await asyncio.sleep(0.3)
            return self._read(lambda tx: find_card(tx.db, card.card).state != "open")

        await eventually(is_decided, f"a click on {card.card}", PATIENCE)


async def _move_to(database, lab):
    """The bot goes through the proxy, and the run's own reads go past it."""
    moved = await lq("move-ledger", stdin=database.url, **lab.environment())
    assert moved.status == 0, moved
    lab.ledger.close()
    lab.ledger, lab.options["database_url"] = Ledger.open(database.direct_url, lab.clock), database.url


async def run(plan, home, progress=lambda line: None):
    began = time.monotonic()
    async with (
        open_database(plan.seed) if plan.database == "postgresql" else nullcontext() as database,
        open_site() as site,
        open_lab(site, home) as lab,
        open_proxy(site.url, plan.seed, plan.rates) as proxy,
    ):
        if database:
            await _move_to(database, lab)
        lab.options |= {"mattermost_url": proxy.url, "messages_per_minute": plan.messages}
        students = [await site.new_person(f"student{number}") for number in range(STUDENTS)]
        for each in students:
            await site.join(lab.channel, each)
        played = _Run(lab, proxy, database, plan, students, progress)
        await played.play()
        findings = await examine(lab, played.posts, plan.approvals)
        version = (await site.admin.call("GET /config/client", format="old"))["Version"]
        server = "sandbox" if site.sandbox else f"Mattermost {version}"
    injected = proxy.injected + (database.injected if database else Counter())
    return Report(server, round(time.monotonic() - began), injected, findings)
