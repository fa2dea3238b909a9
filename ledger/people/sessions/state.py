"""Who has signed in to the console, and from which browser."""

import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

import sqlalchemy as sa

from ledger.core.events import Event, digest
from ledger.core.storage.database import Database, Row
from ledger.core.storage.tables import Serial, Time, column, metadata, state_table
from ledger.core.transaction import Transaction
from ledger.core.values import Holder, UserId, holder_of

IDLE = timedelta(days=30)  # A session that is not used for this long is over.
How = Literal["code", "link", "invitation", "demo"]

sign_ins = state_table(
    "sign_ins",
    column("number", Serial, key=True),
    column("user_id"),
    column("username"),
    column("how"),
    column("browser"),
    column("at", Time),
    sa.Index("sign_ins_by_user", "user_id", "number"),
)
# Outside the chain: a row for each session that has not ended. Only the hash of its secret is kept.
sessions = sa.Table(
    "sessions",
    metadata,
    column("hash", key=True),
    column("number", sa.BigInteger),
    column("address"),
    column("seen_at", Time),
)

_IS_LIVE = (sessions.c.number == sign_ins.c.number) & (sessions.c.seen_at > sa.bindparam("since"))
_ALL = (
    sa.select(sign_ins, sessions.c.address, sessions.c.seen_at)
    .select_from(sign_ins.outerjoin(sessions, _IS_LIVE))
    .order_by(sign_ins.c.number.desc())
)
_LIVE = _ALL.where(sessions.c.hash.is_not(None))
_WITH_HASH = _ALL.where(sessions.c.hash == sa.bindparam("of"))


@dataclass(frozen=True, slots=True)
class Session:
    number: int
    person: Holder
    how: How
    browser: str
    at: datetime
    address: str | None  # These two are None once it is over.
    seen_at: datetime | None

    @property
    def user(self) -> UserId:
        assert self.person.user is not None
        return self.person.user


class SignedIn(Event):
    kind = "signed_in"
    session: int
    user: UserId
    username: str
    how: How
    browser: str
    at: datetime

    def apply(self, db: Database) -> None:
        db.insert(sign_ins, number=self.session, user_id=self.user, **self.model_dump(exclude={"session", "user"}))


class SignedOut(Event):
    kind = "signed_out"
    sessions: tuple[int, ...]

    def apply(self, db: Database) -> None:
        pass


def begin_session(tx: Transaction, person: Holder, how: How, browser: str, address: str) -> str:
    """Returns its secret. Its number is that of its event."""
    assert tx.head is not None
    assert person.user is not None
    number, secret = tx.head[0] + 1, secrets.token_urlsafe(32)
    tx.record(SignedIn(session=number, user=person.user, username=person.name.raw, how=how, browser=browser, at=tx.now))
    tx.db.insert(sessions, hash=digest(secret), number=number, address=address, seen_at=tx.now)
    return secret


def end_sessions(tx: Transaction, ending: list[Session]) -> int:
    if ending:
        tx.record(SignedOut(sessions=tuple(each.number for each in ending)))
    for each in ending:
        tx.db.delete(sessions, number=each.number)
    return len(ending)


def session_with(tx: Transaction, secret: str) -> Session | None:
    row = tx.db.first(_WITH_HASH, {"of": digest(secret), "since": tx.now - IDLE})
    return _session(row) if row else None


def note_use(tx: Transaction, session: Session) -> None:
    tx.db.update(sessions, {"number": session.number}, seen_at=tx.now)


def live_sessions(tx: Transaction, since: datetime | None = None) -> list[Session]:
    return [_session(row) for row in tx.db.execute(_LIVE, {"since": since or tx.now - IDLE})]


def latest_sign_ins(tx: Transaction, user: UserId | None, most: int) -> list[Session]:
    """That person's, or everyone's."""
    query = (_ALL.where(sign_ins.c.user_id == user) if user else _ALL).limit(most)
    return [_session(row) for row in tx.db.execute(query, {"since": tx.now - IDLE})]


def _session(row: Row) -> Session:
    person = holder_of(row.user_id, row.username)
    return Session(row.number, person, row.how, row.browser, row.at, row.address, row.seen_at)
