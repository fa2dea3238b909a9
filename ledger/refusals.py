"""A refusal is a value: its code names the rule, and its fields are the facts that a reply can give."""

from dataclasses import dataclass
from typing import ClassVar

from ledger.lab import Instrument
from ledger.tools import Result
from ledger.values import Holder, RequestId, UserText

MAX_NOTE = 500  # Characters in a purpose or a reason: all of it has to fit on a card.
MAX_NAME = 100  # Of an outsider.


class Refusal(Result):
    code: ClassVar[str]
    asks: ClassVar[bool] = False  # No rule is broken; the sender only has to say more.


@dataclass(frozen=True)
class NotPermitted(Refusal):
    code = "not_permitted"


@dataclass(frozen=True)
class WrittenByAi(Refusal):
    code = "written_by_ai"


@dataclass(frozen=True)
class LabOnly(Refusal):
    code = "wrong_channel"


@dataclass(frozen=True)
class NotApprover(Refusal):
    code = "not_owner"


@dataclass(frozen=True)
class OutOfScope(Refusal):
    """The caller may use the desk, but this is another's to decide."""

    code = "not_owner"


@dataclass(frozen=True)
class NotOwner(Refusal):
    code = "not_owner"
    request: RequestId


@dataclass(frozen=True)
class UnknownRequest(Refusal):
    code = "unknown_request"
    request: RequestId


@dataclass(frozen=True)
class UnknownInstrument(Refusal):
    code = "unknown_instrument"
    name: UserText
    known: tuple[Instrument, ...]


@dataclass(frozen=True)
class UnknownMember(Refusal):
    code = "unknown_member"
    name: UserText


@dataclass(frozen=True)
class HasLeft(Refusal):
    code = "former_member"
    member: Holder


@dataclass(frozen=True)
class NoteTooLong(Refusal):
    code = "text_too_long"
    limit: int = MAX_NOTE


def overlong(note: UserText | None) -> NoteTooLong | None:
    return NoteTooLong() if note and len(note.raw) > MAX_NOTE else None
