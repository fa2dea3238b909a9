"""What a feature says in chat: a message for each result or piece of news, and a face for each card."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from bot.chat.grammar.intent import Form, Intent, Wish
from bot.chat.wording.inert import Markup
from bot.chat.wording.voice import Voice
from ledger.booking.requests.state import Revision
from ledger.cards.state import Card
from ledger.core.tools import Action
from ledger.core.values import Handle, stamp
from ledger.mail.outbox import Attachment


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
    otherwise: Action | None = None  # What their "no" would do, if anything.
    refused: Action | None = None  # What "tell me if it frees up" would do.
    card: Handle | None = None  # A card that can stand as this answer, if it goes to the same place.
    files: tuple[Attachment, ...] = ()
    more_props: Mapping[str, str] = field(default_factory=dict)  # Ids that it is about, such as a grant's.
    answers: tuple[tuple[str, Markup], ...] = ()  # What a button would say for its reader, and its label.
    posting: str | None = None  # The name by which a reply in its thread is known to answer it.
    precedes_card: bool = False  # It is said even where its card is the answer.
    awaits: Wish | None = None  # Its reader's next message completes this, unless it is an order of its own.
    private: bool = False  # Asked for in a channel, it goes by direct message instead.

    @property
    def props(self) -> dict[str, str]:
        props = {**self.more_props, "outcome": self.outcome.value} | ({"code": self.code} if self.code else {})
        return props | (revision_props(self.about) if self.about else {})


def revision_props(about: Revision) -> dict[str, str]:
    """The names by which a program knows a revision, in a post's props and in a result for an agent."""
    props = {"request": about.request, "revision": str(about.revision), "instrument": about.instrument}
    props |= {"start": stamp(about.slots[0].start), "end": stamp(about.slots[0].end)}
    return props | ({"dates": str(len(about.slots))} if len(about.slots) > 1 else {})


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


Replies = Mapping[type, Callable[[Voice, Any], Message]]  # By the type of the view.


@dataclass(frozen=True, slots=True)
class ChatFeature:
    replies: Replies = field(default_factory=dict)
    cards: Mapping[str, Callable[[Voice, Card, Any], Face]] = field(default_factory=dict)  # By the kind of card.
    intents: tuple[Intent, ...] = ()
    form: Form | None = None  # Reads its exact forms, before any sentence is tried.
