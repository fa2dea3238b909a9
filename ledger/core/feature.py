"""What a feature adds to the ledger, and the kinds of news that its events can bring."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ledger.core.events import Event
from ledger.core.tools import Result, Tool
from ledger.core.transaction import Transaction
from ledger.core.values import Handle, RequestId, UserId


@dataclass(frozen=True, slots=True)
class Notice:
    """Word to one person."""

    reader: UserId | None  # None: an outsider, whom nothing can reach.
    view: Result | Event
    request: RequestId | None = None  # It belongs with what was said about this request.
    as_approver: bool = False


@dataclass(frozen=True, slots=True)
class CardChanged:
    """A card is new, has closed, or no longer shows all that its reader should know."""

    card: Handle


@dataclass(frozen=True, slots=True)
class Bulletin:
    """Word to a whole project. A later one of the same name takes its place."""

    project: str
    name: str
    view: Result
    under: str | None = None  # The name of the one that it follows up.
    lasting: bool = False  # It has to stay current for as long as its topic is open.
    afresh: bool = False  # What was last shown of it is not known.
    only_if_shown: bool = False  # It may bring an earlier one up to date, but is no news by itself.


News = Notice | CardChanged | Bulletin


@dataclass(frozen=True, slots=True)
class Feature:
    tools: tuple[Tool[Any], ...] = ()
    events: tuple[type[Event], ...] = ()
    # What it records in turn after another feature's event, in the same transaction.
    follows: Mapping[type[Event], Callable[[Transaction, Any], object]] = field(default_factory=dict)
    # Who must hear of an event. These run last, and record nothing.
    news: Mapping[type[Event], Callable[[Transaction, Any], Iterable[News]]] = field(default_factory=dict)
