"""Whom a username in an order means."""

from ledger.mail.people import name_of
from ledger.refusals import HasLeft, UnknownMember
from ledger.state.members import former_members
from ledger.tools import Caller
from ledger.transaction import Transaction
from ledger.values import Holder, UserText, holder_of


def member_named(tx: Transaction, caller: Caller, name: str) -> Holder | HasLeft | UnknownMember:
    """For an order that gives something."""
    found = member_or_former(tx, caller, name)
    return found if name in caller.named or isinstance(found, UnknownMember) else HasLeft(found)


def member_or_former(tx: Transaction, caller: Caller, name: str) -> Holder | UnknownMember:
    """For an order that takes something away. If a member now has a former member's old name, it means the member."""
    if user := caller.named.get(name):
        return holder_of(user, name)
    former = tx.once(former_members).values()
    found = [each for each in former if name_of(tx, each) == name] or [each for each in former if each.name.raw == name]
    return holder_of(found[0].user, name) if len(found) == 1 else UnknownMember(UserText(name))
