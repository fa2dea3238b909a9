"""The starter lab on a Mattermost site, with the real bot running in this process."""

import asyncio
import re
from contextlib import asynccontextmanager, suppress
from functools import partial

import httpx2

from bot.chat.sending.mail import announce
from bot.operating.commands import operate, record_lab
from bot.service.listening import bind
from bot.service.service import transact
from bot.wiring import run_service
from config.lab_file import read_lab, starter_text
from config.settings import Settings
from ledger.audit import chain as audit
from ledger.audit.signing import SigningKey
from ledger.booking import calendar
from ledger.booking.seed import SeedDemo
from ledger.core.callers import Caller, Role
from ledger.gate import perform
from ledger.mail import inbox, outbox
from ledger.people.training import RecordTraining
from tests.support.basics import PATIENCE, Clock, eventually
from tests.support.ledgers import new_ledger
from tests.support.site import Post


class Lab:
    """`rao` is the PI, `sam` and `ana` are students, and `labops` and `desk` are the bots. It is Friday at 10:00."""

    def __init__(self, site, home):
        self.site, self.home, self.clock = site, home, Clock()
        self.admin = site.admin
        self.options = {}  # Settings, for the next start.
        self.pulse = None
        self.buttons = True
        with bind("127.0.0.1", 0) as probe:
            self.port = probe.getsockname()[1]
        self.task = self.ledger = None

    async def prepare(self):
        site = self.site
        self.rao, self.sam, self.ana = [await site.new_person(name) for name in ("rao", "sam", "ana")]
        self.labops, self.desk = await site.new_bot("labops"), await site.new_bot("pi-desk")
        self.channel = await site.new_channel("bookings", self.rao, self.sam, self.ana, self.labops, self.desk)
        self.desk_channel = await self.rao.direct(self.desk)
        self.home.mkdir(parents=True, exist_ok=True)
        (self.home / "lab.toml").write_text(starter_text(), encoding="utf-8")
        self.edit_lab_file(team=site.team["name"], pi=self.rao.name)
        settings = self.settings()
        SigningKey.generate().save(settings.key_file)
        self.ledger = new_ledger(settings.database_url, self.clock)
        record_lab(self.ledger, read_lab(settings.lab_file))

    def edit_lab_file(self, **values):
        path = self.home / "lab.toml"
        text = path.read_text(encoding="utf-8")
        for key, value in values.items():
            text = re.sub(rf'^{key} = ".*?"', f'{key} = "{value}"', text, count=1, flags=re.MULTILINE)
        path.write_text(text, encoding="utf-8")

    def values(self):
        values = {"mattermost_url": self.site.url, "proposer_token": self.labops.token, "desk_token": self.desk.token}
        values |= {"listen": f"127.0.0.1:{self.port}"} | ({"public_url": self.url} if self.buttons else {})
        return values | self.options

    def settings(self):
        return Settings.isolated(self.home, **self.values())

    def environment(self):
        """The same settings for an `lq` process."""
        return {"LQ_HOME": str(self.home)} | {f"LQ_{name.upper()}": str(value) for name, value in self.values().items()}

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def faults(self):
        return self.site.sandbox.faults

    async def start(self, *, wait=True):
        listening = bind("127.0.0.1", self.port)
        self.task = asyncio.create_task(run_service(self.settings(), listening, self.clock, self.pulse))
        self.task.add_done_callback(lambda task: listening.close())
        if wait:
            await self.ready()

    async def stop(self):
        task, self.task = self.task, None
        if task:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task

    async def restart(self):
        await self.stop()
        await self.start()

    async def readiness(self):
        if self.task and self.task.done():
            task, self.task = self.task, None
            task.result()  # Raises what ended the bot.
        try:
            return (await self.site.http.get(f"{self.url}/readyz")).json()
        except httpx2.TransportError:
            return {"status": "down"}

    async def ready(self):
        async def is_ready():
            return (await self.readiness())["status"] == "ready"

        await eventually(is_ready, "/readyz")

    def seed(self):
        operate(self.ledger, SeedDemo())

    def train(self, who, instrument):
        """As an import would."""
        importer = Caller(Role.OPERATOR, named={who.name: who.id})
        with self.ledger.write() as tx:
            perform(tx, importer, RecordTraining(username=who.name, instrument=instrument))

    def write(self, step):
        """As another process would, with all that it brings to say."""
        with self.ledger.write() as tx:
            return transact(tx, step, partial(announce, None))

    def perform(self, caller, action):
        return self.write(lambda tx: perform(tx, caller, action))

    def read(self, query):
        with self.ledger.read() as tx:
            return query(tx)

    def bookings(self):
        """Those of real people; the seed's are left out."""
        return [each for each in self.read(lambda tx: list(calendar.all_bookings(tx.db))) if each.holder.user]

    def events(self, kind=None):
        return [each for each in self.read(audit.tail) if kind in (None, each["type"])]

    def assert_nothing_booked(self):
        assert (self.bookings(), self.events("committed")) == ([], [])

    async def settled(self, *posts, patience=PATIENCE):
        """Wait until these posts are handled, and all that there is to say has been said."""

        def done(tx):
            idle = inbox.backlog(tx)[0] == outbox.backlog(tx)[0] == 0
            return idle and all(inbox.fate(tx, post.id) for post in reversed(posts))

        await eventually(lambda: self.read(done), "the bot to settle", patience)

    async def said_in(self, channel):
        """The bots' posts there, oldest first."""
        return [
            post
            for post in await self.admin.history(channel)
            if post.user in (self.labops.id, self.desk.id) and post.props
        ]

    async def replies_to(self, post):
        await self.settled(post)
        return [each for each in await self.said_in(post.channel) if each.reply_to == post.id]

    async def only_reply_to(self, post):
        """Fails on silence, and on a second answer."""
        replies = await self.replies_to(post)
        assert len(replies) == 1, replies
        return replies[0]

    async def ask(self, who, text, root=""):
        """Say it to the proposer in the lab's channel, and return the one reply."""
        return await self.only_reply_to(await who.post(self.channel, f"@{self.labops.name} {text}", root))

    async def tell(self, who, bot, text, root=""):
        """Say it in a direct message, and return the one reply."""
        return await self.only_reply_to(await who.post(await who.direct(bot), text, root))

    async def tell_desk(self, text, root=""):
        return await self.tell(self.rao, self.desk, text, root)

    async def cards(self, approver=None):
        await self.settled()
        channel = await approver.direct(self.desk) if approver else self.desk_channel
        return [post for post in await self.said_in(channel) if post.card]

    async def request(self, who=None, text="book INS-01 2026-11-09 14:00-15:00"):
        """Make a request, and return the reply and the card."""
        reply = await self.ask(who or self.sam, text)
        assert reply.outcome == "pending", reply
        return reply, [card for card in await self.cards() if card.request == reply.request][-1]

    async def notices(self, reply):
        """What was said later in that reply's thread, unasked."""
        await self.settled()
        return [post for post in await self.said_in(reply.channel) if post.root == reply.root and not post.reply_to]

    async def told_directly(self, who):
        """What the proposer has sent this person unasked."""
        await self.settled()
        return [post for post in await self.said_in(await who.direct(self.labops)) if not post.reply_to]

    async def told_by_desk(self, who=None):
        await self.settled()
        channel = await (who or self.rao).direct(self.desk)
        return [post for post in await self.said_in(channel) if not (post.reply_to or post.card)]

    async def by_card(self, order):
        answer = await self.tell_desk(f"{(await self.tell_desk(order)).card} 1")
        assert answer.outcome == "booked", answer

    async def feed_of(self, who):
        return re.search(r"http://\S+", (await self.tell(who, self.labops, "feed")).text)[0]

    async def status_of(self, url):
        return (await self.site.http.get(url)).status_code

    async def reread(self, post):
        await self.settled()
        return Post(await self.admin.call(f"GET /posts/{post.id}"))


@asynccontextmanager
async def open_lab(site, home):
    lab = Lab(site, home)
    try:
        await lab.prepare()
        yield lab
    finally:
        await lab.stop()
        if lab.ledger:
            lab.ledger.close()
