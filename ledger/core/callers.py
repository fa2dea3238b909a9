"""Who is calling, by which way, and how much a call may do."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from ledger.core.values import Holder, UserId, holder_of

LAB_PROJECT = "lab"
BY_SESSION = "session"  # The console's proof.


class Level(StrEnum):
    OBSERVE = "L0"
    OWN = "L1"  # Takes nothing from anyone else.
    GRANTED = "L2"  # Inside a scope that a person granted.
    PERSON = "L3"  # A person, on a card.


class Role(StrEnum):
    """In what capacity a call is made. Each tool lists the roles that may call it."""

    PROPOSER = "proposer"  # A member, through the proposer bot.
    DESK = "desk"  # An approver or a project's owner, through the desk bot.
    CARD = "card"  # A person who answers a card.
    CONSOLE = "console"  # A person in the console, for what chat has no words for.
    OPERATOR = "operator"
    TIMER = "timer"
    AGENT = "agent"  # An outside agent that proposes for one member.
    HUB = "hub"  # An outside agent in one project.


@dataclass(frozen=True, slots=True)
class Caller:
    """Who is calling, as their door vouches for it. No argument of a tool can stand in for this."""

    role: Role
    user: UserId | None = None
    username: str = ""
    # The members whom the action names, as the door resolved them at the time.
    named: Mapping[str, UserId] = field(default_factory=dict)
    # Of what the action cites, what the service found: each as a repository's path, a kind and a reference.
    found: frozenset[tuple[str, str, str]] = frozenset()
    agent: str | None = None  # The name on an outside agent's credential.
    project: str | None = None  # From that credential, or from where a person wrote.
    unconfirmed: bool = False  # A model chose the action, and the sender has not said yes to it.
    by_ai: bool = False  # An AI assistant wrote it in this person's name, so it may only read and ask.
    direct: bool = False  # A person said it in private.
    proof: str | None = None  # How the door knows who answered a card or sent a form, such as `click`.
    page: int | None = None  # Of a view that is costly to make whole. None: all of it.

    @property
    def member(self) -> UserId:
        """`user`, for a tool whose roles the gate admits only with one."""
        assert self.user is not None
        return self.user

    @property
    def holder(self) -> Holder:
        return holder_of(self.user, self.username)


OPERATOR = Caller(Role.OPERATOR)


TIMER = Caller(Role.TIMER)
