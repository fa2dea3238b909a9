"""How a tool is declared: its arguments, its level of autonomy, who may call it, and its function."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any, Generic, TypeVar, get_type_hints

from pydantic import AfterValidator, Field, ValidationInfo

from ledger.values import Holder, Record, RequestId, UserId, holder_of

if TYPE_CHECKING:
    from ledger.transaction import Transaction

LAB_PROJECT = "lab"


class Level(StrEnum):
    OBSERVE = "L0"
    OWN = "L1"  # Takes nothing from anyone else.
    GRANTED = "L2"  # Inside a scope that a person granted.
    PERSON = "L3"  # A person, on a card.


class Role(StrEnum):
    """The way by which a call reaches the ledger."""

    PROPOSER = "proposer"
    DESK = "desk"
    CARD = "card"
    OPERATOR = "operator"
    TIMER = "timer"
    AGENT = "agent"  # An outside agent that proposes for one member.
    HUB = "hub"  # An outside agent in one project.


@dataclass(frozen=True, slots=True)
class Caller:
    """Who is calling, as the platform vouches for it. No argument of a tool can stand in for this."""

    role: Role
    user: UserId | None = None
    username: str = ""
    # The members whom the action names, as the platform resolved them at the time.
    named: Mapping[str, UserId] = field(default_factory=dict)
    agent: str | None = None  # The name on an outside agent's credential.
    project: str | None = None  # From that credential, or from the channel in which a person wrote.
    unconfirmed: bool = False  # A model chose the action, and the sender has not said yes to it.
    by_ai: bool = False  # An AI assistant wrote it in this person's name, so it may only read and ask.
    direct: bool = False  # A person wrote it in a direct message.

    @property
    def holder(self) -> Holder:
        return holder_of(self.user, self.username)


OPERATOR = Caller(Role.OPERATOR)
TIMER = Caller(Role.TIMER)


class Action(Record):
    """A tool's arguments. The subclass's docstring is the tool's description."""

    def usernames(self) -> tuple[str, ...]:
        """The names that the platform must resolve before this can run."""
        return ()


class Result:
    """What a tool returns: facts for the wording to use."""

    __slots__ = ()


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
Username = Annotated[str, Field(max_length=64, description="A Mattermost username, without the @")]


class AboutMember(Action):
    username: Username

    def usernames(self) -> tuple[str, ...]:
        return (self.username,)


A = TypeVar("A", bound=Action)
Admits = Callable[["Transaction", UserId | None], bool]
Due = Callable[["Transaction"], Iterable[Action]]


@dataclass(frozen=True)
class Tool(Generic[A]):
    name: str
    action: type[A]
    level: Level
    callers: frozenset[Role]
    run: Callable[["Transaction", Caller, A], Result]
    read_back: bool  # When a model chose it, the sender must say yes first.
    admits: Admits | None  # Who may use it at the desk. None: any approver of bookings.
    per_project: bool  # It works in any project's channel. The others work only in the lab's.
    due: Due | None = None  # The calls that a timer should make now. Asked every few seconds, so keep it cheap.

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
) -> Callable[[Callable[["Transaction", Caller, A], Result]], Tool[A]]:
    """Declare a tool. Its name is the function's, and its arguments are the type of the parameter `action`."""

    def declare(run: Callable[["Transaction", Caller, A], Result]) -> Tool[A]:
        action: Any = get_type_hints(run)["action"]
        return Tool(run.__name__, action, level, frozenset(callers), run, read_back, admits, per_project, due)

    return declare
