"""A synthetic lab that is lived in: its people, the real `lq run`, and a clock that can be moved on."""

import asyncio
import re
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import UTC, datetime, time, timedelta
from itertools import count

from bot.mattermost.accounts import Accounts
from ledger.cards.state import all_open_cards
from tests.bot.mcp.clients import Agent
from tests.support.basics import NEW_YORK, eventually
from tests.support.processes import log_of, lq, lq_run, with_clock

MEMBERS = ("ben", "mei", "omar", "lena", "yuki")
PURPOSES = ("", " purpose: pilot run", " purpose: H&E, 24 slides", " purpose: 预实验")


class Life:
    """INS-01 and INS-04 always take a card. Standing approvals are for INS-02, and INS-03 needs training."""

    def __init__(self, lab, dice):
        self.lab, self.dice = lab, dice
        self.running = AsyncExitStack()
        self._numbers, self._agents = count(1), {}
        self._clock_file = lab.home / "seconds-ahead"
        self._program = with_clock(self._clock_file)
        self._free = self._ahead = None

    async def begin(self):
        lab = self.lab
        self.people = [lab.sam, lab.ana, *[await self.newcomer(name) for name in MEMBERS]]
        lab.options["messages_per_minute"] = 10_000
        self.edit_lab_file(lambda text: re.sub(r"(?ms)^\[(hours\]|\[closures\]\]).*?\n\n", "", text))
        self._free = datetime.combine(datetime.now(NEW_YORK).date() + timedelta(days=2), time(9))
        self.it_is(self._free)

    async def newcomer(self, name):
        person = await self.lab.site.new_person(name)
        await self.lab.site.join(self.lab.channel, person)
        return person

    def edit_lab_file(self, change):
        path = self.lab.home / "lab.toml"
        path.write_text(change(path.read_text(encoding="utf-8")), encoding="utf-8")

    # Time, always as the lab's wall clock shows it.

    @property
    def now(self):
        return (datetime.now(UTC) + self._ahead).astimezone(NEW_YORK).replace(tzinfo=None)

    def it_is(self, moment):
        self._ahead = moment.replace(tzinfo=NEW_YORK) - datetime.now(UTC)
        draft = self._clock_file.with_suffix(".new")
        draft.write_text(str(self._ahead.total_seconds()))
        draft.replace(self._clock_file)

    def free_hour(self):
        """The start of an hour that is ahead, and that no earlier step has used."""
        soonest = (self.now + timedelta(hours=7)).replace(minute=0, second=0, microsecond=0)
        self._free = max(self._free + timedelta(hours=2), soonest)
        while not 9 <= self._free.hour <= 18:
            self._free += timedelta(hours=1)
        return self._free

    @asynccontextmanager
    async def timer(self, tool):
        before = self.logged("timer_fired").count(tool)
        yield
        await eventually(lambda: self.logged("timer_fired").count(tool) > before, f"the timer {tool}")

    async def timer_fires(self, tool, at):
        async with self.timer(tool):
            self.it_is(at)

    # The operator.

    async def start(self):
        self.process = await self.running.enter_async_context(lq_run(self.lab, program=self._program))

    async def stop(self, *, kill=False):
        await self.lab.settled()
        self.process.kill() if kill else self.process.terminate()
        assert await asyncio.wait_for(self.process.wait(), 30) == (-9 if kill else 0)
        await self.running.aclose()

    async def lq(self, *arguments, mattermost=True):
        settings = self.lab.environment() if mattermost else {"LQ_HOME": str(self.lab.home)}
        finished = await lq(*arguments, program=self._program, **settings)
        assert finished.status == 0, finished
        return finished

    def logged(self, *events):
        return [line.get("tool") for line in log_of(self.lab) if line["event"] in events]

    def tools_used(self):
        """As the product itself tells it: in its log, and as the basis of its events."""
        bases = {each["basis"].removeprefix("tool:") for each in self.lab.events()}
        return {*self.logged("post_handled", "call_handled", "form_handled", "timer_fired"), *bases}

    def name(self, stem):
        return f"{stem}{next(self._numbers)}"

    # People.

    def id_of(self, person):
        return self.lab.read(Accounts.of).user(person.id)

    def someone(self, but=None):
        return self.dice.choice([each for each in self.people if each is not but])

    async def says(self, who, text, *outcomes):
        """To the proposer, in the channel or directly."""
        lab = self.lab
        reply = await (lab.ask(who, text) if self.dice.random() < 0.5 else lab.tell(who, lab.labops, text))
        assert reply.outcome in (outcomes or ("info",)), (text, reply)
        return reply

    async def desk(self, text, *outcomes):
        reply = await self.lab.tell_desk(text)
        assert reply.outcome in (outcomes or ("info",)), (text, reply)
        return reply

    async def approves(self, handle):
        """Whoever has the card clicks or types."""
        lab = self.lab
        [card] = [each for each in lab.read(lambda tx: all_open_cards(tx.db)) if each.handle == handle]
        [approver] = [each for each in (lab.rao, *self.people) if self.id_of(each) == card.addressee]
        if self.dice.random() < 0.5:
            await approver.click(next(each for each in await lab.cards(approver) if each.card == handle), "approve")
        else:
            await lab.tell(approver, lab.desk, f"{handle} 1")
        await lab.settled()
        for second in lab.read(lambda tx: all_open_cards(tx.db)):
            if second.confirms == handle:
                await self.approves(second.handle)
        assert any(each["data"] == {"card": handle, "how": "approved"} for each in lab.events("card_closed")), handle

    async def by_card(self, text):
        await self.approves((await self.desk(text, "card")).card)

    async def asks(self, who=None, instrument=None, start=None):
        """A pending request. The reply also has `who` and `hour`."""
        who, start = who or self.someone(), start or self.free_hour()
        text = f"book {instrument or self.dice.choice(('INS-01', 'INS-04'))} {hour(start)}{self.dice.choice(PURPOSES)}"
        reply = await self.says(who, text, "pending")
        reply.who, reply.hour = who, start
        return reply

    async def grants(self, reply):
        open_cards = self.lab.read(lambda tx: all_open_cards(tx.db))
        await self.approves([each.handle for each in open_cards if each.subject.id == reply.request][-1])
        booked = {each.request: each for each in self.lab.bookings()}[reply.request]
        assert booked.holder.user == self.id_of(reply.who)
        assert booked.slot.start == reply.hour.replace(tzinfo=NEW_YORK)
        return reply

    async def books(self, *what, **more):
        return await self.grants(await self.asks(*what, **more))

    def is_booked(self, reply):
        return reply.request in [each.request for each in self.lab.bookings()]

    # Outside agents.

    async def agent(self, name, *options):
        """It is let in when it is first needed, and again after a restore."""
        if name not in self._agents:
            added = await self.lq("agent", "add", name, *(options or ("--profile", "hub")))
            self._agents[name] = Agent(self.lab, name, added.out.splitlines()[-1])
        return self._agents[name]

    def forget_tokens(self):
        self._agents.clear()

    async def topic(self):
        """The author, the other agent, and a new topic with a proposal."""
        author, other = self.dice.sample([await self.agent("claude"), await self.agent("codex")], 2)
        return author, other, await author.proposes(self.name("Pin the compiler to 14."))

    async def entry(self):
        author, other, topic = await self.topic()
        added = await author.do("add_memory", text=self.name("The cache holds "), source=topic["id"])
        return author, other, added["entry"]["id"]

    async def result(self):
        author, other, topic = await self.topic()
        sent = await author.do("send_message", kind="result", topic=topic["id"], text="Done")
        return other, sent["message"]["id"]


def hour(start):
    return f"{start:%Y-%m-%d %H:%M}-{start + timedelta(hours=1):%H:%M}"
