"""What the operator records of who the PI is, and of where the lab talks."""

from collections.abc import Iterator

from ledger.booking.requests.approvals import reassign_cards
from ledger.cards.state import all_open_cards
from ledger.core.callers import Caller, Level, Role
from ledger.core.feature import CardChanged, Feature, News
from ledger.core.history import named_in_events
from ledger.core.refusals import Refusal
from ledger.core.setup import Binding, Bound, PiChanged
from ledger.core.tools import Action, Recorded, Result, tool
from ledger.core.transaction import Transaction
from ledger.core.values import UserId
from ledger.operating.restore.confirmation import ask_to_confirm
from ledger.people.roster.names import Person, note_person, people
from ledger.people.roster.state import (
    OWN_ID,
    AccountsLinked,
    Link,
    Member,
    MembersJoined,
    MembersLeft,
    MembersReturned,
    on_roster,
    roster,
)
from ledger.people.roster.tools import RosterFollowsChat, UpdateRoster, new_person, update_roster


class BindLab(Action):
    """Record the ids of the PI and of where the lab talks. A PI who is recorded already stays."""

    binding: Binding


class BeginWithoutChat(Action):
    """Begin a roster that is kept by hand, with the lab file's PI on it."""


class ConnectChat(Action):
    """Give a chat to a lab that began without one. Whoever is not linked to an account becomes a former member.

    In a lab that has its chat, it links those who have got an account since.
    """

    binding: Binding
    links: tuple[Link, ...]


class SetPi(Action):
    """Make someone else the PI. Cards that the old one can no longer decide are closed; requests get new ones."""

    user: UserId
    username: str


class NotBound(Refusal):
    code = "not_pinned"


class NotConnected(Refusal):
    """The lab began without a chat, and nobody has confirmed whose account is whose."""

    code = "not_connected"


class BadLinks(Refusal):
    """The PI has no account, or a person is not on the roster, or a person or an account is linked twice."""

    code = "bad_links"


class AccountHasRecords(Refusal):
    """It has acted under its own id, and linking it would cut it off from what it did."""

    code = "account_has_records"
    username: str


@tool(Level.GRANTED, Role.OPERATOR)
def bind_lab(tx: Transaction, caller: Caller, action: BindLab) -> Result:
    new = action.binding
    if old := tx.binding:
        if not tx.setup.has_chat:
            return NotConnected()
        new = new.model_copy(update={"pi": old.pi, "pi_name": old.pi_name})
    if new != old:
        tx.record(Bound(pins=new))
    return Recorded(changed=new != old)


@tool(Level.GRANTED, Role.OPERATOR)
def begin_without_chat(tx: Transaction, caller: Caller, action: BeginWithoutChat) -> Result:
    if tx.binding:
        return RosterFollowsChat() if tx.setup.has_chat else Recorded(changed=False)
    known = on_roster(tx.db, tx.lab.pi)
    pi = known.holder if known else new_person(tx, tx.lab.pi)
    assert pi.user is not None
    tx.record(Bound(pins=Binding(pi=pi.user, pi_name=tx.lab.pi)))
    return update_roster.run(tx, caller, UpdateRoster(present=(pi,)))


@tool(Level.GRANTED, Role.OPERATOR)
def connect_chat(tx: Transaction, caller: Caller, action: ConnectChat) -> Result:
    if tx.binding is None:
        return NotBound()
    members, links, is_first = unlinked(tx), {each.user: each for each in action.links}, not tx.setup.has_chat
    accounts = {each.account for each in action.links} - {each.account for each in roster(tx.db).values()}
    is_one_to_one = links.keys() <= members.keys() and len(accounts) == len(links) == len(action.links)
    if not is_one_to_one or (is_first and tx.binding.pi not in links):
        return BadLinks()
    new = {each.account for each in action.links if each.account != each.user}
    with_records = named_in_events(tx.db, new, but=(MembersJoined, MembersReturned, MembersLeft))
    for each in action.links:
        if each.account in with_records:
            return AccountHasRecords(each.username)
    if links:
        tx.record(AccountsLinked(links=action.links))
    for each in action.links:
        tx.db.delete(people, user_id=each.account)
        note_person(tx, Person(each.user, each.username))
    if is_first:
        pi = links[tx.binding.pi]
        tx.record(Bound(pins=action.binding.model_copy(update={"pi": pi.user, "pi_name": pi.username})))
        gone = tuple(each.holder for user, each in members.items() if user not in links)
        update_roster.run(tx, caller, UpdateRoster(gone=gone))
    return Recorded(changed=bool(links))


def unlinked(tx: Transaction) -> dict[UserId, Member]:
    """Those who were put on the roster by hand, and have no account yet."""
    everyone = roster(tx.db).items()
    return {
        user: each
        for user, each in everyone
        if not (each.account or (tx.setup.has_chat and not user.startswith(OWN_ID)))
    }


@tool(Level.GRANTED, Role.OPERATOR)
def set_pi(tx: Transaction, caller: Caller, action: SetPi) -> Result:
    if (old := tx.binding) is None:
        return NotBound()
    new = old.model_copy(update={"pi": action.user, "pi_name": action.username})
    if new == old:
        return Recorded(changed=False)
    tx.record(PiChanged(pins=new))
    if new.pi == old.pi:
        return Recorded(changed=True)
    return Recorded(changed=True, new_cards=reassign_cards(tx) + bool(ask_to_confirm(tx)))


def on_linked(tx: Transaction, event: AccountsLinked) -> Iterator[News]:
    """Until now, the open cards had no way to their readers."""
    return (CardChanged(card.handle) for card in all_open_cards(tx.db))


FEATURE = Feature(
    tools=(bind_lab, begin_without_chat, connect_chat, set_pi),
    events=(Bound, PiChanged),
    news={AccountsLinked: on_linked},
)
