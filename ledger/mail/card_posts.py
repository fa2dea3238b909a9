"""Where each card was posted, the secrets of its buttons, and the clicks that have been spent."""

import hmac
import json
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta

import sqlalchemy as sa
from pydantic import ConfigDict, TypeAdapter

from ledger.cards.state import cards
from ledger.cards.terms import Option
from ledger.core.storage.tables import Time, column, flag, metadata
from ledger.core.transaction import Transaction
from ledger.core.values import Handle, UserId

card_posts = sa.Table(
    "card_posts",
    metadata,
    column("handle", key=True),
    column("key"),
    column("reply_to", null=True),
    column("secrets"),
    column("delivery"),  # waiting, posted or failed.
    column("channel", null=True),
    column("post", null=True),
    column("posted_at", sa.BigInteger, null=True),
    flag("folded"),  # A phone hides some of what it asks.
    sa.Index("card_posts_by_post", "post"),
)
spent_triggers = sa.Table("spent_triggers", metadata, column("trigger", key=True), column("at", Time))

# Far longer than a trigger is accepted for, so that a corrected clock cannot revive one.
_REMEMBER_TRIGGERS = timedelta(days=7)

_SECRETS = TypeAdapter(dict[Option, str], config=ConfigDict(hide_input_in_errors=True))
_ANY_WAITING = sa.select(card_posts.c.handle).where(
    card_posts.c.delivery == "waiting",
    card_posts.c.handle.in_(
        sa.select(cards.c.handle).where(cards.c.state == "open", cards.c.addressee == sa.bindparam("user"))
    ),
)
_FORGET = spent_triggers.delete().where(spent_triggers.c.at < sa.bindparam("before"))


@dataclass(frozen=True, slots=True)
class CardPost:
    key: str
    reply_to: str | None  # The post that asked for this card.
    secrets: Mapping[Option, str] = field(repr=False)
    on_its_way: bool
    channel: str | None
    post: str | None
    posted_at: int | None
    folded: bool

    def option_with(self, secret: str) -> Option | None:
        given = secret.encode(errors="replace")
        return next((each for each, own in self.secrets.items() if hmac.compare_digest(own.encode(), given)), None)


def prepare(tx: Transaction, card: Handle, key: str, reply_to: str | None) -> None:
    each_own = json.dumps({option: secrets.token_hex(16) for option in Option})
    tx.db.insert(card_posts, handle=card, key=key, reply_to=reply_to, secrets=each_own, delivery="waiting")


def find(tx: Transaction, card: Handle) -> CardPost | None:
    row = tx.db.find(card_posts, handle=card)
    if row is None:
        return None
    each_own = _SECRETS.validate_json(row.secrets)
    where = (row.channel, row.post, row.posted_at)
    return CardPost(row.key, row.reply_to, each_own, row.delivery == "waiting", *where, row.folded)


def card_in(tx: Transaction, post: str) -> Handle | None:
    row = tx.db.find(card_posts, post=post)
    return row.handle if row else None


def any_on_its_way(tx: Transaction, addressee: UserId) -> bool:
    return tx.db.first(_ANY_WAITING, {"user": addressee}) is not None


def mark_posted(tx: Transaction, card: Handle, channel: str, post: str, posted_at: int) -> None:
    tx.db.update(card_posts, {"handle": card}, delivery="posted", channel=channel, post=post, posted_at=posted_at)
    tx.db.execute(_FORGET, {"before": tx.now - _REMEMBER_TRIGGERS})  # Here, where nobody is waiting for an answer.


def mark_folded(tx: Transaction, card: Handle) -> None:
    tx.db.update(card_posts, {"handle": card}, folded=True)


def post_anew(tx: Transaction, card: Handle, key: str) -> None:
    """Another post will take the place of the card's. It answers nobody."""
    tx.db.update(card_posts, {"handle": card}, key=key, reply_to=None)


def mark_failed(tx: Transaction, card: Handle) -> None:
    tx.db.update(card_posts, {"handle": card}, delivery="failed")


def spend_trigger(tx: Transaction, trigger: str) -> bool:
    """False if it was spent before."""
    if is_new := not tx.db.find(spent_triggers, trigger=trigger):
        tx.db.insert(spent_triggers, trigger=trigger, at=tx.now)
    return is_new
