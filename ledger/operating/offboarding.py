"""Ending all that one person holds, on one card. A manager's card covers only their own instruments."""

from typing import Self

from ledger.booking import calendar
from ledger.booking.exchanges import ExchangeAnswered, open_exchanges
from ledger.booking.feeds.state import feeds_of
from ledger.booking.feeds.tools import end_feeds
from ledger.booking.outages.card import Loss, are_among
from ledger.booking.requests.freeing import release, withdraw
from ledger.booking.requests.state import known_request
from ledger.booking.waitlist.state import WaitlistLeft, waits_of
from ledger.cards.state import Card
from ledger.cards.terms import ForACard, Terms, put_on_card
from ledger.core.callers import Caller, Level, Role
from ledger.core.events import Event
from ledger.core.feature import Feature, Notice
from ledger.core.refusals import OutOfScope, overlong, unless_refused
from ledger.core.storage.database import Database
from ledger.core.tools import AboutMember, Result, tool
from ledger.core.transaction import Transaction
from ledger.core.values import Holder, InstrumentId, UserId, UserText
from ledger.operating.leavers import Holdings, holdings_of
from ledger.people.agents import credentials
from ledger.people.agents.state import AgentRevoked, all_agents
from ledger.people.approvers.authority import authority, is_pi
from ledger.people.approvers.tools import unseat
from ledger.people.roster.names import member_or_former
from ledger.people.roster.state import has_left
from ledger.people.roster.tools import UpdateRoster, update_roster
from ledger.people.sessions.tools import SignOutMember, sign_out_member
from ledger.people.training import TrainingRevoked


class Offboard(AboutMember):
    """Bring the card that cancels a person's bookings, and ends their training, roles, links and agents."""

    reason: UserText | None = None


class Offboarded(Event):
    """The events that end each thing follow."""

    kind = "offboarded"
    member: Holder
    reason: UserText | None = None

    def apply(self, db: Database) -> None:
        pass


class OffboardTerms(Terms):
    kind = "offboarding"
    member: Holder
    reason: UserText | None = None
    only: tuple[InstrumentId, ...] | None = None  # None: the whole lab.
    losses: tuple[Loss, ...] = ()

    @property
    def user(self) -> UserId:
        assert self.member.user is not None
        return self.member.user

    def covers(self, instrument: InstrumentId) -> bool:
        return self.only is None or instrument in self.only

    def may_be_decided_by(self, tx: Transaction, user: UserId | None) -> bool:
        places = (None,) if self.only is None else self.only
        return not is_pi(tx, self.user) and all(authority(tx).may_decide(user, each, self.user) for each in places)

    def as_of_now(self, tx: Transaction) -> Self:
        booked = (each for each in calendar.booked_by(tx.db, self.user, tx.now) if self.covers(each.instrument))
        losses = tuple(Loss(request=each.request, holder=each.holder, slot=each.slot) for each in booked)
        return self if are_among(losses, self.losses) else self.model_copy(update={"losses": losses})

    def approve(self, tx: Transaction, card: Card) -> Result:
        if (now := self.as_of_now(tx)) != self:
            return put_on_card(tx, card.addressee, now)
        tx.record(Offboarded(member=self.member, reason=self.reason))
        held = holdings_of(tx, self.user)
        for name in dict.fromkeys(each.request for each in (*held.booked, *held.asked) if self.covers(each.instrument)):
            request = known_request(tx.db, name)
            if request.booking and request.holder.user == self.user and self.covers(request.booking.instrument):
                release(tx, request, request.booking)
            elif request.pending:
                withdraw(tx, request.pending.of)
        for offer in open_exchanges(tx, self.user):
            if self.covers(offer.gives.instrument):
                tx.record(ExchangeAnswered(exchange=offer, accepted=False))
        for wait in (each for each in waits_of(tx.db, self.user, tx.now) if self.covers(each.instrument)):
            tx.record(WaitlistLeft(wait=wait.id))
        for each in filter(self.covers, held.trainings):
            tx.record(TrainingRevoked(user=self.user, username=self.member.name.raw, instrument=each))
        if self.only is None:
            self._end_access(tx, held)
        return OffboardCard(self, held, is_in_channel=tx.setup.has_chat and not has_left(tx, self.user))

    def _end_access(self, tx: Transaction, held: Holdings) -> None:
        for seat in held.seats:
            unseat(tx, seat)
        end_feeds(tx, feeds_of(tx.db, self.user))
        for agent in (each for each in all_agents(tx.db) if each.user == self.user and not each.revoked):
            tx.record(AgentRevoked(name=agent.name, project=agent.project))
            credentials.drop(tx, agent)
        sign_out_member.run(tx, tx.actor, SignOutMember(user=self.user))
        if not (tx.setup.has_chat or has_left(tx, self.user)):
            update_roster.run(tx, tx.actor, UpdateRoster(gone=(self.member,)))

    def view(self, tx: Transaction, card: Card) -> Result:
        return OffboardCard(self, holdings_of(tx, self.user), tx.setup.has_chat and not has_left(tx, self.user))


class OffboardCard(Result):
    terms: OffboardTerms
    held: Holdings
    is_in_channel: bool  # So they are still a member, and can ask for time again.


@tool(Level.OWN, Role.DESK)
def offboard(tx: Transaction, caller: Caller, action: Offboard) -> Result:
    member = unless_refused(overlong(action.reason) or member_or_former(tx, caller, action.username))
    deciding = authority(tx)
    own = tuple(each.id for each in tx.lab.instruments if deciding.may_decide(caller.user, each.id, member.user))
    only = None if deciding.may_decide(caller.user, None, member.user) else own
    terms = OffboardTerms(member=member, reason=action.reason, only=only)
    if only == () or not terms.may_be_decided_by(tx, caller.user):
        return OutOfScope()
    return ForACard(terms.as_of_now(tx))


FEATURE = Feature(
    tools=(offboard,), events=(Offboarded,), news={Offboarded: lambda tx, event: [Notice(event.member.user, event)]}
)
