"""A `Story` whose steps go through the service and the real conversation, as those of `lq try --script` do.

It needs no server, and so is far quicker than the `lab` fixture.
"""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial

from bot.chat.grammar.reading import Memory
from bot.chat.sending.mail import announce
from bot.chat.sending.replies import Worded
from bot.chat.wording.bots import Bot
from bot.service.service import Service
from bot.trial.door import DirectMessages
from ledger.cards.terms import Option
from ledger.core.callers import Role
from ledger.mail import outbox
from ledger.people.roster.names import Person, note_person
from tests.support.ledgers import PI, Story, answering, open_story

MEMBERS = (PI, "sam", "ana", "ben", "mei")
_LOOP = ThreadPoolExecutor(1)  # A test may have an event loop of its own running.


@dataclass
class Heard:
    """A post. Its props read as attributes, and as None when absent."""

    outgoing: outbox.Outgoing

    @property
    def text(self):
        return self.outgoing.text

    @property
    def reader(self):
        return (self.outgoing.to.reader or "").removeprefix("id-")

    def __getattr__(self, name):
        return self.outgoing.props.get(name)


class FixedMembers:
    async def named(self, username, among):
        return f"id-{username}" if username in MEMBERS else None


class Watched(Service):
    """It keeps the view behind the last read, of which a door gets only the words."""

    view = None

    async def query(self, caller, action, show, first=None):
        def noting(lab, result):
            self.view = result
            return show(lab, result)

        return await super().query(caller, action, noting, first)


class Talk(Story):
    def __init__(self, ledger, url, language="en"):
        super().__init__(ledger, url)
        self.heard, self.latest, self.result = [], [], None
        self.service = Watched(ledger, partial(announce, None))
        self.door = DirectMessages(self.service, FixedMembers())
        with ledger.write() as tx:
            for name in MEMBERS:
                note_person(tx, Person(f"id-{name}", name, None, language))

    @property
    def reply(self):
        """To the latest step."""
        [only] = [each for each in self.latest if each.reply_to and not each.outgoing.rewrite]
        return only

    def told(self, name):
        """What the latest step brought this person unasked, cards apart."""
        return [each for each in self.latest if each.reader == name and not (each.reply_to or each.card)]

    def shown(self, handle):
        """The card as it stands now."""
        return [each for each in self.heard if each.card == handle][-1]

    def say(self, name, text, bot=Bot.PROPOSER):
        """In a direct message. Returns the reply."""
        self._exchange(name, bot, self.door.hear, text)
        return self.reply

    def tell_desk(self, text, by=PI):
        return self.say(by, text, Bot.DESK)

    def perform(self, who, action):
        """As if the reader had read that action."""
        if who.role not in (Role.PROPOSER, Role.DESK):
            return self._run(self.service.execute(who, action))
        return self._exchange(
            who.username, who.role, lambda exchange: self.door.conversation.act(exchange, who, action)
        )

    def answer(self, answer, by=PI):
        def write(exchange):
            exchange.memory = None
            return self.service.write(answering(answer, by), exchange)

        return self._exchange(by, Bot.DESK, write)

    def decide(self, option=Option.APPROVE, card=None):
        """The addressee answers that card, or else the newest that is open."""
        card = self.card(card) if card else self.open_cards()[-1]
        return self.answer(self.click(card.handle, option), card.addressee.removeprefix("id-"))

    def tick(self, time=None):
        """Let it be that time, and run the timers. Returns all that they sent."""
        if time:
            self.it_is(time)
        self._run(self.door.run_timers())
        return self.latest

    def _exchange(self, name, bot, handle, text=""):
        async def work():
            exchange = await self.door.receive(Person(f"id-{name}", name), Bot(bot), text)
            exchange.memory = None if text else Memory()
            return await handle(exchange)

        return self._run(work())

    def _run(self, work):
        async def and_deliver():
            return await work, await self.door.deliver()

        self.result, posts = _LOOP.submit(asyncio.run, and_deliver()).result()
        self.result = self.service.view if isinstance(self.result, Worded) else self.result
        self.latest = [Heard(each) for each in posts]
        self.heard += self.latest
        return self.result


@contextmanager
def open_talk(language="en", url="sqlite://"):
    """It ends by checking that replaying the events gives the state."""
    with open_story(url) as story:
        talk = Talk(story.ledger, url, language)
        with closing(talk.service):
            yield talk
        talk.verify()
