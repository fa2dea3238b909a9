"""A refusal is a value: its code names the rule, and its fields are the facts that a reply can give."""

from datetime import datetime
from typing import ClassVar, TypeVar

from ledger.core.lab import Instrument
from ledger.core.tools import Result
from ledger.core.transaction import Transaction
from ledger.core.values import Holder, RequestId, UserText

T = TypeVar("T")

MAX_NOTE = 500  # Characters in a purpose or a reason: all of it has to fit on a card.
MAX_NAME = 100  # Of an outsider.


class Refusal(Result):
    code: ClassVar[str]
    asks: ClassVar[bool] = False  # No rule is broken; the sender only has to say more.


class Refused(Exception):
    """Carries a refusal out of a tool or a card's terms. Raised only before anything is recorded."""

    def __init__(self, refusal: Refusal) -> None:
        self.refusal = refusal


def unless_refused(found: T | Refusal) -> T:
    if isinstance(found, Refusal):
        raise Refused(found)
    return found


class NotPermitted(Refusal):
    code = "not_permitted"


class WrittenByAi(Refusal):
    code = "written_by_ai"


class LabOnly(Refusal):
    code = "wrong_channel"


class NotApprover(Refusal):
    code = "not_owner"


class OutOfScope(Refusal):
    """The caller may use the desk, but this is another's to decide."""

    code = "not_owner"


class NotOwner(Refusal):
    code = "not_owner"
    request: RequestId


class UnknownRequest(Refusal):
    code = "unknown_request"
    request: RequestId


class UnknownInstrument(Refusal):
    code = "unknown_instrument"
    name: UserText
    known: tuple[Instrument, ...]


class UnknownMember(Refusal):
    code = "unknown_member"
    name: UserText


class HasLeft(Refusal):
    code = "former_member"
    member: Holder


class NoteTooLong(Refusal):
    code = "text_too_long"
    limit: int = MAX_NOTE


def overlong(note: UserText | None) -> NoteTooLong | None:
    return NoteTooLong() if note and len(note.raw) > MAX_NOTE else None


class Backwards(Refusal):
    code = "invalid_time"


class Past(Refusal):
    code = "in_the_past"
    now: datetime


def instrument_named(tx: Transaction, name: str) -> Instrument | UnknownInstrument:
    return tx.lab.instrument(name) or UnknownInstrument(UserText(name), tx.lab.instruments)
