"""How a feature speaks: its replies to results, its notices of events, and the faces of its cards."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from bot.wording.inert import Markup
from bot.wording.voice import Voice
from ledger.events import Event
from ledger.mail.outbox import Attachment
from ledger.state.cards import Card
from ledger.state.requests import Revision
from ledger.tools import Action, Result, Role
from ledger.transaction import Transaction
from ledger.values import Handle, RequestId, UserId, stamp


class Outcome(StrEnum):
    PENDING = "pending"
    BOOKED = "booked"
    DECLINED = "declined"
    CANCELLED = "cancelled"
    CARD = "card"
    INFO = "info"
    QUESTION = "question"
    REFUSED = "refused"


@dataclass(frozen=True, slots=True)
class Message:
    text: Markup
    outcome: Outcome = Outcome.INFO
    about: Revision | None = None
    code: str | None = None
    offer: Action | None = None  # What the reader's "yes" would do.
    refused: Action | None = None  # What "tell me if it frees up" would do.
    card: Handle | None = None  # A card that can stand as this answer, if it goes to the same place.
    files: tuple[Attachment, ...] = ()
    more_props: Mapping[str, str] = field(default_factory=dict)  # Ids that it is about, such as a grant's.
    private: bool = False  # Asked for in a channel, it goes by direct message instead.

    @property
    def props(self) -> dict[str, str]:
        props = {**self.more_props, "outcome": self.outcome.value} | ({"code": self.code} if self.code else {})
        if about := self.about:
            props |= {"request": about.request, "revision": str(about.revision), "instrument": about.instrument}
            props |= {"start": stamp(about.slots[0].start), "end": stamp(about.slots[0].end)}
            props |= {"dates": str(len(about.slots))} if len(about.slots) > 1 else {}
        return props


@dataclass(frozen=True, slots=True)
class Notice:
    """Word to someone in the thread of their request, or else in a direct message."""

    reader: UserId | None
    request: RequestId | None
    say: Callable[[Voice], Message]
    bot: Role = Role.PROPOSER


@dataclass(frozen=True, slots=True)
class Redraw:
    """The open cards of this subject no longer show all that their reader should know."""

    kind: str
    subject: str


@dataclass(frozen=True, slots=True)
class Posting:
    """A post by the proposer in a channel, in the lab's language. Given again under its name, it is rewritten."""

    name: str
    channel: str
    say: Callable[[Voice], Message]
    under: str | None = None  # The name of the posting in whose thread it goes.
    renewable: bool = False  # Once it is too old to be edited, it goes on in its thread.


News = Notice | Redraw | Posting


@dataclass(frozen=True, slots=True)
class Face:
    """The part of a card that its subject supplies."""

    question: Markup
    facts: Markup
    approved: Markup  # The headline once it is approved.
    later: Markup | None = None  # How to get back to it after "Not now", if not by asking again.
    about: Revision | None = None
    outcome: Outcome = Outcome.BOOKED  # Once it is approved.
    more_props: Mapping[str, str] = field(default_factory=dict)
    gist: Markup | None = None  # What matters most, for when the facts are more than a phone shows.
    small_print: Markup | None = None  # It backs the facts up, and is no part of what is being decided.


@dataclass(frozen=True, slots=True)
class CardKind:
    face: Callable[[Voice, Card], Face]
    undelivered: Callable[[Transaction, Card], Iterable[Notice]] = lambda tx, card: ()


@dataclass(frozen=True, slots=True)
class Feature:
    replies: Mapping[type[Result], Callable[[Voice, Any], Message]] = field(default_factory=dict)
    notices: Mapping[type[Event], Callable[[Transaction, Any], Iterable[News]]] = field(default_factory=dict)
    cards: Mapping[str, CardKind] = field(default_factory=dict)
    # Files for any message, whichever feature wrote it.
    encloses: Callable[[Voice, Message], Iterable[Attachment]] = lambda voice, message: ()
