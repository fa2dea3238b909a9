"""What the reader is handed, and what it hands back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime

from pydantic import JsonValue

from ledger.core.callers import Role
from ledger.core.lab import Lab, Language
from ledger.core.tools import Action, Result
from ledger.core.values import InstrumentId, Record, RequestId, Slot

QUOTED_BACK = 40  # Characters of a message that a question may quote.


class Offer(Record):
    """The call that a "yes" would make: a tool's name and its arguments."""

    tool: str
    arguments: dict[str, JsonValue]


class Memory(Record):
    """Where one person's conversation in one thread stands. It is stored as JSON between messages."""

    draft: dict[str, JsonValue] | None = None  # The reader's own notes on a half-finished request.
    offer: Offer | None = None
    refused: Offer | None = None  # What "tell me if it frees up" would do.
    viewed: dict[str, JsonValue] | None = None  # The wish that "book it" means, after "is it free?".
    request: RequestId | None = None  # What "it" means.

    @property
    def awaits_answer(self) -> bool:
        return self.draft is not None or self.offer is not None


@dataclass(frozen=True, slots=True)
class Held:
    """A slot that a message may point at: the sender's own, or at the desk one that waits for a decision."""

    request: RequestId
    instrument: InstrumentId
    slot: Slot
    booked: bool
    username: str


@dataclass(frozen=True, slots=True)
class Scene:
    lab: Lab
    now: datetime  # When the message was written.
    role: Role  # That of the bot which is addressed.
    username: str
    language: Language  # The sender's last, for a message that shows none of its own.
    held: tuple[Held, ...] = ()
    memory: Memory = field(default_factory=Memory)
    overheard: bool = False  # The bot was not named, so anything but a clear request or answer is chatter.
    bots: tuple[str, ...] = ()  # The bots' usernames, whose mentions mean nothing.
    project: str | None = None  # Whose channel it is; None at the desk.

    @property
    def today(self) -> date:
        return self.lab.day_of(self.now)

    @property
    def this_minute(self) -> datetime:
        return self.now.astimezone(UTC).replace(second=0, microsecond=0)


class Say(Result):
    """An answer that runs no tool: a catalogue entry and its fields."""

    key: str
    fields: Mapping[str, object] = field(default_factory=dict)
    outcome: str = "question"  # Or "info", or "refused" with a code.
    code: str | None = None
    unread: bool = False  # The reader lacked the words, so a model may try. Never set for an ambiguity.


@dataclass(frozen=True, slots=True)
class Confirmed:
    """The sender said yes to what was offered."""

    offer: Offer


@dataclass(frozen=True, slots=True)
class Reading:
    language: Language
    meaning: Action | Confirmed | Say | None  # None: overheard chatter, which gets no reply.
    memory: Memory = field(default_factory=Memory)  # To keep for the sender's next message.
