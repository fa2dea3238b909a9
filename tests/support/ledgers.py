"""A ledger on either database, driven as the bot drives it, but with no chat in between."""

import secrets
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from adapters.mattermost.wire import Callback
from bot.chat.typed_answers import Choice
from bot.mattermost.proof import prove_click, prove_typed
from ledger.answering import answer_card
from ledger.audit import chain as audit
from ledger.booking import calendar
from ledger.booking.changes import MoveRequest
from ledger.booking.requests.card import Booked
from ledger.booking.requests.events import Entered
from ledger.booking.requests.proposals import Pending
from ledger.booking.requests.state import Revision, find_request
from ledger.booking.requests.tools import ProposeBooking
from ledger.cards.state import CardIssued, all_open_cards, find_card
from ledger.cards.terms import Option
from ledger.core.callers import OPERATOR, TIMER, Caller, Level, Role
from ledger.core.events import digest
from ledger.core.feature import Notice
from ledger.core.lab import WEEKDAYS, Instrument, Lab
from ledger.core.refusals import Refusal
from ledger.core.setup import Binding
from ledger.core.store import Ledger
from ledger.core.values import Holder, Slot, UserText, holder_of
from ledger.features import news_of
from ledger.gate import due, perform
from ledger.mail import card_posts
from ledger.mail.inbox import Incoming
from ledger.operating.binding import BindLab
from ledger.operating.lab_file import ConfigureLab
from ledger.people.roster.tools import UpdateRoster
from ledger.people.training import RecordTraining
from tests.support.basics import Clock
from tests.support.postgres import fresh_schema

DATABASES = ("sqlite", "postgresql")
BERLIN = ZoneInfo("Europe/Berlin")
PI = "rao"
POSTED_AT = 1_000_000  # Every card's post, in milliseconds by the server's clock.

LAB = Lab(
    name="Rao lab",
    timezone="Europe/Berlin",
    team="science",
    channel="rao-lab",
    pi=PI,
    instruments=(
        Instrument(id="confocal", name="Confocal microscope", cleaning_minutes=15, max_minutes=240, horizon_days=14),
        Instrument(id="furnace", name="Tube furnace"),
        Instrument(id="sem", name="Electron microscope", training_required=True),
    ),
)
BINDING = Binding(
    pi=f"id-{PI}", pi_name=PI, team="id-team", team_name="science", channel="id-lab", channel_name="rao-lab"
)


def at(text):
    """A time in the lab: `2027-03-22 09:00`, or `Tue 09:00` in the week that starts on Monday 4 January 2027."""
    day, time = text.split()
    if day.lower() in WEEKDAYS:
        day = f"2027-01-{4 + WEEKDAYS.index(day.lower()):02}"
    return datetime.fromisoformat(f"{day} {time}").replace(tzinfo=BERLIN).astimezone(UTC)


def span(text):
    """`Tue 14:00-15:00`, or `Fri 18:00 to Sun 08:00`. A `Slot` stays as it is."""
    if isinstance(text, Slot):
        return text
    if " to " in text:
        return Slot(*map(at, text.split(" to ")))
    day, times = text.split()
    return Slot(*(at(f"{day} {time}") for time in times.split("-")))


def between(text):
    slot = span(text)
    return {"start": slot.start, "end": slot.end}


def caller(role, name, *named):
    return Caller(role, f"id-{name}", name, {each: f"id-{each}" for each in named})


def codes(result):
    """The rules that stood in the way."""
    return [each.code for each in getattr(result, "reasons", [result])]


@contextmanager
def empty_database(kind, folder):
    """The URL of a place for a ledger."""
    if kind == "sqlite":
        yield f"sqlite:///{folder / f'{secrets.token_hex(4)}.db'}"
    else:
        with fresh_schema() as url:
            yield url


@cache
def _blank():
    return Ledger.in_memory(Clock())


def new_ledger(url, clock):
    """On SQLite it is a copy of one that is migrated already, as migrating takes longer than most tests."""
    ledger = Ledger(url, clock)
    if ledger.is_local and not (file := sa.make_url(url).database):
        _blank().copy_to(ledger)
        return ledger
    if ledger.is_local and not Path(file).exists():
        Path(file).touch(mode=0o600)
        _blank().copy_to(ledger)
    ledger.close()
    return Ledger.open(url, clock, create=True)


@contextmanager
def open_story(url, *, create=True):
    """On Monday at 08:00. With `create`, the lab is new; without, it is joined as another process would."""
    with (new_ledger if create else Ledger.open)(url, Clock(at("Mon 08:00"))) as ledger:
        story = Story(ledger, url)
        if create:
            story.operator(ConfigureLab(lab=LAB))
            story.operator(BindLab(binding=BINDING))
        yield story


@dataclass(frozen=True)
class Click:
    card: str
    secret: str
    post: str
    channel: str
    trigger: str | None

    def proven(self, tx, user):
        sent = Callback.model_construct(card=self.card, secret=self.secret, post=self.post, channel=self.channel)
        return prove_click(tx, user, sent, self.trigger)


@dataclass(frozen=True)
class Typed:
    card: str
    option: Option
    reason: UserText | None
    channel: str
    written_at: int
    by_ai: bool = False

    def proven(self, tx, user):
        post = Incoming("post", user, self.channel, "desk", "", UserText(""), self.written_at, by_ai=self.by_ai)
        return prove_typed(tx, post, Choice(self.card, self.option, self.reason))


def answering(answer, by):
    """The step in which the Mattermost door proves the answer, and the ledger decides."""

    def step(tx):
        proven = answer.proven(tx, f"id-{by}")
        return proven if isinstance(proven, Refusal) else answer_card(tx, replace(proven[0], username=by), proven[1])

    return step


class Story:
    """Each step is one transaction. A card is posted as soon as it is issued, unless `posting` is off."""

    def __init__(self, ledger, url):
        self.ledger, self.url, self.clock = ledger, url, ledger.clock
        self.posting = True
        self.watchers = []  # Each is given every transaction that has recorded something, before it ends.

    def it_is(self, time):
        self.clock.now = at(time)

    def write(self, step):
        with self.ledger.write() as tx:
            result = step(tx)
            for event in tx.recorded:
                if isinstance(event, CardIssued):
                    card_posts.prepare(tx, event.card, f"key-{event.card}", None)
                    if self.posting:
                        channel, post = f"direct-{event.addressee}", f"post-{event.card}"
                        card_posts.mark_posted(tx, event.card, channel, post, POSTED_AT)
            for watch in self.watchers if tx.recorded else ():
                watch(tx)
            return result

    def listen(self):
        """A list that gains each notice from now on, as its reader's username and what they are shown."""
        heard = []

        def watch(tx):
            notices = (each for each in news_of(tx) if isinstance(each, Notice) and each.reader)
            heard.extend((each.reader.removeprefix("id-"), each.view) for each in notices)

        self.watchers.append(watch)
        return heard

    def run_timers(self):
        while actions := self.read(due):
            for action in actions:
                self.perform(TIMER, action)

    def read(self, look):
        with self.ledger.read() as tx:
            return look(tx)

    def perform(self, who, *actions):
        return self.write(lambda tx: perform(tx, who, *actions))

    def member(self, name, action):
        return self.perform(caller(Role.PROPOSER, name, *action.usernames()), action)

    def by_card(self, *actions, by=PI):
        """What comes of an order at the desk, once its card is approved."""
        named = (name for each in actions for name in each.usernames())
        result = self.perform(caller(Role.DESK, by, *named), *actions)
        assert getattr(result, "card", None), result
        return self.answer(self.click(result.card), by)

    def enrol(self, *names):
        self.operator(UpdateRoster(present=tuple(holder_of(f"id-{each}", each) for each in names)))

    def desk(self, action, by=PI):
        return self.perform(caller(Role.DESK, by, *action.usernames()), action)

    def operator(self, action):
        return self.perform(OPERATOR, action)

    def configure(self, **changes):
        return self.operator(ConfigureLab(lab=self.read(lambda tx: tx.lab).model_copy(update=changes)))

    def configure_instrument(self, instrument, **changes):
        known = self.read(lambda tx: tx.lab.instruments)
        changed = (each.model_copy(update=changes) if each.id == instrument else each for each in known)
        return self.configure(instruments=tuple(changed))

    def train(self, name, instrument="sem", until=None):
        return self.desk(RecordTraining(username=name, instrument=instrument, until=until))

    def ask(self, name, instrument, when, **more):
        return self.member(name, ProposeBooking(instrument=instrument, **between(when), **more))

    def move(self, name, request, when, **more):
        return self.member(name, MoveRequest(request=request, **between(when), **more))

    def pending(self, name, instrument, when, **more):
        """The id of a request that the story needs to be pending."""
        result = self.ask(name, instrument, when, **more)
        assert isinstance(result, Pending), result
        return result.revision.request

    def book(self, name, instrument, when, **more):
        """The id of a request that the story needs to be booked."""
        request = self.pending(name, instrument, when, **more)
        result = self.approve(request)
        assert isinstance(result, Booked), result
        return request

    def record(self, event):
        """Record an event that no tool would, to reach a guard that others stand in front of."""

        def step(tx):
            tx.act_as(OPERATOR, Level.GRANTED, "test")
            return tx.record(event)

        return self.write(step)

    def enter(self, outsider, instrument, when):
        """A booking made elsewhere, which ends no rival."""
        request = self.read(lambda tx: tx.next_name("R"))
        holder = Holder(user=None, name=UserText(outsider))
        new = Revision(request=request, revision=1, holder=holder, instrument=instrument, slots=(span(when),))
        self.record(Entered(content=new, hash=digest(new.content), basis="import"))
        return request

    def click(self, card, option=Option.APPROVE, **wrong):
        """A click that is right in every way but those given."""
        post = self.read(lambda tx: card_posts.find(tx, card))
        return replace(Click(card, post.secrets[option], post.post, post.channel, secrets.token_hex(8)), **wrong)

    def typed(self, card, option=Option.APPROVE, **wrong):
        """A typed answer that is right in every way but those given."""
        return replace(Typed(card, option, None, f"direct-{self.card(card).addressee}", POSTED_AT + 1), **wrong)

    def answer(self, answer, by=PI):
        return self.write(answering(answer, by))

    def approve(self, request, by=PI):
        return self.answer(self.click(self.card_for(request)), by)

    def card(self, handle):
        return self.read(lambda tx: find_card(tx.db, handle))

    def open_cards(self):
        return self.read(lambda tx: all_open_cards(tx.db))

    def card_for(self, request):
        return [card.handle for card in self.open_cards() if card.subject.id == request][-1]

    def request(self, request):
        return self.read(lambda tx: find_request(tx.db, request))

    def states(self, request):
        return [each.state for each in self.request(request).revisions]

    def bookings(self):
        return self.read(lambda tx: list(calendar.all_bookings(tx.db)))

    def booked(self):
        return [(each.request, each.slot) for each in self.bookings()]

    def events(self, kind=None):
        return [each for each in self.read(audit.tail) if kind in (None, each["type"])]

    def verify(self):
        return self.read(audit.verify)

    def by_hand(self, statement, **values):
        with self.ledger.write() as tx:
            tx.db.execute(sa.text(statement), values)

    @contextmanager
    def nothing_recorded(self):
        before = self.read(audit.head_of)
        yield
        assert self.read(audit.head_of) == before
