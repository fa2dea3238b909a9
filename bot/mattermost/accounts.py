"""Which Mattermost account is whose.

Whoever came to the lab through Mattermost has their account's id as their own. Only those who were on the roster
before the lab was connected have another, and `lq setup` has recorded the account of each.
"""

from collections.abc import Iterable
from typing import Self

from adapters.mattermost.wire import User
from ledger.core.transaction import Transaction
from ledger.core.values import UserId
from ledger.people.roster.names import Person
from ledger.people.roster.state import OWN_ID, Member, roster


class Accounts:
    def __init__(self, members: Iterable[Member] = ()) -> None:
        self._accounts = {each.holder.user: UserId(each.account) for each in members if each.account}
        self._people = {account: user for user, account in self._accounts.items() if user}

    @classmethod
    def of(cls, tx: Transaction) -> Self:
        return cls(roster(tx.db).values())

    def account(self, user: UserId) -> UserId | None:
        """None for a former member who was never linked to one."""
        return self._accounts.get(user, None if user.startswith(OWN_ID) else user)

    def user(self, account: str) -> UserId:
        return self._people.get(UserId(account), UserId(account))

    def person(self, account: User) -> Person:
        return Person(self.user(account.id), account.username, account.timezone)
