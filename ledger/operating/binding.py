"""What the operator records of who the PI is, and of where the lab talks."""

from collections.abc import Iterator

from ledger.booking.requests.approvals import reassign_cards
from ledger.cards.state import all_open_cards
from ledger.core.callers import Caller, Level, Role
from ledger.core.feature import CardChanged, Feature, News
from ledger.core.refusals import Refusal
from ledger.core.setup import Binding, PiChanged, Pinned
from ledger.core.tools import Action, Recorded, Result, tool
from ledger.core.transaction import Transaction
from ledger.core.values import UserId
from ledger.operating.restore.confirmation import ask_to_confirm
from ledger.people.roster.names import Person, note_person
from ledger.people.roster.state import AccountsLinked, Link, on_roster, roster
from ledger.people.roster.tools import RosterFollowsChat, UpdateRoster, new_person, update_roster


class PinLab(Action):
    """Record the ids of the PI and of where the lab talks. A PI who is recorded already stays."""

    binding: Binding


class BeginWithoutChat(Action):
    """Begin a roster that is kept by hand, with the lab file's PI on it."""


class ConnectChat(Action):
    """Give a chat to a lab that began without one. Whoever is not linked to an account becomes a former member."""

    binding: Binding
    links: tuple[Link, ...]


class SetPi(Action):
    """Make someone else the PI. Cards that the old one can no longer decide are closed; requests get new ones."""

    user: UserId
    username: str


class NotPinned(Refusal):
    code = "not_pinned"


class NotConnected(Refusal):
    """The lab began without a chat, and nobody has confirmed whose account is whose."""

    code = "not_connected"


class BadLinks(Refusal):
    """The PI has no account, or a person is not on the roster, or a person or an account is linked twice."""

    code = "bad_links"


@tool(Level.GRANTED, Role.OPERATOR)
def pin_lab(tx: Transaction, caller: Caller, action: PinLab) -> Result:
    new = action.binding
    if old := tx.binding:
        if not tx.setup.has_chat:
            return NotConnected()
        new = new.model_copy(update={"pi": old.pi, "pi_name": old.pi_name})
    if new != old:
        tx.record(Pinned(pins=new))
    return Recorded(changed=new != old)


@tool(Level.GRANTED, Role.OPERATOR)
def begin_without_chat(tx: Transaction, caller: Caller, action: BeginWithoutChat) -> Result:
    if tx.binding:
        return RosterFollowsChat() if tx.setup.has_chat else Recorded(changed=False)
    known = on_roster(tx.db, tx.lab.pi)
    pi = known.holder if known else new_person(tx, tx.lab.pi)
    assert pi.user is not None
    tx.record(Pinned(pins=Binding(pi=pi.user, pi_name=tx.lab.pi)))
    return update_roster.run(tx, caller, UpdateRoster(present=(pi,)))


@tool(Level.GRANTED, Role.OPERATOR)
def connect_chat(tx: Transaction, caller: Caller, action: ConnectChat) -> Result:
    if tx.binding is None or tx.setup.has_chat:
        return RosterFollowsChat() if tx.binding else NotPinned()
    members, links = roster(tx.db), {each.user: each for each in action.links}
    pi, accounts = links.get(tx.binding.pi), {each.account for each in action.links}
    if pi is None or not links.keys() <= members.keys() or not len(accounts) == len(links) == len(action.links):
        return BadLinks()
    tx.record(AccountsLinked(links=action.links))
    tx.record(Pinned(pins=action.binding.model_copy(update={"pi": pi.user, "pi_name": pi.username})))
    for each in action.links:
        note_person(tx, Person(each.user, each.username))
    update_roster.run(
        tx, caller, UpdateRoster(gone=tuple(each.holder for user, each in members.items() if user not in links))
    )
    return Recorded(changed=True)


@tool(Level.GRANTED, Role.OPERATOR)
def set_pi(tx: Transaction, caller: Caller, action: SetPi) -> Result:
    if (old := tx.binding) is None:
        return NotPinned()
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
    tools=(pin_lab, begin_without_chat, connect_chat, set_pi),
    events=(Pinned, PiChanged),
    news={AccountsLinked: on_linked},
)
