"""The ledger's own guards on connecting a chat, whatever a command has checked before."""

import pytest

from ledger.core.store import Ledger
from ledger.operating.binding import BeginWithoutChat, BindLab, ConnectChat
from ledger.operating.lab_file import ConfigureLab
from ledger.people.roster.state import Link, on_roster
from ledger.people.roster.tools import AddPerson, RemovePerson
from tests.support.basics import Clock
from tests.support.ledgers import BINDING, LAB, PI, Story, at


@pytest.fixture
def alone():
    with Ledger.in_memory(Clock(at("Mon 08:00"))) as ledger:
        story = Story(ledger, "sqlite://")
        for action in (ConfigureLab(lab=LAB), BeginWithoutChat(), AddPerson(username="sam"), AddPerson(username="ana")):
            story.operator(action)
        yield story


def connect(story, *pairs):
    def link(name, account):
        known = story.read(lambda tx: on_roster(tx.db, name))
        return Link(user=known.holder.user if known else name, account=account, username=name)

    return story.operator(ConnectChat(binding=BINDING, links=tuple(link(*each.split("=")) for each in pairs)))


@pytest.mark.parametrize(
    "pairs", [["sam=b"], [f"{PI}=a", "sam=a"], [f"{PI}=a", "sam=b", "sam=c"], [f"{PI}=a", "stranger=b"]]
)
def test_links_are_one_to_one_and_include_the_pi(alone, pairs):
    with alone.nothing_recorded():
        assert connect(alone, *pairs).code == "bad_links"
    assert connect(alone, f"{PI}=a", "sam=b").changed


@pytest.mark.parametrize("pair", ["sam=c", "ana=b"])
def test_a_link_is_never_changed_and_an_account_never_shared(alone, pair):
    connect(alone, f"{PI}=a", "sam=b")
    with alone.nothing_recorded():
        assert connect(alone, pair).code == "bad_links"
    assert connect(alone, "ana=c").changed


def test_a_lab_without_a_chat_gets_none_but_by_connecting(alone):
    with alone.nothing_recorded():
        assert alone.operator(BindLab(binding=BINDING)).code == "not_connected"


@pytest.mark.parametrize("action", [BeginWithoutChat(), AddPerson(username="lin"), RemovePerson(username="sam")])
def test_a_roster_that_follows_a_chat_is_not_kept_by_hand(story, action):
    with story.nothing_recorded():
        assert story.operator(action).code == "roster_follows_chat"
