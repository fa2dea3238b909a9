"""What stands around every page: who is signed in, and how much waits for them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from bot.chat.wording.bots import Bot
from bot.console.visit import Visit
from ledger.booking.exchanges import Exchange, open_exchanges
from ledger.booking.faults import Fault, open_faults
from ledger.cards.state import Card, cards_for
from ledger.core.transaction import Transaction
from ledger.gate import may_use_desk
from ledger.hub.browsing import room_of
from ledger.hub.state.topics import unresolved_topics
from ledger.hub.tools.declaring import owns_a_project
from ledger.hub.tools.overviews import Attention, ShowAttention
from ledger.hub.views import TopicView
from ledger.mail import letters
from ledger.people.approvers.authority import authority, is_approver, is_pi
from ledger.people.projects import all_projects
from ledger.people.roster.state import roster_waits


@dataclass(frozen=True)
class Frame:
    is_pi: bool
    is_approver: bool
    cards: tuple[Card, ...]
    attention: Attention  # Less the topics that a card stands for.
    reviews: tuple[TopicView, ...]  # That they are named to give, in others' projects.
    faults: int
    exchanges: tuple[Exchange, ...]  # Gifts and swaps that wait for their yes.
    unread: dict[Bot, int]  # With each bot that hears them.
    roster_waits: bool

    @property
    def in_projects(self) -> int:
        found = self.attention
        return sum(map(len, (self.reviews, found.messages, found.topics, found.flagged, found.requests)))

    @property
    def waiting(self) -> int:
        return len(self.cards) + self.faults + len(self.exchanges) + self.in_projects


def frame_for(tx: Transaction, visit: Visit) -> Frame:
    user, attention = visit.user, Attention((), (), (), (), ())
    cards = own_cards(tx, visit)
    if owns_a_project(tx, user):
        attention = visit.look(tx, ShowAttention(), Attention)
        on_cards = {each.subject.id for each in cards}
        topics = tuple(each for each in attention.topics if f"{each.project}/{each.topic.id}" not in on_cards)
        attention = replace(attention, topics=topics)
    unread = {bot: letters.unread(tx, user, bot) for bot in bots_for(tx, visit)}
    is_the_pi, reviews = is_pi(tx, user), tuple(_reviews(tx, visit))
    faults = len(faults_for(tx, visit))
    waits = is_the_pi and roster_waits(tx.db)
    exchanges = tuple(each for each in open_exchanges(tx, user) if each.to.user == user)
    return Frame(is_the_pi, is_approver(tx, user), cards, attention, reviews, faults, exchanges, unread, waits)


def _reviews(tx: Transaction, visit: Visit) -> Iterator[TopicView]:
    for project in all_projects(tx):
        if project.name in visit.projects and project.owner.user != visit.user:
            for topic in unresolved_topics(tx.db, project.name):
                if any(each.user == visit.user for each in topic.named_reviewers):
                    view = TopicView.of(room_of(tx, project, visit.session.person), topic.id)
                    if any(each.user == visit.user for each in view.standing.awaited):
                        yield view


def own_cards(tx: Transaction, visit: Visit) -> tuple[Card, ...]:
    """One for each question: chat may have brought the same one twice, or a short one to confirm it."""
    theirs = (each for each in cards_for(tx.db, visit.user) if not each.confirms)
    return tuple({each.subject: each for each in theirs}.values())


def faults_for(tx: Transaction, visit: Visit) -> list[Fault]:
    """Of the instruments whose cards they get."""
    deciding = authority(tx)
    return [each for each in open_faults(tx.db) if deciding.approver(each.instrument).user == visit.user]


def bots_for(tx: Transaction, visit: Visit) -> list[Bot]:
    return [Bot.PROPOSER] * visit.is_in_lab + [Bot.DESK] * may_use_desk(tx, visit.user)
