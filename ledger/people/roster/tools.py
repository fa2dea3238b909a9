"""Keeping the roster: by the lab's chat door, or by hand in a lab that has none."""

import secrets

from ledger.core.callers import Caller, Level, Role
from ledger.core.feature import Feature
from ledger.core.refusals import Refusal, UnknownMember
from ledger.core.restores import all_restores
from ledger.core.setup import Bound
from ledger.core.tools import Action, Recorded, Result, Username, tool
from ledger.core.transaction import Transaction
from ledger.core.values import Holder, UserId, UserText, holder_of
from ledger.people.approvers.authority import is_pi
from ledger.people.roster.names import Person, note_person
from ledger.people.roster.state import (
    OWN_ID,
    AccountsLinked,
    MemberRenamed,
    MembersJoined,
    MembersLeft,
    MembersReturned,
    RosterConfirmed,
    on_roster,
    roster,
    roster_waits,
)


class UpdateRoster(Action):
    """Record who has come, and who has gone."""

    present: tuple[Holder, ...] = ()
    gone: tuple[Holder, ...] = ()


class AddPerson(Action):
    """Put someone on a roster that is kept by hand. A former member of that name comes back, with their records."""

    username: Username


class RemovePerson(AddPerson):
    """Take someone off a roster that is kept by hand. Their records stay."""


class Introduce(AddPerson):
    """Give the PI of a roster that is kept by hand another name."""


class ConfirmRoster(Action):
    """Say that a roster which came back with a backup is still right."""


class NameTaken(Refusal):
    code = "name_taken"
    name: str


class RosterFollowsChat(Refusal):
    code = "roster_follows_chat"


class IsThePi(Refusal):
    code = "already_pi"


@tool(Level.GRANTED, Role.OPERATOR)
def update_roster(tx: Transaction, caller: Caller, action: UpdateRoster) -> Result:
    was_former = {user: each.former for user, each in roster(tx.db).items()}
    changes = {
        MembersJoined: tuple(each for each in action.present if each.user not in was_former),
        MembersReturned: tuple(each for each in action.present if each.user and was_former.get(each.user)),
        MembersLeft: tuple(each for each in action.gone if each.user and not was_former.get(each.user)),
    }
    for kind, members in changes.items():
        if members:
            tx.record(kind(members=members))
    return Recorded(changed=any(changes.values()))


@tool(Level.GRANTED, Role.OPERATOR, Role.CONSOLE, admits=is_pi)
def add_person(tx: Transaction, caller: Caller, action: AddPerson) -> Result:
    if tx.setup.has_chat:
        return RosterFollowsChat()
    known = on_roster(tx.db, action.username)
    return update_roster.run(
        tx, caller, UpdateRoster(present=(known.holder if known else new_person(tx, action.username),))
    )


@tool(Level.GRANTED, Role.OPERATOR, Role.CONSOLE, admits=is_pi)
def remove_person(tx: Transaction, caller: Caller, action: RemovePerson) -> Result:
    if tx.setup.has_chat:
        return RosterFollowsChat()
    known = on_roster(tx.db, action.username)
    if known is None:
        return UnknownMember(UserText(action.username))
    if tx.pi and known.holder.user == tx.pi.user:
        return IsThePi()
    return update_roster.run(tx, caller, UpdateRoster(gone=(known.holder,)))


@tool(Level.GRANTED, Role.CONSOLE, admits=is_pi)
def introduce(tx: Transaction, caller: Caller, action: Introduce) -> Result:
    if tx.binding is None or tx.setup.has_chat:
        return RosterFollowsChat()
    if known := on_roster(tx.db, action.username):
        return Recorded(changed=False) if known.holder.user == caller.user else NameTaken(action.username)
    tx.record(MemberRenamed(members=(holder_of(caller.user, action.username),)))
    tx.record(Bound(pins=tx.binding.model_copy(update={"pi_name": action.username})))
    note_person(tx, Person(caller.member, action.username))
    return Recorded(changed=True)


@tool(Level.GRANTED, Role.OPERATOR, Role.CONSOLE, admits=is_pi)
def confirm_roster(tx: Transaction, caller: Caller, action: ConfirmRoster) -> Result:
    if waits := roster_waits(tx.db):
        tx.record(RosterConfirmed(restores=len(all_restores(tx.db))))
    return Recorded(changed=waits)


def new_person(tx: Transaction, username: str) -> Holder:
    """Their id is never given out again, not even after a restore, and is no outside account's."""
    user = UserId(OWN_ID + secrets.token_hex(8))
    note_person(tx, Person(user, username))
    return holder_of(user, username)


FEATURE = Feature(
    tools=(update_roster, add_person, remove_person, introduce, confirm_roster),
    events=(MembersJoined, MembersReturned, MembersLeft, MemberRenamed, AccountsLinked, RosterConfirmed),
)
