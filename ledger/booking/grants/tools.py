"""Standing approvals. The PI's words only bring a card; its answer makes the grant."""

from typing import Annotated

from pydantic import Field

from ledger.booking.grants.state import (
    Grant,
    Granted,
    GrantRevoked,
    Scope,
    grants_in_force,
    unended_grants,
    waiting_grants,
)
from ledger.booking.quotas import peak_hours
from ledger.cards.state import Card
from ledger.cards.terms import Terms, put_on_card
from ledger.core.callers import Caller, Level, Role
from ledger.core.feature import Feature
from ledger.core.refusals import Past, Refusal, instrument_named, unless_refused
from ledger.core.tools import Action, Day, Result, Username, tool
from ledger.core.transaction import Transaction
from ledger.core.values import InstrumentId, UserId, UserText
from ledger.people.approvers.authority import authority, is_pi
from ledger.people.groups import UnknownGroup
from ledger.people.roster.names import member_named

_Minutes = Annotated[int | None, Field(gt=0, le=10_000_000)]


class RequestGrant(Action):
    """Bring the card for a standing approval, under which routine requests are booked at once. This grants nothing."""

    instruments: tuple[InstrumentId, ...] = Field(min_length=1, max_length=200)
    until: Day = Field(description="The last day on which it books")
    people: tuple[Username, ...] = Field((), max_length=50, description="Leave empty for every member")
    trained_only: bool = False
    agents: bool = Field(False, description="Whether it also covers what members' outside agents ask for")
    max_minutes: _Minutes = None
    horizon_days: Annotated[int | None, Field(ge=0, le=100_000)] = None
    weekly_minutes: _Minutes = None
    group: str | None = Field(None, max_length=200, description="A research group, whose members it covers")
    off_peak: bool = Field(False, description="Whether it covers only time outside the peak hours")

    def usernames(self) -> tuple[str, ...]:
        return self.people


class ListGrants(Action):
    """List the standing approvals that are in force."""


class RevokeGrant(Action):
    """End a standing approval now. What it has booked stays booked."""

    grant: str = Field(pattern=r"^G[0-9]{1,12}$", description="Its id, such as G1")


class GrantTerms(Terms):
    kind = "grant"
    scope: Scope

    def may_be_decided_by(self, tx: Transaction, user: UserId | None) -> bool:
        return is_pi(tx, user)

    def approve(self, tx: Transaction, card: Card) -> Result:
        if self.scope.until <= tx.now:
            return Past(tx.now)
        grant = Grant(tx.next_name("G"), self.scope, authority(tx).pi)
        tx.record(Granted(grant=grant.id, scope=grant.scope, by=grant.by, card=card.handle))
        return GrantMade(grant)


class GrantMade(Result):
    grant: Grant


class Grants(Result):
    grants: tuple[Grant, ...]
    waiting: tuple[Grant, ...]  # For the PI to confirm them after a restore.


class GrantEnded(Result):
    grant: Grant


class UnknownGrant(Refusal):
    code = "unknown_grant"
    grant: str


@tool(Level.OWN, Role.DESK, admits=is_pi)
def request_grant(tx: Transaction, caller: Caller, action: RequestGrant) -> Result:
    instruments = [unless_refused(instrument_named(tx, name)).id for name in action.instruments]
    people = tuple(unless_refused(member_named(tx, caller, name)) for name in dict.fromkeys(action.people))
    until = tx.lab.days(action.until).end
    if until <= tx.now:
        return Past(tx.now)
    group = tx.lab.group(action.group) if action.group else None
    if action.group and group is None:
        return UnknownGroup(UserText(action.group))
    given = {name: value for name, value in action if name != "off_peak"}
    given |= {"instruments": tuple(dict.fromkeys(instruments)), "people": people, "until": until}
    given |= {"group": group and group.name, "outside": peak_hours(tx.lab, instruments) if action.off_peak else None}
    return put_on_card(tx, caller.user, GrantTerms(scope=Scope(**given)))


@tool(Level.OBSERVE, Role.DESK, Role.PROPOSER)
def list_grants(tx: Transaction, caller: Caller, action: ListGrants) -> Result:
    return Grants(tuple(grants_in_force(tx.db, tx.now)), tuple(waiting_grants(tx.db, tx.now)))


@tool(Level.GRANTED, Role.DESK, read_back=True, admits=is_pi)
def revoke_grant(tx: Transaction, caller: Caller, action: RevokeGrant) -> Result:
    unended = unended_grants(tx.db, tx.now)
    grant = next((each for each in unended if each.id == action.grant), None)
    if grant is None:
        return UnknownGrant(action.grant)
    tx.record(GrantRevoked(grant=grant.id))
    return GrantEnded(grant)


FEATURE = Feature(tools=(request_grant, list_grants, revoke_grant), events=(Granted, GrantRevoked))
