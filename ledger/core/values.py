"""The small values that everything else is made of."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any, NewType, Self

from pydantic import BaseModel, ConfigDict, Field, GetCoreSchemaHandler
from pydantic_core import CoreSchema, core_schema

UserId = NewType("UserId", str)
InstrumentId = NewType("InstrumentId", str)
RequestId = NewType("RequestId", str)
Handle = NewType("Handle", str)

DAWN = datetime(1970, 1, 1, tzinfo=UTC)
FOREVER = datetime(3000, 1, 1, tzinfo=UTC)

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """Replace what neither RFC 8785 (lone surrogates) nor PostgreSQL (NUL) accepts."""
    return _UNSTORABLE.sub("\ufffd", text)


def stamp(moment: datetime) -> str:
    """The one spelling of a time in events, tables, props and JSON output: `2026-11-07T20:45:00Z`."""
    return moment.astimezone(UTC).isoformat()[:19] + "Z"


class Record(BaseModel):
    """An immutable value that is checked when made, and can be stored as JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


# For a field that came after a release. It is left out of the text while it is empty, so that old hashes stay true.
UNLESS_EMPTY = Field(exclude_if=lambda value: not value)


@dataclass(frozen=True, slots=True, repr=False)
class UserText:
    """Something a person wrote. Not a `str`, so that it cannot reach a post or a log by accident."""

    raw: str

    def __post_init__(self) -> None:
        object.__setattr__(self, "raw", storable(self.raw))

    def __repr__(self) -> str:
        return f"<{len(self.raw)} characters of a person's text>"

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        from_text = core_schema.no_info_after_validator_function(cls, core_schema.str_schema())
        return core_schema.json_or_python_schema(
            json_schema=from_text,
            python_schema=core_schema.union_schema([core_schema.is_instance_schema(cls), from_text]),
            serialization=core_schema.plain_serializer_function_ser_schema(lambda text: text.raw),
        )


@dataclass(frozen=True, slots=True, order=True)
class Slot:
    """A span that includes its start and excludes its end, so bookings may touch.

    Both ends are held in UTC and in whole seconds, so arithmetic is right across a clock change.
    """

    start: datetime
    end: datetime

    def __post_init__(self) -> None:
        if self.start.tzinfo is UTC is self.end.tzinfo and not (self.start.microsecond or self.end.microsecond):
            return
        for name in ("start", "end"):
            moment: datetime = getattr(self, name)
            if moment.tzinfo is None:
                raise ValueError("a slot needs times with a zone")
            object.__setattr__(self, name, moment.astimezone(UTC).replace(microsecond=0))

    @property
    def length(self) -> timedelta:
        return self.end - self.start

    def overlaps(self, other: Self) -> bool:
        return self.start < other.end and other.start < self.end

    def contains(self, other: Self) -> bool:
        return self.start <= other.start and other.end <= self.end

    def within(self, other: "Slot") -> "Slot":
        """The part that lies in the other, which it must overlap."""
        return Slot(max(self.start, other.start), min(self.end, other.end))

    def padded(self, gap: timedelta) -> "Slot":
        return Slot(self.start - gap, self.end + gap)


class Holder(Record):
    """Whose time it is: a person on the roster, or (with no `user`) a named outsider who can never act."""

    user: UserId | None = None
    name: UserText


@lru_cache(maxsize=4096)
def holder_of(user: UserId | None, name: str) -> Holder:
    return Holder(user=user, name=UserText(name))


@dataclass(frozen=True, slots=True)
class Entry:
    """One slot in an instrument's calendar, booked or only asked for."""

    request: RequestId
    instrument: InstrumentId
    slot: Slot
    holder: Holder


@dataclass(frozen=True, slots=True)
class Narrowing:
    """What a list was narrowed to, for its reader to see."""

    instruments: tuple[InstrumentId, ...] = ()
    people: tuple[str, ...] = ()
    during: Slot | None = None
