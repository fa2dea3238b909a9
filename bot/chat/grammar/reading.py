"""What the reader is handed, and what it hands back."""

import re
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import Literal, Self

from pydantic import JsonValue

from bot.chat.grammar.times.when import When
from ledger.booking.exchanges import Exchange
from ledger.booking.outages.state import Outage
from ledger.booking.waitlist.state import Wait
from ledger.core.callers import Role
from ledger.core.lab import Lab, Language
from ledger.core.tools import Action, Result
from ledger.core.values import InstrumentId, Record, RequestId, Slot, UserText


class Offer(Record):
    """The call that a "yes" would make: a tool's name and its arguments."""

    tool: str
    arguments: dict[str, JsonValue]

    @classmethod
    def of(cls, action: Action) -> Self:
        """A tool is named as its action is: `ProposeBooking`, `propose_booking`."""
        name = re.sub("(?<!^)(?=[A-Z])", "_", type(action).__name__).lower()
        return cls(tool=name, arguments=action.model_dump(mode="json", exclude_none=True))


class Subject(Record):
    """What was last spoken of. A message that goes on with the talk need not name it again."""

    instruments: tuple[InstrumentId, ...] = ()
    when: When = When()
    people: tuple[str, ...] = ()


class Memory(Record):
    """Where one person's conversation in one thread stands. It is stored as JSON between messages."""

    draft: dict[str, JsonValue] | None = None  # The open question, and the wish that its answer continues.
    offer: Offer | None = None
    more_offers: tuple[Offer, ...] = ()  # The same "yes" makes these calls too.
    otherwise: Offer | None = None  # What a "no" to that offer would do.
    refused: Offer | None = None  # What "tell me if it frees up" would do.
    wish: dict[str, JsonValue] | None = None  # The last that was carried out, to which the next may refer.
    subject: Subject = Subject()
    listed: Subject | None = None  # What the queue was narrowed to, for as long as the talk is of deciding.
    request: RequestId | None = None  # What "it" means.
    # What came last: the sender's own change, a look at that request, other talk, or news that they did not ask for.
    last: Literal["change", "look", "talk", "news"] | None = None
    question: str | None = None  # The key of the post whose buttons answer it.

    @property
    def awaits_answer(self) -> bool:
        return self.draft is not None or self.offer is not None

    @property
    def last_intent(self) -> JsonValue:
        return (self.wish or {}).get("intent")

    @property
    def is_for_an_agent(self) -> bool:
        """Words for an agent are taken only while its question, or the choice of whom they are for, came last."""
        wish = (self.draft or {}).get("wish")
        return isinstance(wish, dict) and wish.get("intent") == "answer"


@dataclass(frozen=True, slots=True)
class Held:
    """One date of a request, booked or asked for."""

    request: RequestId
    instrument: InstrumentId
    slot: Slot
    booked: bool
    username: str
    missed: bool = False  # It was released as a no-show.
    account: str | None = None  # Known of one that was, as is the next.
    purpose: UserText | None = None


class LargeCalendar(Collection[Held]):
    """It is slow to go through, and quick to give a part."""

    @abstractmethod
    def part(
        self,
        requests: Collection[RequestId] = (),
        people: Collection[str] = (),
        instruments: Collection[InstrumentId] = (),
        days: tuple[date, date] | None = None,
        *,
        only_asks: bool = False,
    ) -> list[Held]:
        """In its own order, at least those that fit all that is given and begin on those days."""

    def __iter__(self) -> Iterator[Held]:
        return iter(self.part())

    def __len__(self) -> int:
        return len(self.part())

    def __contains__(self, held: object) -> bool:
        return held in self.part()


@dataclass(frozen=True, slots=True)
class Standing:
    """A standing approval, as an order may describe it."""

    id: str
    instruments: tuple[InstrumentId, ...]
    people: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Asked:
    """An agent's question to the owner of its project."""

    project: str
    id: str
    agent: str
    text: UserText


@dataclass(frozen=True, slots=True)
class Scene:
    lab: Lab
    now: datetime  # When the message was written.
    role: Role  # That of the bot which is addressed.
    username: str
    language: Language  # The sender's last, for a message that shows none of its own.
    held: Collection[Held] = ()  # What an order may be about: the sender's own, or at the desk all that they decide.
    memory: Memory = field(default_factory=Memory)
    overheard: bool = False  # The bot was not named, so anything but a clear request or answer is chatter.
    bots: tuple[str, ...] = ()  # The bots' usernames, whose mentions mean nothing.
    project: str | None = None  # Whose channel it is; None at the desk.
    people: tuple[str, ...] = ()  # The members' usernames.
    others: Sequence[Held] = ()  # To refer to: the sender's recent past, and the bookings of whoever is named.
    account: str | None = None  # That of the sender's latest request.
    exchanges: tuple[Exchange, ...] = ()  # The open gifts and swaps that the sender is a side of.
    agreed: Callable[[], Sequence[RequestId]] = tuple  # Those that both have agreed to, until they are approved.
    waits: Callable[[], Sequence[Wait]] = tuple  # The sender's, in order of joining.
    kept: Callable[[RequestId], Collection[Slot]] = lambda request: ()  # What a pending change leaves booked.
    partners: Callable[[RequestId], Collection[RequestId]] = lambda request: ()  # An experiment's parts.
    granted: Callable[[], Collection[InstrumentId]] = tuple  # Where a standing approval may be for the sender.
    grants: tuple[Standing, ...] = ()  # Known at the desk, as are the next three.
    managed: tuple[InstrumentId, ...] = ()  # With a manager, also those that have left the lab file.
    faulty: tuple[InstrumentId, ...] = ()
    outages: tuple[Outage, ...] = ()
    outage_cards: tuple[Outage, ...] = ()  # What the sender's open cards would declare, under the cards' names.
    thread: tuple[str, str] | None = None  # The project and the id of the hub's post that this replies to.
    agents: tuple[str, ...] = ()  # Known at the desk: the hub's.
    owns_agents: bool = False  # Some of them are in a project of the sender's.
    questions: tuple[Asked, ...] = ()  # That this owner has not answered.
    answered: tuple[Asked, ...] = ()  # The one that they have just answered, if any.
    has_a_desk: bool = False  # The desk would hear the sender,
    beyond: frozenset[object] = frozenset()  # but not about these kinds of action, instruments and requests.

    def who_takes(self, *about: object) -> str:
        """What the proposer says of an approver's order about those things."""
        if not self.has_a_desk:
            return "router.for_approvers"
        return "router.for_desk" if self.beyond.isdisjoint(about) else "router.for_another_approver"

    @property
    def subject(self) -> Subject:
        """Where nothing was said yet, it is the instrument of the request that the thread is about."""
        memory = self.memory
        if memory.subject.instruments or not memory.request or memory.last == "news":
            return memory.subject
        there = (*self.dates_of(memory.request), *(each for each in self.others if each.request == memory.request))
        return memory.subject.model_copy(update={"instruments": tuple(each.instrument for each in there[:1])})

    def dates_of(self, *requests: str | None) -> list[Held]:
        named = {RequestId(each) for each in requests if each}
        held = self.held.part(named) if named and isinstance(self.held, LargeCalendar) else self.held
        return [each for each in held if each.request in named] if named else []

    @property
    def own(self) -> list[Held]:
        held = self.held.part(people=[self.username.casefold()]) if isinstance(self.held, LargeCalendar) else self.held
        return [each for each in held if each.username == self.username]

    @property
    def asks(self) -> list[Held]:
        held = self.held.part(only_asks=True) if isinstance(self.held, LargeCalendar) else self.held
        return [each for each in held if not each.booked]

    @property
    def today(self) -> date:
        return self.lab.day_of(self.now)

    @property
    def this_minute(self) -> datetime:
        return self.now.astimezone(UTC).replace(second=0, microsecond=0)


class Mention(str):
    """A username, as a field of a `Say`."""

    __slots__ = ()


class Say(Result):
    """Words that run no tool: a catalogue entry and its fields. A field may be a `Say`, or a list of things."""

    key: str
    fields: Mapping[str, object] = field(default_factory=dict)
    outcome: str = "question"  # Or "info", or "refused" with a code.
    code: str | None = None
    unread: bool = False  # The reader lacked the words, so a model may try. Never set for an ambiguity.
    options: tuple[object, ...] = ()  # Listed below it, each with the number that picks it.
    understood: "Say | None" = None  # Said before it.
    yes_or_no: bool = False


DROPPED = Say("ask.dropped", outcome="info")
NO_ORDER_GIVEN = Say("ask.no_order", outcome="info")
OWN_NAME_ONLY = Say("ask.own_name_only", outcome="refused", code="not_owner")


@dataclass(frozen=True, slots=True)
class Reading:
    language: Language
    meaning: Action | Say | None  # None: overheard chatter, which gets no reply.
    memory: Memory = field(default_factory=Memory)  # To keep for the sender's next message.
    more: tuple[Action, ...] = ()  # To run with it, in one transaction.
    caveat: Say | None = None  # Said before the answer to words that may have been an order.
    asked: tuple[Action, ...] = ()  # What a question beside the order would look up.
