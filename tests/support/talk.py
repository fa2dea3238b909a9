"""A `Story` whose steps go through the bot's write path, so that every reply, card and notice is put into words.

It needs no server, and so is far quicker than the `lab` fixture. Letters are taken out of the outbox as if delivered.
"""

import secrets
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count

from bot.agents import Agent
from bot.router.addressing import answer_address
from bot.understanding.reading import Memory
from bot.write_path import Origin, write_within
from ledger.answers import answer_card
from ledger.decisions import Option
from ledger.mail import card_posts, inbox, outbox, people, threads
from ledger.mail.inbox import Incoming
from ledger.mail.people import Profile
from ledger.toolbox import due, perform, tools_for
from ledger.tools import TIMER, Action, Role
from ledger.values import UserText
from tests.support.ledgers import PI, POSTED_AT, Story, caller, open_story

MEMBERS = (PI, "sam", "ana", "ben", "mei")


@dataclass
class Heard:
    """A letter. Its props read as attributes, and as None when absent."""

    letter: outbox.Letter

    @property
    def text(self):
        return self.letter.text

    @property
    def reader(self):
        return (self.letter.to.reader or "").removeprefix("id-")

    def __getattr__(self, name):
        return self.letter.props.get(name)


class Talk(Story):
    def __init__(self, ledger, url, language="en"):
        super().__init__(ledger, url)
        self.heard, self.latest, self.result, self._posts = [], [], None, count(1)
        with ledger.write() as tx:
            for name in MEMBERS:
                people.remember(tx, Profile(f"id-{name}", name, None, language))

    @property
    def reply(self):
        """To the latest step."""
        [only] = [each for each in self.latest if each.reply_to and not each.letter.rewrite]
        return only

    def told(self, name):
        """What the latest step brought this person unasked, cards apart."""
        return [each for each in self.latest if each.reader == name and not (each.reply_to or each.card)]

    def shown(self, handle):
        """The card as it stands now."""
        return [each for each in self.heard if each.card == handle][-1]

    def say(self, name, text, role=Role.PROPOSER):
        """In a direct message, through the reader. Returns the reply."""
        who, agent = caller(role, name, *MEMBERS), Agent(role, tools_for(role))
        with self.ledger.write() as tx:
            origin = self._origin(tx, who, text)
            ongoing = threads.conversation_at(tx, origin.to)
            memory = Memory.model_validate_json(ongoing.memory) if ongoing else Memory()
            reading = agent.understand(text, agent.scene(tx, who, tx.now, memory, overheard=False))
            origin = replace(origin, sender=Profile(who.user, name, None, reading.language), memory=reading.memory)
            meaning = reading.meaning
            self._write(tx, origin, lambda tx: perform(tx, who, meaning) if isinstance(meaning, Action) else meaning)
        return self.reply

    def tell_desk(self, text, by=PI):
        return self.say(by, text, Role.DESK)

    def perform(self, who, action):
        with self.ledger.write() as tx:
            origin = self._origin(tx, who) if who.role in (Role.PROPOSER, Role.DESK) else Origin()
            return self._write(tx, origin, lambda tx: perform(tx, who, action))

    def answer(self, answer, by=PI):
        with self.ledger.write() as tx:
            origin = self._origin(tx, caller(Role.DESK, by))
            return self._write(tx, origin, lambda tx: answer_card(tx, caller(Role.CARD, by), answer))

    def decide(self, option=Option.APPROVE, card=None):
        """The addressee answers that card, or else the newest that is open."""
        card = self.card(card) if card else self.open_cards()[-1]
        return self.answer(self.click(card.handle, option), card.addressee.removeprefix("id-"))

    def tick(self, time=None):
        """Let it be that time, and run the timers as `lq run` would. Returns all that they sent."""
        if time:
            self.it_is(time)
        before = len(self.heard)
        for _ in range(20):
            if not (actions := self.read(due)):
                self.latest = self.heard[before:]
                return self.latest
            for action in actions:
                self.perform(TIMER, action)
        raise AssertionError(f"these stay due: {actions}")

    def _origin(self, tx, who, text=""):
        number = next(self._posts)
        post = Incoming(secrets.token_hex(13), who.user, f"direct-{who.user}", who.role, "", UserText(text), number)
        inbox.store(tx, post)
        return Origin(None, post, answer_address(post, who.role), memory=Memory())

    def _write(self, tx, origin, step):
        self.result = write_within(tx, None, origin, step).result
        self.latest = []
        for queued in outbox.waiting(tx):
            outbox.remove(tx, queued)
            letter = queued.letter
            if letter.card and not letter.rewrite:
                card_posts.mark_posted(tx, letter.card, f"direct-{letter.to.reader}", f"post-{letter.card}", POSTED_AT)
            self.latest.append(Heard(letter))
        self.heard += self.latest
        return self.result


@contextmanager
def open_talk(language="en", url="sqlite://"):
    """It ends by checking that replaying the events gives the state."""
    with open_story(url) as story:
        talk = Talk(story.ledger, url, language)
        yield talk
        talk.verify()
