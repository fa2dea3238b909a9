"""Research groups, as the lab file names them, and who pays for a booking."""

from ledger.core.lab import Group
from ledger.core.refusals import Refusal, Refused
from ledger.core.transaction import Transaction
from ledger.core.values import Holder, Record, UserId, UserText, holder_of
from ledger.people.roster.names import by_username, name_of
from ledger.people.roster.state import roster


class Payer(Record):
    group: str
    account: str | None = None


class UnknownAccount(Refusal):
    code = "unknown_account"
    name: UserText
    accounts: tuple[str, ...]  # Those that could be named.


class UnknownGroup(Refusal):
    code = "unknown_group"
    name: UserText


def group_of(tx: Transaction, user: UserId | None) -> Group | None:
    if not (user and tx.lab.groups):
        return None
    name = name_of(tx, holder_of(user, ""))
    known = None if name else roster(tx.db).get(user)
    return tx.lab.group_of(known.holder.name.raw if known else name)


def members_of(tx: Transaction, group: Group) -> list[Holder]:
    """Former members too: what they have booked still counts."""
    known = by_username(tx.db)
    return [each for name in group.people for each in known.get(name, ())]


def default_payer(group: Group | None) -> Payer | None:
    return Payer(group=group.name, account=next(iter(group.accounts), None)) if group else None


def payer_for(tx: Transaction, holder: Holder, account: str | None = None) -> Payer | None:
    """With no account, the default of the holder's group. Raises `Refused` for one that is not that group's."""
    group = tx.lab.group_of(name_of(tx, holder)) if tx.lab.groups and holder.user else None
    if not account:
        return default_payer(group)
    for each in group.accounts if group else ():
        if group and each.casefold() == account.strip().casefold():
            return Payer(group=group.name, account=each)
    raise Refused(UnknownAccount(UserText(account), group.accounts if group else ()))
