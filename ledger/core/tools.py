"""How a tool is declared: its arguments, its level of autonomy, who may call it, and its function."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import Annotated, Any, Generic, TypeVar, dataclass_transform, get_type_hints

from pydantic import AfterValidator, Field, ValidationInfo

from ledger.core.callers import Caller, Level, Role
from ledger.core.transaction import Transaction
from ledger.core.values import Record, RequestId, UserId


class Action(Record):
    """A tool's arguments. The subclass's docstring is the tool's description."""

    def usernames(self) -> tuple[str, ...]:
        """The names that the door must resolve before this can run."""
        return ()


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
class Result:
    """Facts for a door to show, with no wording. Every subclass is a frozen dataclass."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True)(cls)


class Recorded(Result):
    """What came of an operator's action."""

    changed: bool
    new_cards: int = 0


def _in_utc(moment: datetime, info: ValidationInfo) -> datetime:
    if not 1970 < moment.year < 3000:
        raise ValueError("the year must be between 1971 and 2999")
    if moment.tzinfo is None:
        if not info.context:
            raise ValueError("the time needs a zone")
        moment = moment.replace(tzinfo=info.context["zone"])
        if moment.utcoffset() != moment.replace(fold=1).utcoffset():
            raise ValueError("the clocks change then, so this time is missing or happens twice")
    return moment.astimezone(UTC).replace(microsecond=0)


Moment = Annotated[datetime, AfterValidator(_in_utc), Field(description="ISO 8601; without an offset, the lab's time")]
RequestArgument = Annotated[RequestId, Field(pattern=r"^R[0-9]{1,12}$", description="A request's id, such as R12")]
Day = Annotated[date, Field(gt=date(1971, 1, 1), lt=date(2999, 1, 1))]
Starting = Annotated[Moment | None, Field(description="For a request with several dates: the start of the one meant")]
Username = Annotated[str, Field(max_length=64, description="A username, without the @")]


class AboutMember(Action):
    username: Username

    def usernames(self) -> tuple[str, ...]:
        return (self.username,)


A = TypeVar("A", bound=Action)
Admits = Callable[[Transaction, UserId | None], bool]
Due = Callable[[Transaction], Iterable[Action]]


@dataclass(frozen=True)
class Tool(Generic[A]):
    name: str
    action: type[A]
    level: Level
    callers: frozenset[Role]
    run: Callable[[Transaction, Caller, A], Result]
    read_back: bool  # When a model chose it, the sender must say yes first.
    admits: Admits | None  # Who may use it at the desk, or in the console. None: any approver, or anyone.
    per_project: bool  # It works in any project's channel. The others work only in the lab's.
    due: Due | None = None  # The calls that a timer should make now. Asked every few seconds, so keep it cheap.
    is_slow: bool = False  # It only reads, but may read every booking.

    @property
    def description(self) -> str:
        return " ".join((self.action.__doc__ or "").split())


def tool(
    level: Level,
    *callers: Role,
    read_back: bool = False,
    admits: Admits | None = None,
    per_project: bool = False,
    due: Due | None = None,
    is_slow: bool = False,
) -> Callable[[Callable[[Transaction, Caller, A], Result]], Tool[A]]:
    """Declare a tool. Its name is the function's, and its arguments are the type of the parameter `action`."""

    def declare(run: Callable[[Transaction, Caller, A], Result]) -> Tool[A]:
        action: Any = get_type_hints(run)["action"]
        return Tool(run.__name__, action, level, frozenset(callers), run, read_back, admits, per_project, due, is_slow)

    return declare
