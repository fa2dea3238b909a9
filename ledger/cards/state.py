"""Cards: one question to one person about one exact revision of something."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

import sqlalchemy as sa

from ledger.core.events import Event, count_off
from ledger.core.feature import CardChanged, Feature
from ledger.core.storage.database import Database, Row
from ledger.core.storage.tables import Time, column, state_table
from ledger.core.transaction import Transaction
from ledger.core.values import Handle, Record, UserId, storable

Closing = Literal[
    "approved",
    "declined",
    "later",
    "revised",
    "withdrawn",
    "lost",
    "failed",
    "replaced",
    "blocked",
    "lapsed",
    "void",
    "left",
    "moot",
]

cards = state_table(
    "cards",
    column("handle", key=True),
    column("addressee"),
    column("kind"),
    column("subject"),
    column("revision", sa.Integer),
    column("hash"),
    column("terms", null=True),
    column("state"),
    column("issued_at", Time),
    column("confirms", null=True),
    sa.Index("cards_by_state", "state", "kind", "subject"),
    sa.Index("cards_by_addressee", "addressee", "state"),
)
_HANDLES = (
    sa.select(cards.c.handle, cards.c.kind, cards.c.subject, cards.c.terms.is_not(None).label("has_terms"))
    .where(cards.c.addressee == sa.bindparam("user"), cards.c.state == "open")
    .order_by(sa.func.length(cards.c.handle), cards.c.handle)
)


class Subject(Record):
    kind: str
    id: str
    revision: int
    hash: str
    terms: str | None = None  # The exact text that was hashed, where the card is the only place that holds it.


@dataclass(frozen=True, slots=True)
class Card:
    handle: Handle
    addressee: UserId
    subject: Subject
    state: Literal["open"] | Closing
    issued_at: datetime
    confirms: Handle | None = None  # The long card of which it is the second step.


class CardIssued(Event):
    kind = "card_issued"
    card: Handle
    addressee: UserId
    subject: Subject
    at: datetime
    confirms: Handle | None = None

    def apply(self, db: Database) -> None:
        count_off(db, self.card)
        about = self.subject
        subject = {"kind": about.kind, "subject": about.id, "revision": about.revision, "hash": about.hash}
        card = {"handle": self.card, "addressee": self.addressee, "state": "open", "issued_at": self.at}
        db.insert(cards, **card, **subject, terms=about.terms, confirms=self.confirms)


class CardClosed(Event):
    kind = "card_closed"
    card: Handle
    how: Closing

    def apply(self, db: Database) -> None:
        db.update(cards, {"handle": self.card}, state=self.how)


def find_card(db: Database, handle: Handle) -> Card | None:
    row = db.find(cards, handle=storable(handle))
    return None if row is None else _card(row)


def known_card(db: Database, handle: Handle) -> Card:
    """For a handle that came from the ledger itself."""
    return _card(db.select(cards, handle=handle)[0])


def cards_changed(tx: Transaction, kind: str, subject: str) -> list[CardChanged]:
    return [CardChanged(card.handle) for card in open_cards(tx.db, kind, subject)]


def all_open_cards(db: Database) -> list[Card]:
    return [_card(row) for row in _open_rows(db)]


def cards_of_kind(db: Database, kind: str) -> list[Card]:
    """Those that are open."""
    return [_card(row) for row in _open_rows(db, kind=kind)]


def cards_for(db: Database, user: UserId | None) -> list[Card]:
    """Those that are open."""
    return [_card(row) for row in _open_rows(db, addressee=user)]


def handles_for(db: Database, user: UserId | None) -> list[Row]:
    """Only the `handle`, `kind`, `subject` and `has_terms` of those, which is far quicker where there are hundreds."""
    return db.execute(_HANDLES, {"user": user})


def open_cards(db: Database, kind: str, subject: str) -> list[Card]:
    return [_card(row) for row in _open_rows(db, kind=kind, subject=subject)]


def issue_card(tx: Transaction, addressee: UserId, subject: Subject, confirms: Handle | None = None) -> Handle:
    card = Handle(tx.next_name("A"))
    return tx.record(CardIssued(card=card, addressee=addressee, subject=subject, at=tx.now, confirms=confirms)).card


def close_cards(tx: Transaction, kind: str, subject: str, how: Closing) -> None:
    for row in _open_rows(tx.db, kind=kind, subject=subject):
        tx.record(CardClosed(card=row.handle, how=how))


def _open_rows(db: Database, **match: Any) -> list[Row]:
    """In the order of their numbers."""
    return sorted(db.select(cards, state="open", **match), key=lambda row: (len(row.handle), row.handle))


def _card(row: Row) -> Card:
    subject = Subject(kind=row.kind, id=row.subject, revision=row.revision, hash=row.hash, terms=row.terms)
    return Card(row.handle, row.addressee, subject, row.state, row.issued_at, row.confirms)


FEATURE = Feature(
    events=(CardIssued, CardClosed),
    news=dict.fromkeys((CardIssued, CardClosed), lambda tx, event: [CardChanged(event.card)]),
)
