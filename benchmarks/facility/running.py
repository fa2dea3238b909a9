"""The facility on a Mattermost, with `lq run` on a copy of its ledger."""

import asyncio
import json
import re
import shutil
import tempfile
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import timedelta
from itertools import count
from pathlib import Path

import httpx2

from benchmarks import history
from benchmarks.chatting import ears_of
from benchmarks.facility.past import AHEAD, open_at
from benchmarks.measuring import CACHE
from bot.console.guards import Guards
from bot.service import tokens
from ledger.audit.signing import SigningKey
from ledger.core.callers import LAB_PROJECT, OPERATOR, Level
from ledger.core.history import ledger_id
from ledger.core.setup import Binding
from ledger.gate import due
from ledger.operating.binding import ConnectChat
from ledger.people.agents import credentials
from ledger.people.roster.state import Link, roster
from ledger.people.sessions.state import begin_session
from tests.support.basics import eventually
from tests.support.lab import Lab
from tests.support.ledgers import PI
from tests.support.postgres import fresh_schema
from tests.support.processes import lq_run
from tests.support.site import PASSWORD

_TALKERS = 10


class Running(Lab):
    def __init__(self, site, home, facility):
        super().__init__(site, home)
        self.facility, self._numbers = facility, count()
        self.options = {"messages_per_minute": 10_000}

    async def gather_people(self):
        """The team and its people stay on a real server, where making them takes minutes. The bots are new."""
        site, admin = self.site, self.admin
        found = await admin.send(f"GET /teams/name/{self.facility.team}")
        new = {"name": self.facility.team, "display_name": "Facility", "type": "O"}
        site.team = found.json() if found.is_success else await admin.call("POST /teams", new)
        names = [PI, *self.facility.names]
        self.accounts = {each["username"]: each["id"] for each in await admin.call("POST /users/usernames", names)}
        for name in (each for each in names if each not in self.accounts):
            person = {"username": name, "email": f"{name}@example.org", "password": PASSWORD}
            self.accounts[name] = (await admin.call("POST /users", person))["id"]
        self.channel = await self.channel_of_all("bookings")
        self.rao, *self.talkers = [await site.login(name) for name in names[: 1 + _TALKERS]]
        self.labops, self.desk = [await site.new_bot(f"{name}{len(names)}") for name in ("labops", "desk")]
        for each in (self.labops, self.desk):
            await site.join(self.channel, each)
        self.desk_channel = await self.rao.direct(self.desk)

    async def channel_of_all(self, name):
        admin, team = self.admin, self.site.team["id"]
        found = await admin.send(f"GET /teams/{team}/channels/name/{name}")
        channel = found.json()["id"] if found.is_success else await self.site.new_channel(name)
        pages = range(len(self.accounts) // 200 + 2)
        is_in = {
            it["id"] for n in pages for it in await admin.call("GET /users", in_channel=channel, per_page=200, page=n)
        }
        for each in set(self.accounts.values()) - is_in:
            for place in (f"teams/{team}", f"channels/{channel}"):
                await admin.call(f"POST /{place}/members", {"team_id": team, "user_id": each})
        return channel

    def connect(self, story):
        """Gives the ledger its chat, a console session to each of the first 50 people, and a token to an agent."""
        self.ledger, self.agent_token = story.ledger, tokens.new_token()
        (key := SigningKey.generate()).save(self.settings().key_file)
        holders = {each.holder.name.raw: each.holder for each in story.read(lambda tx: roster(tx.db)).values()}
        links = tuple(Link(user=it.user, account=self.accounts[name], username=name) for name, it in holders.items())
        where = {"team": self.site.team["id"], "team_name": self.facility.team, "channel_name": "bookings"}
        binding = Binding(pi=self.rao.id, pi_name=PI, channel=self.channel, **where)
        assert story.operator(ConnectChat(binding=binding, links=links)).changed
        with story.ledger.write() as tx:
            tx.act_as(OPERATOR, Level.GRANTED, "benchmark")
            names, cookie = [PI, *self.facility.names[:49]], Guards(None, key).session_cookie
            self.cookies = {it: {cookie: begin_session(tx, holders[it], "link", "benchmark", "")} for it in names}
            credentials.issue(tx, "claude", LAB_PROJECT, tokens.hash_of(self.agent_token))
            self.todays_backup = self.home / "backups" / f"{tx.now.date()}-{ledger_id(tx.db)[:8]}.lq"
        self.todays_backup.parent.mkdir()
        self.todays_backup.write_text("Without this, the daily backup would run beside the first measurements.")

    def browser(self, name):
        return httpx2.AsyncClient(base_url=self.url, cookies=self.cookies[name], trust_env=False, timeout=600)

    async def book(self):
        """Someone asks for a free hour on one of the PI's own instruments. Returns the wait and the reply."""
        number = next(self._numbers)
        day, hour = divmod(number // 3, 3)
        wanted = f"INS-{1 + number % 3:03} {self.facility.today.date() + timedelta(days=2 + day % (4 * AHEAD))}"
        text = f"@{self.labops.name} book {wanted} {2 * hour:02}:00-{2 * hour + 1:02}:00"
        seconds, reply = await self.ears.timed(self.talkers[number % _TALKERS], self.channel, text)
        assert reply.outcome == "pending", reply
        return seconds, reply

    async def new_feed(self, instrument):
        who = self.talkers[0]
        reply = await self.tell(who, self.labops, f"feed {instrument}")
        return re.search(r"http://\S+", reply.text)[0]

    def log(self, event):
        lines = map(json.loads, (self.home / "run.log").read_text(encoding="utf-8").splitlines())
        return [each for each in lines if event in (each["event"], each["level"])]


@asynccontextmanager
async def open_facility(site, facility, database, **running):
    kept = await asyncio.to_thread(facility.kept)
    async with AsyncExitStack() as stack:
        lab = Running(site, Path(stack.enter_context(tempfile.TemporaryDirectory(dir=CACHE))), facility)
        await lab.gather_people()
        shutil.copy(kept / "lab.toml", lab.home)
        if database == "postgresql":
            lab.options["database_url"] = url = stack.enter_context(fresh_schema())
            story = stack.enter_context(open_at(url, create=True))
            history.copy_rows(kept / "labquorum.db", story)
        else:
            story = stack.enter_context(open_at(f"sqlite:///{shutil.copy(kept / 'labquorum.db', lab.home)}"))
        lab.connect(story)
        lab.process = await stack.enter_async_context(lq_run(lab, **running))
        lab.ears = await stack.enter_async_context(ears_of(lab.rao))
        await eventually(lambda: not lab.read(due), "the timers", patience=300)
        await lab.settled(patience=300)
        yield lab
        assert not lab.log("error"), lab.log("error")
